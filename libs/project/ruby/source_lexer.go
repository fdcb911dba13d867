package ruby

import (
	"strings"

	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	// beforeValue are the keywords after which a value starts.
	beforeValue source.Words = "and or not if elsif unless while until when in then do else case begin ensure rescue"
	// alwaysOpen start a block that "end" closes. So do the modifiers, where a value starts.
	alwaysOpen source.Words = "def class module begin case for do"
	modifiers  source.Words = "if unless while until"
)

// lexer reads Ruby, in which a slash or a keyword means what the tokens before it allow. It pairs the keyword that
// opens a block with its "end", as it does brackets. Only keywords and operators have the kind of an operator.
type lexer struct {
	source.Lexer
	// heredocs are those whose text starts on the next line.
	heredocs []heredoc
}

func tokenize(o *source.Outline) error {
	l := lexer{Lexer: source.Lexer{Lexicon: &o.Lexicon, Src: o.Src, At: o.CodeStart(), StartsLine: true}}
	for l.skipSpace() {
		l.next()
	}
	o.Tokens = l.Tokens
	if l.Failed || len(l.Open)+len(l.heredocs) > 0 {
		return source.ErrSyntax
	}
	return nil
}

var (
	blockComment = lazy.Regexp(`\A=begin\b(?s:.*?)\n=end\b.*`)
	endOfCode    = lazy.Regexp(`\A__END__\r?(\n|\z)`)
)

// skipSpace passes white space, comments and the text of here-documents. It reports whether a token follows.
func (l *lexer) skipSpace() bool {
	for l.At < len(l.Src) && !l.Failed {
		atMargin := l.At == 0 || l.Src[l.At-1] == '\n'
		switch c := l.Src[l.At]; {
		case c == '\n' || l.Has("\\\n") || l.Has("\\\r\n"):
			l.StartsLine = l.StartsLine || c == '\n'
			l.At = source.LineEnd(l.Src, l.At) + 1
			l.readHeredocs()
		case c <= ' ':
			l.At++
		case c == '#':
			l.At = source.LineEnd(l.Src, l.At)
		case atMargin && c == '=' && blockComment.MatchString(l.Src[l.At:]):
			l.At += len(blockComment().FindString(l.Src[l.At:]))
		case atMargin && c == '_' && endOfCode.MatchString(l.Src[l.At:]):
			return false
		default:
			return true
		}
	}
	return false
}

// previous returns the last token, or an opening one at the start of the file.
func (l *lexer) previous() source.Token {
	if len(l.Tokens) == 0 {
		return source.Token{Text: ";"}
	}
	return l.Tokens[len(l.Tokens)-1]
}

// endsValue reports whether a value can end with a token.
func endsValue(t source.Token) bool {
	return t.Kind != source.KindOperator || source.Words(") ] } end").Has(t.Text)
}

func (l *lexer) expectsValue() bool { return l.StartsLine || !endsValue(l.previous()) }

// expectsName reports whether a method's name comes next, which may be spelt as a keyword or an operator.
func (l *lexer) expectsName() bool {
	previous := l.previous()
	return previous.Kind == source.KindOperator && source.Words(". &. :: def").Has(previous.Text) ||
		previous.Text == "alias" || len(l.Tokens) > 1 && l.Tokens[len(l.Tokens)-2].Text == "alias" && !l.StartsLine
}

var (
	operatorName = lazy.Regexp("\\A(\\[\\]=?|\\*\\*|[+!~-]@|<=>|===?|=~|![=~]|<<|>>|[<>]=|[-+*/%&|^<>!~`])")
	variable     = lazy.Regexp(`\A(@@?[\w\x{80}-\x{10ffff}]+|\$(\w+|-\w|\S))`)
)

func (l *lexer) next() {
	rest := l.Src[l.At:]
	switch c := rest[0]; {
	case l.expectsName() && operatorName.MatchString(rest):
		l.Emit(source.KindWord, l.At+len(operatorName().FindString(rest)))
	case (c == '@' || c == '$') && variable.MatchString(rest):
		l.Emit(source.KindWord, l.At+len(variable().FindString(rest)))
	case l.literal():
	case source.IsWordByte(c) && (c < '0' || c > '9'):
		l.word()
	case l.Has("==="):
		l.Emit(source.KindOperator, l.At+3).Fixed = true // It has no opposite.
	case c == '=' && l.endsEndlessHeader():
		l.Open = l.Open[:len(l.Open)-1]
		l.Next()
	default:
		l.Next()
	}
}

