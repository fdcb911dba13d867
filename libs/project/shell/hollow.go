// Package shell reads shell commands without running them.
package shell

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/text/lazy"
)

// errHollow is the error for a command whose exit code says nothing about the files.
var errHollow = errors.New("it cannot fail, so it checks nothing")

// ErrSyntax is the error for a command that does not parse.
var ErrSyntax = errors.New("it is not valid shell")

// Vet returns an error for a check that does not parse, or that cannot fail.
func Vet(command string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return fmt.Errorf("%w: %w", ErrSyntax, err)
	}
	if !(&options{}).list(file.Stmts) {
		return errHollow
	}
	return nil
}

// options are the shell's settings so far. Each method reports whether its part can fail.
type options struct{ errexit, pipefail bool }

func (o *options) list(stmts []*syntax.Stmt) bool {
	for i, stmt := range stmts {
		if w := words(stmt.Cmd); len(w) > 0 && w[0] == "exit" {
			return len(w) > 1 && w[1] != "0" || len(w) == 1 && o.list(stmts[:i])
		}
		if o.stmt(stmt) && (o.errexit || i == len(stmts)-1 || mayExit(stmt)) {
			return true
		}
	}
	return false
}

// mayExit reports whether a statement can end the script with a failure.
func mayExit(stmt *syntax.Stmt) (found bool) {
	syntax.Walk(stmt, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.CallExpr); ok {
			w := words(call)
			found = found || len(w) > 0 && w[0] == "exit" && !slices.Equal(w[1:], []string{"0"})
		}
		return !found
	})
	return found
}

func (o *options) stmt(s *syntax.Stmt) bool {
	if s.Background {
		return false
	}
	if s.Negated {
		return !slices.Equal(words(s.Cmd), []string{"false"})
	}
	switch c := s.Cmd.(type) {
	case *syntax.CallExpr:
		return o.call(words(c), len(c.Assigns) > 0 && substitutes(c))
	case *syntax.BinaryCmd:
		x, y := o.stmt(c.X), o.stmt(c.Y)
		switch c.Op {
		case syntax.OrStmt:
			return x && y
		case syntax.AndStmt:
			return x || y
		default: // It is a pipe.
			return y || x && o.pipefail
		}
	case *syntax.Subshell:
		return o.list(c.Stmts)
	case *syntax.Block:
		return o.list(c.Stmts)
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			if o.list(c.Then) {
				return true
			}
		}
		return false
	case *syntax.DeclClause, *syntax.FuncDecl:
		return false
	}
	return true
}

var (
	alwaysSucceed = []string{
		"true", ":", "echo", "printf", "pwd", "cd", "sleep", "date", "touch", "mkdir", "tee", "whoami",
	}
	// filters succeed unless they are given a file that is missing.
	filters = []string{"cat", "head", "tail", "sort", "uniq", "wc", "ls", "env"}
)

func (o *options) call(w []string, substitution bool) bool {
	if len(w) == 0 {
		return substitution
	}
	name, args := path.Base(w[0]), w[1:]
	switch {
	case name == "set":
		o.pipefail = o.pipefail || slices.Contains(args, "pipefail")
		o.errexit = o.errexit || slices.ContainsFunc(args, errexitFlag.MatchString)
		return false
	case name == "exit":
		return !slices.Equal(args, []string{"0"})
	case (name == "sh" || name == "bash") && len(args) == 2 && args[0] == "-c":
		return Vet(args[1]) == nil
	case name == "test" || name == "[":
		return slices.ContainsFunc(args, looksAtFiles)
	case slices.Contains(filters, name):
		return slices.ContainsFunc(args, isFileName)
	}
	return !slices.Contains(alwaysSucceed, name) && !idle(w)
}

var errexitFlag = lazy.Regexp(`^(errexit$|-.*e)`)

// looksAtFiles reports whether an argument of test makes it depend on more than the command's own text.
func looksAtFiles(arg string) bool {
	return arg == unknown || len(arg) == 2 && arg[0] == '-' && arg != "-n" && arg != "-z"
}

func isFileName(arg string) bool {
	return !strings.HasPrefix(arg, "-") && strings.Trim(arg, "0123456789.") != ""
}

// idle reports whether a command passes whatever the project holds. To ask for the version or the help of the project's
// own program is worth a check, but to ask for that of any other tool is not.
func idle(w []string) bool {
	if len(w) < 2 || strings.Contains(w[0], "/") {
		return false
	}
	commands := ecosystems.All().Commands
	last := w[len(w)-1]
	if last != "--version" && last != "--help" {
		return slices.Contains(commands.Lenient, last)
	}
	line := strings.Join(w, " ")
	startsProject := project.Patterns{`\A` + commands.RunsProject.Group()}.Match(line)
	return !startsProject || commands.Tools.Match(line)
}

func substitutes(n syntax.Node) (found bool) {
	syntax.Walk(n, func(n syntax.Node) bool {
		_, is := n.(*syntax.CmdSubst)
		found = found || is
		return !found
	})
	return found
}

// unknown stands for a word whose value is only known when the command runs.
const unknown = "\x00"

// words returns a simple command's words without their quotes.
func words(cmd syntax.Command) (list []string) {
	if call, ok := cmd.(*syntax.CallExpr); ok {
		for _, word := range call.Args {
			list = append(list, literal(word.Parts))
		}
	}
	return list
}

func literal(parts []syntax.WordPart) (value string) {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			value += p.Value
		case *syntax.SglQuoted:
			value += p.Value
		case *syntax.DblQuoted:
			value += literal(p.Parts)
		default:
			return unknown
		}
	}
	if strings.Contains(value, unknown) {
		return unknown
	}
	return value
}
