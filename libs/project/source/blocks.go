package source

// blockFinder reads the statements that Java and JavaScript share.
type blockFinder struct {
	*outline
	// simple reads a declaration or a simple statement that starts at from, and returns the token after it.
	simple func(parent *unit, from, limit int) int
	// nested finds the functions and classes in an expression.
	nested func(parent *unit, expression span)
}

// block reads the statements between a brace and its partner, and returns the token after them.
func (b *blockFinder) block(parent *unit, open int) int {
	if !b.is(open, "{") {
		panic("a block has no brace")
	}
	b.ignoreBrackets(open)
	b.statements(parent, b.inside(open))
	return b.after(open)
}

func (b *blockFinder) statements(parent *unit, s span) {
	for s.from < s.to {
		s.from = b.statement(parent, s.from, s.to)
	}
}

// functionBody reads the block of a function or a closure, which ends the unit.
func (b *blockFinder) functionBody(u *unit, open int) {
	u.to = b.block(u, open)
	u.body = span{open, u.to}
	u.site = b.siteAfter(open, beforeStatement)
}

// body reads a block, or the one statement that stands in its place.
func (b *blockFinder) body(parent *unit, from, limit int) int {
	if b.is(from, "{") {
		return b.block(parent, from)
	}
	count := len(parent.children)
	end := b.statement(parent, from, limit)
	for _, u := range parent.children[count:] {
		if u.from == from && u.site != nil && u.runs() {
			u.site = b.siteAround(u.span, inBraces)
		}
	}
	return end
}

// statement reads one statement and returns the token after it.
func (b *blockFinder) statement(parent *unit, from, limit int) int {
	keyword := from
	for b.isWord(keyword) && b.is(keyword+1, ":") && keyword+2 < limit {
		keyword += 2
	}
	switch {
	case from >= limit:
		panic("a statement is missing")
	case b.is(keyword, ";"):
		b.tokens[keyword].layout = true
		return keyword + 1
	case b.is(keyword, "{"):
		return b.block(parent, keyword)
	case !b.startsCompound(keyword):
		return b.simple(parent, keyword, limit)
	}
	u := parent.add(roleStatement, from)
	u.to = b.compound(u, keyword, limit)
	u.site = b.siteAround(u.span, beforeStatement)
	return u.to
}

func (b *blockFinder) startsCompound(keyword int) bool {
	switch b.text(keyword) {
	case "if", "for", "while", "do", "try", "switch":
		return true
	case "with", "synchronized":
		return b.is(keyword+1, "(") && b.is(b.after(keyword+1), "{")
	}
	return false
}

func (b *blockFinder) compound(u *unit, keyword, limit int) int {
	switch b.text(keyword) {
	case "if":
		return b.ifStatement(u, keyword, limit)
	case "do":
		u.role = roleLoop
		end := b.after(b.body(u, keyword+1, limit) + 1)
		if b.is(end, ";") {
			b.tokens[end].layout = true
			end++
		}
		return end
	case "try":
		return b.tryStatement(u, keyword)
	case "switch":
		return b.switchBody(u, b.header(u, keyword+1), false)
	case "for", "while":
		u.role = roleLoop
	}
	open := keyword + 1
	if b.is(open, "await") {
		open++
	}
	if b.is(keyword, "while") && !b.is(open+1, "true") {
		b.setCondition(u, open)
	}
	return b.body(u, b.header(u, open), limit)
}

// header reads the parentheses after a keyword, and returns the token after them.
func (b *blockFinder) header(u *unit, open int) int {
	if !b.is(open, "(") {
		panic("a header has no parentheses")
	}
	b.nested(u, b.inside(open))
	return b.after(open)
}

// setCondition leaves out a condition that binds a name, as Java's "o instanceof Point p" does.
func (b *blockFinder) setCondition(u *unit, open int) {
	condition := b.inside(open)
	for i := condition.from; i < condition.to && b.compiled; i++ {
		if !b.is(i, "instanceof") {
			continue
		}
		typeEnd := i + 2
		for b.is(typeEnd, ".", "<", "[") || b.is(typeEnd-1, ".") {
			typeEnd = b.afterTerm(typeEnd)
		}
		if b.isWord(typeEnd) || b.is(typeEnd, "(") {
			return
		}
	}
	u.condition = condition
}

