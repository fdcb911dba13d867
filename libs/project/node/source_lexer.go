package node

import (
	"strings"

	"github.com/r1/r1/libs/project/source"
)

// operandKeywords are followed by an operand, which may be a regular expression or an element.
var operandKeywords = source.Words(`return typeof instanceof in of new delete void throw case do else yield await
	default`)

// scriptLexer reads what only JavaScript has: regular expressions, templates and JSX.
type scriptLexer struct{ *source.Lexer }

func readLiteral(shared *source.Lexer) bool {
	l := scriptLexer{shared}
	switch c := l.Src[l.At]; {
	case c == '"' || c == '\'':
		t := l.Emit(source.KindString, l.QuotedEnd(l.At+1, string(c), true, false))
		t.Text = source.WithoutQuoteStyle(t.Text, 1)
	case c == '`':
		l.template()
	case c == '#' && source.IsWordByte(l.ByteAt(l.At+1)):
		l.Emit(source.KindWord, l.WordEnd(l.At+1))
	case c == '/' && l.expectsOperand():
		return l.regex()
	case c == '<' && !l.Lenient && !strings.HasSuffix(l.Path, "ts") && l.expectsOperand():
		return l.tryElement()
	default:
		return false
	}
	return true
}

// expectsOperand reports whether an expression may start at the current offset.
func (l scriptLexer) expectsOperand() bool {
	last := len(l.Tokens) - 1
	if last < 0 {
		return true
	}
	previous := l.Tokens[last]
	before := source.Token{End: -1}
	if last > 0 {
		before = l.Tokens[last-1]
	}
	if previous.Kind != source.KindOperator {
		return operandKeywords.Has(previous.Text) && before.Text != "."
	}
	switch previous.Text {
	case ")":
		keyword := l.Tokens[max(previous.Partner-1, 0)].Text
		return keyword == "if" || keyword == "while" || keyword == "for"
	case "}":
		return l.StartsLine
	case "!":
		// TypeScript's "x!" ends an operand.
		return before.End != previous.Start || before.Kind == source.KindOperator && before.Text != ")" && before.Text != "]"
	}
	return previous.Text != "]" && previous.Text != "++" && previous.Text != "--"
}

func (l scriptLexer) regex() bool {
	inClass := false
	for at := l.At + 1; at < len(l.Src) && l.Src[at] != '\n'; at++ {
		switch c := l.Src[at]; {
		case c == '\\':
			at++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			l.Emit(source.KindRegex, l.WordEnd(at+1))
			return true
		}
	}
	return false
}

// template reads a template literal, with the expressions in it, as one token.
func (l scriptLexer) template() {
	if l.Lenient {
		l.Emit(source.KindString, l.QuotedEnd(l.At+1, "`", true, true))
		return
	}
	start, count, startsLine := l.At, len(l.Tokens), l.StartsLine
	for l.At++; l.At < len(l.Src) && l.Src[l.At] != '`' && !l.Failed; {
		switch {
		case l.Has("${"):
			l.At++
			l.embeddedExpression()
		case l.Has(`\`):
			l.At += 2
		default:
			l.At++
		}
	}
	end := l.At + 1
	l.Failed = l.Failed || end > len(l.Src)
	if !l.Failed {
		l.At, l.Tokens, l.StartsLine = start, l.Tokens[:count], startsLine
		l.Emit(source.KindString, end)
	}
}

// embeddedExpression reads tokens from a brace to its partner.
func (l scriptLexer) embeddedExpression() {
	depth := len(l.Open)
	l.OpenBracket(source.KindOperator)
	for len(l.Open) > depth && !l.Failed {
		l.Failed = !l.SkipSpace()
		if !l.Failed {
			l.Next()
		}
	}
}

// tryElement reads a JSX element. If the text turns out to be something else, such as the type parameters of an arrow
// function, it reads nothing.
func (l scriptLexer) tryElement() bool {
	const maxAttempts = 2000
	next := l.ByteAt(l.At + 1)
	if !source.IsWordByte(next) && next != '>' || l.DeadEnds[l.At] || len(l.DeadEnds) > maxAttempts {
		return false
	}
	start, count, depth, startsLine := l.At, len(l.Tokens), len(l.Open), l.StartsLine
	l.element()
	if !l.Failed {
		return true
	}
	l.DeadEnds[start] = true
	l.At, l.Tokens, l.Open, l.StartsLine, l.Failed = start, l.Tokens[:count], l.Open[:depth], startsLine, false
	return false
}

// element reads a JSX element. Its first and last tokens are partners, so a finder passes it as one group.
func (l scriptLexer) element() {
	l.OpenBracket(source.KindMarkup)
	if hasChildren := l.attributes(); hasChildren {
		l.children()
	}
	l.Failed = l.Failed || !l.Has(">")
	if !l.Failed {
		l.CloseBracket(source.KindMarkup)
	}
}

// attributes reads the rest of an opening tag. It stops before the last character of a tag that closes itself.
func (l scriptLexer) attributes() (hasChildren bool) {
	for !l.Failed && l.SkipSpace() {
		switch c := l.Src[l.At]; {
		case l.Has("/>"):
			l.Emit(source.KindMarkup, l.At+1)
			return false
		case c == '>':
			l.Emit(source.KindMarkup, l.At+1).Text = "tag end"
			return true
		case c == '{':
			l.embeddedExpression()
		case c == '"' || c == '\'':
			t := l.Emit(source.KindMarkup, l.QuotedEnd(l.At+1, string(c), false, true))
			t.Text = source.WithoutQuoteStyle(t.Text, 1)
		case c == '<':
			l.Emit(source.KindMarkup, l.typeArgumentsEnd())
		case source.IsWordByte(c):
			// The prefix keeps an attribute such as "class" from looking like a keyword.
			t := l.Emit(source.KindMarkup, l.WordEnd(l.At))
			t.Text = "<" + t.Text
		case strings.IndexByte("=.-:", c) >= 0:
			l.Emit(source.KindMarkup, l.At+1).Text = "<" + string(c)
		default:
			l.Failed = true
		}
	}
	l.Failed = true
	return false
}

func (l scriptLexer) typeArgumentsEnd() int {
	depth := 0
	for at := l.At; at < len(l.Src); at++ {
		if l.Src[at] == '<' {
			depth++
		} else if l.Src[at] == '>' && l.Src[at-1] != '=' {
			depth--
		}
		if depth == 0 {
			return at + 1
		}
	}
	return len(l.Src)
}

// children reads what an element holds, and stops before the last character of its closing tag.
func (l scriptLexer) children() {
	for !l.Failed {
		length := strings.IndexAny(l.Src[l.At:], "<>{}")
		switch {
		case length < 0 || l.Has(">") || l.Has("}"):
			l.Failed = true
		case length > 0:
			t := l.Emit(source.KindText, l.At+length)
			t.Text = `"` + strings.Join(strings.Fields(t.Text), " ")
			t.Layout = t.Text == `"`
		case l.Has("</"):
			l.Emit(source.KindMarkup, l.At+max(strings.IndexByte(l.Src[l.At:], '>'), 1)).Text = "closing tag"
			return
		case l.Has("<"):
			l.element()
		default:
			l.embeddedExpression()
		}
	}
}
