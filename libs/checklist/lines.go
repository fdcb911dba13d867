package checklist

import (
	"fmt"
	"strings"

	"github.com/r1/r1/libs/text"
)

type lineKind int

const (
	plainText lineKind = iota
	fencedCode
	comment
)

// line is a line of Markdown.
type line struct {
	// whole is the line as a reader sees it, and bare is that without indentation and quoting.
	whole, bare string
	indent      int
	kind        lineKind
	// table is the number of the first line of the table that it is in, or 0.
	table int
}

func splitLines(content string) (lines []line) {
	table := 0
	for whole := range strings.SplitSeq(strings.ReplaceAll(content, "\r", "\n"), "\n") {
		whole = text.AsSeen(whole)
		margin := whole[:len(whole)-len(strings.TrimLeft(whole, " \t"))]
		l := line{whole: whole, indent: len(strings.ReplaceAll(margin, "\t", "    "))}
		l.bare = strings.TrimSpace(strings.TrimLeft(whole, " \t>"))
		if !strings.HasPrefix(l.bare, "|") {
			table = 0
		} else if table == 0 {
			table = len(lines) + 1
		}
		l.table = table
		lines = append(lines, l)
	}
	return lines
}

// fence returns the marks with which a line opens or closes a block of code, and the language after them.
func (l line) fence() (marks, language string) {
	language = strings.TrimLeft(l.bare, "`~")
	marks = strings.TrimSuffix(l.bare, language)
	if len(marks) < 3 || strings.Contains(language, marks[:3]) {
		return "", ""
	}
	return marks, strings.TrimSpace(language)
}

func (l line) hasBox() bool {
	_, ok := boxIn(l.bare, false)
	return ok
}

// block is a run of lines that is code or a comment.
type block struct {
	kind lineKind
	// start and end are indexes of lines, and the block stops short of end.
	start, end int
	// hidesItems is true if it has a checkbox, and unclosed if it seems to lack its last line.
	hidesItems, unclosed bool
}

// markBlocks tells code and comments from text. A block that was left open would swallow the items after it, so those
// are then left as text, and an error says where it began.
func markBlocks(lines []line) (err error) {
	var blocks []block
	for i := 0; i < len(lines); i++ {
		if b, ok := blockAt(lines, i); ok {
			blocks = append(blocks, b)
			i = b.end - 1
		}
	}
	for _, b := range blocks {
		// A missing fence pairs all the later ones wrongly, and shows only at the last.
		last := blocks[len(blocks)-1]
		if b.hidesItems && (b.unclosed || b.kind == fencedCode && last.kind == fencedCode && last.unclosed) {
			if err == nil {
				err = b.fault()
			}
			continue
		}
		for i := b.start; i < b.end; i++ {
			lines[i].kind = b.kind
		}
	}
	return err
}

func (b block) fault() error {
	if b.kind == comment {
		return fmt.Errorf("the comment on line %d is never closed, and hides the items after it; end it with -->", b.start+1)
	}
	const format = "the code fence on line %d hides items, and a fence is never closed; close each block of code"
	return fmt.Errorf(format, b.start+1)
}

// blockAt returns the block that starts on a line, if one does.
func blockAt(lines []line, start int) (block, bool) {
	if strings.HasPrefix(lines[start].bare, "<!--") {
		return commentAt(lines, start), true
	}
	if marks, _ := lines[start].fence(); marks != "" {
		return codeAt(lines, start), true
	}
	return block{}, false
}

func commentAt(lines []line, start int) block {
	b := block{kind: comment, start: start}
	for b.end = start; b.end < len(lines); {
		l := lines[b.end]
		b.end++
		if strings.Contains(l.bare, "-->") {
			return b
		}
		b.hidesItems = b.hidesItems || l.hasBox()
	}
	b.unclosed = true
	return b
}

func codeAt(lines []line, start int) block {
	b := block{kind: fencedCode, start: start}
	opening, language := lines[start].fence()
	quotesMarkdown := language == "md" || language == "markdown"
	nested := 0
	for b.end = start + 1; b.end < len(lines); b.end++ {
		l := lines[b.end]
		marks, next := l.fence()
		switch closes := strings.HasPrefix(marks, opening); {
		case closes && next != "" && quotesMarkdown: // People quote Markdown that has code without a longer fence.
			nested++
		case closes && next == "" && nested > 0:
			nested--
		case closes && next == "":
			b.end++
			return b
		case closes && b.hidesItems:
			b.unclosed = true // Another block opens here.
			return b
		case l.hasBox() && l.indent < lines[start].indent:
			return b // Code under an item ends with that item.
		}
		b.hidesItems = b.hidesItems || l.hasBox()
	}
	b.unclosed = true
	return b
}
