package rust

import (
	"github.com/r1/r1/libs/project/source"
)

// expressionEnd returns the comma, the semicolon or the bracket that ends an expression.
func (r finder) expressionEnd(s source.Span) int {
	i := s.From
	for i < s.To && !r.Is(i, ",", ";", ")", "]", "}") {
		if r.Is(i, "|") && r.startsClosure(i) {
			i = r.Search(source.Between(i+1, s.To), "|")
		}
		if r.Is(i, "<") && (i == s.From || r.IsKind(i-1, source.KindOperator) && !r.Is(i-1, ")", "]", "?")) {
			i = r.AfterAngles(i)
		} else {
			i = r.AfterTerm(i)
		}
	}
	return min(i, s.To)
}

// expression finds the blocks and the closures in an expression. An if or a match in it gets no mark of its own,
// since braces around it would end the life of its temporaries early.
func (r finder) expression(parent *source.Unit, s source.Span) {
	for i := s.From; i < s.To; {
		switch {
		case r.Is(i, "!") && r.IsWord(i-1) && !source.OperandKeywords.Has(r.Text(i-1)) && r.After(i+1) > i+2:
			// The arguments of a macro need not be Rust.
			r.fixArrayLengths(source.Between(i+1, r.After(i+1)))
			i = r.After(i + 1)
		case r.Is(i, "const") && r.Is(i+1, "{"), r.Is(i, "#") && r.Is(i+1, "["):
			r.Fix(source.Between(i, r.After(i+1)))
			i = r.After(i + 1)
		case r.Is(i, "let"):
			i = r.Search(source.Between(i, s.To), "=")
		case r.Is(i, "<") && r.Is(i-1, "::"):
			r.Fix(source.Between(i, r.AfterAngles(i)))
			i = r.AfterAngles(i)
		case r.Is(i, "if", "match", "while", "loop") || r.Is(i, "for") && !r.Is(i+1, "<"):
			u := parent.Add(source.RoleStatement, i)
			u.To = r.control(u, i, s.To, blockValue{})
			i = u.To
		case r.startsClosure(i):
			i = r.closure(parent, i, s.To)
		case r.Is(i, "{") && r.Is(i-1, "async", "move"):
			i = r.closureBlock(parent, i, source.Span{})
		case r.Is(i, "{") && r.startsBlock(i):
			u := parent.Add(source.RoleLabel, i)
			u.To = r.block(u, i, blockValue{})
			i = u.To
		default:
			r.Tokens[i+1].Fixed = r.Tokens[i+1].Fixed || r.Is(i, ";")
			i++
		}
	}
}

// fixArrayLengths keeps the 4 in "[0; 4]", which is part of a type.
func (r finder) fixArrayLengths(s source.Span) {
	for i := s.From; i < s.To; i++ {
		if r.Is(i-1, ";") && r.Is(i+1, "]") {
			r.Tokens[i].Fixed = true
		}
	}
}

// startsBlock tells the brace of a block from that of a struct literal or a pattern.
func (r finder) startsBlock(open int) bool {
	if r.IsWord(open - 1) {
		return r.Is(open-1, "unsafe", "return", "break", "in", "mut", "if", "while", "match")
	}
	return !r.Is(open-1, ">", ">>") || !r.TouchesPrevious(open-1)
}

func (r finder) startsClosure(i int) bool {
	followsOperand := r.Is(i-1, ")", "]", "}", "?", ">", "..") ||
		!r.IsKind(i-1, source.KindOperator) && !r.Is(i-1, "move", "return", "async", "mut")
	return r.Is(i, "|", "||") && !followsOperand
}

// closure reads a closure, and returns the token from which the search goes on. A body without braces is part of its
// statement, unless the closure is the value of a variable or of a static.
func (r finder) closure(parent *source.Unit, from, limit int) int {
	body := from + 1
	if r.Is(from, "|") {
		body = r.Search(source.Between(body, limit), "|") + 1
	}
	valueType := source.Span{}
	if r.Is(body, "->") {
		valueType = source.Between(body+1, r.Search(source.Between(body, limit), "{"))
		body = valueType.To
	}
	r.Fix(source.Between(from, body))
	if r.Is(body, "{") {
		return r.closureBlock(parent, body, valueType)
	}
	startsValue := from == parent.Value.From || from == parent.Value.From+1 && r.Is(from-1, "move")
	isNamed := r.Is(parent.From, "let") && startsValue
	if !isNamed && parent.Role != source.RoleDeclaration {
		return body
	}
	s := source.Between(body, r.expressionEnd(source.Between(body, limit)))
	closure := parent.AddSpan(source.RoleClosure, s)
	closure.Unmarkable = false
	u := closure.AddSpan(source.RoleStatement, s)
	u.Site = r.SiteAround(s, source.InBraces)
	r.expressionStatement(u, s, blockValue{returned: true})
	u.Skippable = false
	return s.To
}

func (r finder) closureBlock(parent *source.Unit, open int, valueType source.Span) int {
	u := parent.Add(source.RoleClosure, open)
	u.Unmarkable = false
	u.ValueType = valueType
	u.To = r.block(u, open, blockValue{returned: true, valueType: valueType})
	return u.To
}
