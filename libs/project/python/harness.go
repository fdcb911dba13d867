package python

import (
	"context"
	"path"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text/lazy"
)

// shadowsRunner is true for a new module that Python would load in the place of a runner, or as its plugin.
func shadowsRunner(_ context.Context, e project.Edit) (bool, error) {
	const runners = "{pytest,_pytest,unittest,doctest,pluggy,py,nose,nose2,tox,coverage}"
	shadows := project.Globs{runners + ".py", runners + "/__{init,main}__.py", "*.{dist,egg}-info/entry_points.txt"}
	return e.Added() && shadows.Match(e.Path) && !e.Base.Has(path.Join(path.Dir(e.Path), "__init__.py")), nil
}

// reachesOut is code, in a test module, that may alter other modules for the rest of the process.
var reachesOut = lazy.Regexp(`(?m)^\w[\w.]*\.\w+\s*=[^=]|setattr|sys\.modules|\.start\(\)|pytest_plugins|scope=`)

func ownModule(e project.Edit) string {
	count := func(code string) int { return len(reachesOut().FindAllString(code, -1)) }
	if path.Ext(e.Path) == ".py" && count(e.After) <= count(e.Before) {
		return e.Path
	}
	return ""
}

func blendSetupConfig(code, harness string) string {
	const section = `^\[(tool:pytest|tox:tox|testenv|coverage:\w+)\].*\n(?:(?:[^\[\n].*)?\n)*`
	blended, left := project.BlendSections(code, harness, section)
	return blended + strings.Join(left, "\n")
}

const (
	// doctest matches an interactive example with its output.
	doctest = `^[ \t]*>>> .*(?:\n[ \t]*\S.*)*`
	// lineEnd matches the end of a line, with any comment.
	lineEnd = `[ \t\r]*(?:#.*)?\n`
	// brokenHeader matches the first lines of a header that goes on inside brackets.
	brokenHeader = `[^\n#]*[(,\[]` + lineEnd + `(?:.*\n)*?`
	docstring    = `[rRuU]?(?:"""(?s:.*?)"""|'''(?s:.*?)''').*\n?`
)

var (
	// header captures the indent and the name of a function or a class.
	header = lazy.Regexp(`(?m)^([ \t]*)(?:async )?(?:def|class) (\w+)(?:` + brokenHeader + `)??[^\n#]*:` + lineEnd)
	// bodyStart captures the indent of a body, and its docstring.
	bodyStart = lazy.Regexp(`\A(?:` + lineEnd + `)*([ \t]*)(` + docstring + `)?`)
)

func blendDoctests(code, harness string) string {
	return project.BlendExamples(code, harness, docstrings)
}

func docstrings(code string) []project.Doc {
	docs := []project.Doc{docstringAt(code, 0, "")}
	var around project.Scope
	for _, m := range header().FindAllStringSubmatchIndex(code, -1) {
		if m[0] >= docs[len(docs)-1].End { // Or else it is a sample inside a docstring.
			docs = append(docs, docstringAt(code, m[1], around.Enter(code[m[2]:m[3]], code[m[4]:m[5]])))
		}
	}
	return docs
}

func docstringAt(code string, body int, key string) project.Doc {
	m := bodyStart().FindStringSubmatchIndex(code[body:])
	d := project.Doc{Key: key, Start: body + m[2], End: body + m[2], Indent: code[body+m[2] : body+m[3]]}
	if m[4] >= 0 {
		d.End = body + m[5]
		unquoted := strings.NewReplacer(`"""`, "\n", "'''", "\n").Replace(code[d.Start:d.End])
		d.Examples = project.Examples(unquoted, project.Patterns{doctest})
	}
	return d
}

// comparesCall captures what a call's result is compared with, if that calls nothing, as where it comes from a table.
const comparesCall = `^\s*(?:assert [\w.]+\([^()]*\) == |self\.assertEqual\([\w.]+\([^()]*\), )` +
	`([\w.\[\]"' *+-]+)\)?\s*$`

// notOneValue matches an expression with logic in it, or with a bracket that is still open.
var notOneValue = lazy.Regexp(`\b(or|and|if|is|in)\b|^[^\]]*\[[^\]]*$`)

// differentValue keeps a value's type where that is simple.
func differentValue(blanked, written string) string {
	if notOneValue.MatchString(blanked) {
		return ""
	}
	const other = `v + 1 if v.__class__ is (0).__class__ else v + "1" if v.__class__ is "".__class__ else [v]`
	return "(lambda v: " + other + ")(" + written + ")"
}
