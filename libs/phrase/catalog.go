package phrase

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

//go:embed catalog.toml
var source []byte

// Pattern is an entry of the catalog, whose header explains the fields.
type Pattern struct {
	ID          string   `toml:"id" json:"id"`
	Kind        string   `toml:"kind" json:"kind"`
	Reason      string   `toml:"reason" json:"reason"`
	Weight      int      `toml:"weight" json:"weight"`
	Forms       []string `toml:"forms" json:"forms"`
	Unless      string   `toml:"unless" json:"unless,omitempty"`
	InCode      bool     `toml:"in_code" json:"in_code,omitempty"`
	EvenNegated bool     `toml:"even_negated" json:"even_negated,omitempty"`
	Last        bool     `toml:"last" json:"last,omitempty"`
	Examples    []string `toml:"examples" json:"examples"`
	Not         []string `toml:"not" json:"not,omitempty"`

	unless *node
}

// Patterns returns the catalog.
func Patterns() []Pattern { return catalog().Patterns }

type compiled struct {
	Negations []string
	Terms     map[string]string
	Patterns  []Pattern `toml:"pattern"`

	ids map[string]wordID
	// The negations have the first IDs.
	lastNegation wordID
	// starting lists the forms that can start with each word.
	starting [][]*form
	// clues holds the sets that each word is in, and sets numbers them.
	clues []clueSet
	sets  map[string]int
	// parsed spares reading a term each time that it is used.
	parsed map[string]choice
}

type form struct {
	pattern int
	root    *node
	// needs lists sets of words, of each of which a sentence must have one. Most sentences fail on this alone.
	needs []int
}

// clueSet has a bit for each set of words.
type clueSet [8]uint64

func (c *clueSet) covers(needs []int) bool {
	for _, set := range needs {
		if c[set>>6]&(1<<(set&63)) == 0 {
			return false
		}
	}
	return true
}

var catalog = sync.OnceValue(func() *compiled {
	c := &compiled{ids: make(map[string]wordID, 2000), sets: map[string]int{}, parsed: map[string]choice{}}
	if err := toml.Unmarshal(source, c); err != nil {
		panic(err)
	}
	for _, negation := range c.Negations {
		c.lastNegation = c.id(negation)
	}
	var forms []*form
	members := map[int][]wordID{}
	for i, p := range c.Patterns {
		for _, text := range p.Forms {
			forms = append(forms, c.form(i, text, members))
		}
		if p.Unless != "" {
			c.Patterns[i].unless = c.compile(p.Unless, nil)
		}
	}
	c.starting, c.clues = make([][]*form, len(c.ids)+1), make([]clueSet, len(c.ids)+1)
	for _, f := range forms {
		ids, _ := f.root.first()
		for _, id := range ids {
			if n := len(c.starting[id]); n == 0 || c.starting[id][n-1] != f {
				c.starting[id] = append(c.starting[id], f)
			}
		}
	}
	for set, ids := range members {
		for _, id := range ids {
			c.clues[id][set>>6] |= 1 << (set & 63)
		}
	}
	return c
})

// form compiles a form, and notes the words that can begin each of its steps.
func (c *compiled) form(pattern int, text string, members map[int][]wordID) *form {
	f := &form{pattern: pattern}
	for i, step := range slices.Backward(split(text, ' ')) {
		f.root = c.step(step, f.root)
		if _, known := c.sets[step]; !known && i > 0 {
			if ids, sure := c.step(step, nil).first(); sure {
				members[len(c.sets)], c.sets[step] = ids, len(c.sets)
			}
		}
		if set, known := c.sets[step]; known && i > 0 {
			f.needs = append(f.needs, set)
		}
	}
	return f
}

func (c *compiled) id(spelling string) wordID {
	if c.ids[spelling] == 0 {
		c.ids[spelling] = wordID(len(c.ids) + 1)
	}
	return c.ids[spelling]
}

