package source

import (
	"fmt"
	"slices"
	"strings"
)

// edit replaces the bytes between two offsets.
type edit struct {
	start, end int
	text       string
}

func insert(offset int, text string) edit {
	return edit{offset, offset, text}
}

// wrap is text to put around a span.
type wrap struct{ open, close string }

// twins holds the edits that break some code, and those that only disturb its text.
type twins struct{ broken, harmless []edit }

// wrapTwins holds a wrap that breaks some code, and a similar one that does not.
type wrapTwins struct{ broken, harmless wrap }

// These serve the languages whose operators and comments come from C.
var (
	negateWithBang = wrapTwins{wrap{" !(", ")"}, wrap{" !!(", ")"}}
	falseWithAnd   = wrapTwins{wrap{" (", ") && false"}, wrap{" (", ") && true"}}
	trueWithOr     = wrapTwins{wrap{" (", ") || true"}, wrap{" (", ") || false"}}
)

const commentSpacer = " /* - */ "

func (o *outline) wrapped(s span, w wrap) []edit {
	return []edit{insert(o.start(s), w.open), insert(o.end(s), w.close)}
}

func (o *outline) wrappedTwins(s span, w wrapTwins) twins {
	return twins{o.wrapped(s, w.broken), o.wrapped(s, w.harmless)}
}

// withNudgeHelper appends a helper that nudges values, and a line that sets how deep into a value it goes. The
// harmless twin gets a depth of 0.
func (o *outline) withNudgeHelper(t twins, helper, setDepth string) twins {
	appendHelper := insert(len(o.src), helper)
	return twins{
		append(slices.Clip(t.broken), appendHelper, o.appended(fmt.Sprintf(setDepth, 4))),
		append(slices.Clip(t.harmless), appendHelper, o.appended(fmt.Sprintf(setDepth, 0))),
	}
}

func (o *outline) replaced(s span, text string) edit {
	return edit{o.start(s), o.end(s), text}
}

// appended adds lines to the end of the file.
func (o *outline) appended(lines string) edit {
	return insert(len(o.src), "\n"+lines+"\n")
}

// apply makes a copy of the file with edits. Those at the same offset keep their order.
func (o *outline) apply(edits []edit) []byte {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b edit) int { return a.start - b.start })
	out := make([]byte, 0, len(o.src))
	at := 0
	for _, e := range edits {
		out = append(out, o.src[at:max(at, e.start)]...)
		out = append(out, e.text...)
		at = max(at, e.end)
	}
	return append(out, o.src[at:]...)
}

// escaped writes a path for a string literal, using a format such as `\x%02x` for each unusual character.
func escaped[Char byte | rune | uint16](path []Char, format string) string {
	var text strings.Builder
	for _, c := range path {
		if c < 0x7f && (isLetter(byte(c)) || isDigit(byte(c)) || strings.ContainsRune("/._- ", rune(c))) {
			text.WriteByte(byte(c))
		} else {
			fmt.Fprintf(&text, format, c)
		}
	}
	return text.String()
}