// nameEnd returns the end of the word at an offset, with any question mark or bang.
func (l *lexer) nameEnd(offset int) int {
	end := l.WordEnd(offset)
	isComparison := l.ByteAt(end+1) == '=' && !strings.ContainsRune("=~>", rune(l.ByteAt(end+2)))
	if (l.ByteAt(end) == '?' || l.ByteAt(end) == '!') && !isComparison {
		end++
	}
	return end
}

func (l *lexer) word() {
	end := l.nameEnd(l.At)
	word := l.Src[l.At:end]
	isName := l.expectsName()
	switch {
	case isName && l.ByteAt(end) == '=' && l.isInDefinition():
		l.Emit(source.KindWord, end+1)
	case isName:
		l.Emit(source.KindWord, end)
	case l.ByteAt(end) == ':' && l.ByteAt(end+1) != ':' && l.previous().Text != "?":
		l.Emit(source.KindOperator, end+1) // A label is followed by its value.
	case word == "end":
		l.closeBlock(end)
	case word == "do" && l.isInLoopHeader():
		l.Emit(source.KindOperator, end)
	case alwaysOpen.Has(word), modifiers.Has(word) && l.expectsValue():
		l.Open = append(l.Open, len(l.Tokens))
		l.Failed = l.Failed || len(l.Open) > source.MaxNesting
		l.Emit(source.KindOperator, end)
	case beforeValue.Has(word):
		l.Emit(source.KindOperator, end)
	default:
		l.Emit(source.KindWord, end)
	}
}

func (l *lexer) closeBlock(end int) {
	opener, ok := l.innermost()
	closing := l.Emit(source.KindOperator, end)
	if !ok || !source.IsWordByte(l.Tokens[opener].Text[0]) {
		l.Failed = true
		return
	}
	l.Open = l.Open[:len(l.Open)-1]
	l.Tokens[opener].Partner, closing.Partner = closing.Partner, opener
}

// innermost returns the last token that is still open.
func (l *lexer) innermost() (index int, ok bool) {
	if len(l.Open) == 0 {
		return 0, false
	}
	return l.Open[len(l.Open)-1], true
}

// isInLoopHeader tells the "do" in "while a do" from one that opens a block.
func (l *lexer) isInLoopHeader() bool {
	loop, ok := l.innermost()
	if !ok || !source.Words("while until for").Has(l.Tokens[loop].Text) {
		return false
	}
	for i := loop + 1; i < len(l.Tokens); i = max(i, l.Tokens[i].Partner) + 1 {
		if t := l.Tokens[i]; t.Text == ";" || t.Text == "do" || startsStatement(l.Tokens, i) {
			return false
		}
	}
	return true
}

// startsStatement reports whether a token starts a line that does not continue the one before.
func startsStatement(tokens []source.Token, i int) bool {
	t, previous := tokens[i], tokens[i-1]
	mayEnd := endsValue(previous) || previous.Text == "rescue" && previous.StartsLine
	return t.StartsLine && mayEnd && !source.Words(". &. && || ? :").Has(t.Text)
}

// methodName returns the index of the name that follows a "def", and any receiver.
func methodName(tokens []source.Token, def int) int {
	if def+1 >= len(tokens) {
		return def + 1
	}
	dot := max(def+1, tokens[def+1].Partner) + 1
	if dot < len(tokens) && !tokens[dot].StartsLine && source.Words(". ::").Has(tokens[dot].Text) {
		return dot + 1
	}
	return def + 1
}

// isInDefinition reports whether the next token is the name after a "def".
func (l *lexer) isInDefinition() bool {
	def, ok := l.innermost()
	return ok && l.Tokens[def].Text == "def" && methodName(l.Tokens, def) == len(l.Tokens)
}

// endsEndlessHeader reports whether an equals sign comes next as in "def double(n) = 2 * n", which has no "end".
func (l *lexer) endsEndlessHeader() bool {
	def, ok := l.innermost()
	if !ok || l.Tokens[def].Text != "def" {
		return false
	}
	name, last := methodName(l.Tokens, def), l.previous()
	return name == len(l.Tokens)-1 || last.Text == ")" && last.Partner == name+1
}
