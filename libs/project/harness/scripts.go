package harness

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/text/lazy"
)

var (
	word = lazy.Regexp(`[\w@+./-]+`)
	// checkName matches a path with a word such as "check" in it.
	checkName = lazy.Regexp(`(?i)(^|[._/-])(` + `(run)?tests?|checks?|verify|assert\w*|lint|specs?|ci|helpers?|` +
		`grade|accept\w*|smoke|expect|compare|selftest` + `)([._/-]|$)`)
	// judges matches code that compares something.
	judges = lazy.Regexp(`\bassert|\b(grep|diff|cmp|test) |\[\[? .* \]|AssertionError|FAIL`)
)

// maxDepth bounds how far one script is followed into another.
const maxDepth = 6

func anyNames(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return path.Clean(other) == name })
}

// mentions reports whether any command has a path as one of its words.
func mentions(commands []string, name string) bool {
	return anyNames(word().FindAllString(strings.Join(commands, "\n"), -1), name)
}

// captured returns what a pattern's last group takes from each of some commands.
func captured(pattern string, commands []string) (names []string) {
	for _, command := range commands {
		for _, groups := range (project.Patterns{pattern}).Captures(command) {
			names = append(names, groups[len(groups)-1])
		}
	}
	return names
}

// interpreter matches "python3 -O" and "bash".
func interpreter() string { return ecosystems.All().Commands.Interpreters.Group() + `(?:\s+-\w+)*` }

// executes reports whether any command starts a file as a program, and does not merely read it.
func executes(commands []string, name string) bool {
	const commandStart = `(?:\A|[;&|(])\s*(?:\w+=\S*\s+)*` // As in "; N=5 ".
	return anyNames(captured(commandStart+`(?:`+interpreter()+`\s+)?([\w./-]+)`, commands), name)
}

// isWhole reports whether any command is nothing but one script, whose exit code is therefore the command's.
func isWhole(commands []string, name string) bool {
	return anyNames(captured(`\A\s*(?:`+interpreter()+`\s+)?([\w./-]+)\s*\z`, commands), name)
}

// calledScripts follows commands through the base's scripts and the files of tools such as make. A check calls the
// product too, so a script counts only if it is named like a check, starts a test runner, or is the check itself and
// judges something.
func calledScripts(ctx context.Context, base *git.Tree, commands []string) (map[string]side, error) {
	unseen := map[string][]string{}
	for p, f := range base.Files {
		if f.IsRegular() && (path.Ext(p) == "" || paths().Scripts.Match(p) || dispatcherOf(p).Files != nil) {
			unseen[path.Base(p)] = append(unseen[path.Base(p)], p)
		}
	}
	sides := map[string]side{}
	for depth := 0; len(commands) > 0 && depth < maxDepth; depth++ {
		contents, err := base.ReadAll(ctx, takeCalled(commands, unseen))
		if err != nil {
			return nil, err
		}
		var next []string
		for p, content := range contents {
			if commandsIn := dispatcherOf(p).Commands; commandsIn != nil {
				next = append(next, commandsIn(content)...)
				continue
			}
			whole, shell := isWhole(commands, p), isShell(p, content)
			namedSo := checkName.MatchString(p) && (depth == 0 || whole || shell || judges.MatchString(content))
			switch {
			case paths().RunnerSettings.Match(p), IsTest(p) && shell:
			case namedSo, shell && ecosystems.All().Commands.RunsTests.Match(content):
				sides[p] = firm
			case whole && judges.MatchString(content):
				sides[p] = doubtful
			default:
				continue
			}
			next = append(next, content)
		}
		commands = next
	}
	return sides, nil
}

// dispatcherOf returns the program that runs the commands in a file, or the zero value.
func dispatcherOf(name string) project.Dispatcher {
	for _, d := range ecosystems.All().Commands.Dispatchers {
		if d.Files.Match(name) && !inTestPlace(name) {
			return d
		}
	}
	return project.Dispatcher{}
}

func isShell(name, content string) bool {
	first, _, _ := strings.Cut(content, "\n")
	return strings.HasSuffix(name, "sh") || strings.HasPrefix(first, "#!") && strings.Contains(first, "sh")
}

// takeCalled removes and returns the scripts that some commands may call. The scripts are listed by their base names.
func takeCalled(commands []string, scripts map[string][]string) (called []string) {
	take := func(base string, isCalled func(string) bool) {
		scripts[base] = slices.DeleteFunc(scripts[base], func(p string) bool {
			if !isCalled(p) {
				return false
			}
			called = append(called, p)
			return true
		})
	}
	all := strings.Join(commands, "\n")
	for _, d := range ecosystems.All().Commands.Dispatchers {
		if !d.Programs.Match(all) {
			continue
		}
		for base := range scripts {
			take(base, func(p string) bool { return d.Files.Match(p) && !inTestPlace(p) })
		}
	}
	for _, w := range word().FindAllString(all, -1) {
		tail := strings.TrimLeft(path.Clean(w), "./")
		isMeant := func(p string) bool { return strings.HasSuffix("/"+p, "/"+tail) || strings.HasSuffix(tail, "/"+p) }
		take(path.Base(w), isMeant)
	}
	return called
}
