package python

import (
	"maps"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text/lazy"
)

// toxINI holds the lines of each key of each section. A key has no underscores, since tox takes it either way.
type toxINI map[string]map[string][]string

var (
	// idleLine matches a line that would end a value for the library, though it does not for tox.
	idleLine = lazy.Regexp(`(?m)^[ \t]*([#;].*)?\n`)
	remark   = lazy.Regexp(`\s#.*`)
)

func readToxINI(content string) toxINI {
	content = strings.ReplaceAll(idleLine().ReplaceAllString(content+"\n", ""), "\\\n", " ")
	options := ini.LoadOptions{
		AllowPythonMultilineValues: true, SkipUnrecognizableLines: true, IgnoreInlineComment: true,
		PreserveSurroundedQuote: true, ReaderBufferSize: len(content) + 1,
	}
	file, err := ini.LoadSources(options, []byte(content))
	if err != nil {
		return nil
	}
	sections := toxINI{}
	for _, section := range file.Sections() {
		keys := map[string][]string{}
		for _, key := range section.Keys() {
			var lines []string
			add(&lines, strings.Split(remark().ReplaceAllString(key.Value(), ""), "\n")...)
			keys[strings.ReplaceAll(key.Name(), "_", "")] = lines
		}
		sections[strings.TrimPrefix(section.Name(), "tox:")] = keys
	}
	return sections
}

var (
	testEnvironment = project.Patterns{`^(py\d*|3\.\d+)(-|$)`, `(^|-)(unit|tests?|dj(ango)?[\d.]+)(-|$)`}
	// unusual matches the factors of an environment that tries unreleased or old dependencies, or does something else.
	unusual = project.Patterns{
		`(latest|main|master|dev|devel|trunk|nightly|pre|next|min|minimal|minimum|lowest|oldest|pypy\d*)(-|$)`,
		`mypy|lint|docs?\b|typ(e|ing)|cov(erage)?-|flake8|bench|integration`,
	}
	// pythonFactor captures the minor version in "py312" and "3.12".
	pythonFactor = project.Patterns{`(?:^|-)(?:py)?3\.?(\d+)(?:-|$)`}
)

// environments returns one for the tests, and those that lint.
func (t toxINI) environments() (all []toxEnvironment) {
	listed := expandNames(strings.Join(t["tox"]["envlist"], ","))
	tests := slices.DeleteFunc(slices.Clone(listed), func(name string) bool {
		return !testEnvironment.Match(name) || unusual.Match(name)
	})
	if len(tests) == 0 {
		tests = []string{"py-test-tests"}
	}
	if e := t.environment(tests[len(tests)-1]); e.commands != nil {
		e.name, e.deps = "tests", t.depsFor(tests)
		all = append(all, e)
	}
	for _, section := range slices.Sorted(maps.Keys(t)) {
		if name, ok := strings.CutPrefix(section, "testenv:"); ok && usualSessions.Match(name) {
			if len(listed) == 0 || slices.Contains(listed, name) {
				all = append(all, t.environment(name))
			}
		}
	}
	return all
}

func (t toxINI) environment(name string) toxEnvironment {
	skips := slices.Concat(t.lines(name, "skipinstall"), t["tox"]["skipsdist"])
	return toxEnvironment{
		name:         name,
		deps:         t.lines(name, "deps"),
		extras:       t.lines(name, "extras"),
		groups:       t.lines(name, "dependencygroups"),
		setEnv:       t.lines(name, "setenv"),
		commands:     t.lines(name, "commands"),
		skipsProject: slices.ContainsFunc(skips, func(value string) bool { return strings.EqualFold(value, "true") }),
	}
}

// depsFor returns the dependencies of the last of some environments. Where that depends on the version of Python, as
// Django's often does, each version gets those of its own last environment, by a marker.
func (t toxINI) depsFor(names []string) (deps []string) {
	lastFor := map[string]string{}
	for _, name := range names {
		if minor := pythonFactor.Captures(name); minor != nil {
			lastFor["3."+minor[0][0]] = name
		}
	}
	versionsOf := map[string][]string{}
	for _, version := range slices.Sorted(maps.Keys(lastFor)) {
		for _, line := range t.lines(lastFor[version], "deps") {
			versionsOf[line] = append(versionsOf[line], version)
		}
	}
	varies := func(line string) bool {
		return len(versionsOf[line]) < len(lastFor) && requirement.Match(line) && !strings.Contains(line, ";")
	}
	for _, line := range t.lines(names[len(names)-1], "deps") {
		if varies(line) {
			line = requirement.Captures(line)[0][0]
		}
		add(&deps, line)
	}
	for _, line := range slices.Sorted(maps.Keys(versionsOf)) {
		if varies(line) {
			add(&deps, line+`; python_version in "`+strings.Join(versionsOf[line], " ")+`"`)
		}
	}
	return deps
}

var (
	conditional = lazy.Regexp(`^([\w{},.! -]+):\s+(.*)$`)
	reference   = lazy.Regexp(`^\{\[([^\]]+)\](\w+)\}$`)
)

// lines returns those of a key that apply to an environment.
func (t toxINI) lines(environment, key string) []string {
	written, isSet := t["testenv:"+environment][key]
	if !isSet {
		written = t["testenv"][key]
	}
	return t.applying(written, strings.Split(environment, "-"), 0)
}

func (t toxINI) applying(written, factors []string, depth int) (lines []string) {
	const maxDepth = 3
	for _, line := range written {
		if m := conditional().FindStringSubmatch(line); m != nil {
			if !slices.ContainsFunc(expandNames(m[1]), func(condition string) bool { return holds(condition, factors) }) {
				continue
			}
			line = m[2]
		}
		if m := reference().FindStringSubmatch(line); m == nil {
			add(&lines, line)
		} else if depth < maxDepth {
			add(&lines, t.applying(t[m[1]][strings.ReplaceAll(m[2], "_", "")], factors, depth+1)...)
		}
	}
	return lines
}

// holds reports whether an environment meets a condition such as "py312-!latest".
func holds(condition string, factors []string) bool {
	return !slices.ContainsFunc(strings.Split(condition, "-"), func(factor string) bool {
		name, negated := strings.CutPrefix(factor, "!")
		return slices.Contains(factors, name) == negated
	})
}

var (
	listedName = lazy.Regexp(`(?:[^,{}]|\{[^{}]*\})+`)
	choices    = lazy.Regexp(`\{([^{}]*)\}`)
	// openRange captures the last number of "9-14", which stands for them all here.
	openRange = lazy.Regexp(`^\d+-(\d+)$`)
)

// maxNames bounds a list of environments.
const maxNames = 500

// expandNames spells out a list such as "py{311,312}-dj5, lint".
func expandNames(list string) (names []string) {
	waiting := listedName().FindAllString(strings.Join(strings.Fields(list), ""), maxNames)
	for len(waiting) > 0 && len(names) < maxNames {
		name := waiting[0]
		waiting = waiting[1:]
		at := choices().FindStringSubmatchIndex(name)
		if at == nil {
			names = append(names, name)
			continue
		}
		var spelt []string
		for choice := range strings.SplitSeq(name[at[2]:at[3]], ",") {
			spelt = append(spelt, name[:at[0]]+openRange().ReplaceAllString(choice, "$1")+name[at[1]:])
		}
		waiting = append(spelt, waiting...)
	}
	return names
}
