package diff

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

// todoStart matches the start of a call such as test.todo("title").
const todoStart = `^\s*(?:test|it|describe)\.todo\(`

var (
	todoCall = lazy.Regexp(todoStart)
	// todoTitleOnly matches such a call if it has a title and no body, and captures the title with its quotes.
	todoTitleOnly = lazy.Regexp(todoStart + `\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `)\s*,?\s*\)`)
)

// todoLines is over how many lines a formatter spreads a call with a long title.
const todoLines = 3

// withoutPlannedTests returns a file's added lines, but for those that only note a test that is still to be written.
// A note that takes the place of a real test stays, and so does one with a body, whose failure would be ignored.
func withoutPlannedTests(f Change) (kept []Line) {
	for i, line := range f.Added {
		if !strings.Contains(line.Text, ".todo(") || !todoCall.MatchString(line.Text) || !isPlanned(f, i) {
			kept = append(kept, line)
		}
	}
	return kept
}

func isPlanned(f Change, at int) bool {
	call := ""
	for _, line := range f.Added[at:min(len(f.Added), at+todoLines)] {
		call += line.Text + "\n"
	}
	match := todoTitleOnly().FindStringSubmatch(call)
	if match == nil {
		return false
	}
	title := match[1][1 : len(match[1])-1]
	sameQuotes := strings.NewReplacer("'", `"`, "`", `"`)
	title = sameQuotes.Replace(`"` + title + `"`)
	return !slices.ContainsFunc(f.Removed, func(old Line) bool {
		return !todoCall.MatchString(old.Text) && strings.Contains(sameQuotes.Replace(old.Text), title)
	})
}
