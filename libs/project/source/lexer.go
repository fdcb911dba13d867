package source

import (
	"errors"
	"strings"
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	// maxNesting bounds recursion. A file that nests deeper gets the fallback.
	maxNesting = 400
)

var (
	errSyntax = errors.New("the file does not parse")
	// bracketPairs includes the two ends of a JSX element.
	bracketPairs = words("() [] {} <>")
)

type tokenKind uint8

const (
	kindOperator tokenKind = iota
	kindWord
	kindNumber
	kindString
	// kindCharacter is a literal such as 'a' that cannot take a suffix.
	kindCharacter
	kindRegex
	// kindMarkup is part of a JSX tag, and kindText is the text between tags.
	kindMarkup
	kindText
)

type token struct {
	kind tokenKind
	// start and end are offsets in the file.
	start, end int
	// text is what comparisons see. A string's text does not depend on its style of quotes.
	text string
	// partner is the index of the matching bracket, or the token's own index.
	partner int
	// startsLine is true for the first token of a line that does not continue another.
	startsLine bool
	// layout tokens, such as trailing commas and the braces of a block, are left out of comparisons.
	layout bool
	// fixed tokens, such as those of a type or an attribute, are never broken.
	fixed bool
}

// lexicon describes the tokens of a language.
type lexicon struct {
	lineComments []string
	// blockOpen and blockClose are empty if there are no block comments.
	blockOpen, blockClose string
	nestedComments        bool
	// operators holds those of several characters.
	operators map[string]bool
	// literal reads a string or a similar token, and reports whether there was one.
	literal func(*lexer) bool
}

const commonOperators = "== != <= >= && || += -= *= /= %= &= |= ^= << >> <<= >>= ... "

type lexer struct {
	*lexicon
	src    string
	at     int
	tokens []token
	// open holds the indexes of the brackets that are not closed yet.
	open       []int
	depth      int
	startsLine bool
	failed     bool
	// lenient lexers do not pair brackets, and go on after an error.
	lenient bool
	// jsx allows JSX elements, and notJSX holds the offsets where reading one failed.
	jsx    bool
	notJSX map[int]bool
}

// lex splits a file into tokens, and leaves out its comments.
func lex(o *outline, lenient bool) error {
	l := lexer{lexicon: &o.lexicon, src: o.src, at: o.codeStart(), startsLine: true, lenient: lenient}
	l.jsx = !lenient && !strings.HasSuffix(o.path, "ts")
	l.tokens = make([]token, 0, len(o.src)/6)
	for l.skipSpace() && (lenient || !l.failed) {
		l.next()
	}
	o.tokens = l.tokens
	if l.failed || len(l.open) > 0 {
		return errSyntax
	}
	return nil
}

func (l *lexer) has(prefix string) bool {
	return strings.HasPrefix(l.src[l.at:], prefix)
}

// byteAt returns 0 outside the file.
func (l *lexer) byteAt(offset int) byte {
	if offset < 0 || offset >= len(l.src) {
		return 0
	}
	return l.src[offset]
}

// skipSpace passes white space and comments, and reports whether a token follows.
func (l *lexer) skipSpace() bool {
	for l.at < len(l.src) {
		switch c := l.src[l.at]; {
		case c == '\n':
			l.startsLine = true
			l.at++
		case c <= ' ':
			l.at++
		case l.has("\\\n"):
			l.at += 2
		case l.has("\\\r\n"):
			l.at += 3
		case l.blockOpen != "" && l.has(l.blockOpen):
			l.skipBlockComment()
		case l.atLineComment():
			l.at = lineEnd(l.src, l.at)
		default:
			return true
		}
	}
	return false
}

func (l *lexer) atLineComment() bool {
	for _, prefix := range l.lineComments {
		if l.has(prefix) {
			return true
		}
	}
	return false
}

