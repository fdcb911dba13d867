package source

import "strings"

// quotedEnd returns the offset after the quote that closes a string whose contents start at from.
func (l *lexer) quotedEnd(from int, quote string, escapes, multiline bool) int {
	for at := from; at < len(l.src); at++ {
		switch {
		case strings.HasPrefix(l.src[at:], quote):
			return at + len(quote)
		case escapes && strings.HasPrefix(l.src[at:], "\\\r\n"):
			at += 2
		case escapes && l.src[at] == '\\':
			at++
		case !multiline && l.src[at] == '\n':
			l.failed = true
			return at
		}
	}
	l.failed = true
	return len(l.src)
}

// plainLiteral reads "text", """a block""" or 'c'.
func plainLiteral(l *lexer) bool {
	switch {
	case l.has(`"""`):
		l.emit(kindString, l.quotedEnd(l.at+3, `"""`, true, true))
	case l.has(`"`):
		l.emit(kindString, l.quotedEnd(l.at+1, `"`, true, false))
	case l.has(`'`):
		l.emit(kindCharacter, l.quotedEnd(l.at+1, `'`, true, false))
	default:
		return false
	}
	return true
}

// withoutQuoteStyle gives 'it\'s' and "it's" the same text.
func withoutQuoteStyle(literal string, quoteLength int) string {
	if len(literal) < 2*quoteLength {
		return literal
	}
	contents := literal[quoteLength : len(literal)-quoteLength]
	return `"` + strings.ReplaceAll(strings.ReplaceAll(contents, `\'`, `'`), `\"`, `"`) + `"`
}
