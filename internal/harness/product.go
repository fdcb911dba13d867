package harness

import "strings"

var (
	// asideCode is source that is not part of what a project's tests are for.
	asideCode = re(strings.Join([]string{
		`^(docs?|examples?|bench(es|marks?)?)/`, // docs/conf.py
		`^\.[^/]+/`,                             // .github/scripts/release.js
		`(^|/)(setup\.py|build\.rs)$`,           // setup.py
		`(^|/)[\w.-]+\.config\.[cm]?[jt]s$`,     // eslint.config.js
		`(^|/)\.\w+rc\.[cm]?js$`,                // .prettierrc.js
	}, "|"))
	// forPeople is a file that a person must look at to judge: prose, a style sheet or a picture.
	forPeople = re(`(?i)\.(md|mdx|markdown|rst|adoc|css|scss|sass|less|png|jpe?g|gif|svg|ico|webp|pdf)$|` +
		`(^|/)(readme|licen[cs]e|notice|authors|changelog|changes|history|news)[^/]*$`)
)

// IsAside reports whether a path is source that no test need run, such as an example or a tool's settings.
func IsAside(name string) bool { return asideCode.MatchString(name) }

// IsForPeople reports whether a path is prose, a style sheet or a picture.
func IsForPeople(name string) bool { return forPeople.MatchString(name) && !IsCode(name) }

// IsTestSource reports whether a path is named as a file of tests, unlike their helpers and data.
func IsTestSource(name string) bool { return testSource.MatchString(name) }

// IsHarness reports whether a changed path holds nothing of the product.
func (s *Split) IsHarness(name string) bool { return s.sides[name] == firm }
