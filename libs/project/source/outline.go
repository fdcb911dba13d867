package source

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// outline is one version of a file, split into tokens and units.
type outline struct {
	*language
	path, src string
	tokens    []token
	root      *unit
	// units lists the root and all below it, parents before their children.
	units []*unit
	// lineStarts holds the offset of each line.
	lineStarts []int
	// directives holds the comments that a compiler reads.
	directives string
	// script is the syntax tree of a shell script.
	script *syntax.File
	// inHunks is true if the units are the hunks of the fallback.
	inHunks bool
}

func newOutline(lang *language, path string, src []byte) *outline {
	o := &outline{language: lang, path: path, src: string(src), root: &unit{role: roleContainer}}
	o.lineStarts = []int{0}
	for offset, c := range src {
		if c == '\n' {
			o.lineStarts = append(o.lineStarts, offset+1)
		}
	}
	return o
}

// parse makes an outline. Finders assume well-formed code, so one that panics has met a syntax error.
func parse(lang *language, path string, src []byte) (o *outline, err error) {
	if lang.find == nil {
		return nil, errSyntax
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errSyntax, cause)
		}
	}()
	o = newOutline(lang, path, src)
	if lang.tokenize != nil {
		err = lang.tokenize(o)
	} else {
		err = lex(o, false)
	}
	if err == nil && len(o.tokens) > 0 {
		err = lang.find(o)
	}
	if err != nil {
		return nil, err
	}
	return o, o.finish()
}

// finish derives the fields that finders do not set.
func (o *outline) finish() error {
	o.root.span = span{0, len(o.tokens)}
	if err := o.index(o.root); err != nil {
		return err
	}
	for _, u := range o.units[1:] {
		u.onlyFails = onlyFails(u)
		inFailure := u.parent.onlyFails && !u.clause && u.role != roleClosure
		u.exempt = u.parent.exempt || inFailure
	}
	return nil
}

func (o *outline) index(u *unit) error {
	o.units = append(o.units, u)
	u.definition = u
	if u.parent != nil {
		u.depth = u.parent.depth + 1
		if u.isDefinition() {
			u.qualified = u.parent.definition.qualified + "." + u.name
		} else {
			u.definition = u.parent.definition
		}
	}
	at := u.from
	for position, child := range u.children {
		if child.from < at || child.to < child.from || child.to > u.to {
			return fmt.Errorf("%w: statements overlap on line %d", errSyntax, o.line(child.from))
		}
		o.own(u, span{at, child.from})
		child.position = position
		if err := o.index(child); err != nil {
			return err
		}
		at = child.to
	}
	o.own(u, span{at, u.to})
	u.key += strings.Join(o.texts(u.tokens), " ")
	return nil
}

func (o *outline) own(u *unit, s span) {
	for i := s.from; i < s.to; i++ {
		if !o.tokens[i].layout {
			u.tokens = append(u.tokens, i)
		}
	}
}

func (o *outline) texts(indexes []int) []string {
	texts := make([]string, len(indexes))
	for n, i := range indexes {
		texts[n] = o.tokens[i].text
	}
	return texts
}

// definedNames lists the qualified names that code outside the file could refer to.
func (o *outline) definedNames() []string {
	var names []string
	for _, u := range o.units {
		if u.testCode {
			continue
		}
		if u.isDefinition() && u.function == nil {
			names = append(names, u.qualified)
		}
		// A field that a method assigns belongs to the class.
		owner := u.definition
		for owner.role == roleFunction {
			owner = owner.parent.definition
		}
		for _, name := range u.defines {
			names = append(names, owner.qualified+"."+name)
		}
	}
	return names
}

// codeStart returns the offset after any byte order mark and shebang line.
func (o *outline) codeStart() int {
	start := 0
	if strings.HasPrefix(o.src, byteOrderMark) {
		start = len(byteOrderMark)
	}
	if strings.HasPrefix(o.src[start:], "#!") && !strings.HasPrefix(o.src[start:], "#![") {
		return min(lineEnd(o.src, start)+1, len(o.src))
	}
	return start
}

// line returns the line on which a token starts, counted from 1.
func (o *outline) line(i int) int {
	if len(o.tokens) == 0 {
		return 1
	}
	return o.lineAt(o.tokens[min(i, len(o.tokens)-1)].start)
}

func (o *outline) lineAt(offset int) int {
	line, _ := slices.BinarySearch(o.lineStarts, offset+1)
	return line
}

// indentation returns the white space before a token, and whether nothing else is before it on its line.
func (o *outline) indentation(i int) (string, bool) {
	start := o.tokens[i].start
	at := start
	for at > 0 && strings.IndexByte(" \t\f", o.src[at-1]) >= 0 {
		at--
	}
	return o.src[at:start], at == 0 || o.src[at-1] == '\n' || o.src[:at] == byteOrderMark
}

// spanAt returns the tokens that start between two offsets.
func (o *outline) spanAt(start, end int) span {
	byStart := func(t token, offset int) int { return t.start - offset }
	from, _ := slices.BinarySearchFunc(o.tokens, start, byStart)
	to, _ := slices.BinarySearchFunc(o.tokens, end, byStart)
	return span{from, to}
}

// start returns the offset at which a span starts. The span must hold a token, as it must for end and source.
func (o *outline) start(s span) int {
	return o.tokens[s.from].start
}

func (o *outline) end(s span) int {
	return o.tokens[s.to-1].end
}

func (o *outline) source(s span) string {
	return o.src[o.start(s):o.end(s)]
}
