package source

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// tokenizeShell takes words and comments from the parser, and splits what lies between them into keywords and
// operators. A here-document is compared as part of the word that announces it.
func tokenizeShell(o *outline) error {
	// The parser refuses a byte order mark and invalid UTF-8. Their stand-ins keep the offsets the same.
	plain := []byte(strings.Replace(o.src, byteOrderMark, "   ", 1))
	for i, c := range plain {
		if c >= 0x80 {
			plain[i] = '?'
		}
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(string(plain)), "")
	if err != nil {
		return err
	}
	o.script = file
	at := o.codeStart()
	for _, piece := range shellPieces(o, file) {
		if piece.start < at {
			continue
		}
		splitShellGap(o, at, piece.start)
		if !piece.layout {
			o.tokens = append(o.tokens, piece)
		}
		at = piece.end
	}
	splitShellGap(o, at, len(o.src))
	for i := range o.tokens {
		o.tokens[i].partner = i
	}
	return nil
}

// shellPieces returns the words in order. Comments and here-documents are among them, as layout.
func shellPieces(o *outline, file *syntax.File) []token {
	var pieces []token
	documents := map[*syntax.Word]string{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Comment:
			start := offsetOf(n.Pos())
			pieces = append(pieces, token{start: start, end: lineEnd(o.src, start), layout: true})
		case *syntax.Redirect:
			if n.Hdoc != nil {
				start := offsetOf(n.Hdoc.Pos())
				end := lineEnd(o.src, min(max(offsetOf(n.Hdoc.End())-1, start), len(o.src)))
				documents[n.Word] = "\n" + o.src[start:end]
				pieces = append(pieces, token{start: start, end: end, layout: true})
			}
		case *syntax.Word:
			start, end := offsetOf(n.Pos()), min(offsetOf(n.End()), len(o.src))
			if end-start > 1 && o.src[end-1] == '\r' {
				end--
			}
			text := strings.ReplaceAll(o.src[start:end]+documents[n], "\r\n", "\n")
			word := token{kind: shellWordKind(n), start: start, end: end, text: text, fixed: documents[n] != ""}
			pieces = append(pieces, word)
			return false
		}
		return true
	})
	slices.SortStableFunc(pieces, func(a, b token) int { return a.start - b.start })
	return pieces
}

func offsetOf(position syntax.Pos) int {
	return int(position.Offset())
}

func shellWordKind(word *syntax.Word) tokenKind {
	if text := word.Lit(); text != "" && strings.Trim(text, "0123456789") == "" {
		return kindNumber
	}
	if len(word.Parts) == 1 {
		switch part := word.Parts[0].(type) {
		case *syntax.SglQuoted:
			return kindString
		case *syntax.DblQuoted:
			if len(part.Parts) == 1 {
				if _, isText := part.Parts[0].(*syntax.Lit); isText {
					return kindString
				}
			}
		}
	}
	return kindWord
}

func splitShellGap(o *outline, at, end int) {
	for at < end {
		length, kind := 1, kindOperator
		switch c := o.src[at]; {
		case c <= ' ' || c == '\\':
			at++
			continue
		case c == '#':
			at = lineEnd(o.src, at)
			continue
		case isWordByte(c):
			kind = kindWord
			for at+length < end && isWordByte(o.src[at+length]) {
				length++
			}
		case at+1 < end && o.operators[o.src[at:at+2]]:
			length = 2
		}
		text := o.src[at : at+length]
		// The operators between words join commands and redirect them, so swapping one is no gentle change.
		o.tokens = append(o.tokens, token{kind: kind, start: at, end: at + length, text: text, fixed: true})
		o.tokens[len(o.tokens)-1].layout = text == ";"
		at += length
	}
}

// holdsHeredoc reports whether a span of a shell script announces a here-document, which may lie outside the span.
func (o *outline) holdsHeredoc(s span) bool {
	return o.script != nil && o.contains(s, "<<") && !o.is(s.to-1, "}")
}
