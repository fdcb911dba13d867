package rust

import (
	"github.com/r1/r1/libs/project/source"
)

// blockValue says what becomes of the value of a block.
type blockValue struct {
	// returned is true if the function returns it.
	returned  bool
	valueType source.Span
}

// block reads the statements between a brace and its partner, and returns the token after them.
func (r finder) block(parent *source.Unit, open int, result blockValue) int {
	if !r.Is(open, "{") {
		panic("a block has no brace")
	}
	r.IgnoreBrackets(open)
	s := r.Inside(open)
	for s.From = r.afterInnerAttributes(parent, s.From); s.From < s.To; {
		s.From = r.statement(parent, s, result)
	}
	return r.After(open)
}

// statement reads the first statement of a span, and returns the token after it.
func (r finder) statement(parent *source.Unit, s source.Span, result blockValue) int {
	first := r.afterAttributes(s.From)
	if r.Is(first, ";") {
		r.Tokens[first].Layout = true
		return first + 1
	}
	if _, isItem := r.itemKeyword(first); isItem {
		return r.item(parent, s)
	}
	end := r.blockExpressionEnd(first, s.To)
	if end == first || r.Is(end, ".", "?") {
		end = min(r.Search(source.Between(first, s.To), ";")+1, s.To)
	}
	// A last statement that gives no value, where one is due, never returns.
	diverges := end == s.To && result.returned && r.Is(end-1, ";")
	if end < s.To || r.Is(end-1, ";") {
		result = blockValue{}
	}
	if r.Is(s.From, "{") && r.After(first) == end {
		return r.block(parent, first, result)
	}
	u := parent.AddSpan(source.RoleStatement, source.Between(s.From, end))
	attributes := source.Between(s.From, first)
	u.TestCode = u.TestCode || testCondition.MatchString(r.Joined(attributes))
	// A statement that is compiled out must take its mark with it.
	u.Site = r.SiteAround(u.Span, source.SiteForm{Open: r.conditionalAttributes(attributes), Joint: "; "})
	r.expressionStatement(u, r.WithoutSemicolon(source.Between(first, end)), result)
	u.Skippable = u.Skippable && r.Is(end-1, ";") && !diverges
	return end
}

func (r finder) conditionalAttributes(attributes source.Span) string {
	text := ""
	for i := attributes.From; i < attributes.To; i = r.After(i + 1) {
		if r.Is(i+2, "cfg") {
			text += r.Joined(source.Between(i, r.After(i+1))) + " "
		}
	}
	return text
}

// blockExpressionEnd returns the token after an expression that needs no semicolon, such as an if or a match. If no
// such expression starts at from, it returns from.
func (r finder) blockExpressionEnd(from, limit int) int {
	keyword := r.afterLabel(from)
	switch r.Text(keyword) {
	case "{":
		return r.After(keyword)
	case "unsafe", "loop", "const":
		if r.Is(keyword+1, "{") {
			return r.After(keyword + 1)
		}
	case "while", "for", "match":
		return r.After(r.bodyOf(keyword, limit))
	case "if":
		end := r.After(r.bodyOf(keyword, limit))
		for r.Is(end, "else") && r.Is(end+1, "if") {
			end = r.After(r.bodyOf(end+1, limit))
		}
		if r.Is(end, "else") {
			return r.After(end + 1)
		}
		return end
	}
	for r.IsWord(keyword) && r.Is(keyword+1, "::") {
		keyword += 2
	}
	if r.IsWord(keyword) && r.Is(keyword+1, "!") && r.Is(keyword+2, "{") {
		return r.After(keyword + 2)
	}
	return from
}

// afterLabel passes the "'outer:" before a loop or a block.
func (r finder) afterLabel(i int) int {
	if r.IsWord(i) && r.Text(i)[0] == '\'' && r.Is(i+1, ":") {
		return i + 2
	}
	return i
}

// bodyOf returns the brace that ends the header of an if, a while, a for or a match.
func (r finder) bodyOf(keyword, limit int) int {
	i := keyword + 1
	if r.Is(keyword, "for") {
		i = r.Search(source.Between(i, limit), "in") + 1
	}
	for i < limit {
		switch {
		case r.Is(i, "let"):
			i = r.Search(source.Between(i, limit), "=") + 1
		case r.Is(i, "{") && !r.Is(i-1, "if", "while", "match", "in", "=", "&&", "||", "==", "!=", "!"):
			return i
		case r.Is(i, "if", "match", "unsafe", "const", "loop"):
			i = max(r.blockExpressionEnd(i, limit), i+1)
		default:
			i = r.After(i)
		}
	}
	panic("a header has no block")
}

