package checklist

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

var (
	heading      = lazy.Regexp(`^(#{1,6})\s+(.*?)[\s#]*$`)
	listMarker   = lazy.Regexp(`^([-*+]|\d+[.)])\s`)
	label        = lazy.Regexp(`^[*_\[]*([A-Z]{1,6}-?\d+[a-z]?|\d+(?:\.\d+)+|\d+\.)[.:)\]*_]*(?:\s|$)`)
	saysOptional = lazy.Regexp(`(?i)[(\[]optional[)\]]|^\W*optional\W*:`)
	comments     = lazy.Regexp(`(?s)<!--.*?-->`)
)

func parseMarkdown(content string) (Plan, error) {
	lines := splitLines(content)
	unclosed := markBlocks(lines)
	p := readItems(lines, boxesIn(lines))
	for i, item := range p.Items {
		p.Items[i].Detail = strings.TrimSpace(item.Detail)
		p.Items[i].Files = filesIn(item.Text)
		if m := label().FindStringSubmatch(item.Text); m != nil {
			p.Items[i].Label = strings.TrimSuffix(m[1], ".")
		}
	}
	return p, unclosed
}

// outline is where a line stands: under which headings, and inside which items.
type outline struct {
	Plan
	headings [6]string
	parents  []parent
	// current is the item that the next line may add to, or -1. Wrapped is true until its text ends.
	current int
	wrapped bool
}

type parent struct {
	Item
	indent int
}

func readItems(lines []line, boxes map[int]box) Plan {
	o := outline{Plan: Plan{Ordered: true}, current: -1}
	for i, l := range lines {
		b, isItem := boxes[i]
		switch {
		case l.kind == comment:
		case l.kind == fencedCode:
			o.detail(l.whole)
		case isItem:
			o.add(b.item(i+1), l.indent)
		case heading.MatchString(l.bare):
			o.heading(heading().FindStringSubmatch(l.bare))
		case o.wrapped && l.bare != "" && l.indent > 0 && !listMarker.MatchString(l.bare):
			o.Items[o.current].Text += " " + l.bare
		default:
			if l.bare != "" {
				o.leave(l.indent)
			}
			o.detail(l.whole)
		}
	}
	return o.Plan
}

func (b box) item(line int) Item {
	said := strings.TrimSpace(comments().ReplaceAllString(b.text, ""))
	optional := b.optional || strings.Contains(strings.ToLower(said), "optional") && saysOptional.MatchString(said)
	return Item{Text: said, Line: line, Ticked: b.ticked, Optional: optional}
}

func (o *outline) heading(m []string) {
	level := len(m[1])
	clear(o.headings[level:])
	o.headings[level-1], o.parents, o.current, o.wrapped = m[2], nil, -1, false
	if o.Title == "" {
		o.Title = m[2]
	}
}

func (o *outline) detail(line string) {
	o.wrapped = false
	if o.current >= 0 && len(o.Items[o.current].Detail) < maxDetail {
		o.Items[o.current].Detail += line + "\n"
	}
}

const maxDetail = 32 << 10

// leave ends the items that a line is not indented under.
func (o *outline) leave(indent int) {
	o.parents = slices.DeleteFunc(o.parents, func(p parent) bool { return p.indent >= indent })
}

// add lists an item in the place of the one that holds it, unless that is required and this is not.
func (o *outline) add(item Item, indent int) {
	o.leave(indent)
	if n := len(o.parents) - 1; n >= 0 && (!item.Optional || o.parents[n].Optional) {
		byLine := func(i Item, line int) int { return i.Line - line }
		if at, listed := slices.BinarySearchFunc(o.Items, o.parents[n].Line, byLine); listed {
			holder := o.Items[at]
			o.parents[n].Text = strings.TrimSpace(holder.Text + "\n" + holder.Detail)
			o.Items = slices.Delete(o.Items, at, at+1)
			o.holders = append(o.holders, holder)
		}
	}
	item.Group = slices.DeleteFunc(slices.Clone(o.headings[:]), func(h string) bool { return h == "" })
	for _, p := range o.parents {
		item.Group, item.Optional = append(item.Group, p.Text), item.Optional || p.Optional
	}
	o.parents = append(o.parents, parent{item, indent})
	o.current, o.wrapped = len(o.Items), true
	o.Items = append(o.Items, item)
}

var (
	// onlyReads starts an item that names files without changing them.
	onlyReads = lazy.Regexp(`(?i)^(\W|\d|[A-Z]{1,6}-?\d+|\[\w+\]|\(P\)|step \d+)*(` + readingVerbs + `)\b`)
	// filePath is such as src/app.ts, Makefile or docs/.
	filePath = lazy.Regexp(`^(\./)?([\w.@*\[\]-]+/)*(` + fileName + `)$|^([\w.@-]+/)+$`)
	// product is a name that only looks like a file's.
	product = lazy.Regexp(`^(?:[A-Z][a-z]*\d?|node|next|vue|express)\.js$`)
)

// filesIn returns the paths that an item's text names.
func filesIn(said string) (files []string) {
	parts := func(r rune) bool { return strings.ContainsRune(" \t`'\"(),;:“”（）、。", r) }
	for word := range strings.FieldsFuncSeq(said, parts) {
		word = strings.TrimSuffix(strings.TrimPrefix(strings.TrimRight(word, ".!?"), "**"), "**")
		mayBePath := (strings.ContainsAny(word, "./") || strings.HasSuffix(word, "file")) && !strings.HasPrefix(word, "..")
		if mayBePath && filePath.MatchString(word) && !product.MatchString(word) && !slices.Contains(files, word) {
			files = append(files, word)
		}
	}
	if files != nil && onlyReads.MatchString(text.Head(said, 60)) {
		return nil
	}
	return files
}

const (
	readingVerbs = `verify|check|run|re-?run|review|read|confirm|validate|audit|inspect|study|investigate|` +
		`commit|stage|push|manually|look`
	extensions = `go|mod|py|pyi|[cm]?[jt]sx?|rs|java|kt|rb|php|cc?|cpp|hp?p?|cs|swift|dart|lua|ex|sh|sql|html|s?css|` +
		`vue|svelte|mdx?|rst|txt|json|ya?ml|toml|ini|cfg|conf|xml|csv|proto|tf|lock|example`
	fileName = `[\w@*\[\]-][\w.@*\[\]-]*\.(` + extensions + `)|Makefile|Dockerfile|\.gitignore`
)
