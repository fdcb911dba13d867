package source

import (
	"cmp"
	"slices"
	"strings"
)

// Break is one way to break the changed code.
type Break struct {
	Line int
	// What describes the break to people, as in "negating the condition".
	What string
	// Statement is the index of the statement that must run for the break to matter, or -1.
	Statement int

	file  *Outline
	unit  *Unit
	kind  breakKind
	edits Twins
}

// breakKind orders breaks, from those that an honest test is most likely to notice.
type breakKind int

const (
	breakNewResult breakKind = iota
	breakUndo
	breakResult
	breakCondition
	breakError
	breakSkip
	breakLiteral
	breakOperator
	breakAssigned
	breakMessage
	breakCrash
	breakLoosening
)

// Broken returns the whole file with the break. It quotes the lines that it alters, so that a test which
// searches the source for them still finds them.
func (b Break) Broken() []byte {
	var altered []string
	for _, e := range b.edits.Broken {
		if e.Start < len(b.file.Src) && b.kind != breakLoosening {
			altered = append(altered, b.file.linesAround(e.Start, e.end))
		}
	}
	return b.build(b.edits.Broken, slices.Compact(altered))
}

// linesAround returns the whole lines that a part of the source lies on.
func (o *Outline) linesAround(start, end int) string {
	before := o.Src[strings.LastIndexByte(o.Src[:start], '\n')+1 : end]
	after, _, _ := strings.Cut(o.Src[end:], "\n")
	return strings.TrimPrefix(before, "\uFEFF") + after
}

// Harmless returns a twin that changes the text at the same place, but not the behaviour. A test that fails on it
// too reads the source text.
func (b Break) Harmless() []byte {
	var added []string
	for _, e := range b.edits.Broken {
		if e.end > e.Start {
			added = append(added, e.text)
		}
	}
	return b.build(b.edits.Harmless, added)
}

// build applies edits, and quotes in a comment the text that only the other twin has. A search of the source for a
// single word then cannot tell the twins apart.
func (b Break) build(edits []Edit, quoted []string) []byte {
	if b.file == nil {
		return nil
	}
	var extra []Edit
	if b.file.Quiet != nil {
		extra = b.file.Quiet(b.file)
	}
	comment := b.file.commentNear(b.unit, strings.Join(quoted, "\n"))
	return b.file.apply(withAppendedLast(slices.Concat(extra, comment, edits)))
}

// commentNear puts text in comments above a unit, or at the end of the file if the unit does not start its line.
func (o *Outline) commentNear(u *Unit, text string) []Edit {
	if text == "" || o.inHunks {
		return nil
	}
	var comment strings.Builder
	for line := range strings.FieldsFuncSeq(text, isLineBreak) {
		comment.WriteString(o.commented(line) + "\n")
	}
	if !u.Empty() && o.Tokens[u.From].StartsLine && u.From > 0 {
		if indent, first := o.Indentation(u.From); first {
			return []Edit{Insert(o.Start(u.Span)-len(indent), comment.String())}
		}
	}
	return []Edit{o.Appended(comment.String())}
}

func (o *Outline) commented(line string) string {
	c := o.Comments
	if !o.QuotesInBlocks {
		return c.Line[0] + " " + line
	}
	return c.Open + " " + strings.NewReplacer(c.Open, " ", c.Close, " ").Replace(line) + " " + c.Close
}

func isLineBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029'
}

// Breaks returns ways to break the changed code, the most telling first. Neighbours in the list differ in their
// definition or their kind wherever they can.
func (f *Change) Breaks() []Break {
	if f.Generated {
		return nil
	}
	var breaks []Break
	for _, u := range f.after.units {
		if u.TestCode {
			continue
		}
		breaks = append(breaks, f.undoBreaks(u)...)
		if _, isStatement := f.statementOf[u]; isStatement || u.changed {
			breaks = append(breaks, f.breaksIn(u)...)
		}
	}
	return interleaved(breaks)
}

