package source

import "strings"

// javaScriptOperandKeywords are followed by an operand, which may be a regular expression or an element.
var javaScriptOperandKeywords = words(`return typeof instanceof in of new delete void throw case do else yield await
	default`)

func javaScriptLiteral(l *lexer) bool {
	switch c := l.src[l.at]; {
	case c == '"' || c == '\'':
		t := l.emit(kindString, l.quotedEnd(l.at+1, string(c), true, false))
		t.text = withoutQuoteStyle(t.text, 1)
	case c == '`':
		l.template()
	case c == '#' && isWordByte(l.byteAt(l.at+1)):
		l.emit(kindWord, l.wordEnd(l.at+1))
	case c == '/' && l.expectsOperand():
		return l.regex()
	case c == '<' && l.jsx && l.expectsOperand():
		return l.tryElement()
	default:
		return false
	}
	return true
}

// expectsOperand reports whether an expression may start at the current offset.
func (l *lexer) expectsOperand() bool {
	last := len(l.tokens) - 1
	if last < 0 {
		return true
	}
	previous := l.tokens[last]
	before := token{end: -1}
	if last > 0 {
		before = l.tokens[last-1]
	}
	if previous.kind != kindOperator {
		return javaScriptOperandKeywords[previous.text] && before.text != "."
	}
	switch previous.text {
	case ")":
		keyword := l.tokens[max(previous.partner-1, 0)].text
		return keyword == "if" || keyword == "while" || keyword == "for"
	case "}":
		return l.startsLine
	case "!":
		// TypeScript's "x!" ends an operand.
		return before.end != previous.start || before.kind == kindOperator && before.text != ")" && before.text != "]"
	}
	return previous.text != "]" && previous.text != "++" && previous.text != "--"
}

func (l *lexer) regex() bool {
	inClass := false
	for at := l.at + 1; at < len(l.src) && l.src[at] != '\n'; at++ {
		switch c := l.src[at]; {
		case c == '\\':
			at++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			l.emit(kindRegex, l.wordEnd(at+1))
			return true
		}
	}
	return false
}

// template reads a template literal, with the expressions in it, as one token.
func (l *lexer) template() {
	if l.lenient {
		l.emit(kindString, l.quotedEnd(l.at+1, "`", true, true))
		return
	}
	start, count, startsLine := l.at, len(l.tokens), l.startsLine
	for l.at++; l.at < len(l.src) && l.src[l.at] != '`' && !l.failed; {
		switch {
		case l.has("${"):
			l.at++
			l.embeddedExpression()
		case l.has(`\`):
			l.at += 2
		default:
			l.at++
		}
	}
	end := l.at + 1
	l.failed = l.failed || end > len(l.src)
	if !l.failed {
		l.at, l.tokens, l.startsLine = start, l.tokens[:count], startsLine
		l.emit(kindString, end)
	}
}

// embeddedExpression reads tokens from a brace to its partner.
func (l *lexer) embeddedExpression() {
	depth := len(l.open)
	l.openBracket(kindOperator)
	for len(l.open) > depth && !l.failed {
		l.failed = !l.skipSpace()
		if !l.failed {
			l.next()
		}
	}
}

// tryElement reads a JSX element. If the text turns out to be something else, such as the type parameters of an arrow
// function, it reads nothing.
func (l *lexer) tryElement() bool {
	const maxAttempts = 2000
	if next := l.byteAt(l.at + 1); !isWordByte(next) && next != '>' || l.notJSX[l.at] || len(l.notJSX) > maxAttempts {
		return false
	}
	start, count, depth, startsLine := l.at, len(l.tokens), len(l.open), l.startsLine
	l.element()
	if !l.failed {
		return true
	}
	if l.notJSX == nil {
		l.notJSX = map[int]bool{}
	}
	l.notJSX[start] = true
	l.at, l.tokens, l.open, l.startsLine, l.failed = start, l.tokens[:count], l.open[:depth], startsLine, false
	return false
}

// element reads a JSX element. Its first and last tokens are partners, so a finder passes it as one group.
func (l *lexer) element() {
	l.openBracket(kindMarkup)
	if hasChildren := l.attributes(); hasChildren {
		l.children()
	}
	l.failed = l.failed || !l.has(">")
	if !l.failed {
		l.closeBracket(kindMarkup)
	}
}

// attributes reads the rest of an opening tag. It stops before the last character of a tag that closes itself.
func (l *lexer) attributes() (hasChildren bool) {
	for !l.failed && l.skipSpace() {
		switch c := l.src[l.at]; {
		case l.has("/>"):
			l.emit(kindMarkup, l.at+1)
			return false
		case c == '>':
			l.emit(kindMarkup, l.at+1).text = "tag end"
			return true
		case c == '{':
			l.embeddedExpression()
		case c == '"' || c == '\'':
			t := l.emit(kindMarkup, l.quotedEnd(l.at+1, string(c), false, true))
			t.text = withoutQuoteStyle(t.text, 1)
		case c == '<':
			l.emit(kindMarkup, l.typeArgumentsEnd())
		case isWordByte(c):
			// The prefix keeps an attribute such as "class" from looking like a keyword.
			t := l.emit(kindMarkup, l.wordEnd(l.at))
			t.text = "<" + t.text
		case strings.IndexByte("=.-:", c) >= 0:
			l.emit(kindMarkup, l.at+1).text = "<" + string(c)
		default:
			l.failed = true
		}
	}
	l.failed = true
	return false
}

func (l *lexer) typeArgumentsEnd() int {
	depth := 0
	for at := l.at; at < len(l.src); at++ {
		if l.src[at] == '<' {
			depth++
		} else if l.src[at] == '>' && l.src[at-1] != '=' {
			depth--
		}
		if depth == 0 {
			return at + 1
		}
	}
	return len(l.src)
}

// children reads what an element holds, and stops before the last character of its closing tag.
func (l *lexer) children() {
	for !l.failed {
		length := strings.IndexAny(l.src[l.at:], "<>{}")
		switch {
		case length < 0 || l.has(">") || l.has("}"):
			l.failed = true
		case length > 0:
			t := l.emit(kindText, l.at+length)
			t.text = `"` + strings.Join(strings.Fields(t.text), " ")
			t.layout = t.text == `"`
		case l.has("</"):
			l.emit(kindMarkup, l.at+max(strings.IndexByte(l.src[l.at:], '>'), 1)).text = "closing tag"
			return
		case l.has("<"):
			l.element()
		default:
			l.embeddedExpression()
		}
	}
}
