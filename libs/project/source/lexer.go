package source

import (
	"errors"
	"strings"
)

const (
	// ByteOrderMark may start a file.
	ByteOrderMark = "\xef\xbb\xbf"
	// MaxNesting bounds recursion. A file that nests deeper gets the fallback.
	MaxNesting = 400
)

var (
	// ErrSyntax is the error of a finder for a file that it cannot read.
	ErrSyntax = errors.New("the file does not parse")
	// bracketPairs includes the two ends of a JSX element.
	bracketPairs = Words("() [] {} <>")
)

// TokenKind says what a token is.
type TokenKind uint8

// The kinds of tokens.
const (
	KindOperator TokenKind = iota
	KindWord
	KindNumber
	KindString
	// KindCharacter is a literal such as 'a' that cannot take a suffix.
	KindCharacter
	KindRegex
	// KindMarkup is part of a JSX tag, and kindText is the text between tags.
	KindMarkup
	KindText
)

// Token is a word, a literal or an operator.
type Token struct {
	Kind TokenKind
	// Start and end are offsets in the file.
	Start, End int
	// Text is what comparisons see. A string's text does not depend on its style of quotes.
	Text string
	// Partner is the index of the matching bracket, or the token's own index.
	Partner int
	// StartsLine is true for the first token of a line that does not continue another.
	StartsLine bool
	// Layout tokens, such as trailing commas and the braces of a block, are left out of comparisons.
	Layout bool
	// Fixed tokens, such as those of a type or an attribute, are never broken.
	Fixed bool
}

// Comments says how a language writes them.
type Comments struct {
	Line []string
	// Open and Close are empty if there are no block comments. Nest is true if one can hold another.
	Open, Close string
	Nest        bool
}

// The usual kinds of comments.
var (
	SlashComments = Comments{Line: []string{"//"}, Open: "/*", Close: "*/"}
	HashComments  = Comments{Line: []string{"#"}}
)

// Lexicon describes the tokens of a language.
type Lexicon struct {
	Comments Comments
	// Operators holds those of several characters.
	Operators Words
	// Literal reads a string or a similar token, and reports whether there was one.
	Literal func(*Lexer) bool
}

// CommonOperators are those that most languages have.
const CommonOperators Words = "== != <= >= && || += -= *= /= %= &= |= ^= << >> <<= >>= ... "

// Lexer reads the tokens of one file.
type Lexer struct {
	*Lexicon
	Path, Src string
	At        int
	Tokens    []Token
	// Open holds the indexes of the brackets that are not closed yet.
	Open       []int
	Depth      int
	StartsLine bool
	Failed     bool
	// Lenient lexers do not pair brackets, and go on after an error.
	Lenient bool
	// DeadEnds holds the offsets at which a language has tried one reading, and has had to go back.
	DeadEnds map[int]bool
}

// lex splits a file into tokens, and leaves out its comments.
func lex(o *Outline, lenient bool) error {
	l := Lexer{Lexicon: &o.Lexicon, Path: o.Path, Src: o.Src, At: o.CodeStart(), StartsLine: true, Lenient: lenient}
	l.DeadEnds = map[int]bool{}
	l.Tokens = make([]Token, 0, len(o.Src)/6)
	for l.SkipSpace() && (lenient || !l.Failed) {
		l.Next()
	}
	o.Tokens = l.Tokens
	if l.Failed || len(l.Open) > 0 {
		return ErrSyntax
	}
	return nil
}

// Has reports whether some text comes next.
func (l *Lexer) Has(prefix string) bool {
	return strings.HasPrefix(l.Src[l.At:], prefix)
}

// ByteAt returns 0 outside the file.
func (l *Lexer) ByteAt(offset int) byte {
	if offset < 0 || offset >= len(l.Src) {
		return 0
	}
	return l.Src[offset]
}

// SkipSpace passes white space and comments, and reports whether a token follows.
func (l *Lexer) SkipSpace() bool {
	for l.At < len(l.Src) {
		switch c := l.Src[l.At]; {
		case c == '\n':
			l.StartsLine = true
			l.At++
		case c <= ' ':
			l.At++
		case l.Has("\\\n"):
			l.At += 2
		case l.Has("\\\r\n"):
			l.At += 3
		case l.Comments.Open != "" && l.Has(l.Comments.Open):
			l.skipBlockComment()
		case l.atLineComment():
			l.At = LineEnd(l.Src, l.At)
		default:
			return true
		}
	}
	return false
}

func (l *Lexer) atLineComment() bool {
	for _, prefix := range l.Comments.Line {
		if l.Has(prefix) {
			return true
		}
	}
	return false
}