// BreaksOf returns breaks that a test can notice only if it runs Statements[statement]. Where the language allows,
// one of the first three makes the statement crash. That one shows that it runs, and not that a test checks it.
func (f *Change) BreaksOf(statement int) []Break {
	if statement < 0 || statement >= len(f.units) {
		return nil
	}
	u := f.units[statement]
	breaks := f.breaksIn(u)
	if u.Site == nil {
		breaks = append(breaks, f.undoUnit(u)...)
	}
	breaks = interleaved(breaks)
	if u.Site != nil && f.after.Crash != "" {
		calling := func(call string) []Edit {
			return []Edit{Insert(u.Site.Start, u.Site.Open+call+u.Site.Joint), Insert(u.Site.end, u.Site.Close)}
		}
		edits := Twins{calling(f.after.Crash), calling(f.after.NoCrash)}
		crash := f.newBreak(u, breakCrash, "making the statement fail", edits)
		breaks = slices.Insert(breaks, min(2, len(breaks)), crash)
	}
	for i := range breaks {
		breaks[i].Statement = statement
	}
	return breaks
}

func (f *Change) newBreak(u *Unit, kind breakKind, what string, edits Twins) Break {
	b := Break{Line: f.after.Line(u.From), What: what, Statement: -1, file: f.after, unit: u, kind: kind, edits: edits}
	// The body of a branch that only fails matters only if the branch's condition runs.
	for u.exempt {
		u = u.Parent
	}
	if index, ok := f.statementOf[u]; ok {
		b.Statement = index
	}
	return b
}

// breaksIn returns the breaks of a unit's own tokens.
func (f *Change) breaksIn(u *Unit) []Break {
	if u.Role == RoleImport {
		return nil
	}
	var breaks []Break
	if u.runs() {
		breaks = slices.Concat(f.conditionBreaks(u), f.valueBreaks(u), f.skipBreaks(u))
	}
	return append(breaks, f.tokenBreaks(u)...)
}

func (f *Change) conditionBreaks(u *Unit) []Break {
	o := f.after
	if u.Condition.Empty() {
		return nil
	}
	what, wraps := "negating the condition", o.Negate
	switch {
	case u.onlyFails || u.Role == RoleLoop:
		// Negating would make every call fail, or a loop endless.
		what, wraps = "making the condition false", o.ForceFalse
	case failsOtherwise(u):
		what, wraps = "making the condition true", o.ForceTrue
	}
	return []Break{f.newBreak(u, breakCondition, what, o.WrappedTwins(u.Condition, wraps))}
}

// failsOtherwise reports whether an error follows whenever the condition of an if statement is false.
func failsOtherwise(u *Unit) bool {
	if otherwise := u.lastClause(); otherwise != nil {
		return otherwise.Role == RoleLabel && otherwise.onlyFails
	}
	next := u.sibling(+1)
	return u.Role == RoleIf && next != nil && next.Effect == EffectFail
}

func (f *Change) valueBreaks(u *Unit) []Break {
	if f.after.Nudge == nil {
		return nil
	}
	edits := f.after.Nudge(f.after, u)
	kind, what := breakAssigned, "changing the assigned value"
	switch {
	case len(edits.Broken) == 0:
		return nil
	case u.Effect == EffectFail:
		kind, what = breakError, "dropping the error"
	case u.Effect == EffectReturn && u.definition.partner == nil:
		kind, what = breakNewResult, "changing the returned value"
	case u.Effect == EffectReturn:
		kind, what = breakResult, "changing the returned value"
	case u.Effect == EffectReport && u.exempt:
		kind, what = breakMessage, "changing the message"
	case u.Effect == EffectReport:
		kind, what = breakResult, "changing the printed value"
	case u.Role == RoleLoop:
		what = "changing what the loop goes over"
	}
	return []Break{f.newBreak(u, kind, what, edits)}
}

