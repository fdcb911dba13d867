package cc

import (
	"cmp"
	"os"
	"path"
	"strings"

	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text/lazy"
)

// places tell which file a test is written in, which CTest does not know. Cases holds the files by the names of their
// cases, and stems by their own names. A name that several files have leads to none.
type places struct{ cases, stems map[string]string }

var (
	// declaredCase captures the group and the name of one in GoogleTest, or the title of one in Catch2 or doctest.
	declaredCase = lazy.Regexp(`\b(?:TYPED_)?TEST(?:_[FP])?\(\s*(\w+),\s*(\w+)\s*\)|\bTEST_CASE\(\s*"([^"]*)"`)
	// instance captures the same from the name of a run, such as "Small/Sums.Adds/0" and "Sums/1.Adds".
	instance = lazy.Regexp(`^(?:\w+/)??(\w+)(?:/\d+)?\.(\w+)(?:[/<].*)?$`)
	testWord = lazy.Regexp(`^tests?[_.-]|[_.-]tests?$`)
)

func findPlaces(c *runner.Call) places {
	p := places{map[string]string{}, map[string]string{}}
	note := func(files map[string]string, name, file string) {
		if other, taken := files[name]; taken && other != file {
			file = ""
		}
		files[name] = file
	}
	for _, file := range testSources(c) {
		name := c.Relative(file)
		if !units.Has(path.Ext(name)) || copiedIn.Match(name) {
			continue
		}
		note(p.stems, stem(strings.TrimSuffix(name, path.Ext(name))), name)
		code, _ := os.ReadFile(file) // One that cannot be read declares nothing.
		for _, m := range declaredCase().FindAllStringSubmatch(string(code), -1) {
			note(p.cases, cmp.Or(m[3], m[1]+"."+strings.TrimPrefix(m[2], "DISABLED_")), name)
		}
	}
	return p
}

// stem returns the name of a file or a test, without the word that says it is one.
func stem(name string) string { return testWord().ReplaceAllString(path.Base(name), "") }

func (p places) ofCase(name string) string {
	return cmp.Or(p.cases[name], p.cases[instance().ReplaceAllString(name, "$1.$2")])
}

// ofRun returns "." if no file can be told.
func (p places) ofRun(r *testRun) string {
	return cmp.Or(p.ofCase(r.name), p.stems[stem(r.name)], p.stems[stem(r.program)], ".")
}