func (b *blockFinder) ifStatement(u *unit, keyword, limit int) int {
	u.role = roleIf
	b.setCondition(u, keyword+1)
	u.handlesError = errorCondition.MatchString(b.opening(u.condition))
	end := b.body(u, b.header(u, keyword+1), limit)
	if end >= limit || !b.is(end, "else") {
		return end
	}
	otherwise := u.addClause(roleLabel, end)
	if b.is(end+1, "if") {
		otherwise.to = b.ifStatement(otherwise, end+1, limit)
		otherwise.site = b.siteAround(span{end + 1, otherwise.to}, inBraces)
	} else {
		otherwise.to = b.body(otherwise, end+1, limit)
	}
	return otherwise.to
}

func (b *blockFinder) tryStatement(u *unit, keyword int) int {
	part := u
	for {
		open := keyword + 1
		if b.is(open, "(") {
			open = b.header(part, open)
		}
		part.to = b.block(part, open)
		keyword = part.to
		if !b.is(keyword, "catch", "finally") {
			return keyword
		}
		part = u.addClause(roleLabel, keyword)
		part.handlesError = b.is(keyword, "catch")
	}
}

// switchBody reads the cases of a switch. givesValue is true for a switch expression.
func (b *blockFinder) switchBody(u *unit, open int, givesValue bool) int {
	body := b.inside(open)
	for at := body.from; at < body.to; {
		label := u.addClause(roleLabel, at)
		if !b.startsCase(at) {
			panic("a switch has no case")
		}
		// Labels that share their statements are one unit.
		for b.startsCase(at) && !b.is(at-1, "->") {
			at = b.caseEnd(span{at, body.to}) + 1
		}
		if b.is(at-1, "->") {
			at = b.arrowCase(label, at, body.to, givesValue)
		}
		for at < body.to && !b.startsCase(at) {
			at = b.statement(label, at, body.to)
		}
		label.to = at
	}
	return b.after(open)
}

func (b *blockFinder) startsCase(i int) bool {
	return b.is(i, "case") || b.is(i, "default") && b.is(i+1, ":", "->")
}

// caseEnd returns the colon or the arrow after a case, passing any conditional expression.
func (b *blockFinder) caseEnd(s span) int {
	for questions := 0; ; s.from++ {
		s.from = b.search(s, ":", "->", "?")
		switch {
		case s.empty():
			panic("a case has no colon")
		case b.is(s.from, "?"):
			if !b.is(s.from-1, "<", ",") {
				questions++
			}
		case questions == 0:
			return s.from
		default:
			questions--
		}
	}
}

// arrowCase reads what follows the arrow in Java's "case A -> ...".
func (b *blockFinder) arrowCase(label *unit, from, limit int, givesValue bool) int {
	if !givesValue || b.is(from, "{", "throw") {
		return b.body(label, from, limit)
	}
	u := label.addSpan(roleStatement, span{from, b.search(span{from, limit}, ";") + 1})
	u.effect = effectReturn
	u.site = b.siteAround(u.span, siteForm{open: "{ ", joint: "; yield ", close: " }"})
	b.nested(u, b.withoutSemicolon(u.span))
	return u.to
}

// simpleStatement fills in a statement that is not a declaration.
func (b *blockFinder) simpleStatement(u *unit) {
	s := b.withoutSemicolon(u.span)
	u.site = b.siteAround(u.span, beforeStatement)
	u.effect = b.effectOf(s)
	switch operator := b.search(s, assignmentOperators...); {
	case b.is(s.from, "super", "this") && b.is(s.from+1, "("):
		// A call to another constructor must stay first.
		u.site = b.siteAfter(u.to-1, siteForm{open: "; ", joint: "; "})
	case b.is(s.from, "return", "yield"):
		u.value = span{s.from + 1, s.to}
		u.skippable = u.effect == effectLeave
		if u.effect == effectOther {
			u.effect = effectReturn
		}
	case operator < s.to:
		u.value = span{operator + 1, s.to}
		u.skippable = true
	default:
		u.skippable = true
	}
	b.ignoreOuterParentheses(u.value)
	b.nested(u, s)
}

// skipInBraces keeps an else after the statement from joining the new if.
var skipInBraces = wrapTwins{wrap{"{ if (false) { ", " } }"}, wrap{"{ if (true) { ", " } }"}}
