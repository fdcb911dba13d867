package diff

import (
	"strings"

	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/text/lazy"
)

// gitMarker matches "<<<<<<< HEAD", "||||||| base" and ">>>>>>> topic". Git always writes a label, which tells a
// marker from the line under a heading. "=======" has none, so it decides nothing.
var gitMarker = lazy.Regexp(`^(<{7}|\|{7}|>{7}) [^\s<>|]`)

// blockQuotes open and close a block of code in a document, or a string of many lines in a program.
var blockQuotes = []string{"`", "~~~", `"""`, "'''"}

// conflictMarker returns the first of git's conflict markers that a file gains. It leaves alone those that are meant:
// in tests and their data, and inside a block or a string that the same run of added lines opens.
func conflictMarker(f Change, moved lineSet) (Line, bool) {
	if harness.MayBeTest(f.Path) {
		return Line{}, false
	}
	open, previous := "", 0
	for _, line := range f.Added {
		if line.Number != previous+1 {
			open = ""
		}
		previous = line.Number
		if open == "" && gitMarker.MatchString(line.Text) && !moved.has(line) {
			return line, true
		}
		open = quoteAfter(line.Text, open)
	}
	return Line{}, false
}

// quoteAfter returns the block quote that is open after a line, given the one that was open before it.
func quoteAfter(line, open string) string {
	for _, quote := range blockQuotes {
		if strings.Count(line, quote)%2 == 0 {
			continue
		}
		switch open {
		case "":
			return quote
		case quote:
			return ""
		}
	}
	return open
}
