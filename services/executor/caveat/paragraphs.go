package caveat

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// paragraph is a stretch of prose on one line, or an item of a list.
type paragraph struct {
	text string
	item bool
	// followsLabel is true for the first paragraph under a label.
	followsLabel bool
}

// paragraphs splits Markdown, joins the lines of a wrapped sentence, and leaves out blocks of code.
func paragraphs(summary string) (all []paragraph) {
	inCode, open, underLabel := false, false, false
	for line := range strings.Lines(summary) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") {
			inCode = !inCode
			continue
		}
		if inCode || line == "" {
			open = false
			continue
		}
		marker := bullet().FindString(line)
		first, _ := utf8.DecodeRuneInString(line)
		if open && marker == "" && unicode.IsLower(first) && !label.MatchString(line) {
			all[len(all)-1].text += " " + line
			continue
		}
		all = append(all, paragraph{text: line[len(marker):], item: marker != "", followsLabel: underLabel})
		underLabel = label().FindString(line) == line
		open = !underLabel
	}
	return all
}