// expressionStatement fills in a statement, the value of a block or the body of a match arm.
func (r finder) expressionStatement(u *source.Unit, s source.Span, result blockValue) {
	keyword := r.afterLabel(s.From)
	isControl := r.Is(keyword, "if", "match", "while", "for", "loop", "unsafe")
	if isControl && r.blockExpressionEnd(s.From, s.To) == s.To {
		r.control(u, keyword, s.To, result)
		return
	}
	u.Effect = r.EffectOf(s)
	switch operator := r.Search(s, source.AssignmentOperators...); {
	case r.Is(s.From, "let"):
		r.let(u, s)
		return
	case r.Is(s.From, "return"):
		u.Value, u.ValueType = source.Between(s.From+1, s.To), u.Function.ValueType
		u.Skippable = u.Effect != source.EffectReturn
	case result.returned && u.Effect != source.EffectFail && u.Effect != source.EffectLeave:
		u.Effect = source.EffectReturn
		u.Value, u.ValueType = s, result.valueType
	default:
		// The compiler insists that a variable is assigned before its use.
		u.Skippable = operator != s.From+1 || !r.Is(operator, "=")
	}
	r.expression(u, s)
}

func (r finder) let(u *source.Unit, s source.Span) {
	equals := s.From
	for equals < s.To && !r.Is(equals, "=") {
		equals = r.AfterTerm(equals)
	}
	r.Fix(source.Between(s.From, equals))
	if equals >= s.To {
		u.Role = source.RoleDeclaration
		return
	}
	u.Value = source.Between(equals+1, s.To)
	if colon := r.Search(source.Between(s.From, equals), ":"); colon < equals {
		u.ValueType = source.Between(colon+1, equals)
	}
	otherwise := r.Tokens[s.To-1].Partner - 1
	if !r.Is(otherwise, "else") || r.Is(otherwise-1, "}") {
		r.expression(u, u.Value)
		return
	}
	u.Value.To = otherwise
	r.expression(u, u.Value)
	clause := u.AddClause(source.RoleLabel, otherwise)
	clause.To = r.block(clause, otherwise+1, blockValue{})
}

// control reads an if, a match, a loop or an unsafe block into a unit, and returns the token after it.
func (r finder) control(u *source.Unit, keyword, limit int, result blockValue) int {
	open := keyword + 1
	if !r.Is(keyword, "loop", "unsafe") {
		open = r.bodyOf(keyword, limit)
	}
	header := source.Between(keyword+1, open)
	if r.Is(keyword, "if", "while") && r.Search(header, "let") == open {
		u.Condition = header
	}
	r.expression(u, header)
	switch r.Text(keyword) {
	case "match":
		return r.arms(u, open, result)
	case "unsafe":
		return r.block(u, open, result)
	case "if":
		u.Role = source.RoleIf
		u.HandlesError = source.ErrorCondition.MatchString(r.Opening(header))
		return r.otherwise(u, r.block(u, open, result), limit, result)
	}
	u.Role = source.RoleLoop
	return r.block(u, open, blockValue{})
}

// otherwise reads the else of an if, if it has one.
func (r finder) otherwise(u *source.Unit, at, limit int, result blockValue) int {
	if at >= limit || !r.Is(at, "else") {
		return at
	}
	clause := u.AddClause(source.RoleLabel, at)
	if r.Is(at+1, "if") {
		clause.To = r.control(clause, at+1, limit, result)
		clause.Site = r.SiteAround(source.Between(at+1, clause.To), source.InBraces)
	} else {
		clause.To = r.block(clause, at+1, result)
	}
	return clause.To
}

func (r finder) arms(match *source.Unit, open int, result blockValue) int {
	s := r.Inside(open)
	for s.From = r.afterInnerAttributes(match, s.From); s.From < s.To; {
		arm := match.AddClause(source.RoleLabel, s.From)
		arm.HandlesError = r.Is(r.afterAttributes(s.From), "Err")
		body := source.Between(r.Search(s, "=>")+1, s.To)
		end := r.blockExpressionEnd(body.From, s.To)
		if end == body.From || r.Is(end, ".", "?", "as") || r.Is(end-1, "}") && source.OperatorSwaps[r.Text(end)] != "" &&
			!r.Tokens[end].StartsLine {
			end = r.expressionEnd(body)
		}
		body.To = end
		if r.Is(body.From, "{") && r.After(body.From) == end {
			r.block(arm, body.From, result)
		} else {
			u := arm.AddSpan(source.RoleStatement, body)
			u.Site = r.SiteAround(body, source.InBraces)
			r.expressionStatement(u, body, result)
			u.Skippable = false
		}
		if r.Is(end, ",") {
			r.Tokens[end].Layout = true
			end++
		}
		arm.To, s.From = end, end
	}
	return r.After(open)
}
