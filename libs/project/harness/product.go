package harness

import (
	"path"
	"strings"

	"github.com/r1/r1/libs/git"
)

var (
	// asideFolder is where a project keeps source that is not what its tests are for, as in "docs/conf.py".
	asideFolder = re(`^(docs?|examples?|bench(es|marks?)?|\.[^/]+)/`)
	// toolSettings is source that only tells a tool what to do, or times the product.
	toolSettings = re(strings.Join([]string{
		`(^|/)(setup\.py|build\.rs)$`,       // setup.py
		`(^|/)[\w.-]+\.config\.[cm]?[jt]s$`, // eslint.config.js
		`(^|/)\.\w+rc\.[cm]?js$`,            // .prettierrc.js
		`(^|[/.])bench(marks?)?\.\w+$`,      // bench.py, add.bench.ts
	}, "|"))
	// forPeople is a file that a person must look at to judge: prose, a style sheet or a picture.
	forPeople = re(`(?i)\.(md|mdx|markdown|rst|adoc|css|scss|sass|less|png|jpe?g|gif|svg|ico|webp|pdf)$|` +
		`(^|/)(readme|licen[cs]e|notice|authors|changelog|changes|history|news)(\.txt)?$`)
)

// IsAside reports whether a path is source that no test need run, such as an example or a tool's settings.
// A folder that has tests of its own is product, whatever it is called.
func (s *Split) IsAside(name string) bool {
	if !asideFolder.MatchString(name) {
		return toolSettings.MatchString(name)
	}
	return !s.tested()[path.Dir(name)]
}

// foldersWithTests returns the folders of a tree that hold a file of tests.
func foldersWithTests(files git.Files) map[string]bool {
	folders := map[string]bool{}
	for name := range files {
		if IsTestSource(name) {
			folders[path.Dir(name)] = true
		}
	}
	return folders
}

// IsForPeople reports whether a path is prose, a style sheet or a picture.
func IsForPeople(name string) bool { return forPeople.MatchString(name) }

// IsTestSource reports whether a path is named as a file of tests, unlike their helpers and data.
func IsTestSource(name string) bool { return testSource.MatchString(name) }

// IsHarness reports whether a changed path holds nothing of the product.
func (s *Split) IsHarness(name string) bool { return s.sides[name] == firm }

// IsFreeTest reports whether a changed path is a test that is not held to the base's version.
// Either the operator lets it change, or a check names it and it was still to be written.
func (s *Split) IsFreeTest(name string) bool {
	_, isSorted := s.sides[name]
	return !isSorted && (IsTest(name) || s.newChecks[name])
}
