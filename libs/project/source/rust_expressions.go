package source

// expressionEnd returns the comma, the semicolon or the bracket that ends an expression.
func (r rustFinder) expressionEnd(s span) int {
	i := s.from
	for i < s.to && !r.is(i, ",", ";", ")", "]", "}") {
		if r.is(i, "|") && r.startsClosure(i) {
			i = r.search(span{i + 1, s.to}, "|")
		}
		if r.is(i, "<") && (i == s.from || r.isKind(i-1, kindOperator) && !r.is(i-1, ")", "]", "?")) {
			i = r.afterAngles(i)
		} else {
			i = r.afterTerm(i)
		}
	}
	return min(i, s.to)
}

// expression finds the blocks and the closures in an expression. An if or a match in it gets no mark of its own,
// since braces around it would end the life of its temporaries early.
func (r rustFinder) expression(parent *unit, s span) {
	for i := s.from; i < s.to; {
		switch {
		case r.is(i, "!") && r.isWord(i-1) && !operandKeywords[r.text(i-1)] && r.after(i+1) > i+2:
			// The arguments of a macro need not be Rust.
			r.fixArrayLengths(span{i + 1, r.after(i + 1)})
			i = r.after(i + 1)
		case r.is(i, "const") && r.is(i+1, "{"), r.is(i, "#") && r.is(i+1, "["):
			r.fix(span{i, r.after(i + 1)})
			i = r.after(i + 1)
		case r.is(i, "let"):
			i = r.search(span{i, s.to}, "=")
		case r.is(i, "<") && r.is(i-1, "::"):
			r.fix(span{i, r.afterAngles(i)})
			i = r.afterAngles(i)
		case r.is(i, "if", "match", "while", "loop") || r.is(i, "for") && !r.is(i+1, "<"):
			u := parent.add(roleStatement, i)
			u.to = r.control(u, i, s.to, rustResult{})
			i = u.to
		case r.startsClosure(i):
			i = r.closure(parent, i, s.to)
		case r.is(i, "{") && r.is(i-1, "async", "move"):
			i = r.closureBlock(parent, i, span{})
		case r.is(i, "{") && r.startsBlock(i):
			u := parent.add(roleLabel, i)
			u.to = r.block(u, i, rustResult{})
			i = u.to
		default:
			r.tokens[i+1].fixed = r.tokens[i+1].fixed || r.is(i, ";")
			i++
		}
	}
}

// fixArrayLengths keeps the 4 in "[0; 4]", which is part of a type.
func (r rustFinder) fixArrayLengths(s span) {
	for i := s.from; i < s.to; i++ {
		if r.is(i-1, ";") && r.is(i+1, "]") {
			r.tokens[i].fixed = true
		}
	}
}

// startsBlock tells the brace of a block from that of a struct literal or a pattern.
func (r rustFinder) startsBlock(open int) bool {
	if r.isWord(open - 1) {
		return r.is(open-1, "unsafe", "return", "break", "in", "mut", "if", "while", "match")
	}
	return !r.is(open-1, ">", ">>") || !r.touchesPrevious(open-1)
}

func (r rustFinder) startsClosure(i int) bool {
	followsOperand := r.is(i-1, ")", "]", "}", "?", ">", "..") ||
		!r.isKind(i-1, kindOperator) && !r.is(i-1, "move", "return", "async", "mut")
	return r.is(i, "|", "||") && !followsOperand
}

// closure reads a closure, and returns the token from which the search goes on. A body without braces is part of its
// statement, unless the closure is the value of a variable or of a static.
func (r rustFinder) closure(parent *unit, from, limit int) int {
	body := from + 1
	if r.is(from, "|") {
		body = r.search(span{body, limit}, "|") + 1
	}
	valueType := span{}
	if r.is(body, "->") {
		valueType = span{body + 1, r.search(span{body, limit}, "{")}
		body = valueType.to
	}
	r.fix(span{from, body})
	if r.is(body, "{") {
		return r.closureBlock(parent, body, valueType)
	}
	startsValue := from == parent.value.from || from == parent.value.from+1 && r.is(from-1, "move")
	isNamed := r.is(parent.from, "let") && startsValue
	if !isNamed && parent.role != roleDeclaration {
		return body
	}
	s := span{body, r.expressionEnd(span{body, limit})}
	closure := parent.addSpan(roleClosure, s)
	closure.unmarkable = false
	u := closure.addSpan(roleStatement, s)
	u.site = r.siteAround(s, inBraces)
	r.expressionStatement(u, s, rustResult{returned: true})
	u.skippable = false
	return s.to
}

func (r rustFinder) closureBlock(parent *unit, open int, valueType span) int {
	u := parent.add(roleClosure, open)
	u.unmarkable = false
	u.valueType = valueType
	u.to = r.block(u, open, rustResult{returned: true, valueType: valueType})
	return u.to
}