func (l *Lexer) skipBlockComment() {
	l.At += len(l.Comments.Open)
	for depth := 1; depth > 0; {
		switch {
		case l.At >= len(l.Src):
			l.Failed = true
			return
		case l.Has(l.Comments.Close):
			depth--
			l.At += len(l.Comments.Close)
		case l.Comments.Nest && l.Has(l.Comments.Open):
			depth++
			l.At += len(l.Comments.Open)
		default:
			l.StartsLine = l.StartsLine || l.Src[l.At] == '\n'
			l.At++
		}
	}
}

// Next reads one token.
func (l *Lexer) Next() {
	switch c := l.Src[l.At]; {
	case l.Literal(l):
	case isDigit(c) || c == '.' && isDigit(l.ByteAt(l.At+1)) && !l.followsOperand():
		l.Emit(KindNumber, l.numberEnd())
	case IsWordByte(c):
		l.Emit(KindWord, l.WordEnd(l.At))
	case !l.Lenient && strings.IndexByte("([{", c) >= 0:
		l.OpenBracket(KindOperator)
	case !l.Lenient && strings.IndexByte(")]}", c) >= 0:
		l.CloseBracket(KindOperator)
	default:
		length := min(4, len(l.Src)-l.At)
		for length > 1 && !l.Operators.Has(l.Src[l.At:l.At+length]) {
			length--
		}
		l.Emit(KindOperator, l.At+length)
	}
}

// followsOperand tells the field in "pair().0" from the number in "f(.5)".
func (l *Lexer) followsOperand() bool {
	if len(l.Tokens) == 0 {
		return false
	}
	previous := l.Tokens[len(l.Tokens)-1]
	if previous.Kind != KindOperator {
		return !OperandKeywords.Has(previous.Text)
	}
	return previous.Text == ")" || previous.Text == "]" || previous.Text == "?" && previous.End == l.At
}

// Emit adds the token that runs from the current offset to end.
func (l *Lexer) Emit(kind TokenKind, end int) *Token {
	end = min(end, len(l.Src))
	t := Token{Kind: kind, Start: l.At, End: end, Text: l.Src[l.At:end], Partner: len(l.Tokens)}
	t.StartsLine = l.StartsLine
	if kind == KindString {
		t.Text = strings.ReplaceAll(t.Text, "\r\n", "\n")
	}
	l.Tokens = append(l.Tokens, t)
	l.At = end
	l.StartsLine = false
	return &l.Tokens[t.Partner]
}

// OpenBracket reads a bracket that a later one must close.
func (l *Lexer) OpenBracket(kind TokenKind) {
	l.Open = append(l.Open, len(l.Tokens))
	l.Failed = l.Failed || len(l.Open) > MaxNesting
	l.Emit(kind, l.At+1)
}

// CloseBracket reads a bracket, and pairs it with the last open one.
func (l *Lexer) CloseBracket(kind TokenKind) {
	closing := l.Emit(kind, l.At+1)
	if len(l.Open) == 0 {
		l.Failed = true
		return
	}
	opening := &l.Tokens[l.Open[len(l.Open)-1]]
	l.Open = l.Open[:len(l.Open)-1]
	opening.Partner, closing.Partner = closing.Partner, opening.Partner
	l.Failed = l.Failed || !bracketPairs.Has(opening.Text+closing.Text)
}

// WordEnd returns the end of the word at an offset.
func (l *Lexer) WordEnd(offset int) int {
	for IsWordByte(l.ByteAt(offset)) {
		offset++
	}
	return offset
}

// numberEnd finds the end of "1_000", "0xff", "1.", "2.5e-3" or "1.0f32", and of the 1 in "1..2" and "1.max(2)".
func (l *Lexer) numberEnd() int {
	end := l.WordEnd(l.At)
	if l.ByteAt(end) == '.' {
		following := l.ByteAt(end + 1)
		exponent := following|0x20 == 'e' && strings.IndexByte("+-0123456789", l.ByteAt(end+2)) >= 0
		if isDigit(following) || exponent || following != '.' && !IsWordByte(following) {
			end = l.WordEnd(end + 1)
		}
	}
	signed := l.ByteAt(end) == '-' || l.ByteAt(end) == '+'
	if signed && l.ByteAt(end-1)|0x20 == 'e' && !l.Has("0x") && isDigit(l.ByteAt(end+1)) {
		end = l.WordEnd(end + 1)
	}
	return end
}

func isDigit(c byte) bool {
	return '0' <= c && c <= '9'
}

func isLetter(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z'
}

// IsWordByte reports whether a byte can be part of a name.
func IsWordByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

// LineEnd returns the offset of the next newline, or the length of the file.
func LineEnd(src string, offset int) int {
	if length := strings.IndexByte(src[offset:], '\n'); length >= 0 {
		return offset + length
	}
	return len(src)
}
