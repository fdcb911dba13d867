package ruby

import (
	"strings"

	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

// heredoc is a here-document, which is compared as part of the token that announces it.
type heredoc struct {
	token      int
	terminator string
}

var (
	heredocStart = lazy.Regexp("\\A<<[~-]?(?:([A-Za-z_]\\w*)|'([^'\\n]+)'|\"([^\"\\n]+)\"|`([^`\\n]+)`)")
	percentStart = lazy.Regexp(`\A%[qQwWiIrsx]?[^\w\s]`)
	character    = lazy.Regexp(`\A\?((\\[CM]-|\\c)*(\\u\{?\w+\}?|\\\w+|\\?\S))`)
)

// literal reads a string, a symbol or the like, and reports whether there was one.
// Those that cannot be altered as a string can have the kind of a character.
func (l *lexer) literal() bool {
	rest := l.Src[l.At:]
	switch c := rest[0]; {
	case c == '"' || c == '\'':
		t := l.Emit(source.KindString, l.delimitedEnd(l.At, c == '"'))
		if !strings.ContainsAny(t.Text, `\#`) {
			t.Text = source.WithoutQuoteStyle(t.Text, 1)
		}
	case c == '`':
		l.Emit(source.KindCharacter, l.delimitedEnd(l.At, true))
	case c == ':':
		return l.symbol()
	case c == '/' && l.startsArgument(1):
		l.Emit(source.KindRegex, l.WordEnd(l.delimitedEnd(l.At, true)))
	case c == '%' && l.startsArgument(1) && percentStart.MatchString(rest):
		start := percentStart().FindString(rest)
		end := l.delimitedEnd(l.At+len(start)-1, !strings.ContainsAny(start, "qwis"))
		if start[1] == 'r' {
			end = l.WordEnd(end)
		}
		l.Emit(source.KindCharacter, end)
	case c == '?' && l.startsArgument(1) && character.MatchString(rest):
		end := l.At + len(character().FindString(rest))
		if source.IsWordByte(l.ByteAt(end)) && source.IsWordByte(l.ByteAt(end-1)) {
			return false
		}
		l.Emit(source.KindCharacter, end)
	case c == '<':
		return l.announceHeredoc()
	default:
		return false
	}
	return true
}

// startsArgument tells "puts /a/" from "a / b", for an operator of some length.
func (l *lexer) startsArgument(length int) bool {
	previous, following := l.previous(), l.ByteAt(l.At+length)
	isCommand := previous.Kind == source.KindWord && previous.End < l.At && !strings.ContainsAny(previous.Text, "@$")
	return l.expectsValue() || isCommand && following > ' ' && following != '='
}

func (l *lexer) symbol() bool {
	after := l.At + 1
	rest := l.Src[after:]
	switch c := l.ByteAt(after); {
	case l.previous().End == l.At && l.previous().Kind == source.KindString: // It ends a label.
		return false
	case c == '"' || c == '\'':
		l.Emit(source.KindCharacter, l.delimitedEnd(after, c == '"'))
	case variable.MatchString(rest):
		l.Emit(source.KindCharacter, after+len(variable().FindString(rest)))
	case source.IsWordByte(c):
		end := l.nameEnd(after)
		if l.ByteAt(end) == '=' && !strings.ContainsRune("=~>", rune(l.ByteAt(end+1))) {
			end++
		}
		l.Emit(source.KindCharacter, end)
	case operatorName.MatchString(rest):
		l.Emit(source.KindCharacter, after+len(operatorName().FindString(rest)))
	default:
		return false
	}
	return true
}

// delimitedEnd returns the offset after the literal that opens at an offset.
func (l *lexer) delimitedEnd(open int, interpolates bool) int {
	opening, closing := l.Src[open], l.Src[open]
	if at := strings.IndexByte("([{<", opening); at >= 0 {
		closing = ")]}>"[at]
	}
	for at, depth := open+1, 1; at < len(l.Src) && !l.Failed; at++ {
		switch c := l.Src[at]; {
		case c == '\\':
			at++
		case c == closing && depth == 1:
			return at + 1
		case c == closing:
			depth--
		case c == opening:
			depth++
		case interpolates && c == '#' && l.ByteAt(at+1) == '{':
			at = l.interpolationEnd(at+1) - 1
		}
	}
	l.Failed = true
	return len(l.Src)
}

// interpolationEnd returns the offset after the code whose brace is at an offset.
func (l *lexer) interpolationEnd(brace int) int {
	inner := lexer{Lexer: source.Lexer{Lexicon: l.Lexicon, Src: l.Src, At: brace, Depth: l.Depth + 1}}
	inner.Failed = inner.Depth > source.MaxNesting
	inner.next()
	for len(inner.Open) > 0 && inner.skipSpace() {
		inner.next()
	}
	l.Failed = l.Failed || inner.Failed || len(inner.Open) > 0
	for _, h := range inner.heredocs {
		l.heredocs = append(l.heredocs, heredoc{len(l.Tokens), h.terminator})
	}
	return inner.At
}

func (l *lexer) announceHeredoc() bool {
	m := heredocStart().FindStringSubmatch(l.Src[l.At:])
	if m == nil || l.previous().Text == "class" || !l.startsArgument(2) {
		return false
	}
	h := heredoc{len(l.Tokens), strings.Join(m[1:], "")}
	if _, _, found := h.cut(l.Src[source.LineEnd(l.Src, l.At):]); !found {
		return false // It shifts, as in "list <<item".
	}
	l.heredocs = append(l.heredocs, h)
	l.Emit(source.KindCharacter, l.At+len(m[0]))
	return true
}

// cut returns the lines before the terminator, and the length of all up to its end.
func (h heredoc) cut(rest string) (text string, length int, found bool) {
	var lines strings.Builder
	for line := range strings.Lines(rest) {
		length += len(line)
		if strings.TrimSpace(line) == h.terminator {
			return lines.String(), length, true
		}
		lines.WriteString(strings.TrimRight(line, "\r\n") + "\n")
	}
	return "", length, false
}

// readHeredocs passes the text of those that the last line announced.
func (l *lexer) readHeredocs() {
	for _, h := range l.heredocs {
		text, length, found := h.cut(l.Src[min(l.At, len(l.Src)):])
		l.At += length
		l.Failed = l.Failed || !found
		l.Tokens[h.token].Text += "\n" + text
		l.Tokens[h.token].Fixed = true
	}
	l.heredocs = nil
}

// endsWithHeredoc reports whether the last line of a span announces a here-document, whose text lies outside the span.
func endsWithHeredoc(o *source.Outline, s source.Span) bool {
	for i := s.To - 1; i >= s.From && o.Line(i) == o.Line(s.To-1); i-- {
		if strings.HasPrefix(o.Text(i), "<<") && o.IsKind(i, source.KindCharacter) {
			return true
		}
	}
	return false
}
