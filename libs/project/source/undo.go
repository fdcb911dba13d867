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
func (f *File) undoBreaks(u *unit) []Break {
	switch {
	case u.role == roleFunction && u.function == nil && u.partner != nil:
		return f.undoFunction(u)
	case u == f.after.root:
		return f.undoScript()
	case u.changed && u.function == nil && (u.runs() && len(u.children) == 0 || !u.value.empty()):
		return f.undoUnit(u)
	}
	return nil
}

// undoFunction puts back the old body under the new signature, which the new tests may need.
func (f *File) undoFunction(u *unit) []Break {
	old := u.partner
	if u.body.empty() || old.body.empty() || slices.Equal(fingerprint(u.children), fingerprint(old.children)) {
		return nil
	}
	if f.after.compiled && f.after.joined(u.valueType) != f.before.joined(old.valueType) {
		return nil
	}
	header := setOf(f.after.texts(u.tokens)...)
	for _, i := range old.tokens {
		if f.before.isWord(i) && !header[f.before.text(i)] && f.before.contains(old.body, f.before.text(i)) {
			// The old body uses a parameter that is gone.
			return nil
		}
	}
	edits, ok := f.restored(u.body, old.body)
	if !ok {
		return nil
	}
	if f.after.keepUsed != nil {
		edits.broken = append(edits.broken, f.after.keepUsed(f.after, u)...)
	}
	b := f.newBreak(u, breakUndo, undoing, edits)
	b.Line = f.firstChangeIn(u)
	b.Statement = -1
	return []Break{b}
}

// undoScript puts back a whole file whose top-level statements changed, if that removes no name.
func (f *File) undoScript() []Break {
	isTopLevel := func(u *unit) bool { return u.function == nil }
	if f.isNew || f.after.inHunks || !slices.ContainsFunc(f.units, isTopLevel) || len(f.NewNames()) > 0 {
		return nil
	}
	root := f.after.root
	edits, ok := f.restored(root.span, f.before.root.span)
	if !ok || f.after.compiled {
		return nil
	}
	b := f.newBreak(root, breakUndo, undoing, edits)
	b.Line = f.Statements[0].Line
	return []Break{b}
}

// undoUnit puts back a declaration, a simple statement or a hunk of the fallback.
func (f *File) undoUnit(u *unit) []Break {
	if f.after.inHunks {
		return f.undoHunk(u)
	}
	old := u.partner
	if old == nil || u.isDefinition() || len(u.children)+len(old.children) > 0 || u.key == old.key {
		return nil
	}
	if !slices.Equal(u.defines, old.defines) || f.after.compiled && !u.unmarkable {
		return nil
	}
	edits, ok := f.restored(u.span, old.span)
	if !ok {
		return nil
	}
	return []Break{f.newBreak(u, breakUndo, undoing, edits)}
}

// restored replaces a span by one of the old version. It fails if the old text does not fit in that place.
func (f *File) restored(current, old span) (twins, bool) {
	if current.empty() || old.empty() || f.usesLostName(old) {
		return twins{}, false
	}
	if f.after.indented {
		oldIndent, oldFirst := f.before.indentation(old.from)
		newIndent, newFirst := f.after.indentation(current.from)
		if oldIndent != newIndent || oldFirst != newFirst {
			return twins{}, false
		}
	}
	if f.before.holdsHeredoc(old) || f.after.holdsHeredoc(current) {
		return twins{}, false
	}
	return twins{[]edit{f.after.replaced(current, f.before.source(old))}, f.after.respaced(current)}, true
}

// usesLostName reports whether old code mentions a name that it can no longer use.
func (f *File) usesLostName(old span) bool {
	if old == f.before.root.span {
		return false
	}
	lost := f.lostNames()
	for i := old.from; i < old.to; i++ {
		if lost[f.before.text(i)] {
			return true
		}
	}
	return false
}

func (f *File) findLostNames() map[string]bool {
	lost := f.before.namesInScope()
	for name := range f.after.namesInScope() {
		delete(lost, name)
	}
	for _, u := range f.after.units {
		if u.role != roleFunction || u.partner == nil {
			continue
		}
		was, now := f.before.requiredParameters(u.partner), f.after.requiredParameters(u)
		if now > was || now < was && f.after.compiled {
			lost[bareName(u.name)] = true
		}
	}
	return lost
}

// requiredParameters counts the parameters that a caller must give.
func (o *outline) requiredParameters(function *unit) int {
	header := span{function.from, function.body.from}
	header.from = o.search(header, bareName(function.name))
	if header.empty() {
		header.from = function.from
	}
	open := o.search(header, "(")
	if open >= header.to {
		return 0
	}
	count := 0
	for _, parameter := range o.items(o.inside(open)) {
		isOptional := o.search(parameter, "=", "?", "...") < parameter.to || o.is(parameter.from, "*", "**", "/")
		if !isOptional {
			count++
		}
	}
	return count
}

// namesInScope returns what the file defines, and the words of its imports.
func (o *outline) namesInScope() map[string]bool {
	names := map[string]bool{}
	for _, qualified := range o.definedNames() {
		names[bareName(qualified)] = true
	}
	for _, u := range o.units {
		if u.role != roleImport || u.function != nil {
			continue
		}
		for _, i := range u.tokens {
			if o.isWord(i) || o.isKind(i, kindString) {
				names[path.Base(strings.Trim(o.text(i), `"`))] = true
			}
		}
	}
	for keyword := range words("import from as use const let var require static type pub crate self super") {
		delete(names, keyword)
	}
	return names
}

// firstChangeIn returns the first changed line of a definition, or its first line if code was only deleted.
func (f *File) firstChangeIn(definition *unit) int {
	line := 0
	walk(definition.children, func(u *unit) bool {
		if _, isStatement := f.statementOf[u]; line == 0 && (u.changed || isStatement) {
			line = f.firstChangedLine(u)
		}
		return line == 0
	})
	if line == 0 {
		return f.after.line(definition.from)
	}
	return line
}

// walk visits units and, where visit returns true, those below them.
func walk(units []*unit, visit func(*unit) bool) {
	for _, u := range units {
		if visit(u) {
			walk(u.children, visit)
		}
	}
}

// fingerprint is the same for two lists of units if their code is.
func fingerprint(units []*unit) []string {
	var keys []string
	walk(units, func(u *unit) bool {
		keys = append(keys, strconv.Itoa(u.depth-units[0].depth), u.key)
		return true
	})
	return keys
}
