package ci

import (
	"cmp"
	"path"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

// makefile holds the plain rules and variables of one. Its conditions and functions are not worked out.
type makefile struct {
	first     string
	rules     map[string]rule
	variables map[string]string
}

type rule struct{ needs, lines []string }

var (
	makeVariable  = lazy.Regexp(`^(?:export\s+)?([\w.-]+)\s*[:?]*=\s*([^#]*)`)
	makeRule      = lazy.Regexp(`^([\w./ -]+):+([^#;]*)`)
	makeReference = lazy.Regexp(`\$\$|\$\((?:[^()]|\([^()]*\))*\)|\$\{[^{}]*\}|\$.`)
)

func parseMakefile(content string) makefile {
	m := makefile{rules: map[string]rule{}, variables: map[string]string{"MAKE": "make", "CURDIR": "."}}
	var targets []string
	for line := range strings.Lines(strings.ReplaceAll(content, "\\\n", " ")) {
		if recipe, ok := strings.CutPrefix(line, "\t"); ok {
			for _, target := range targets {
				m.rules[target] = rule{m.rules[target].needs, append(m.rules[target].lines, recipe)}
			}
		} else if set := makeVariable().FindStringSubmatch(line); set != nil {
			m.variables[set[1]] = strings.TrimSpace(set[2])
		} else if head := makeRule().FindStringSubmatch(line); head != nil && head[1][0] != '.' {
			targets = strings.Fields(head[1])
			for _, target := range targets {
				m.first = cmp.Or(m.first, target)
				m.rules[target] = rule{strings.Fields(head[2]), m.rules[target].lines}
			}
		}
	}
	return m
}

// expand replaces the variables in a line. One that the Makefile does not set is empty, as it is for make.
func (m makefile) expand(line string, depth int) string {
	return makeReference().ReplaceAllStringFunc(line, func(reference string) string {
		name := strings.Trim(reference[1:], "(){}")
		switch {
		case name == "$":
			return "$"
		case len(reference) == 2 || strings.ContainsAny(name, " :") || depth > maxNesting || len(line) > maxWord:
			return Unknown
		}
		if value := m.expand(m.variables[name], depth+1); len(value) <= maxWord {
			return value
		}
		return Unknown
	})
}

// readMake reads the recipes that a call of make runs. It reports false if the command is none, or they are not there.
func (r *reader) readMake(c Command) bool {
	if !c.Starts("make") {
		return false
	}
	dirs := c.Values("-C", "--directory")
	r.dir = path.Join(append([]string{r.dir}, dirs...)...)
	m := parseMakefile(cmp.Or(r.files.Read(path.Join(r.dir, "GNUmakefile")), r.files.Read(path.Join(r.dir, "Makefile"))))
	var targets []string
	for _, word := range c.Words[1:] {
		if name, value, isVariable := strings.Cut(word, "="); isVariable {
			m.variables[name] = value
		} else if !strings.HasPrefix(word, "-") {
			targets = append(targets, word)
		}
	}
	if len(targets) == len(dirs) {
		targets = []string{m.first}
	}
	made := map[string]bool{}
	for _, target := range targets {
		r.readRule(m, target, made)
	}
	return len(made) > 0
}

func (r *reader) readRule(m makefile, target string, made map[string]bool) {
	rule, exists := m.rules[target]
	if !exists || made[target] {
		return
	}
	made[target] = true
	for _, need := range rule.needs {
		r.readRule(m, need, made)
	}
	for _, line := range rule.lines {
		line = strings.TrimLeft(line, "@+ \t")
		if !strings.HasPrefix(line, "-") { // Make goes on if such a line fails.
			shell := *r
			shell.read(m.expand(line, 0))
		}
	}
}
