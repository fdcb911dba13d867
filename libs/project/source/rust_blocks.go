package source

// rustResult says what becomes of the value of a block.
type rustResult struct {
	// returned is true if the function returns it.
	returned  bool
	valueType span
}

// block reads the statements between a brace and its partner, and returns the token after them.
func (r rustFinder) block(parent *unit, open int, result rustResult) int {
	if !r.is(open, "{") {
		panic("a block has no brace")
	}
	r.ignoreBrackets(open)
	s := r.inside(open)
	for s.from = r.afterInnerAttributes(parent, s.from); s.from < s.to; {
		s.from = r.statement(parent, s, result)
	}
	return r.after(open)
}

// statement reads the first statement of a span, and returns the token after it.
func (r rustFinder) statement(parent *unit, s span, result rustResult) int {
	first := r.afterAttributes(s.from)
	if r.is(first, ";") {
		r.tokens[first].layout = true
		return first + 1
	}
	if _, isItem := r.itemKeyword(first); isItem {
		return r.item(parent, s)
	}
	end := r.blockExpressionEnd(first, s.to)
	if end == first || r.is(end, ".", "?") {
		end = min(r.search(span{first, s.to}, ";")+1, s.to)
	}
	// A last statement that gives no value, where one is due, never returns.
	diverges := end == s.to && result.returned && r.is(end-1, ";")
	if end < s.to || r.is(end-1, ";") {
		result = rustResult{}
	}
	if r.is(s.from, "{") && r.after(first) == end {
		return r.block(parent, first, result)
	}
	u := parent.addSpan(roleStatement, span{s.from, end})
	attributes := span{s.from, first}
	u.testCode = u.testCode || rustTestCondition.MatchString(r.joined(attributes))
	// A statement that is compiled out must take its mark with it.
	u.site = r.siteAround(u.span, siteForm{open: r.conditionalAttributes(attributes), joint: "; "})
	r.expressionStatement(u, r.withoutSemicolon(span{first, end}), result)
	u.skippable = u.skippable && r.is(end-1, ";") && !diverges
	return end
}

func (r rustFinder) conditionalAttributes(attributes span) string {
	text := ""
	for i := attributes.from; i < attributes.to; i = r.after(i + 1) {
		if r.is(i+2, "cfg") {
			text += r.joined(span{i, r.after(i + 1)}) + " "
		}
	}
	return text
}

// blockExpressionEnd returns the token after an expression that needs no semicolon, such as an if or a match. If no
// such expression starts at from, it returns from.
func (r rustFinder) blockExpressionEnd(from, limit int) int {
	keyword := r.afterLabel(from)
	switch r.text(keyword) {
	case "{":
		return r.after(keyword)
	case "unsafe", "loop", "const":
		if r.is(keyword+1, "{") {
			return r.after(keyword + 1)
		}
	case "while", "for", "match":
		return r.after(r.bodyOf(keyword, limit))
	case "if":
		end := r.after(r.bodyOf(keyword, limit))
		for r.is(end, "else") && r.is(end+1, "if") {
			end = r.after(r.bodyOf(end+1, limit))
		}
		if r.is(end, "else") {
			return r.after(end + 1)
		}
		return end
	}
	for r.isWord(keyword) && r.is(keyword+1, "::") {
		keyword += 2
	}
	if r.isWord(keyword) && r.is(keyword+1, "!") && r.is(keyword+2, "{") {
		return r.after(keyword + 2)
	}
	return from
}

// afterLabel passes the "'outer:" before a loop or a block.
func (r rustFinder) afterLabel(i int) int {
	if r.isWord(i) && r.text(i)[0] == '\'' && r.is(i+1, ":") {
		return i + 2
	}
	return i
}

// bodyOf returns the brace that ends the header of an if, a while, a for or a match.
func (r rustFinder) bodyOf(keyword, limit int) int {
	i := keyword + 1
	if r.is(keyword, "for") {
		i = r.search(span{i, limit}, "in") + 1
	}
	for i < limit {
		switch {
		case r.is(i, "let"):
			i = r.search(span{i, limit}, "=") + 1
		case r.is(i, "{") && !r.is(i-1, "if", "while", "match", "in", "=", "&&", "||", "==", "!=", "!"):
			return i
		case r.is(i, "if", "match", "unsafe", "const", "loop"):
			i = max(r.blockExpressionEnd(i, limit), i+1)
		default:
			i = r.after(i)
		}
	}
	panic("a header has no block")
}

