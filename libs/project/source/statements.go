package source

import "slices"

// findStatements decides which statements a test must run.
func (f *Change) findStatements() {
	standIns := map[*Unit]*Unit{}
	needed := map[*Unit]bool{}
	for _, u := range f.after.units {
		if u.changed && !u.exempt && (u.runs() || u.Role == RoleLabel || f.behavesAnew(u)) {
			standIns[u] = standIn(u)
			needed[standIns[u]] = true
		}
	}
	for _, old := range f.before.units {
		for _, u := range neighboursOfDeleted(old) {
			needed[standIn(u)] = true
		}
	}
	f.statementOf = map[*Unit]int{}
	for _, u := range f.after.units {
		if needed[u] && !u.TestCode {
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

// behavesAnew reports whether a function's header changed in a way that alters what it does.
func (f *Change) behavesAnew(u *Unit) bool {
	if u.Role != RoleFunction || u.partner == nil || f.after.HeaderCode == nil {
		return false
	}
	return !slices.Equal(f.after.HeaderCode(f.after, u), f.before.HeaderCode(f.before, u.partner))
}

func (u *Unit) markable() bool {
	return u.Site != nil && !u.Unmarkable
}

func (f *Change) firstChangedLine(u *Unit) int {
	if u.changed {
		if changed := f.changedTokens(u); len(changed) > 0 {
			return f.after.Line(changed[0])
		}
	}
	return f.after.Line(u.From)
}

// standIn returns the statement whose running shows that a unit was reached, or nil if there is none.
func standIn(u *Unit) *Unit {
	for ; u != nil; u = u.Parent {
		switch {
		case u.exempt:
		case u.runs() && (u.Site != nil || u.Unmarkable):
			return u
		case u.Role == RoleLabel || u.Role == RoleFunction:
			if first := firstStatement(u); first != nil {
				return first
			}
			if u.Role == RoleFunction {
				return emptyFunction(u)
			}
		case u.Role == RoleContainer:
			return nil
		}
	}
	return nil
}

// emptyFunction returns a function without statements if its entry can stand for them.
func emptyFunction(u *Unit) *Unit {
	if u.Site == nil && !u.Unmarkable {
		return nil
	}
	return u
}

func firstStatement(u *Unit) *Unit {
	for _, child := range u.block() {
		switch {
		case child.exempt:
		case child.runs() && (child.Site != nil || child.Unmarkable):
			return child
		case child.Role == RoleLabel:
			if first := firstStatement(child); first != nil {
				return first
			}
		}
	}
	return nil
}

// neighboursOfDeleted returns, for the statements that were deleted from a block of the old version, the units of the
// new version that count as changed in their place.
func neighboursOfDeleted(old *Unit) []*Unit {
	holder := old
	if old.Role == RoleClosure {
		holder = old.Parent
	}
	if holder.partner == nil {
		// A block that is gone is dealt with by the one around it.
		return nil
	}
	var neighbours []*Unit
	var previous *Unit
	deleted := false
	for _, child := range old.Children {
		isCode := child.runs() || child.Role == RoleLabel
		switch {
		case !isCode || child.exempt && holder.partner.onlyFails:
		case child.Clause:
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
func firstSurvivor(deleted *Unit) *Unit {
	for _, child := range deleted.block() {
		if child.runs() && child.partner != nil && !child.partner.exempt {
			return child.partner
		}
	}
	return nil
}

// replacementOr returns the changed statement beside a unit, which took the place of what was deleted, or the unit.
func replacementOr(u *Unit, side int) *Unit {
	if beside := u.sibling(side); beside != nil && beside.changed && beside.runs() && !beside.Clause {
		return beside
	}
	return u
}

func firstChangedOr(u *Unit) *Unit {
	block := u.block()
	if i := slices.IndexFunc(block, func(child *Unit) bool { return child.changed && child.runs() }); i >= 0 {
		return block[i]
	}
	return u
}
