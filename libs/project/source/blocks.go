package source

// BlockFinder reads the statements of the languages whose blocks come from C.
type BlockFinder struct {
	*Outline
	// Simple reads a declaration or a simple statement that starts at from, and returns the token after it.
	Simple func(parent *Unit, from, limit int) int
	// Nested finds the functions and classes in an expression.
	Nested func(parent *Unit, expression Span)
	// IsLoop, if set, reports whether a word starts a loop of the language's own, with a header and a body.
	IsLoop func(word int) bool
	// ArrowCases is true if a case may end in an arrow.
	ArrowCases bool
	// MarksAfterLabels is true where a label is jumped to, and does not name the statement after it.
	MarksAfterLabels bool
}

// Block reads the statements between a brace and its partner, and returns the token after them.
func (b *BlockFinder) Block(parent *Unit, open int) int {
	if !b.Is(open, "{") {
		panic("a block has no brace")
	}
	b.IgnoreBrackets(open)
	b.Statements(parent, b.Inside(open))
	return b.After(open)
}

// Statements reads all those in a span.
func (b *BlockFinder) Statements(parent *Unit, s Span) {
	for s.From < s.To {
		s.From = b.statement(parent, s.From, s.To)
	}
}

// FunctionBody reads the block of a function or a closure, which ends the unit.
func (b *BlockFinder) FunctionBody(u *Unit, open int) {
	u.To = b.Block(u, open)
	u.Body = Span{open, u.To}
	u.Site = b.SiteAfter(open, BeforeStatement)
}

// body reads a block, or the one statement that stands in its place.
func (b *BlockFinder) body(parent *Unit, from, limit int) int {
	if b.Is(from, "{") {
		return b.Block(parent, from)
	}
	count := len(parent.Children)
	end := b.statement(parent, from, limit)
	for _, u := range parent.Children[count:] {
		if u.From == from && u.Site != nil && u.runs() {
			u.Site = b.SiteAround(u.Span, InBraces)
		}
	}
	return end
}

// statement reads one statement and returns the token after it.
func (b *BlockFinder) statement(parent *Unit, from, limit int) int {
	keyword := from
	for b.IsWord(keyword) && b.Is(keyword+1, ":") && keyword+2 < limit {
		keyword += 2
	}
	switch {
	case from >= limit:
		panic("a statement is missing")
	case b.Is(keyword, ";"):
		b.Tokens[keyword].Layout = true
		return keyword + 1
	case b.Is(keyword, "{"):
		return b.Block(parent, keyword)
	case !b.startsCompound(keyword):
		return b.Simple(parent, keyword, limit)
	}
	if b.MarksAfterLabels {
		from = keyword
	}
	u := parent.Add(RoleStatement, from)
	u.To = b.compound(u, keyword, limit)
	u.Site = b.SiteAround(u.Span, BeforeStatement)
	return u.To
}

func (b *BlockFinder) startsCompound(keyword int) bool {
	switch b.Text(keyword) {
	case "if", "for", "while", "do", "try", "switch":
		return true
	case "with", "synchronized":
		return b.Is(keyword+1, "(") && b.Is(b.After(keyword+1), "{")
	}
	return b.startsOwnLoop(keyword)
}

func (b *BlockFinder) startsOwnLoop(word int) bool { return b.IsLoop != nil && b.IsLoop(word) }

func (b *BlockFinder) compound(u *Unit, keyword, limit int) int {
	switch b.Text(keyword) {
	case "if":
		return b.ifStatement(u, keyword, limit)
	case "do":
		u.Role = RoleLoop
		end := b.After(b.body(u, keyword+1, limit) + 1)
		if b.Is(end, ";") {
			b.Tokens[end].Layout = true
			end++
		}
		return end
	case "try":
		return b.tryStatement(u, keyword)
	case "switch":
		return b.SwitchBody(u, b.Header(u, keyword+1), false)
	case "for", "while":
		u.Role = RoleLoop
	}
	if b.startsOwnLoop(keyword) {
		u.Role = RoleLoop
	}
	open := keyword + 1
	if b.Is(open, "await") {
		open++
	}
	if b.Is(keyword, "while") && !b.Is(open+1, "true") {
		b.setCondition(u, open)
	}
	return b.body(u, b.Header(u, open), limit)
}

// Header reads the parentheses after a keyword, and returns the token after them.
func (b *BlockFinder) Header(u *Unit, open int) int {
	if !b.Is(open, "(") {
		panic("a header has no parentheses")
	}
	b.Nested(u, b.Inside(open))
	return b.After(open)
}

// setCondition leaves out a condition that binds a name, as Java's "o instanceof Point p" does.
func (b *BlockFinder) setCondition(u *Unit, open int) {
	condition := b.Inside(open)
	for i := condition.From; i < condition.To && b.Compiled; i++ {
		if !b.Is(i, "instanceof") {
			continue
		}
		typeEnd := i + 2
		for b.Is(typeEnd, ".", "<", "[") || b.Is(typeEnd-1, ".") {
			typeEnd = b.AfterTerm(typeEnd)
		}
		if b.IsWord(typeEnd) || b.Is(typeEnd, "(") {
			return
		}
	}
	u.Condition = condition
}

