package source

import (
	"slices"
	"strings"
)

// text returns the text of a token, or "" if there is no such token.
func (o *outline) text(i int) string {
	if i < 0 || i >= len(o.tokens) {
		return ""
	}
	return o.tokens[i].text
}

// is reports whether a token has one of the texts.
func (o *outline) is(i int, texts ...string) bool {
	return slices.Contains(texts, o.text(i))
}

func (o *outline) isKind(i int, kind tokenKind) bool {
	return i >= 0 && i < len(o.tokens) && o.tokens[i].kind == kind
}

func (o *outline) isWord(i int) bool {
	return o.isKind(i, kindWord)
}

// touchesPrevious reports whether nothing stands between a token and the one before it.
func (o *outline) touchesPrevious(i int) bool {
	return i > 0 && i < len(o.tokens) && o.tokens[i-1].end == o.tokens[i].start
}

// after returns the index after a token, or after the whole group if the token opens one.
func (o *outline) after(i int) int {
	if i >= len(o.tokens) {
		return i + 1
	}
	return max(i, o.tokens[i].partner) + 1
}

// inside returns the tokens between an opening bracket and its partner.
func (o *outline) inside(open int) span {
	return span{open + 1, o.tokens[open].partner}
}

// search returns the first token outside brackets that has one of the texts, or the end of the span.
func (o *outline) search(s span, texts ...string) int {
	for i := s.from; i < s.to; i = o.after(i) {
		if o.is(i, texts...) {
			return i
		}
	}
	return s.to
}

// contains reports whether any token of a span, in brackets or not, has one of the texts.
func (o *outline) contains(s span, texts ...string) bool {
	for i := s.from; i < s.to; i++ {
		if o.is(i, texts...) {
			return true
		}
	}
	return false
}

// items splits a list at the commas outside brackets and type arguments.
func (o *outline) items(s span) []span {
	var items []span
	for s.from < s.to {
		end := s.from
		for end < s.to && !o.is(end, ",") {
			end = o.afterTerm(end)
		}
		items = append(items, span{s.from, min(end, s.to)})
		s.from = end + 1
	}
	return items
}

// afterTerm is like after, but also passes type arguments that touch a name, or that start an operand.
func (o *outline) afterTerm(i int) int {
	if o.is(i, "<") && (o.touchesPrevious(i) || o.is(i-1, "=", "async")) {
		return o.afterAngles(i)
	}
	return o.after(i)
}

// afterAngles returns the index after the type arguments that open at a token. If the token is a comparison, it
// returns the next index.
func (o *outline) afterAngles(open int) int {
	const longest = 400
	depth := 0
	for i, steps := open, 0; i < len(o.tokens) && steps < longest; i, steps = o.after(i), steps+1 {
		switch text := o.text(i); text {
		case "<", "<<":
			depth += len(text)
		case ">", ">>", ">>>":
			depth -= len(text)
		case ";", ")", "]", "}", "&&", "||", "==", "===", "!=", "!==":
			return o.after(open)
		}
		if depth <= 0 {
			return o.after(i)
		}
	}
	return o.after(open)
}

// joined returns the text of a span on one line, with spaces only between words.
func (o *outline) joined(s span) string {
	var text strings.Builder
	for i := s.from; i < s.to; i++ {
		if i > s.from && o.isWord(i-1) && o.isWord(i) {
			text.WriteByte(' ')
		}
		text.WriteString(o.text(i))
	}
	return text.String()
}

// opening returns the first tokens of a span, joined, for matching against a pattern.
func (o *outline) opening(s span) string {
	const enough = 16
	return o.joined(span{s.from, min(s.to, s.from+enough)})
}

// fix keeps the tokens of a span from being broken.
func (o *outline) fix(s span) {
	for i := s.from; i < min(s.to, len(o.tokens)); i++ {
		o.tokens[i].fixed = true
	}
}

// ignoreBrackets leaves a pair of brackets out of comparisons.
func (o *outline) ignoreBrackets(open int) {
	o.tokens[open].layout = true
	o.tokens[o.tokens[open].partner].layout = true
}

// ignoreOuterParentheses leaves out the parentheses that a formatter puts around a whole expression.
func (o *outline) ignoreOuterParentheses(s span) {
	for s.to-s.from > 2 && o.is(s.from, "(") && o.after(s.from) == s.to {
		o.ignoreBrackets(s.from)
		s = o.inside(s.from)
	}
}

// ignoreTrailingCommas leaves out each comma before a closing bracket, unless it makes a tuple of one.
func (o *outline) ignoreTrailingCommas(makesTuple func(open int) bool) {
	for i := range o.tokens {
		if !o.is(i, ",") || !o.is(i+1, ")", "]", "}", ">") {
			continue
		}
		open := o.tokens[i+1].partner
		isOnlyComma := open < i && o.search(o.inside(open), ",") == i
		o.tokens[i].layout = !isOnlyComma || makesTuple == nil || !makesTuple(open)
	}
}

// withoutSemicolon returns a statement without the semicolon that ends it, which it leaves out of comparisons.
func (o *outline) withoutSemicolon(s span) span {
	if !s.empty() && o.is(s.to-1, ";") {
		s.to--
		o.tokens[s.to].layout = true
	}
	return s
}

var assignmentOperators = strings.Fields("= += -= *= /= %= &= |= ^= <<= >>= >>>= **= //= @= &&= ||= ??=")
