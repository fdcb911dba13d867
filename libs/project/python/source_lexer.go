package python

import (
	"strings"

	"github.com/r1/r1/libs/project/source"
)

var stringPrefixes = source.Words("r u b f t br rb fr rf tr rt")

// readLiteral reads a string with its prefix.
func readLiteral(l *source.Lexer) bool {
	quoteAt := l.WordEnd(l.At)
	if c := l.ByteAt(quoteAt); c != '"' && c != '\'' {
		return false
	}
	prefix := strings.ToLower(l.Src[l.At:quoteAt])
	if prefix != "" && !stringPrefixes.Has(prefix) {
		return false
	}
	quote := quoteOf(l, quoteAt)
	t := l.Emit(source.KindString, stringEnd(l, quoteAt, prefix))
	t.Text = strings.TrimPrefix(prefix, "u") + source.WithoutQuoteStyle(t.Text[len(prefix):], len(quote))
	return true
}

func quoteOf(l *source.Lexer, at int) string {
	if strings.HasPrefix(l.Src[at:], `"""`) || strings.HasPrefix(l.Src[at:], `'''`) {
		return l.Src[at : at+3]
	}
	return l.Src[at : at+1]
}

func stringEnd(l *source.Lexer, quoteAt int, prefix string) int {
	quote := quoteOf(l, quoteAt)
	at := quoteAt + len(quote)
	if l.Lenient || !strings.ContainsAny(prefix, "ft") {
		return l.QuotedEnd(at, quote, true, len(quote) == 3)
	}
	for at < len(l.Src) && !l.Failed {
		rest := l.Src[at:]
		switch {
		case strings.HasPrefix(rest, quote):
			return at + len(quote)
		case rest[0] == '\\' && l.ByteAt(at+1) != '{', strings.HasPrefix(rest, "{{"):
			at += 2
		case rest[0] == '{':
			at = fieldEnd(l, at+1)
		default:
			at++
		}
	}
	l.Failed = true
	return len(l.Src)
}

// fieldEnd passes the rest of an f-string's field, which since Python 3.12 may hold any kind of quote.
func fieldEnd(l *source.Lexer, at int) int {
	l.Depth++
	defer func() { l.Depth-- }()
	l.Failed = l.Failed || l.Depth > source.MaxNesting
	brackets, inFormat := 0, false
	for at < len(l.Src) && !l.Failed {
		switch c := l.Src[at]; {
		case c == '}' && brackets == 0:
			return at + 1
		case inFormat && c == '{':
			at = fieldEnd(l, at+1) - 1
		case inFormat:
		case c == '#':
			at = source.LineEnd(l.Src, at)
		case c == '"' || c == '\'':
			prefix := ""
			if l.Src[at-1] == 'f' {
				prefix = "f"
			}
			at = stringEnd(l, at, prefix) - 1
		case strings.IndexByte("([{", c) >= 0:
			brackets++
		case strings.IndexByte(")]}", c) >= 0:
			brackets--
		case c == ':' && brackets == 0:
			inFormat = true
		}
		at++
	}
	l.Failed = true
	return len(l.Src)
}
