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

	file  *outline
	unit  *unit
	kind  breakKind
	edits twins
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
	for _, e := range b.edits.broken {
		if e.start < len(b.file.src) && b.kind != breakLoosening {
			altered = append(altered, b.file.linesAround(e.start, e.end))
		}
	}
	return b.build(b.edits.broken, slices.Compact(altered))
}

// linesAround returns the whole lines that a part of the source lies on.
func (o *outline) linesAround(start, end int) string {
	before := o.src[strings.LastIndexByte(o.src[:start], '\n')+1 : end]
	after, _, _ := strings.Cut(o.src[end:], "\n")
	return strings.TrimPrefix(before, "\uFEFF") + after
}

// Harmless returns a twin that changes the text at the same place, but not the behaviour. A test that fails on it
// too reads the source text.
func (b Break) Harmless() []byte {
	var added []string
	for _, e := range b.edits.broken {
		if e.end > e.start {
			added = append(added, e.text)
		}
	}
	return b.build(b.edits.harmless, added)
}

// build applies edits, and quotes in a comment the text that only the other twin has. A search of the source for a
// single word then cannot tell the twins apart.
func (b Break) build(edits []edit, quoted []string) []byte {
	if b.file == nil {
		return nil
	}
	var extra []edit
	if b.file.quiet != nil {
		extra = b.file.quiet(b.file)
	}
	comment := b.file.commentNear(b.unit, strings.Join(quoted, "\n"))
	return b.file.apply(withAppendedLast(slices.Concat(extra, comment, edits)))
}

// commentNear puts text in comments above a unit, or at the end of the file if the unit does not start its line.
func (o *outline) commentNear(u *unit, text string) []edit {
	if text == "" || o.inHunks {
		return nil
	}
	var comment strings.Builder
	for line := range strings.FieldsFuncSeq(text, isLineBreak) {
		comment.WriteString(o.lineComments[0] + " " + line + "\n")
	}
	if !u.empty() && o.tokens[u.from].startsLine && u.from > 0 {
		if indent, first := o.indentation(u.from); first {
			return []edit{insert(o.start(u.span)-len(indent), comment.String())}
		}
	}
	return []edit{o.appended(comment.String())}
}

func isLineBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029'
}

