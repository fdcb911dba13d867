// Package checklist reads the items of a plan or a spec: Markdown checklists in
// their common dialects, R1's plan JSON, and Ralph's prd.json.
package checklist

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// Item is one thing to do. An item that only holds others is not listed, and its text is their Group.
type Item struct {
	// ID is unique within a plan. Label is the plan's own name for the item, such as T003 or 1.2, if it has one.
	ID    string `json:"id"`
	Label string `json:"label,omitempty"`
	Text  string `json:"text"`
	// Detail is what is written under the item, and Group the headings and items that it is under.
	Detail string   `json:"-"`
	Group  []string `json:"-"`
	Line   int      `json:"line,omitempty"`
	// Files are those that it says it changes.
	Files []string `json:"files,omitempty"`
	After []string `json:"-"`

	// Ticked is somebody's word, and no evidence. PutOff is true if the item says that it was deferred or skipped.
	Ticked   bool `json:"ticked"`
	PutOff   bool `json:"put_off,omitempty"`
	Optional bool `json:"optional,omitempty"`
}

// Open reports whether the plan itself shows an item as still to do.
func (i Item) Open() bool { return !i.Optional && (!i.Ticked || i.PutOff) }

func (i Item) String() string { return text.Line(i.Text, 120) }

// Plan is a list of items.
type Plan struct {
	Title string
	Items []Item
	// Ordered is true if the items are to be done in turn, since the format has no dependencies.
	Ordered bool

	holders []Item
}

// maxBytes is far above any real plan.
const maxBytes = 8 << 20

// ErrProse is the error for a text with no item.
var ErrProse = errors.New("has no item that r1 recognises")

// Parse reads a plan. One with no item is an error.
func Parse(path string, data []byte) (p Plan, err error) {
	if len(data) > maxBytes {
		return p, fmt.Errorf("%s is over the limit of %d MiB for a plan; split it", path, maxBytes>>20)
	}
	content, err := text.DecodeWhole(path, data)
	if err != nil {
		return p, err
	}
	isJSON := strings.HasPrefix(strings.TrimSpace(content), "{") || strings.HasSuffix(path, ".json")
	if isJSON {
		p, err = parseJSON(path, content)
	} else if p, err = parseMarkdown(content); err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	if err == nil && len(p.Items) == 0 {
		err = fmt.Errorf(`%s %w; write each as "- [ ] what to do" outside code fences, `+
			`or give JSON with tasks or userStories`, path, ErrProse)
		if isJSON {
			err = errors.New(err.Error())
		}
	}
	taken := map[string]bool{}
	for i := range p.Items {
		item := &p.Items[i]
		item.ID = item.Label
		if !mission.ValidID(item.ID) || taken[item.ID] {
			item.ID = fmt.Sprint("item-", i+1)
		}
		for taken[item.ID] {
			item.ID += "x"
		}
		taken[item.ID], item.PutOff = true, item.Ticked && (item.PutOff || saysPutOff(item.Text))
	}
	for i, holder := range p.holders {
		p.holders[i].PutOff = holder.Ticked && saysPutOff(holder.Text)
	}
	return p, err
}

func saysPutOff(said string) bool {
	return putOff.MatchString(said) && putOff.MatchString(ownWords().ReplaceAllString(said, "x"))
}

var (
	// ownWords only sound like a remark, as in "Warn when the account is blocked".
	ownWords = lazy.Regexp(`(?i)^\W*todo:| as deferred|\b(` + conditions + `)\b[^(\[—–:;,]*?\s(is|was|were)\s+` +
		`(blocked|skipped|dropped|stubbed|partial|later|not \w+)`)
	// putOff is a remark on an item, such as "(deferred to v2)", and not a word in what it asks for, such as "Load
	// deferred images".
	putOff = lazy.Regexp(`(?i)(` + beforeRemark + `)(` + remarks + `)\b\s*(` + afterRemark + `)` +
		`|\s(deferred|skipped|postponed)\W*$|\b(deferred|postponed) (to|until|per)\b|^~~`)
)

const (
	conditions   = `when|if|that|whether|unless|while|once|after|where|why|which|ensure|verify|check|assert|sure`
	beforeRemark = `^\W*|[(\[—–:;,.*_~]\s*|\s-+\s+|\s(?:is|was|were|but|now)\s+`
	afterRemark  = `$|[)\]—–:;,.*_(-]|(to|for|until|due|because|as|in|by|since|pending|up)\b`
	remarks      = `deferred|skipped|postponed|descoped|dropped|won'?t (do|fix)|` +
		`not (yet )?(done|implemented|needed|applicable)|out of scope|` +
		`(left|moved) (for|to) (a )?(later|follow|future|next)|blocked|stubbed|partial(ly done)?|todo|wip|later`
)

// Touched returns the changed paths that are among some files. A file may be a folder, a glob, or the end of a path.
func Touched(files, changed []string) (paths []string) {
	for _, path := range changed {
		if slices.ContainsFunc(files, func(file string) bool { return names(file, path) }) {
			paths = append(paths, path)
		}
	}
	return paths
}

func names(file, path string) bool {
	file = strings.Trim(strings.TrimPrefix(file, "./"), "/")
	return strings.Contains("/"+path+"/", "/"+file+"/") || strings.HasSuffix(file, "/"+path) ||
		doublestar.MatchUnvalidated("**/"+file, path)
}
