package ruby

import (
	"strings"

	"github.com/r1/r1/libs/project/source"
)

var language = &source.Language{
	Extensions:   ".rb .rake",
	Interpreters: "ruby",
	Lexicon: source.Lexicon{
		Comments:  source.HashComments,
		Operators: source.CommonOperators + "<=> =~ !~ ** **= &&= ||= &. :: .. -> =>",
		Literal:   source.PlainLiteral,
	},
	Tokenize:   tokenize,
	Find:       find,
	Marks:      marks,
	Nudge:      nudge,
	HeaderCode: defaultValues,
	IsAnchored: endsWithHeredoc,
	Negate:     source.Wrapping(" !((…))", " !!((…))"),
	ForceFalse: source.FalseWithAnd,
	ForceTrue:  source.TrueWithOr,
	Skip:       source.Wrapping("(if false then … end)", "(if true then … end)"),
	Crash:      "::Kernel.Integer(nil)",
	NoCrash:    "::Kernel.Integer(0)",
	Spacer:     " ",
	Not:        "!",
	JoinsWords: true,
}

// inParentheses suits a place that takes only one statement.
var inParentheses = source.SiteForm{Open: " (", Joint: "; ", Close: ")"}

type finder struct{ *source.Outline }

func find(o *source.Outline) error {
	o.IgnoreTrailingCommas(nil)
	if end := (finder{o}).statements(o.Root, source.Between(0, len(o.Tokens))); end < len(o.Tokens) {
		return source.ErrSyntax
	}
	return nil
}

// isKeyword reports whether a token is one of some keywords or operators, and not a method of that name.
func (f finder) isKeyword(i int, texts ...string) bool {
	return f.IsKind(i, source.KindOperator) && f.Is(i, texts...)
}

// opens reports whether a token starts a group.
func (f finder) opens(i int) bool { return f.Tokens[i].Partner > i }

// startsClause reports whether a token starts a later part of a compound statement.
func (f finder) startsClause(i int) bool {
	return f.isKeyword(i, "else", "elsif", "when", "ensure") ||
		f.isKeyword(i, "rescue", "in") && (f.Tokens[i].StartsLine || f.Is(i-1, ";"))
}

// statementEnd returns the token after the statement, or the header, that starts a span.
func (f finder) statementEnd(s source.Span) int {
	for i := f.After(s.From); i < s.To; i = f.After(i) {
		isLoopsDo := f.isKeyword(i, "do") && !f.opens(i)
		if f.isKeyword(i, ";", "then") || isLoopsDo || f.startsClause(i) || startsStatement(f.Tokens, i) {
			return i
		}
	}
	return s.To
}

// statements reads those of a span up to any clause, and returns the token after them.
func (f finder) statements(parent *source.Unit, s source.Span) int {
	for s.From < s.To && !f.startsClause(s.From) {
		if f.isKeyword(s.From, ";", "then") || f.isKeyword(s.From, "do") && !f.opens(s.From) {
			f.Tokens[s.From].Layout = true
			s.From++
			continue
		}
		u := parent.AddSpan(source.RoleStatement, source.Between(s.From, f.statementEnd(s)))
		u.Site = f.SiteAround(u.Span, source.BeforeStatement)
		f.statement(u)
		s.From = u.To
	}
	return s.From
}

func (f finder) statement(u *source.Unit) {
	def := u.From
	for f.IsWord(def) && def+1 < u.To { // As in "private def".
		def++
	}
	switch modifier := f.lastModifier(u.Span); {
	case modifier > u.From:
		f.modified(u, modifier)
	case f.isKeyword(def, "def") && (!f.opens(def) || f.After(def) == u.To):
		f.method(u, def)
	case f.After(u.From) == u.To && f.opens(u.From) && !f.Is(u.From, "(", "[", "{"):
		f.compound(u)
	case !f.declaration(u):
		f.simple(u)
	}
}

// lastModifier returns the "if" in "return if done", or the start of the span if there is none.
func (f finder) lastModifier(s source.Span) int {
	last := s.From
	for i := s.From; i < s.To; i = f.After(i) {
		if f.isKeyword(i, "if", "unless", "while", "until") && !f.opens(i) {
			last = i
		}
	}
	return last
}

// modified reads a statement whose condition follows its body.
func (f finder) modified(u *source.Unit, modifier int) {
	body := u.AddSpan(source.RoleStatement, source.Between(u.From, modifier))
	u.Role = source.RoleLoop
	if f.Is(modifier, "if", "unless") {
		u.Role = source.RoleIf
	}
	// In parentheses, "begin ... end while" would no longer run its body first.
	if u.Role == source.RoleIf || !f.Is(u.From, "begin") {
		body.Site = f.SiteAround(body.Span, inParentheses)
	}
	f.statement(body)
	condition := source.Between(modifier+1, u.To)
	f.nested(u, condition)
	f.setCondition(u, modifier, condition)
}

// setCondition leaves out a condition that would make a loop endless, or every call fail, if it were made false.
func (f finder) setCondition(u *source.Unit, keyword int, condition source.Span) {
	guards := f.Is(keyword, "unless") && len(u.Children) > 0 && u.Children[0].Effect == source.EffectFail
	if !guards && !f.Is(keyword, "until", "for") {
		u.Condition = condition
	}
}