// expressionStatement fills in a statement, the value of a block or the body of a match arm.
func (r rustFinder) expressionStatement(u *unit, s span, result rustResult) {
	keyword := r.afterLabel(s.from)
	isControl := r.is(keyword, "if", "match", "while", "for", "loop", "unsafe")
	if isControl && r.blockExpressionEnd(s.from, s.to) == s.to {
		r.control(u, keyword, s.to, result)
		return
	}
	u.effect = r.effectOf(s)
	switch operator := r.search(s, assignmentOperators...); {
	case r.is(s.from, "let"):
		r.let(u, s)
		return
	case r.is(s.from, "return"):
		u.value, u.valueType = span{s.from + 1, s.to}, u.function.valueType
		u.skippable = u.effect != effectReturn
	case result.returned && u.effect != effectFail && u.effect != effectLeave:
		u.effect = effectReturn
		u.value, u.valueType = s, result.valueType
	default:
		// The compiler insists that a variable is assigned before its use.
		u.skippable = operator != s.from+1 || !r.is(operator, "=")
	}
	r.expression(u, s)
}

func (r rustFinder) let(u *unit, s span) {
	equals := s.from
	for equals < s.to && !r.is(equals, "=") {
		equals = r.afterTerm(equals)
	}
	r.fix(span{s.from, equals})
	if equals >= s.to {
		u.role = roleDeclaration
		return
	}
	u.value = span{equals + 1, s.to}
	if colon := r.search(span{s.from, equals}, ":"); colon < equals {
		u.valueType = span{colon + 1, equals}
	}
	otherwise := r.tokens[s.to-1].partner - 1
	if !r.is(otherwise, "else") || r.is(otherwise-1, "}") {
		r.expression(u, u.value)
		return
	}
	u.value.to = otherwise
	r.expression(u, u.value)
	clause := u.addClause(roleLabel, otherwise)
	clause.to = r.block(clause, otherwise+1, rustResult{})
}

// control reads an if, a match, a loop or an unsafe block into a unit, and returns the token after it.
func (r rustFinder) control(u *unit, keyword, limit int, result rustResult) int {
	open := keyword + 1
	if !r.is(keyword, "loop", "unsafe") {
		open = r.bodyOf(keyword, limit)
	}
	header := span{keyword + 1, open}
	if r.is(keyword, "if", "while") && r.search(header, "let") == open {
		u.condition = header
	}
	r.expression(u, header)
	switch r.text(keyword) {
	case "match":
		return r.arms(u, open, result)
	case "unsafe":
		return r.block(u, open, result)
	case "if":
		u.role = roleIf
		u.handlesError = errorCondition.MatchString(r.opening(header))
		return r.otherwise(u, r.block(u, open, result), limit, result)
	}
	u.role = roleLoop
	return r.block(u, open, rustResult{})
}

// otherwise reads the else of an if, if it has one.
func (r rustFinder) otherwise(u *unit, at, limit int, result rustResult) int {
	if at >= limit || !r.is(at, "else") {
		return at
	}
	clause := u.addClause(roleLabel, at)
	if r.is(at+1, "if") {
		clause.to = r.control(clause, at+1, limit, result)
		clause.site = r.siteAround(span{at + 1, clause.to}, inBraces)
	} else {
		clause.to = r.block(clause, at+1, result)
	}
	return clause.to
}

func (r rustFinder) arms(match *unit, open int, result rustResult) int {
	s := r.inside(open)
	for s.from = r.afterInnerAttributes(match, s.from); s.from < s.to; {
		arm := match.addClause(roleLabel, s.from)
		arm.handlesError = r.is(r.afterAttributes(s.from), "Err")
		body := span{r.search(s, "=>") + 1, s.to}
		end := r.blockExpressionEnd(body.from, s.to)
		if end == body.from || r.is(end, ".", "?", "as") || r.is(end-1, "}") && operatorSwaps[r.text(end)] != "" &&
			!r.tokens[end].startsLine {
			end = r.expressionEnd(body)
		}
		body.to = end
		if r.is(body.from, "{") && r.after(body.from) == end {
			r.block(arm, body.from, result)
		} else {
			u := arm.addSpan(roleStatement, body)
			u.site = r.siteAround(body, inBraces)
			r.expressionStatement(u, body, result)
			u.skippable = false
		}
		if r.is(end, ",") {
			r.tokens[end].layout = true
			end++
		}
		arm.to, s.from = end, end
	}
	return r.after(open)
}
