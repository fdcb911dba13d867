package harness

import (
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/text/lazy"
)

// These are the customs of all ecosystems. Each adds its own.
var (
	// testName matches "add_test.go" and "add_test.exs".
	testName = lazy.Regexp(`_test\.\w+$`)
	// testPlaces hold nothing but tests and their data.
	testPlaces = project.Globs{"/{test,spec,specs,t,e2e,testing}/", "test{s,data,-data,_data}/", "*.{golden,snap}"}
	// likelyTestPlace matches a folder or a file with a name that products use too.
	likelyTestPlace = lazy.Regexp(`(?i)(^|/)(` + `test|spec|testing|test[-_]?(utils?|helpers?|support|lib|kit)|` +
		`fixtures?|mocks?|goldens?|snapshots?` + `)(/|\.\w+$)`)
	// expectation matches a path with a word such as "expected" in it.
	expectation = lazy.Regexp(
		`(?i)(^|[/._-])(expected|expect|golden|want|fixtures?|snapshots?|baseline|(test)?cases|vectors)([/._-]|$)`)
	dataFiles = project.Globs{"*.{json,jsonl,ndjson,yaml,yml,toml,csv,tsv,txt,xml,dat,in,out,ans}"}
	documents = project.Globs{"*.{md,rst,txt}"}
	// forPeople match, in lower case, the files that a person must look at to judge: prose, style sheets and pictures.
	forPeople = project.Globs{
		"*.{md,mdx,markdown,rst,adoc,css,scss,sass,less,png,jpg,jpeg,gif,svg,ico,webp,pdf}",
		"{readme,license,licence,notice,authors,changelog,changes,history,news}{,.txt}",
	}
	// asideFolders are where a project keeps source that is not what its tests are for.
	asideFolders = project.Globs{"/{doc,docs,example,examples,bench,benches,benchmark,benchmarks,.?*}/"}
	// benchmark matches "bench.py" and "add.bench.ts".
	benchmark = lazy.Regexp(`(^|[/.])bench(marks?)?\.\w+$`)
	// suitesOwn matches a file at the top of a suite, which says what the suite needs. One further down is a fixture.
	suitesOwn = lazy.Regexp(`(^|/)(?:tests?|specs?|e2e|testing)/((?:requirements/)?[^/]*)$`)
)

func paths() *project.Paths { return &ecosystems.All().Paths }

// IsTestSource reports whether a path is named as a file of tests, unlike their helpers and data.
func IsTestSource(name string) bool { return testName.MatchString(name) || paths().Tests.Match(name) }

func inTestPlace(name string) bool { return testPlaces.Match(name) || paths().TestPlaces.Match(name) }

// IsTest reports whether a path is a test, or lies among tests.
func IsTest(name string) bool { return IsTestSource(name) || inTestPlace(name) }

// MayBeTest reports whether a path is a test, or lies in a folder with a name such as fixtures.
func MayBeTest(name string) bool { return IsTest(name) || likelyTestPlace.MatchString(name) }

// IsCode reports whether a path is source of any kind.
func IsCode(name string) bool { return paths().Code.Match(name) }

// IsProductCode reports whether a path is source that nothing marks as part of a harness.
func IsProductCode(name string) bool {
	return IsCode(name) && !MayBeTest(name) && !paths().RunnerSettings.Match(name)
}

// IsForPeople reports whether a path is prose, a style sheet or a picture.
func IsForPeople(name string) bool { return forPeople.Match(strings.ToLower(name)) }

// isManifest reports whether a path declares or locks dependencies.
func isManifest(name string) bool { return ecosystems.Manifest(name).File != "" && !inTestPlace(name) }

// AffectsSetup reports whether a path is a manifest, or a package manager's settings.
func AffectsSetup(name string) bool {
	affects := ecosystems.Manifest(name).File != "" || paths().SetupSettings.Match(name) || paths().SetupHooks.Match(name)
	return affects && !inTestPlace(suitesOwn().ReplaceAllString(name, "$1$2"))
}

// SuiteOf returns the suite that a file's tests are reported under, unless its language has them inline.
func SuiteOf(name string) string {
	if ecosystems.Tests(name).ByFolder {
		return path.Dir(name)
	}
	return name
}

// ModuleOf returns the name by which other code asks for a file.
func ModuleOf(name string) string {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	if ecosystems.Tests(name).ByFolder || slices.Contains(paths().IndexNames, stem) {
		return path.Base(path.Dir(name))
	}
	return stem
}
