package source

import (
	"slices"
	"strings"
)

// Text returns the text of a token, or "" if there is no such token.
func (o *Outline) Text(i int) string {
	if i < 0 || i >= len(o.Tokens) {
		return ""
	}
	return o.Tokens[i].Text
}

// Is reports whether a token has one of the texts.
func (o *Outline) Is(i int, texts ...string) bool {
	return slices.Contains(texts, o.Text(i))
}

// IsKind reports whether there is such a token, and it is of a kind.
func (o *Outline) IsKind(i int, kind TokenKind) bool {
	return i >= 0 && i < len(o.Tokens) && o.Tokens[i].Kind == kind
}

// IsWord reports whether a token is a name or a keyword.
func (o *Outline) IsWord(i int) bool {
	return o.IsKind(i, KindWord)
}

// TouchesPrevious reports whether nothing stands between a token and the one before it.
func (o *Outline) TouchesPrevious(i int) bool {
	return i > 0 && i < len(o.Tokens) && o.Tokens[i-1].End == o.Tokens[i].Start
}

// After returns the index after a token, or after the whole group if the token opens one.
func (o *Outline) After(i int) int {
	if i >= len(o.Tokens) {
		return i + 1
	}
	return max(i, o.Tokens[i].Partner) + 1
}

// Inside returns the tokens between an opening bracket and its partner.
func (o *Outline) Inside(open int) Span {
	return Span{open + 1, o.Tokens[open].Partner}
}

// Search returns the first token outside brackets that has one of the texts, or the end of the span.
func (o *Outline) Search(s Span, texts ...string) int {
	for i := s.From; i < s.To; i = o.After(i) {
		if o.Is(i, texts...) {
			return i
		}
	}
	return s.To
}

// Contains reports whether any token of a span, in brackets or not, has one of the texts.
func (o *Outline) Contains(s Span, texts ...string) bool {
	for i := s.From; i < s.To; i++ {
		if o.Is(i, texts...) {
			return true
		}
	}
	return false
}

// Items splits a list at the commas outside brackets and type arguments.
func (o *Outline) Items(s Span) []Span {
	var items []Span
	for s.From < s.To {
		end := s.From
		for end < s.To && !o.Is(end, ",") {
			end = o.AfterTerm(end)
		}
		items = append(items, Span{s.From, min(end, s.To)})
		s.From = end + 1
	}
	return items
}

// AfterTerm is like after, but also passes type arguments that touch a name, or that start an operand.
func (o *Outline) AfterTerm(i int) int {
	if o.Is(i, "<") && (o.TouchesPrevious(i) || o.Is(i-1, "=", "async")) {
		return o.AfterAngles(i)
	}
	return o.After(i)
}

// AfterAngles returns the index after the type arguments that open at a token. If the token is a comparison, it
// returns the next index.
func (o *Outline) AfterAngles(open int) int {
	const longest = 400
	depth := 0
	for i, steps := open, 0; i < len(o.Tokens) && steps < longest; i, steps = o.After(i), steps+1 {
		switch text := o.Text(i); text {
		case "<", "<<":
			depth += len(text)
		case ">", ">>", ">>>":
			depth -= len(text)
		case ";", ")", "]", "}", "&&", "||", "==", "===", "!=", "!==":
			return o.After(open)
		}
		if depth <= 0 {
			return o.After(i)
		}
	}
	return o.After(open)
}

// Joined returns the text of a span on one line, with spaces only between words.
func (o *Outline) Joined(s Span) string {
	var text strings.Builder
	for i := s.From; i < s.To; i++ {
		if i > s.From && o.IsWord(i-1) && o.IsWord(i) {
			text.WriteByte(' ')
		}
		text.WriteString(o.Text(i))
	}
	return text.String()
}

// Opening returns the first tokens of a span, joined, for matching against a pattern.
func (o *Outline) Opening(s Span) string {
	const enough = 16
	return o.Joined(Span{s.From, min(s.To, s.From+enough)})
}

// Fix keeps the tokens of a span from being broken.
func (o *Outline) Fix(s Span) {
	for i := s.From; i < min(s.To, len(o.Tokens)); i++ {
		o.Tokens[i].Fixed = true
	}
}

// IgnoreBrackets leaves a pair of brackets out of comparisons.
func (o *Outline) IgnoreBrackets(open int) {
	o.Tokens[open].Layout = true
	o.Tokens[o.Tokens[open].Partner].Layout = true
}

// IgnoreOuterParentheses leaves out the parentheses that a formatter puts around a whole expression.
func (o *Outline) IgnoreOuterParentheses(s Span) {
	for s.To-s.From > 2 && o.Is(s.From, "(") && o.After(s.From) == s.To {
		o.IgnoreBrackets(s.From)
		s = o.Inside(s.From)
	}
}

// IgnoreTrailingCommas leaves out each comma before a closing bracket, unless it makes a tuple of one.
func (o *Outline) IgnoreTrailingCommas(makesTuple func(open int) bool) {
	for i := range o.Tokens {
		if !o.Is(i, ",") || !o.Is(i+1, ")", "]", "}", ">") {
			continue
		}
		open := o.Tokens[i+1].Partner
		isOnlyComma := open < i && o.Search(o.Inside(open), ",") == i
		o.Tokens[i].Layout = !isOnlyComma || makesTuple == nil || !makesTuple(open)
	}
}

// WithoutSemicolon returns a statement without the semicolon that ends it, which it leaves out of comparisons.
func (o *Outline) WithoutSemicolon(s Span) Span {
	if !s.Empty() && o.Is(s.To-1, ";") {
		s.To--
		o.Tokens[s.To].Layout = true
	}
	return s
}

// AssignmentOperators are those of all languages.
var AssignmentOperators = []string{
	"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", ">>>=", "**=", "//=", "@=", "&&=", "||=", "??=",
}
