package php

import (
	"strings"

	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

const openTag = "<?php"

var lexicon = source.Lexicon{
	Comments:  source.SlashComments,
	Operators: source.CommonOperators + "=== !== <=> -> ?-> => :: ++ -- ** **= .= ?? ??= ?>",
	Literal:   literal,
}

var heredocStart = lazy.Regexp(`\A<<<[ \t]*["']?(\w+)["']?\r?\n`)

// literal reads a string or the tag that opens a file, or passes a comment that starts with a hash.
func literal(l *source.Lexer) bool {
	switch c := l.ByteAt(l.At); {
	case c == '\'':
		emitString(l, l.QuotedEnd(l.At+1, "'", true, true))
	case c == '"' || c == '`':
		emitString(l, interpolatedEnd(l, string(c)))
	case c == '#' && !l.Has("#["):
		l.At = source.LineEnd(l.Src, l.At)
	case l.Has(openTag):
		l.Emit(source.KindMarkup, l.At+len(openTag))
	case l.Has("<<<") && heredocStart.MatchString(l.Src[l.At:]):
		l.Emit(source.KindCharacter, heredocEnd(l)).Fixed = true
	default:
		return false
	}
	return true
}

func emitString(l *source.Lexer, end int) {
	if t := l.Emit(source.KindString, end); !strings.ContainsAny(t.Text, "\\$`") {
		t.Text = source.WithoutQuoteStyle(t.Text, 1)
	}
}

// interpolatedEnd returns the end of a string that may hold code, as "{$a["b"]}" does.
func interpolatedEnd(l *source.Lexer, quote string) int {
	for at, depth := l.At+1, 0; at < len(l.Src); at++ {
		switch rest := l.Src[at:]; {
		case rest[0] == '\\':
			at++
		case depth > 0 && (rest[0] == '"' || rest[0] == '\''):
			at = l.QuotedEnd(at+1, rest[:1], true, true) - 1
		case depth > 0 && rest[0] == '}':
			depth--
		case depth > 0 && rest[0] == '{', strings.HasPrefix(rest, "{$"):
			depth++
		case depth == 0 && rest[:1] == quote:
			return at + 1
		}
	}
	l.Failed = true
	return len(l.Src)
}

func heredocEnd(l *source.Lexer) int {
	m := heredocStart().FindStringSubmatch(l.Src[l.At:])
	at := l.At + len(m[0])
	for line := range strings.Lines(l.Src[at:]) {
		rest, ends := strings.CutPrefix(strings.TrimLeft(line, " \t"), m[1])
		if ends && (rest == "" || !source.IsWordByte(rest[0])) {
			return at + len(line) - len(rest)
		}
		at += len(line)
	}
	l.Failed = true
	return len(l.Src)
}

// subclassEnds returns the offset of the last brace of each class that extends another, if either is named for tests.
func subclassEnds(code string) (ends []int) {
	l := source.Lexer{Lexicon: &lexicon, Src: code}
	for l.SkipSpace() && !l.Failed {
		l.Next()
	}
	o := source.Outline{Tokens: l.Tokens}
	for i := 0; i < len(o.Tokens) && !l.Failed && len(l.Open) == 0; i++ {
		if !o.Is(i, "class") || !o.Is(i+2, "extends") {
			continue
		}
		open := o.Search(source.Between(i, len(o.Tokens)), "{")
		if open < len(o.Tokens) && strings.Contains(o.Joined(source.Between(i+1, open)), "Test") {
			i = o.Tokens[open].Partner
			ends = append(ends, o.Tokens[i].Start)
		}
	}
	return ends
}
