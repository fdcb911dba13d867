package source

import "strings"

// QuotedEnd returns the offset after the quote that closes a string whose contents start at from.
func (l *Lexer) QuotedEnd(from int, quote string, escapes, multiline bool) int {
	for at := from; at < len(l.Src); at++ {
		switch {
		case strings.HasPrefix(l.Src[at:], quote):
			return at + len(quote)
		case escapes && strings.HasPrefix(l.Src[at:], "\\\r\n"):
			at += 2
		case escapes && l.Src[at] == '\\':
			at++
		case !multiline && l.Src[at] == '\n':
			l.Failed = true
			return at
		}
	}
	l.Failed = true
	return len(l.Src)
}

// PlainLiteral reads "text", """a block""" or 'c'.
func PlainLiteral(l *Lexer) bool {
	switch {
	case l.Has(`"""`):
		l.Emit(KindString, l.QuotedEnd(l.At+3, `"""`, true, true))
	case l.Has(`"`):
		l.Emit(KindString, l.QuotedEnd(l.At+1, `"`, true, false))
	case l.Has(`'`):
		l.Emit(KindCharacter, l.QuotedEnd(l.At+1, `'`, true, false))
	default:
		return false
	}
	return true
}

// WithoutQuoteStyle gives 'it\'s' and "it's" the same text.
func WithoutQuoteStyle(literal string, quoteLength int) string {
	if len(literal) < 2*quoteLength {
		return literal
	}
	contents := literal[quoteLength : len(literal)-quoteLength]
	return `"` + strings.ReplaceAll(strings.ReplaceAll(contents, `\'`, `'`), `\"`, `"`) + `"`
}
