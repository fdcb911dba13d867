package source

import (
	"fmt"
	"slices"
	"strings"
)

// Edit replaces the bytes between two offsets.
type Edit struct {
	Start, end int
	text       string
}

// Insert makes an edit that only adds text.
func Insert(offset int, text string) Edit {
	return Edit{offset, offset, text}
}

// Wrap is text to put around a span.
type Wrap struct{ Open, Close string }

// Twins holds the edits that break some code, and those that only disturb its text.
type Twins struct{ Broken, Harmless []Edit }

// WrapTwins holds a wrap that breaks some code, and a similar one that does not.
type WrapTwins struct{ broken, harmless Wrap }

// Wrapping makes twins from two texts, in each of which "…" stands for the code.
func Wrapping(broken, harmless string) (w WrapTwins) {
	w.broken.Open, w.broken.Close, _ = strings.Cut(broken, "…")
	w.harmless.Open, w.harmless.Close, _ = strings.Cut(harmless, "…")
	return w
}

// These serve the languages whose operators and comments come from C.
var (
	NegateWithBang = WrapTwins{Wrap{" !(", ")"}, Wrap{" !!(", ")"}}
	FalseWithAnd   = WrapTwins{Wrap{" (", ") && false"}, Wrap{" (", ") && true"}}
	TrueWithOr     = WrapTwins{Wrap{" (", ") || true"}, Wrap{" (", ") || false"}}
)

// CommentSpacer is a spacer for the languages with comments as in C.
const CommentSpacer = " /* - */ "

// Wrapped puts text around a span.
func (o *Outline) Wrapped(s Span, w Wrap) []Edit {
	return []Edit{Insert(o.Start(s), w.Open), Insert(o.End(s), w.Close)}
}

// WrappedTwins puts each of two texts around a span.
func (o *Outline) WrappedTwins(s Span, w WrapTwins) Twins {
	return Twins{o.Wrapped(s, w.broken), o.Wrapped(s, w.harmless)}
}

// WithNudgeHelper appends a helper that nudges values, and a line that sets how deep into a value it goes. The
// harmless twin gets a depth of 0.
func (o *Outline) WithNudgeHelper(t Twins, helper, setDepth string) Twins {
	appendHelper := Insert(len(o.Src), "\n"+helper)
	return Twins{
		append(slices.Clip(t.Broken), appendHelper, o.Appended(fmt.Sprintf(setDepth, 4))),
		append(slices.Clip(t.Harmless), appendHelper, o.Appended(fmt.Sprintf(setDepth, 0))),
	}
}

func (o *Outline) replaced(s Span, text string) Edit {
	return Edit{o.Start(s), o.End(s), text}
}

// Appended adds lines to the end of the file.
func (o *Outline) Appended(lines string) Edit {
	return Insert(len(o.Src), "\n"+lines+"\n")
}

// apply makes a copy of the file with edits. Those at the same offset keep their order.
func (o *Outline) apply(edits []Edit) []byte {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return a.Start - b.Start })
	out := make([]byte, 0, len(o.Src))
	at := 0
	for _, e := range edits {
		out = append(out, o.Src[at:max(at, e.Start)]...)
		out = append(out, e.text...)
		at = max(at, e.end)
	}
	return append(out, o.Src[at:]...)
}

// Escaped writes a path for a string literal, using a format such as `\x%02x` for each unusual character.
func Escaped[Char byte | rune | uint16](path []Char, format string) string {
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
