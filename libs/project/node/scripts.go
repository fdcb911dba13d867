package node

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ci"
)

// These match the names of programs, in a script or by themselves.
var (
	testRunner = project.Patterns{
		`(^|[\s/])(jest|vitest|_?mocha|ava|tape?|uvu|jasmine|qunit|borp|lab)(\s|$)`, `\s--test(\s|$)`,
		`\b(react-scripts|craco|vp|bun) test\b`,
	}
	linter = project.Patterns{
		`(^|[\s/])(eslint|xo|(ts-|semi|neo)?standard|oxlint|biome|prettier|oxfmt|` +
			`stylelint|tslint|jshint|(vue-)?tsc|tsd)(\s|$)`,
	}
	// doesMore matches a script that rewrites files or never ends, and needsNetwork one that asks a registry.
	doesMore     = project.Patterns{`--(fix|write|watch|apply)\b`, `prettier .*-w\b`}
	needsNetwork = project.Patterns{`\b(audit|outdated|aud|nsp|snyk|codecov|coveralls)\b`}
)

// scriptOf returns the script of the manifest that a command runs, or "".
func (m manifest) scriptOf(c ci.Command) string {
	if !slices.Contains([]string{"npm", "pnpm", "yarn", "bun", "nr", "node"}, c.Program()) {
		return ""
	}
	for _, word := range c.Words[1:] {
		switch {
		case word == "t":
			return "test"
		case word == "run" || word == "run-script" || strings.HasPrefix(word, "-"):
		case m.Scripts[word] != "" && word != "install" && (word != "ci" || c.Has("run")):
			return word
		default:
			return ""
		}
	}
	return ""
}

// withoutLauncher returns a command without what only finds its program among the project's packages.
func withoutLauncher(c ci.Command) ci.Command {
	switch {
	case c.Starts("pnpm", "exec"), c.Starts("npm", "exec"), c.Starts("yarn", "run"):
		c = c.Skip(2)
	case c.Starts("npx"), c.Starts("pnpm"), c.Starts("yarn"):
		c = c.Skip(1)
	}
	for strings.HasPrefix(c.Program(), "-") {
		c = c.Skip(1)
	}
	return c
}

// scriptRunner matches a program that runs other scripts, by their names or by patterns for them.
var scriptRunner = project.Patterns{`\b(npm|pnpm|yarn|bun|nr|run-[sp]|npm-run-all|concurrently|node --run)\b`}

// reached lists a script with all that it may start.
func (m manifest) reached(script string) []string {
	names := []string{script}
	all := slices.Sorted(maps.Keys(m.Scripts))
	for i := 0; i < len(names); i++ {
		patterns := []string{"pre" + names[i], "post" + names[i]}
		for _, command := range strings.FieldsFunc(m.Scripts[names[i]], func(c rune) bool { return c == '&' || c == ';' }) {
			if scriptRunner.Match(command) {
				patterns = append(patterns, strings.Fields(asPatterns.Replace(command))...)
			}
		}
		for _, name := range all {
			matches := func(pattern string) bool {
				matched, _ := path.Match(pattern, name) // A word that is no pattern matches nothing.
				return matched && pattern != "*"
			}
			if !slices.Contains(names, name) && slices.ContainsFunc(patterns, matches) {
				names = append(names, name)
			}
		}
	}
	return names
}

// asPatterns makes globs of the ways to name scripts, as in "npm:lint:*" and "/^test:.*/".
var asPatterns = strings.NewReplacer(`"`, " ", "'", " ", "pnpm:", " ", "npm:", " ", "/^", " ", ".*/", "* ")

// expanded returns the text of a script and of all that it may start.
func (m manifest) expanded(script string) string {
	var commands []string
	for _, name := range m.reached(script) {
		commands = append(commands, m.Scripts[name])
	}
	return strings.Join(commands, "\n")
}

func (m manifest) runsTests(script string) bool {
	return testRunner.Match(m.expanded(script)) && !needsNetwork.Match(m.Scripts[script])
}

func (m manifest) onlyLints(script string) bool {
	commands := m.expanded(script)
	return linter.Match(commands) && !testRunner.Match(commands) && !doesMore.Match(commands)
}

// hooksNeedNetwork reports whether what npm runs before or after a script asks a registry, as an audit does.
func (m manifest) hooksNeedNetwork(script string) bool {
	return needsNetwork.Match(m.expanded("pre"+script)) || needsNetwork.Match(m.expanded("post"+script))
}

// addLints adds the linters that CI runs, apart from those that the script of the tests runs itself.
func addLints(r *project.Recipe, f *project.Folder, manager packageManager, testScript string) {
	m := manifestOf(f)
	covered := m.reached(testScript)
	if m.hooksNeedNetwork(testScript) {
		covered = nil
	}
	r.AddLints(project.Steps(f.Jobs, func(c ci.Command) (ci.Command, bool) {
		script := m.scriptOf(c)
		if script == "" {
			tool := withoutLauncher(c)
			return tool.After("npx"), linter.Match(tool.Program()) && !doesMore.Match(tool.String())
		}
		isLint := m.onlyLints(script) && !slices.Contains(covered, script) && !needsNetwork.Match(m.expanded(script))
		isRun := strings.Contains(r.Check.Command, manager.run(script)+" && ")
		return c.Skip(len(c.Words)).After(manager.name, "run", script), isLint && !isRun && script != "test"
	}))
}