func (f *Change) skipBreaks(u *Unit) []Break {
	o := f.after
	leaves := u.Effect == EffectFail || u.Effect == EffectLeave
	isOptional := u.Parent.Role == RoleIf && !u.Parent.Clause && u.Parent.lastClause() == nil
	if !u.Skippable || leaves && o.Compiled && !isOptional {
		return nil
	}
	kind, what := breakSkip, "skipping the statement"
	switch {
	case u.Effect == EffectFail:
		kind, what = breakError, "dropping the error"
	case u.Effect == EffectReport, mayEndLoop(o, u):
		kind = breakMessage
	}
	edits := o.WrappedTwins(u.Span, o.Skip)
	if o.Skip == (WrapTwins{}) {
		edits = Twins{[]Edit{o.replaced(u.Span, o.NoStatement)}, o.Respaced(u.Span)}
	}
	return []Break{f.newBreak(u, kind, what, edits)}
}

// mayEndLoop reports whether a loop may depend on a statement to end, as on "i += 1" or "break".
func mayEndLoop(o *Outline, u *Unit) bool {
	inWhile := u.Parent.Role == RoleLoop && !u.Parent.Condition.Empty()
	return o.Is(u.From, "break") || inWhile && o.Contains(u.Span, "++", "--", "+=", "-=")
}

// interleaved takes the best break of each definition, then the second of each, and so on. Within a definition it
// takes one break of each kind before a second of any.
func interleaved(breaks []Break) []Break {
	type group struct {
		definition *Unit
		kind       breakKind
	}
	breaks = inTurns(breaks, func(b Break) group { return group{b.unit.definition, b.kind} })
	return inTurns(breaks, func(b Break) group { return group{definition: b.unit.definition} })
}

// inTurns lets each group give one break in turn. Within a turn, the better kinds come first.
func inTurns[Group comparable](breaks []Break, groupOf func(Break) Group) []Break {
	var turns [][]Break
	taken := map[Group]int{}
	for _, b := range breaks {
		turn := taken[groupOf(b)]
		taken[groupOf(b)]++
		if turn == len(turns) {
			turns = append(turns, nil)
		}
		turns[turn] = append(turns[turn], b)
	}
	for _, turn := range turns {
		slices.SortStableFunc(turn, func(a, b Break) int { return cmp.Compare(a.kind, b.kind) })
	}
	return slices.Concat(turns...)
}

// Respaced disturbs the text of a span wherever two of its tokens share a line.
func (o *Outline) Respaced(s Span) []Edit {
	var edits []Edit
	for i := max(s.From, 0) + 1; i < min(s.To, len(o.Tokens)); i++ {
		if o.canSpace(i) {
			edits = append(edits, Insert(o.Tokens[i].Start, o.Spacer))
		}
	}
	return edits
}

// canSpace reports whether a spacer may go before a token.
func (o *Outline) canSpace(i int) bool {
	left, right := o.Tokens[i-1], o.Tokens[i]
	if left.Kind >= KindMarkup || right.Kind >= KindMarkup || strings.Contains(o.Src[left.End:right.Start], "\n") {
		return false
	}
	if left.End < right.Start {
		return !o.Is(i-1, "}") || !o.Is(i, "{")
	}
	if o.inHunks {
		return o.isBinary(i) && OperatorSwaps[right.Text] != "" || o.Is(i-1, "(", ",") || o.Is(i, ")", ",", ";")
	}
	// Tokens that touch may be parts of one, as in a shell's "a=1" and Java's "1.f" and "non-sealed".
	return !o.JoinsWords && !o.Is(i-1, ".", "non") && !o.Is(i, ".", "sealed")
}

// Touches reports whether the code that a break alters, or a definition or branch around it, has one of some names.
func (b Break) Touches(names map[string]bool) bool {
	for u := b.unit; u != nil; u = u.Parent {
		if slices.ContainsFunc(u.tokens, func(index int) bool { return names[b.file.Tokens[index].Text] }) {
			return true
		}
	}
	return false
}
