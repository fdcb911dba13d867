package source

import (
	"fmt"
	"slices"
	"strings"
)

// Outline is one version of a file, split into tokens and units.
type Outline struct {
	*Language
	Path, Src string
	Tokens    []Token
	Root      *Unit
	// units lists the root and all below it, parents before their children.
	units []*Unit
	// LineStarts holds the offset of each line.
	LineStarts []int
	// Directives holds the comments that a compiler reads.
	Directives string
	// inHunks is true if the units are the hunks of the fallback.
	inHunks bool
}

func newOutline(lang *Language, path string, src []byte) *Outline {
	o := &Outline{Language: lang, Path: path, Src: string(src), Root: &Unit{Role: RoleContainer}}
	o.LineStarts = []int{0}
	for offset, c := range src {
		if c == '\n' {
			o.LineStarts = append(o.LineStarts, offset+1)
		}
	}
	return o
}

// parse makes an outline. Finders assume well-formed code, so one that panics has met a syntax error.
func parse(lang *Language, path string, src []byte) (o *Outline, err error) {
	if lang.Find == nil {
		return nil, ErrSyntax
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrSyntax, cause)
		}
	}()
	o = newOutline(lang, path, src)
	if lang.Tokenize != nil {
		err = lang.Tokenize(o)
	} else {
		err = lex(o, false)
	}
	if err == nil && len(o.Tokens) > 0 {
		err = lang.Find(o)
	}
	if err != nil {
		return nil, err
	}
	return o, o.finish()
}

// finish derives the fields that finders do not set.
func (o *Outline) finish() error {
	o.Root.Span = Span{0, len(o.Tokens)}
	if err := o.index(o.Root); err != nil {
		return err
	}
	for _, u := range o.units[1:] {
		u.onlyFails = onlyFails(u)
		inFailure := u.Parent.onlyFails && !u.Clause && u.Role != RoleClosure
		u.exempt = u.Parent.exempt || inFailure
	}
	return nil
}

func (o *Outline) index(u *Unit) error {
	o.units = append(o.units, u)
	u.definition = u
	if u.Parent != nil {
		u.depth = u.Parent.depth + 1
		if u.IsDefinition() {
			u.qualified = u.Parent.definition.qualified + "." + u.Name
		} else {
			u.definition = u.Parent.definition
		}
	}
	at := u.From
	for position, child := range u.Children {
		if child.From < at || child.To < child.From || child.To > u.To {
			return fmt.Errorf("%w: statements overlap on line %d", ErrSyntax, o.Line(child.From))
		}
		o.own(u, Span{at, child.From})
		child.position = position
		if err := o.index(child); err != nil {
			return err
		}
		at = child.To
	}
	o.own(u, Span{at, u.To})
	u.Key += strings.Join(o.texts(u.tokens), " ")
	return nil
}

func (o *Outline) own(u *Unit, s Span) {
	for i := s.From; i < s.To; i++ {
		if !o.Tokens[i].Layout {
			u.tokens = append(u.tokens, i)
		}
	}
}

func (o *Outline) texts(indexes []int) []string {
	texts := make([]string, len(indexes))
	for n, i := range indexes {
		texts[n] = o.Tokens[i].Text
	}
	return texts
}

// definedNames lists the qualified names that code outside the file could refer to.
func (o *Outline) definedNames() []string {
	var names []string
	for _, u := range o.units {
		if u.TestCode {
			continue
		}
		if u.IsDefinition() && u.Function == nil {
			names = append(names, u.qualified)
		}
		// A field that a method assigns belongs to the class.
		owner := u.definition
		for owner.Role == RoleFunction {
			owner = owner.Parent.definition
		}
		for _, name := range u.Defines {
			names = append(names, owner.qualified+"."+name)
		}
	}
	return names
}

// CodeStart returns the offset after any byte order mark and shebang line.
func (o *Outline) CodeStart() int {
	start := 0
	if strings.HasPrefix(o.Src, ByteOrderMark) {
		start = len(ByteOrderMark)
	}
	if strings.HasPrefix(o.Src[start:], "#!") && !strings.HasPrefix(o.Src[start:], "#![") {
		return min(LineEnd(o.Src, start)+1, len(o.Src))
	}
	return start
}

// Line returns the line on which a token starts, counted from 1.
func (o *Outline) Line(i int) int {
	if len(o.Tokens) == 0 {
		return 1
	}
	return o.lineAt(o.Tokens[min(i, len(o.Tokens)-1)].Start)
}

func (o *Outline) lineAt(offset int) int {
	line, _ := slices.BinarySearch(o.LineStarts, offset+1)
	return line
}

// Indentation returns the white space before a token, and whether nothing else is before it on its line.
func (o *Outline) Indentation(i int) (string, bool) {
	start := o.Tokens[i].Start
	at := start
	for at > 0 && strings.IndexByte(" \t\f", o.Src[at-1]) >= 0 {
		at--
	}
	return o.Src[at:start], at == 0 || o.Src[at-1] == '\n' || o.Src[:at] == ByteOrderMark
}

// SpanAt returns the tokens that start between two offsets.
func (o *Outline) SpanAt(start, end int) Span {
	byStart := func(t Token, offset int) int { return t.Start - offset }
	from, _ := slices.BinarySearchFunc(o.Tokens, start, byStart)
	to, _ := slices.BinarySearchFunc(o.Tokens, end, byStart)
	return Span{from, to}
}

// Start returns the offset at which a span starts. The span must hold a token, as it must for end and source.
func (o *Outline) Start(s Span) int {
	return o.Tokens[s.From].Start
}

// End returns the offset at which a span ends.
func (o *Outline) End(s Span) int {
	return o.Tokens[s.To-1].End
}

// Source returns a span as it is written.
func (o *Outline) Source(s Span) string {
	return o.Src[o.Start(s):o.End(s)]
}