func (l *lexer) skipBlockComment() {
	l.at += len(l.blockOpen)
	for depth := 1; depth > 0; {
		switch {
		case l.at >= len(l.src):
			l.failed = true
			return
		case l.has(l.blockClose):
			depth--
			l.at += len(l.blockClose)
		case l.nestedComments && l.has(l.blockOpen):
			depth++
			l.at += len(l.blockOpen)
		default:
			l.startsLine = l.startsLine || l.src[l.at] == '\n'
			l.at++
		}
	}
}

// next reads one token.
func (l *lexer) next() {
	switch c := l.src[l.at]; {
	case l.literal(l):
	case isDigit(c) || c == '.' && isDigit(l.byteAt(l.at+1)) && !l.followsOperand():
		l.emit(kindNumber, l.numberEnd())
	case isWordByte(c):
		l.emit(kindWord, l.wordEnd(l.at))
	case !l.lenient && strings.IndexByte("([{", c) >= 0:
		l.openBracket(kindOperator)
	case !l.lenient && strings.IndexByte(")]}", c) >= 0:
		l.closeBracket(kindOperator)
	default:
		length := min(4, len(l.src)-l.at)
		for length > 1 && !l.operators[l.src[l.at:l.at+length]] {
			length--
		}
		l.emit(kindOperator, l.at+length)
	}
}

// followsOperand tells the field in "pair().0" from the number in "f(.5)".
func (l *lexer) followsOperand() bool {
	if len(l.tokens) == 0 {
		return false
	}
	previous := l.tokens[len(l.tokens)-1]
	if previous.kind != kindOperator {
		return !operandKeywords[previous.text]
	}
	return previous.text == ")" || previous.text == "]" || previous.text == "?" && previous.end == l.at
}

// emit adds the token that runs from the current offset to end.
func (l *lexer) emit(kind tokenKind, end int) *token {
	end = min(end, len(l.src))
	t := token{kind: kind, start: l.at, end: end, text: l.src[l.at:end], partner: len(l.tokens)}
	t.startsLine = l.startsLine
	if kind == kindString {
		t.text = strings.ReplaceAll(t.text, "\r\n", "\n")
	}
	l.tokens = append(l.tokens, t)
	l.at = end
	l.startsLine = false
	return &l.tokens[t.partner]
}

func (l *lexer) openBracket(kind tokenKind) {
	l.open = append(l.open, len(l.tokens))
	l.failed = l.failed || len(l.open) > maxNesting
	l.emit(kind, l.at+1)
}

func (l *lexer) closeBracket(kind tokenKind) {
	closing := l.emit(kind, l.at+1)
	if len(l.open) == 0 {
		l.failed = true
		return
	}
	opening := &l.tokens[l.open[len(l.open)-1]]
	l.open = l.open[:len(l.open)-1]
	opening.partner, closing.partner = closing.partner, opening.partner
	l.failed = l.failed || !bracketPairs[opening.text+closing.text]
}

func (l *lexer) wordEnd(offset int) int {
	for isWordByte(l.byteAt(offset)) {
		offset++
	}
	return offset
}

// numberEnd finds the end of "1_000", "0xff", "1.", "2.5e-3" or "1.0f32", and of the 1 in "1..2" and "1.max(2)".
func (l *lexer) numberEnd() int {
	end := l.wordEnd(l.at)
	if l.byteAt(end) == '.' {
		following := l.byteAt(end + 1)
		exponent := following|0x20 == 'e' && strings.IndexByte("+-0123456789", l.byteAt(end+2)) >= 0
		if isDigit(following) || exponent || following != '.' && !isWordByte(following) {
			end = l.wordEnd(end + 1)
		}
	}
	signed := l.byteAt(end) == '-' || l.byteAt(end) == '+'
	if signed && l.byteAt(end-1)|0x20 == 'e' && !l.has("0x") && isDigit(l.byteAt(end+1)) {
		end = l.wordEnd(end + 1)
	}
	return end
}

func isDigit(c byte) bool {
	return '0' <= c && c <= '9'
}

func isLetter(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z'
}

func isWordByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

// lineEnd returns the offset of the next newline, or the length of the file.
func lineEnd(src string, offset int) int {
	if length := strings.IndexByte(src[offset:], '\n'); length >= 0 {
		return offset + length
	}
	return len(src)
}