func (b *BlockFinder) ifStatement(u *Unit, keyword, limit int) int {
	u.Role = RoleIf
	b.setCondition(u, keyword+1)
	u.HandlesError = ErrorCondition.MatchString(b.Opening(u.Condition))
	end := b.body(u, b.Header(u, keyword+1), limit)
	if end >= limit || !b.Is(end, "else", "elseif") {
		return end
	}
	otherwise := u.AddClause(RoleLabel, end)
	switch {
	case b.Is(end, "elseif"):
		otherwise.To = b.ifStatement(otherwise, end, limit)
		otherwise.Site = b.SiteAround(otherwise.Condition, SiteForm{Open: "((", Joint: ") || true) && (", Close: ")"})
	case b.Is(end+1, "if"):
		otherwise.To = b.ifStatement(otherwise, end+1, limit)
		otherwise.Site = b.SiteAround(Span{end + 1, otherwise.To}, InBraces)
	default:
		otherwise.To = b.body(otherwise, end+1, limit)
	}
	return otherwise.To
}

func (b *BlockFinder) tryStatement(u *Unit, keyword int) int {
	part := u
	for {
		open := keyword + 1
		if b.Is(open, "(") {
			open = b.Header(part, open)
		}
		part.To = b.Block(part, open)
		keyword = part.To
		if !b.Is(keyword, "catch", "finally") {
			return keyword
		}
		part = u.AddClause(RoleLabel, keyword)
		part.HandlesError = b.Is(keyword, "catch")
	}
}

// SwitchBody reads the cases of a switch. givesValue is true for a switch expression.
func (b *BlockFinder) SwitchBody(u *Unit, open int, givesValue bool) int {
	body := b.Inside(open)
	for at := body.From; at < body.To; {
		label := u.AddClause(RoleLabel, at)
		if !b.startsCase(at) {
			panic("a switch has no case")
		}
		// Labels that share their statements are one unit.
		for b.startsCase(at) && !b.Is(at-1, "->") {
			at = b.caseEnd(Span{at, body.To}) + 1
		}
		if b.Is(at-1, "->") {
			at = b.arrowCase(label, at, body.To, givesValue)
		}
		for at < body.To && !b.startsCase(at) {
			at = b.statement(label, at, body.To)
		}
		label.To = at
	}
	return b.After(open)
}

func (b *BlockFinder) startsCase(i int) bool {
	return b.Is(i, "case") || b.Is(i, "default") && b.Is(i+1, ":", "->")
}

// caseEnd returns the colon or the arrow after a case, passing any conditional expression.
func (b *BlockFinder) caseEnd(s Span) int {
	for questions := 0; ; s.From++ {
		s.From = b.Search(s, ":", "->", "?")
		switch {
		case s.Empty():
			panic("a case has no colon")
		case b.Is(s.From, "->") && !b.ArrowCases:
		case b.Is(s.From, "?"):
			if !b.Is(s.From-1, "<", ",") {
				questions++
			}
		case questions == 0:
			return s.From
		default:
			questions--
		}
	}
}

// arrowCase reads what follows the arrow in Java's "case A -> ...".
func (b *BlockFinder) arrowCase(label *Unit, from, limit int, givesValue bool) int {
	if !givesValue || b.Is(from, "{", "throw") {
		return b.body(label, from, limit)
	}
	u := label.AddSpan(RoleStatement, Span{from, b.Search(Span{from, limit}, ";") + 1})
	u.Effect = EffectReturn
	u.Site = b.SiteAround(u.Span, SiteForm{Open: "{ ", Joint: "; yield ", Close: " }"})
	b.Nested(u, b.WithoutSemicolon(u.Span))
	return u.To
}

// SimpleStatement fills in a statement that is not a declaration.
func (b *BlockFinder) SimpleStatement(u *Unit) {
	s := b.WithoutSemicolon(u.Span)
	u.Site = b.SiteAround(u.Span, BeforeStatement)
	u.Effect = b.EffectOf(s)
	switch operator := b.Search(s, AssignmentOperators...); {
	case b.Is(s.From, "super", "this") && b.Is(s.From+1, "("):
		// A call to another constructor must stay first.
		u.Site = b.SiteAfter(u.To-1, SiteForm{Open: "; ", Joint: "; "})
	case b.Is(s.From, "return", "yield"):
		u.Value = Span{s.From + 1, s.To}
		u.Skippable = u.Effect == EffectLeave
		if u.Effect == EffectOther {
			u.Effect = EffectReturn
		}
	case operator < s.To:
		u.Value = Span{operator + 1, s.To}
		u.Skippable = true
	default:
		u.Skippable = true
	}
	b.IgnoreOuterParentheses(u.Value)
	b.Nested(u, s)
}

// SkipInBraces keeps an else after the statement from joining the new if.
var SkipInBraces = WrapTwins{Wrap{"{ if (false) { ", " } }"}, Wrap{"{ if (true) { ", " } }"}}

// Members reads the declarations of a file or a class. The function finds where one ends, which is before a limit.
func (b *BlockFinder) Members(parent *Unit, s Span, member func(u *Unit, limit int)) {
	for s.From < s.To {
		if b.Is(s.From, ";") {
			b.Tokens[s.From].Layout = true
			s.From++
			continue
		}
		u := parent.Add(RoleDeclaration, s.From)
		member(u, s.To)
		s.From = u.To
	}
}
