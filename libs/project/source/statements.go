package source

import "slices"

// findStatements decides which statements a test must run.
func (f *File) findStatements() {
	standIns := map[*unit]*unit{}
	needed := map[*unit]bool{}
	for _, u := range f.after.units {
		if u.changed && !u.exempt && (u.runs() || u.role == roleLabel || f.behavesAnew(u)) {
			standIns[u] = standIn(u)
			needed[standIns[u]] = true
		}
	}
	for _, old := range f.before.units {
		for _, u := range neighboursOfDeleted(old) {
			needed[standIn(u)] = true
		}
	}
	f.statementOf = map[*unit]int{}
	for _, u := range f.after.units {
		if needed[u] && !u.testCode {
			f.statementOf[u] = len(f.units)
			f.units = append(f.units, u)
			f.Statements = append(f.Statements, Statement{Line: f.firstChangedLine(u), Markable: u.markable()})
		}
	}
	for u, statement := range standIns {
		if index, ok := f.statementOf[statement]; ok {
			f.statementOf[u] = index
		}
	}
}

// behavesAnew reports whether a Python function's decorators or default values changed, which alters what it does.
func (f *File) behavesAnew(u *unit) bool {
	if u.role != roleFunction || u.partner == nil || !f.after.indented {
		return false
	}
	return !slices.Equal(f.after.decoratorsAndDefaults(u), f.before.decoratorsAndDefaults(u.partner))
}

func (o *outline) decoratorsAndDefaults(u *unit) []string {
	var texts []string
	keyword := o.search(u.span, "def")
	for i := u.from; i < keyword; i++ {
		texts = append(texts, o.text(i))
	}
	for i := u.value.from; i < u.value.to; i++ {
		if !o.tokens[i].fixed && !o.tokens[i].layout && !o.is(i, ",") {
			texts = append(texts, o.text(i))
		}
	}
	return texts
}

func (u *unit) markable() bool {
	return u.site != nil && !u.unmarkable
}

func (f *File) firstChangedLine(u *unit) int {
	if u.changed {
		if changed := f.changedTokens(u); len(changed) > 0 {
			return f.after.line(changed[0])
		}
	}
	return f.after.line(u.from)
}

// standIn returns the statement whose running shows that a unit was reached, or nil if there is none.
func standIn(u *unit) *unit {
	for ; u != nil; u = u.parent {
		switch {
		case u.exempt:
		case u.runs() && (u.site != nil || u.unmarkable):
			return u
		case u.role == roleLabel || u.role == roleFunction:
			if first := firstStatement(u); first != nil {
				return first
			}
			if u.role == roleFunction {
				return emptyFunction(u)
			}
		case u.role == roleContainer:
			return nil
		}
	}
	return nil
}

// emptyFunction returns a function without statements if its entry can stand for them.
func emptyFunction(u *unit) *unit {
	if u.site == nil && !u.unmarkable {
		return nil
	}
	return u
}

func firstStatement(u *unit) *unit {
	for _, child := range u.block() {
		switch {
		case child.exempt:
		case child.runs() && (child.site != nil || child.unmarkable):
			return child
		case child.role == roleLabel:
			if first := firstStatement(child); first != nil {
				return first
			}
		}
	}
	return nil
}

// neighboursOfDeleted returns, for the statements that were deleted from a block of the old version, the units of the
// new version that count as changed in their place.
func neighboursOfDeleted(old *unit) []*unit {
	holder := old
	if old.role == roleClosure {
		holder = old.parent
	}
	if holder.partner == nil {
		// A block that is gone is dealt with by the one around it.
		return nil
	}
	var neighbours []*unit
	var previous *unit
	deleted := false
	for _, child := range old.children {
		isCode := child.runs() || child.role == roleLabel
		switch {
		case !isCode || child.exempt && holder.partner.onlyFails:
		case child.clause:
			if child.partner == nil {
				neighbours = append(neighbours, holder.partner)
			}
		case child.partner == nil:
			if survivor := firstSurvivor(child); survivor != nil {
				neighbours = append(neighbours, survivor)
			} else {
				deleted = true
			}
		default:
			if deleted {
				neighbours = append(neighbours, replacementOr(child.partner, -1))
			}
			previous, deleted = child.partner, false
		}
	}
	switch {
	case deleted && previous != nil:
		neighbours = append(neighbours, replacementOr(previous, +1))
	case deleted:
		neighbours = append(neighbours, firstChangedOr(holder.partner))
	}
	return neighbours
}

// firstSurvivor finds a statement that was unwrapped from a deleted one.
func firstSurvivor(deleted *unit) *unit {
	for _, child := range deleted.block() {
		if child.runs() && child.partner != nil && !child.partner.exempt {
			return child.partner
		}
	}
	return nil
}

// replacementOr returns the changed statement beside a unit, which took the place of what was deleted, or the unit.
func replacementOr(u *unit, side int) *unit {
	if beside := u.sibling(side); beside != nil && beside.changed && beside.runs() && !beside.clause {
		return beside
	}
	return u
}

func firstChangedOr(u *unit) *unit {
	block := u.block()
	if i := slices.IndexFunc(block, func(child *unit) bool { return child.changed && child.runs() }); i >= 0 {
		return block[i]
	}
	return u
}
