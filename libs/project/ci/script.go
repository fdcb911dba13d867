package ci

import (
	"io"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// maxStatements bounds what is read of one script, with all that it starts.
const maxStatements = 500

// Parse returns the commands of a shell script that starts in a folder, with some variables set. It follows the
// script into the repository's own scripts and Makefiles.
func Parse(files Files, script, dir string, env []string) []Command {
	if !IsKnown(dir) { // That is most often the checkout, at some other path.
		dir = "."
	}
	r := &reader{files: files, dir: path.Clean(dir), exported: env, found: &found{}}
	r.read(script)
	if !IsKnown(script) || fromService.MatchString(script) {
		return r.commands
	}
	whole := &Script{Dir: path.Clean(dir), Text: strings.TrimSpace(script)}
	for i, c := range r.commands {
		whole.Programs = append(whole.Programs, c.Program())
		r.commands[i].Script = whole
	}
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); strings.Contains(script, name) && IsKnown(value) {
			whole.Text = "export " + text.Word(name) + "=" + text.Word(value) + "\n" + whole.Text
		}
	}
	return r.commands
}

// fromService matches a variable that only a CI service sets.
var fromService = lazy.Regexp(`\$\{?(GITHUB|RUNNER|CI)_`)

// reader follows one shell through a script.
type reader struct {
	files Files
	dir   string
	// exported and local hold the variables, as NAME=value.
	exported, local []string
	wrapped         bool
	depth           int
	*found
}

// found is shared by the readers of a script and of all that it starts.
type found struct {
	commands   []Command
	statements int
}

func (r *reader) read(script string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || r.depth > maxNesting {
		return
	}
	for _, statement := range file.Stmts {
		r.statement(statement)
	}
}

func (r *reader) statement(s *syntax.Stmt) {
	r.statements++
	if r.statements > maxStatements {
		return
	}
	switch c := s.Cmd.(type) {
	case *syntax.CallExpr:
		r.readWrapped(c)
		r.call(c)
	case *syntax.DeclClause:
		r.readWrapped(c)
		r.exported = append(slices.Clip(r.exported), r.assigned(c.Args)...)
	case *syntax.Subshell:
		inner := *r
		for _, statement := range c.Stmts {
			inner.statement(statement)
		}
	case *syntax.BinaryCmd:
		if c.Op != syntax.AndStmt {
			r.readWrapped(c)
			return
		}
		r.statement(c.X)
		r.statement(c.Y)
	case nil:
	default:
		r.readWrapped(c)
	}
}

// readWrapped reads the statements inside a condition, a loop, a pipe or a substitution.
func (r *reader) readWrapped(outer syntax.Command) {
	inner := *r
	inner.wrapped = true
	syntax.Walk(outer, func(node syntax.Node) bool {
		statement, isStatement := node.(*syntax.Stmt)
		if isStatement {
			inner.statement(statement)
		}
		return !isStatement
	})
}

func (r *reader) assigned(assignments []*syntax.Assign) (variables []string) {
	for _, a := range assignments {
		if a.Name == nil || a.Naked {
			continue
		}
		value, err := expand.Literal(r.config(), a.Value)
		if err != nil || len(value) > maxWord {
			value = Unknown
		}
		variables = append(variables, a.Name.Value+"="+value)
	}
	return variables
}

// maxWord bounds a variable, which could otherwise double with each line.
const maxWord = 4096

func (r *reader) call(call *syntax.CallExpr) {
	own := r.assigned(call.Assigns)
	if len(call.Args) == 0 {
		r.local = append(slices.Clip(r.local), own...)
		return
	}
	c := Command{Dir: r.dir, Env: slices.Concat(r.exported, own), Wrapped: r.wrapped}
	for _, word := range call.Args {
		r.addWord(&c, word)
	}
	c = withoutLaunchers(c)
	if len(c.Words) == 0 {
		return
	}
	if c.Starts("cd") && len(c.Words) == 2 {
		r.dir = path.Join(r.dir, c.Words[1])
		return
	}
	inner := reader{files: r.files, dir: r.dir, exported: c.Env, wrapped: r.wrapped, depth: r.depth + 1}
	inner.found = r.found
	if script := r.scriptOf(c); script != "" {
		inner.read(script)
	} else if !inner.readMake(c) {
		r.commands = append(r.commands, c)
	}
}

func (r *reader) addWord(c *Command, word *syntax.Word) {
	// A word with no quotes or variables stays as it was typed, since it may be a pattern.
	if plain := word.Lit(); plain != "" && !strings.Contains(plain, `\`) {
		c.Words = append(c.Words, plain)
		c.typed = append(c.typed, plain)
		return
	}
	fields, err := expand.Fields(r.config(), word)
	if slices.Equal(fields, []string{""}) { // That is most often "$@".
		return
	}
	if err != nil {
		fields = []string{Unknown}
	}
	for _, field := range fields {
		c.Words = append(c.Words, field)
		c.typed = append(c.typed, text.Word(field))
	}
}

func (r *reader) config() *expand.Config {
	return &expand.Config{
		Env: expand.FuncEnviron(r.variable),
		CmdSubst: func(out io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(out, Unknown)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return Unknown, nil },
	}
}

func (r *reader) variable(name string) string {
	if value, set := lookup(slices.Concat(r.exported, r.local), name); set {
		return value
	}
	switch name {
	case "IFS", "@", "*":
		return ""
	case "PWD", "GITHUB_WORKSPACE", "CI_PROJECT_DIR":
		return "."
	}
	return Unknown
}

func lookup(env []string, name string) (value string, set bool) {
	for _, variable := range slices.Backward(env) {
		if value, set := strings.CutPrefix(variable, name+"="); set {
			return value, true
		}
	}
	return "", false
}

var launchers = []string{"command", "env", "exec", "nice", "sudo", "time", "timeout", "xvfb-run"}

func withoutLaunchers(c Command) Command {
	for slices.Contains(launchers, c.Program()) && !c.Starts("command", "-v") {
		c = c.Skip(1)
		for len(c.Words) > 0 && launcherArgument.MatchString(c.Words[0]) {
			if !strings.HasPrefix(c.Words[0], "-") && strings.Contains(c.Words[0], "=") {
				c.Env = append(c.Env, c.Words[0])
			}
			c = c.Skip(1)
		}
	}
	return c
}

var (
	launcherArgument = lazy.Regexp(`^([-\d]|\w+=)`)
	shellScript      = lazy.Regexp(`^#!.*\b(ba|da)?sh\b`)
)

// scriptOf returns the text of the repository's shell script that a command starts, or "".
func (r *reader) scriptOf(c Command) string {
	if (c.Starts("sh") || c.Starts("bash")) && len(c.Words) > 1 {
		return r.files.Read(path.Join(r.dir, c.Words[1]))
	}
	if !strings.Contains(c.Words[0], "/") {
		return ""
	}
	// The launcher of a build tool is a program like any other.
	if script := r.files.Read(path.Join(r.dir, c.Words[0])); shellScript.MatchString(script) && !isWrapper(c) {
		return script
	}
	return ""
}

func isWrapper(c Command) bool {
	return c.Starts("gradlew") || c.Starts("mvnw") || c.Starts("configure")
}