// Breaks returns ways to break the changed code, the most telling first. Neighbours in the list differ in their
// definition or their kind wherever they can.
func (f *File) Breaks() []Break {
	if f.Generated {
		return nil
	}
	var breaks []Break
	for _, u := range f.after.units {
		if u.testCode {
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
func (f *File) BreaksOf(statement int) []Break {
	if statement < 0 || statement >= len(f.units) {
		return nil
	}
	u := f.units[statement]
	breaks := f.breaksIn(u)
	if u.site == nil {
		breaks = append(breaks, f.undoUnit(u)...)
	}
	breaks = interleaved(breaks)
	if u.site != nil && f.after.crash != "" {
		calling := func(call string) []edit {
			return []edit{insert(u.site.start, u.site.open+call+u.site.joint), insert(u.site.end, u.site.close)}
		}
		edits := twins{calling(f.after.crash), calling(f.after.noCrash)}
		crash := f.newBreak(u, breakCrash, "making the statement fail", edits)
		breaks = slices.Insert(breaks, min(2, len(breaks)), crash)
	}
	for i := range breaks {
		breaks[i].Statement = statement
	}
	return breaks
}

func (f *File) newBreak(u *unit, kind breakKind, what string, edits twins) Break {
	b := Break{Line: f.after.line(u.from), What: what, Statement: -1, file: f.after, unit: u, kind: kind, edits: edits}
	// The body of a branch that only fails matters only if the branch's condition runs.
	for u.exempt {
		u = u.parent
	}
	if index, ok := f.statementOf[u]; ok {
		b.Statement = index
	}
	return b
}

// breaksIn returns the breaks of a unit's own tokens.
func (f *File) breaksIn(u *unit) []Break {
	if u.role == roleImport {
		return nil
	}
	var breaks []Break
	if u.runs() {
		breaks = slices.Concat(f.conditionBreaks(u), f.valueBreaks(u), f.skipBreaks(u))
	}
	return append(breaks, f.tokenBreaks(u)...)
}

func (f *File) conditionBreaks(u *unit) []Break {
	o := f.after
	if u.condition.empty() {
		return nil
	}
	what, wraps := "negating the condition", o.negate
	switch {
	case u.onlyFails || u.role == roleLoop:
		// Negating would make every call fail, or a loop endless.
		what, wraps = "making the condition false", o.forceFalse
	case failsOtherwise(u):
		what, wraps = "making the condition true", o.forceTrue
	}
	return []Break{f.newBreak(u, breakCondition, what, o.wrappedTwins(u.condition, wraps))}
}

// failsOtherwise reports whether an error follows whenever the condition of an if statement is false.
func failsOtherwise(u *unit) bool {
	if otherwise := u.lastClause(); otherwise != nil {
		return otherwise.role == roleLabel && otherwise.onlyFails
	}
	next := u.sibling(+1)
	return u.role == roleIf && next != nil && next.effect == effectFail
}

func (f *File) valueBreaks(u *unit) []Break {
	if f.after.nudge == nil {
		return nil
	}
	edits := f.after.nudge(f.after, u)
	kind, what := breakAssigned, "changing the assigned value"
	switch {
	case len(edits.broken) == 0:
		return nil
	case u.effect == effectFail:
		kind, what = breakError, "dropping the error"
	case u.effect == effectReturn && u.definition.partner == nil:
		kind, what = breakNewResult, "changing the returned value"
	case u.effect == effectReturn:
		kind, what = breakResult, "changing the returned value"
	case u.effect == effectReport && u.exempt:
		kind, what = breakMessage, "changing the message"
	case u.effect == effectReport:
		kind, what = breakResult, "changing the printed value"
	case u.role == roleLoop:
		what = "changing what the loop goes over"
	}
	return []Break{f.newBreak(u, kind, what, edits)}
}

func (f *File) skipBreaks(u *unit) []Break {
	o := f.after
	leaves := u.effect == effectFail || u.effect == effectLeave
	isOptional := u.parent.role == roleIf && !u.parent.clause && u.parent.lastClause() == nil
	if !u.skippable || leaves && o.compiled && !isOptional {
		return nil
	}
	kind, what := breakSkip, "skipping the statement"
	switch {
	case u.effect == effectFail:
		kind, what = breakError, "dropping the error"
	case u.effect == effectReport, mayEndLoop(o, u):
		kind = breakMessage
	}
	edits := o.wrappedTwins(u.span, o.skip)
	if o.skip == (wrapTwins{}) {
		edits = twins{[]edit{o.replaced(u.span, "pass")}, o.respaced(u.span)}
	}
	return []Break{f.newBreak(u, kind, what, edits)}
}

// mayEndLoop reports whether a loop may depend on a statement to end, as on "i += 1" or "break".
func mayEndLoop(o *outline, u *unit) bool {
	inWhile := u.parent.role == roleLoop && !u.parent.condition.empty()
	return o.is(u.from, "break") || inWhile && o.contains(u.span, "++", "--", "+=", "-=")
}

// interleaved takes the best break of each definition, then the second of each, and so on. Within a definition it
// takes one break of each kind before a second of any.
func interleaved(breaks []Break) []Break {
	type group struct {
		definition *unit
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

// respaced disturbs the text of a span wherever two of its tokens share a line.
func (o *outline) respaced(s span) []edit {
	var edits []edit
	for i := max(s.from, 0) + 1; i < min(s.to, len(o.tokens)); i++ {
		if o.canSpace(i) {
			edits = append(edits, insert(o.tokens[i].start, o.spacer))
		}
	}
	return edits
}

// canSpace reports whether a spacer may go before a token.
func (o *outline) canSpace(i int) bool {
	left, right := o.tokens[i-1], o.tokens[i]
	if left.kind >= kindMarkup || right.kind >= kindMarkup || strings.Contains(o.src[left.end:right.start], "\n") {
		return false
	}
	if left.end < right.start {
		return !o.is(i-1, "}") || !o.is(i, "{")
	}
	if o.inHunks {
		return o.isBinary(i) && operatorSwaps[right.text] != "" || o.is(i-1, "(", ",") || o.is(i, ")", ",", ";")
	}
	// Tokens that touch may be parts of one, as in a shell's "a=1" and Java's "1.f" and "non-sealed".
	return o.script == nil && !o.is(i-1, ".", "non") && !o.is(i, ".", "sealed")
}
