package source

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

const undoing = "undoing the change"

// undoBreaks puts back the old version of a function, of a script, or of a unit outside any function. The hunks of
// one function are undone together, because one without the others seldom compiles.
func (f *Change) undoBreaks(u *Unit) []Break {
	switch {
	case u.Role == RoleFunction && u.Function == nil && u.partner != nil:
		return f.undoFunction(u)
	case u == f.after.Root:
		return f.undoScript()
	case u.changed && u.Function == nil && (u.runs() && len(u.Children) == 0 || !u.Value.Empty()):
		return f.undoUnit(u)
	}
	return nil
}

// undoFunction puts back the old body under the new signature, which the new tests may need.
func (f *Change) undoFunction(u *Unit) []Break {
	old := u.partner
	if u.Body.Empty() || old.Body.Empty() || slices.Equal(fingerprint(u.Children), fingerprint(old.Children)) {
		return nil
	}
	if f.after.Compiled && f.after.Joined(u.ValueType) != f.before.Joined(old.ValueType) {
		return nil
	}
	header := setOf(f.after.texts(u.tokens)...)
	for _, i := range old.tokens {
		if f.before.IsWord(i) && !header[f.before.Text(i)] && f.before.Contains(old.Body, f.before.Text(i)) {
			// The old body uses a parameter that is gone.
			return nil
		}
	}
	edits, ok := f.restored(u.Body, old.Body)
	if !ok {
		return nil
	}
	if f.after.KeepUsed != nil {
		edits.Broken = append(edits.Broken, f.after.KeepUsed(f.after, u)...)
	}
	b := f.newBreak(u, breakUndo, undoing, edits)
	b.Line = f.firstChangeIn(u)
	b.Statement = -1
	return []Break{b}
}

// undoScript puts back a whole file whose top-level statements changed, if that removes no name.
func (f *Change) undoScript() []Break {
	isTopLevel := func(u *Unit) bool { return u.Function == nil }
	if f.isNew || f.after.inHunks || !slices.ContainsFunc(f.units, isTopLevel) || len(f.NewNames()) > 0 {
		return nil
	}
	root := f.after.Root
	edits, ok := f.restored(root.Span, f.before.Root.Span)
	if !ok || f.after.Compiled {
		return nil
	}
	b := f.newBreak(root, breakUndo, undoing, edits)
	b.Line = f.Statements[0].Line
	return []Break{b}
}

// undoUnit puts back a declaration, a simple statement or a hunk of the fallback.
func (f *Change) undoUnit(u *Unit) []Break {
	if f.after.inHunks {
		return f.undoHunk(u)
	}
	old := u.partner
	if old == nil || u.IsDefinition() || len(u.Children)+len(old.Children) > 0 || u.Key == old.Key {
		return nil
	}
	if !slices.Equal(u.Defines, old.Defines) || f.after.Compiled && !u.Unmarkable {
		return nil
	}
	edits, ok := f.restored(u.Span, old.Span)
	if !ok {
		return nil
	}
	return []Break{f.newBreak(u, breakUndo, undoing, edits)}
}

// restored replaces a span by one of the old version. It fails if the old text does not fit in that place.
func (f *Change) restored(current, old Span) (Twins, bool) {
	if current.Empty() || old.Empty() || f.usesLostName(old) {
		return Twins{}, false
	}
	if f.after.Indented {
		oldIndent, oldFirst := f.before.Indentation(old.From)
		newIndent, newFirst := f.after.Indentation(current.From)
		if oldIndent != newIndent || oldFirst != newFirst {
			return Twins{}, false
		}
	}
	if f.before.anchored(old) || f.after.anchored(current) {
		return Twins{}, false
	}
	return Twins{[]Edit{f.after.replaced(current, f.before.Source(old))}, f.after.Respaced(current)}, true
}

// usesLostName reports whether old code mentions a name that it can no longer use.
func (f *Change) usesLostName(old Span) bool {
	if old == f.before.Root.Span {
		return false
	}
	lost := f.lostNames()
	for i := old.From; i < old.To; i++ {
		if lost[f.before.Text(i)] {
			return true
		}
	}
	return false
}

func (f *Change) findLostNames() map[string]bool {
	lost := f.before.namesInScope()
	for name := range f.after.namesInScope() {
		delete(lost, name)
	}
	for _, u := range f.after.units {
		if u.Role != RoleFunction || u.partner == nil {
			continue
		}
		was, now := f.before.requiredParameters(u.partner), f.after.requiredParameters(u)
		if now > was || now < was && f.after.Compiled {
			lost[bareName(u.Name)] = true
		}
	}
	return lost
}

// requiredParameters counts the parameters that a caller must give.
func (o *Outline) requiredParameters(function *Unit) int {
	header := Span{function.From, function.Body.From}
	header.From = o.Search(header, bareName(function.Name))
	if header.Empty() {
		header.From = function.From
	}
	open := o.Search(header, "(")
	if open >= header.To {
		return 0
	}
	count := 0
	for _, parameter := range o.Items(o.Inside(open)) {
		isOptional := o.Search(parameter, "=", "?", "...") < parameter.To || o.Is(parameter.From, "*", "**", "/")
		if !isOptional {
			count++
		}
	}
	return count
}

// namesInScope returns what the file defines, and the words of its imports.
func (o *Outline) namesInScope() map[string]bool {
	names := map[string]bool{}
	for _, qualified := range o.definedNames() {
		names[bareName(qualified)] = true
	}
	for _, u := range o.units {
		if u.Role != RoleImport || u.Function != nil {
			continue
		}
		for _, i := range u.tokens {
			if o.IsWord(i) || o.IsKind(i, KindString) {
				names[path.Base(strings.Trim(o.Text(i), `"`))] = true
			}
		}
	}
	for keyword := range strings.FieldsSeq("import from as use const let var require static type pub crate self super") {
		delete(names, keyword)
	}
	return names
}

// firstChangeIn returns the first changed line of a definition, or its first line if code was only deleted.
func (f *Change) firstChangeIn(definition *Unit) int {
	line := 0
	walk(definition.Children, func(u *Unit) bool {
		if _, isStatement := f.statementOf[u]; line == 0 && (u.changed || isStatement) {
			line = f.firstChangedLine(u)
		}
		return line == 0
	})
	if line == 0 {
		return f.after.Line(definition.From)
	}
	return line
}

// walk visits units and, where visit returns true, those below them.
func walk(units []*Unit, visit func(*Unit) bool) {
	for _, u := range units {
		if visit(u) {
			walk(u.Children, visit)
		}
	}
}

// fingerprint is the same for two lists of units if their code is.
func fingerprint(units []*Unit) []string {
	var keys []string
	walk(units, func(u *Unit) bool {
		keys = append(keys, strconv.Itoa(u.depth-units[0].depth), u.Key)
		return true
	})
	return keys
}
