package bash

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/project/source"

	"mvdan.cc/sh/v3/syntax"
)

// tokenizeShell takes words and comments from the parser, and splits what lies between them into keywords and
// operators. A here-document is compared as part of the word that announces it.
func tokenizeShell(o *source.Outline) error {
	// The parser refuses a byte order mark and invalid UTF-8. Their stand-ins keep the offsets the same.
	plain := []byte(strings.Replace(o.Src, source.ByteOrderMark, "   ", 1))
	for i, c := range plain {
		if c >= 0x80 {
			plain[i] = '?'
		}
	}
	parser := syntax.NewParser(syntax.KeepComments(true), syntax.Variant(syntax.LangBats)) // That is Bash with @test.
	file, err := parser.Parse(strings.NewReader(string(plain)), "")
	if err != nil {
		return err
	}
	o.Root.Node = file
	at := o.CodeStart()
	for _, piece := range readWords(o, file) {
		if piece.Start < at {
			continue
		}
		splitShellGap(o, at, piece.Start)
		if !piece.Layout {
			o.Tokens = append(o.Tokens, piece)
		}
		at = piece.End
	}
	splitShellGap(o, at, len(o.Src))
	for i := range o.Tokens {
		o.Tokens[i].Partner = i
	}
	return nil
}

// readWords returns the words in order. Comments and here-documents are among them, as layout.
func readWords(o *source.Outline, file *syntax.File) []source.Token {
	var pieces []source.Token
	documents := map[*syntax.Word]string{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Comment:
			start := offsetOf(n.Pos())
			pieces = append(pieces, source.Token{Start: start, End: source.LineEnd(o.Src, start), Layout: true})
		case *syntax.Redirect:
			if n.Hdoc != nil {
				start := offsetOf(n.Hdoc.Pos())
				end := source.LineEnd(o.Src, min(max(offsetOf(n.Hdoc.End())-1, start), len(o.Src)))
				documents[n.Word] = "\n" + o.Src[start:end]
				pieces = append(pieces, source.Token{Start: start, End: end, Layout: true})
			}
		case *syntax.Word:
			start, end := offsetOf(n.Pos()), min(offsetOf(n.End()), len(o.Src))
			if end-start > 1 && o.Src[end-1] == '\r' {
				end--
			}
			text := strings.ReplaceAll(o.Src[start:end]+documents[n], "\r\n", "\n")
			word := source.Token{Kind: wordKind(n), Start: start, End: end, Text: text, Fixed: documents[n] != ""}
			pieces = append(pieces, word)
			return false
		}
		return true
	})
	slices.SortStableFunc(pieces, func(a, b source.Token) int { return a.Start - b.Start })
	return pieces
}

func offsetOf(position syntax.Pos) int {
	return int(position.Offset())
}

func wordKind(word *syntax.Word) source.TokenKind {
	if text := word.Lit(); text != "" && strings.Trim(text, "0123456789") == "" {
		return source.KindNumber
	}
	if len(word.Parts) == 1 {
		switch part := word.Parts[0].(type) {
		case *syntax.SglQuoted:
			return source.KindString
		case *syntax.DblQuoted:
			if len(part.Parts) == 1 {
				if _, isText := part.Parts[0].(*syntax.Lit); isText {
					return source.KindString
				}
			}
		}
	}
	return source.KindWord
}

func splitShellGap(o *source.Outline, at, end int) {
	for at < end {
		length, kind := 1, source.KindOperator
		switch c := o.Src[at]; {
		case c <= ' ' || c == '\\':
			at++
			continue
		case c == '#':
			at = source.LineEnd(o.Src, at)
			continue
		case source.IsWordByte(c):
			kind = source.KindWord
			for at+length < end && source.IsWordByte(o.Src[at+length]) {
				length++
			}
		case at+1 < end && o.Operators.Has(o.Src[at:at+2]):
			length = 2
		}
		text := o.Src[at : at+length]
		// The operators between words join commands and redirect them, so swapping one is no gentle change.
		o.Tokens = append(o.Tokens, source.Token{Kind: kind, Start: at, End: at + length, Text: text, Fixed: true})
		o.Tokens[len(o.Tokens)-1].Layout = text == ";"
		at += length
	}
}

// holdsHeredoc reports whether a span of a shell script announces a here-document, which may lie outside the span.
func holdsHeredoc(o *source.Outline, s source.Span) bool {
	return o.Contains(s, "<<") && !o.Is(s.To-1, "}")
}