// compound reads what lies between a keyword and its "end".
func (f finder) compound(u *source.Unit) {
	inside := f.Inside(u.From)
	switch f.Text(u.From) {
	case "def":
		f.method(u, u.From)
	case "class", "module":
		u.Role, u.Site = source.RoleContainer, nil
		inside.From = f.statementEnd(inside)
		u.Name = f.Text(f.Search(source.Between(u.From+2, inside.From), "<") - 1)
		f.body(u, inside)
	case "if", "unless":
		f.branch(u, inside.To)
	case "while", "until", "for":
		u.Role = source.RoleLoop
		header := f.header(u, inside)
		f.setCondition(u, u.From, header)
		f.body(u, source.Between(header.To, inside.To))
	case "case":
		if !f.isKeyword(inside.From, "when") {
			subject := source.Between(inside.From, f.Search(source.Between(inside.From, f.statementEnd(inside)), "in"))
			f.nested(u, subject)
			inside.From = subject.To
		}
		if f.Is(inside.From, ";") {
			inside.From++
		}
		f.clauses(u, inside)
	default:
		f.body(u, inside)
	}
}

// header reads the expression that starts a span, after a keyword.
func (f finder) header(u *source.Unit, s source.Span) source.Span {
	s.To = f.statementEnd(s)
	f.nested(u, s)
	return s
}

// branch reads an if, an unless or an elsif, with the rest up to their "end".
func (f finder) branch(u *source.Unit, end int) {
	u.Role = source.RoleIf
	condition := f.header(u, source.Between(u.From+1, end))
	if u.Clause {
		u.Site = f.SiteAround(condition, inParentheses)
	}
	f.body(u, source.Between(condition.To, end))
	f.setCondition(u, u.From, condition)
}

// body reads some statements, and the clauses after them.
func (f finder) body(u *source.Unit, s source.Span) {
	f.clauses(u, source.Between(f.statements(u, s), s.To))
}

func (f finder) clauses(u *source.Unit, s source.Span) {
	for s.From < s.To {
		clause := u.AddClause(source.RoleLabel, s.From)
		if f.Is(s.From, "elsif") {
			clause.To = s.To
			f.branch(clause, s.To)
			return
		}
		clause.HandlesError = f.Is(s.From, "rescue")
		start := s.From + 1
		switch {
		case !f.isKeyword(s.From, "else", "ensure", "when", "in", "rescue"):
			panic("a clause has no keyword")
		case f.Is(s.From, "when", "in"), clause.HandlesError && !f.Tokens[start].StartsLine && !f.Is(start, ";", "then"):
			start = f.header(clause, source.Between(start, s.To)).To
		}
		clause.To = f.statements(clause, source.Between(start, s.To))
		s.From = clause.To
	}
}

func (f finder) method(u *source.Unit, def int) {
	name := methodName(f.Tokens, def)
	u.Role, u.Name, u.Site = source.RoleFunction, f.Text(name), nil
	if strings.HasPrefix(u.Name, "test_") {
		u.Test = u.Name
	}
	start := f.After(name + 1)
	if !f.Is(name+1, "(") || f.Tokens[name+1].StartsLine {
		start = name + 1
		if f.opens(def) {
			start = f.parametersEnd(source.Between(start, u.To-1))
		}
	}
	if f.opens(def) {
		u.Body = source.Between(start, u.To)
		u.Site = f.SiteAfter(start-1, source.SiteForm{Open: "; ", Joint: "; "})
		f.body(u, source.Between(start, u.To-1))
	} else {
		u.Body = source.Between(start+1, u.To)
		value := u.AddSpan(source.RoleStatement, u.Body)
		value.Site = f.SiteAround(u.Body, inParentheses)
		f.statement(value)
	}
	f.giveResult(u)
}

// parametersEnd passes parameters that have no parentheses. The last may be a bare star or label.
func (f finder) parametersEnd(s source.Span) int {
	for s.From < s.To && !f.Is(s.From, ";") && (!f.Tokens[s.From].StartsLine || f.Is(s.From-1, ",")) {
		s.From = f.After(s.From)
	}
	return s.From
}

// giveResult notes the statements whose value is that of a method or a branch, since they come last.
func (f finder) giveResult(u *source.Unit) {
	var last *source.Unit
	for _, child := range u.Children {
		switch {
		case child.Clause && !f.Is(child.From, "ensure"):
			f.giveResult(child)
		case !child.Clause && child.Role != source.RoleClosure:
			last = child
		}
	}
	switch {
	case last == nil:
	case last.Role == source.RoleIf, f.isKeyword(last.From, "case", "begin") && f.After(last.From) == last.To:
		f.giveResult(last)
	case last.Role == source.RoleStatement && last.Effect == source.EffectOther && last.Value.Empty():
		last.Effect, last.Value, last.Skippable = source.EffectReturn, last.Span, false
	}
}

// defaultValues returns the parameters of a method that have one.
func defaultValues(o *source.Outline, method *source.Unit) (defaults []string) {
	parameters := source.Between(methodName(o.Tokens, o.Search(method.Span, "def"))+1, method.Body.From)
	if o.Is(parameters.From, "(") && !parameters.Empty() {
		parameters = o.Inside(parameters.From)
	}
	for _, parameter := range o.Items(parameters) {
		if parameter.To-parameter.From > 1 && !o.Is(parameter.From, "*", "**", "&") {
			defaults = append(defaults, o.Joined(parameter))
		}
	}
	return defaults
}