// node is one step of a form. It is one of a word among some, a gap, an anchor, or a choice of ways on. The nil node
// has matched.
type node struct {
	words      []wordID
	gap        int
	start, end bool
	choices    []*node
	next       *node
}

func (n *node) match(words []word, at int) bool {
	switch {
	case n == nil:
		return true
	case n.words != nil:
		return at < len(words) && slices.Contains(n.words, words[at].id) && n.next.match(words, at+1)
	case n.choices != nil:
		for _, choice := range n.choices {
			if choice.match(words, at) {
				return true
			}
		}
		return false
	case n.gap == 0:
		return (n.start && at == 0 || n.end && at == len(words)) && n.next.match(words, at)
	}
	for skipped := 0; !n.next.match(words, at); skipped, at = skipped+1, at+1 {
		if skipped == n.gap || at == len(words) || words[at].negates {
			return false
		}
	}
	return true
}

// first returns the words that a match can start with, and whether it must start with one.
func (n *node) first() (ids []wordID, sure bool) {
	if n == nil || n.gap > 0 || n.end {
		return nil, false
	}
	if n.start {
		return n.next.first()
	}
	ids, sure = slices.Clip(n.words), true
	for _, choice := range n.choices {
		more, certain := choice.first()
		ids, sure = append(ids, more...), sure && certain
	}
	return ids, sure
}

// split cuts text at a separator, outside brackets.
func split(text string, separator byte) (parts []string) {
	depth, from := 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case c == separator && depth == 0:
			parts, from = append(parts, text[from:i]), i+1
		}
	}
	return append(parts, text[from:])
}

// choice is a list of ways to go on: single words, and runs of steps.
type choice struct {
	words []wordID
	runs  [][]string
}

func (c *compiled) choice(text string) choice {
	parsed, known := c.parsed[text]
	if known {
		return parsed
	}
	for _, way := range split(text, '|') {
		if strings.ContainsAny(way, " [{@~^$") {
			parsed.runs = append(parsed.runs, split(way, ' '))
		} else {
			parsed.words = append(parsed.words, c.spellings(way)...)
		}
	}
	c.parsed[text] = parsed
	return parsed
}

// compile returns the node that matches a choice, and then next.
func (c *compiled) compile(text string, next *node) *node {
	var choices []*node
	parsed := c.choice(text)
	for _, run := range parsed.runs {
		rest := next
		for _, step := range slices.Backward(run) {
			rest = c.step(step, rest)
		}
		choices = append(choices, rest)
	}
	if parsed.words != nil {
		choices = append(choices, &node{words: parsed.words, next: next})
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return &node{choices: choices}
}

func (c *compiled) step(text string, next *node) *node {
	switch text[0] {
	case '{':
		return c.compile(text[1:len(text)-1], next)
	case '[':
		return &node{choices: []*node{c.compile(text[1:len(text)-1], next), next}}
	case '@':
		if c.Terms[text[1:]] == "" {
			panic("the catalog has no term " + text)
		}
		return c.compile(c.Terms[text[1:]], next)
	case '~':
		gap, _ := strconv.Atoi(text[1:])
		return &node{gap: gap, next: next}
	case '^', '$':
		return &node{start: text == "^", end: text == "$", next: next}
	}
	return &node{words: c.spellings(text), next: next}
}

// spellings returns a word's ID, or with a star the IDs of its inflections.
func (c *compiled) spellings(w string) []wordID {
	stem, inflected := strings.CutSuffix(w, "*")
	ids := []wordID{c.id(stem)}
	if inflected {
		short, doubled := strings.TrimSuffix(stem, "e"), stem+stem[len(stem)-1:]
		others := []string{stem + "s", short + "es", short + "ed", short + "ing", doubled + "ed", doubled + "ing"}
		for _, other := range others {
			ids = append(ids, c.id(other))
		}
	}
	return ids
}
