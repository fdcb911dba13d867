package source

import "strings"

var pythonStringPrefixes = words("r u b f t br rb fr rf tr rt")

// pythonLiteral reads a string with its prefix.
func pythonLiteral(l *lexer) bool {
	quoteAt := l.wordEnd(l.at)
	if c := l.byteAt(quoteAt); c != '"' && c != '\'' {
		return false
	}
	prefix := strings.ToLower(l.src[l.at:quoteAt])
	if prefix != "" && !pythonStringPrefixes[prefix] {
		return false
	}
	quote := pythonQuote(l, quoteAt)
	t := l.emit(kindString, pythonStringEnd(l, quoteAt, prefix))
	t.text = strings.TrimPrefix(prefix, "u") + withoutQuoteStyle(t.text[len(prefix):], len(quote))
	return true
}

func pythonQuote(l *lexer, at int) string {
	if strings.HasPrefix(l.src[at:], `"""`) || strings.HasPrefix(l.src[at:], `'''`) {
		return l.src[at : at+3]
	}
	return l.src[at : at+1]
}

func pythonStringEnd(l *lexer, quoteAt int, prefix string) int {
	quote := pythonQuote(l, quoteAt)
	at := quoteAt + len(quote)
	if l.lenient || !strings.ContainsAny(prefix, "ft") {
		return l.quotedEnd(at, quote, true, len(quote) == 3)
	}
	for at < len(l.src) && !l.failed {
		rest := l.src[at:]
		switch {
		case strings.HasPrefix(rest, quote):
			return at + len(quote)
		case rest[0] == '\\' && l.byteAt(at+1) != '{', strings.HasPrefix(rest, "{{"):
			at += 2
		case rest[0] == '{':
			at = pythonFieldEnd(l, at+1)
		default:
			at++
		}
	}
	l.failed = true
	return len(l.src)
}

// pythonFieldEnd passes the rest of an f-string's field, which since Python 3.12 may hold any kind of quote.
func pythonFieldEnd(l *lexer, at int) int {
	l.depth++
	defer func() { l.depth-- }()
	l.failed = l.failed || l.depth > maxNesting
	brackets, inFormat := 0, false
	for at < len(l.src) && !l.failed {
		switch c := l.src[at]; {
		case c == '}' && brackets == 0:
			return at + 1
		case inFormat && c == '{':
			at = pythonFieldEnd(l, at+1) - 1
		case inFormat:
		case c == '#':
			at = lineEnd(l.src, at)
		case c == '"' || c == '\'':
			prefix := ""
			if l.src[at-1] == 'f' {
				prefix = "f"
			}
			at = pythonStringEnd(l, at, prefix) - 1
		case strings.IndexByte("([{", c) >= 0:
			brackets++
		case strings.IndexByte(")]}", c) >= 0:
			brackets--
		case c == ':' && brackets == 0:
			inFormat = true
		}
		at++
	}
	l.failed = true
	return len(l.src)
}
