package github

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	source "github.com/yuin/goldmark/text"

	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

var shapeless = lazy.Regexp(`[\p{Cf}\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}]`)

// seen leaves out what a page hides from the person who chose the issue: comments, and characters with no shape.
func seen(markdown string) string {
	html := htmlIn(markdown)
	var kept strings.Builder
	for at := 0; at < len(markdown); at++ {
		around := func(s source.Segment) bool { return s.Start <= at && at < s.Stop }
		if !strings.HasPrefix(markdown[at:], "<!--") || !slices.ContainsFunc(html, around) {
			kept.WriteByte(markdown[at])
		} else if length := strings.Index(markdown[at:], "-->"); length >= 0 {
			at += length + 2
		} else {
			break
		}
	}
	return strings.TrimSpace(text.Plain(shapeless().ReplaceAllString(kept.String(), "")))
}

// htmlIn returns the parts of a text that are HTML, which those in code are not.
func htmlIn(markdown string) (html []source.Segment) {
	document := goldmark.DefaultParser().Parse(source.NewReader([]byte(markdown)))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // It returns no error.
		if inline, ok := node.(*ast.RawHTML); ok && entering {
			html = append(html, inline.Segments.Sliced(0, inline.Segments.Len())...)
		} else if block, ok := node.(*ast.HTMLBlock); ok && entering {
			html = append(append(html, block.Lines().Sliced(0, block.Lines().Len())...), block.ClosureLine)
		}
		return ast.WalkContinue, nil
	})
	return html
}
