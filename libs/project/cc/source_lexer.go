package cc

import (
	"strings"

	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

// define is the token that starts a macro. Its partner is the macro's last token.
const define = "#define"

var lexicon = source.Lexicon{
	Comments:  source.SlashComments,
	Operators: source.CommonOperators + "-> :: ++ -- ## <=>",
	Literal:   literal,
}

var (
	rawStart        = lazy.Regexp(`\A(?:u8|[uUL])?R"([^\s()\\]{0,16})\(`)
	separatedNumber = lazy.Regexp(`\A\d\w*('\w+)+`)
	constantIf      = lazy.Regexp(`\Aif\s+constexpr\b`)
	defineStart     = lazy.Regexp(`\A#[ \t]*define\b`)
	// directive matches one to the end of its last line, with any comment that starts there.
	directive = lazy.Regexp(`\A(?:\\\r?\n|"[^"\n]*"|//.*|(?s:/\*.*?\*/)|.)*`)
	remark    = lazy.Regexp(`//.*|(?s:/\*.*?\*/)|\\\r?\n`)
)

func literal(l *source.Lexer) bool {
	rest := l.Src[l.At:]
	switch c := rest[0]; {
	case strings.IndexByte("uULR", c) >= 0 && rawStart.MatchString(rest):
		start := rawStart().FindStringSubmatch(rest)
		l.Emit(source.KindCharacter, l.QuotedEnd(l.At+len(start[0]), ")"+start[1]+`"`, false, true))
	case '0' <= c && c <= '9' && separatedNumber.MatchString(rest):
		l.Emit(source.KindNumber, l.At+len(separatedNumber().FindString(rest))).Fixed = true
	case c == 'i' && constantIf.MatchString(rest):
		l.Emit(source.KindWord, l.At+len(constantIf().FindString(rest))).Text = "if"
	case c == '"':
		l.Emit(source.KindString, l.QuotedEnd(l.At+1, `"`, true, false))
	default:
		return source.PlainLiteral(l)
	}
	return true
}

func tokenize(o *source.Outline) error { return lex(o, false) }

// tokensOf reads as much of a file as it can, and pairs no brackets.
func tokensOf(code string) *source.Outline {
	o := &source.Outline{Src: code}
	_ = lex(o, true) // What could be read will do.
	return o
}

// lex reads every branch of the preprocessor. Macros become tokens, and the other directives are kept apart.
func lex(o *source.Outline, lenient bool) error {
	l := source.Lexer{Lexicon: &lexicon, Src: o.Src, At: o.CodeStart(), StartsLine: true, Lenient: lenient}
	var directives []string
	for l.SkipSpace() && (lenient || !l.Failed) {
		if !l.StartsLine || !l.Has("#") {
			l.Next()
			continue
		}
		line := directive().FindString(l.Src[l.At:])
		end := l.At + len(line)
		if keyword := defineStart().FindString(line); keyword != "" {
			first := len(l.Tokens)
			l.Emit(source.KindMarkup, l.At+len(keyword)).Text = define
			for l.SkipSpace() && l.At < end {
				l.Next()
			}
			l.Tokens[first].Partner = len(l.Tokens) - 1
			continue
		}
		directives = append(directives, strings.Fields(remark().ReplaceAllString(line, " "))...)
		l.At = end
	}
	o.Tokens, o.Directives = l.Tokens, strings.Join(directives, " ")
	if l.Failed || len(l.Open) > 0 {
		return source.ErrSyntax
	}
	return nil
}
