package cc

import (
	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

// statementKeywords start a statement, and never a declaration.
const statementKeywords source.Words = `if for while do switch try return break continue goto throw delete new
	co_return co_yield co_await case default else`

// isMacroLoop reports whether a macro takes a block, as in "list_for_each(item, list) { ... }".
func (f *finder) isMacroLoop(word int) bool {
	isCall := f.IsWord(word) && f.Is(word+1, "(") && !statementKeywords.Has(f.Text(word))
	return isCall && f.Is(f.After(word+1), "{") && !f.Is(word, "catch")
}

func (f *finder) declarationOrStatement(parent *source.Unit, from, limit int) int {
	u := parent.Add(source.RoleDeclaration, from)
	u.To = f.statementEnd(source.Between(from, limit))
	switch name := f.declaredName(from); {
	case f.Is(from, "else", "case", "catch"):
		panic("a clause has no statement before it")
	case f.Is(from, define):
		f.macro(u)
	case f.IsWord(from) && !statementKeywords.Has(f.Text(from)) && f.Is(from+1, "{") && !f.Is(f.After(from+1), ";", "."):
		u.Role, u.To = source.RoleStatement, f.Block(u, from+1) // A macro takes a block.
		u.Site = f.SiteAround(u.Span, source.BeforeStatement)
	case f.Is(from, "using", "typedef", "static_assert", "extern", "namespace"), f.definesType(u.Span):
	case name >= 0:
		f.local(u, name)
	default:
		u.Role = source.RoleStatement
		f.SimpleStatement(u)
		f.classify(u)
	}
	return u.To
}

// statementEnd returns the token after a semicolon, or after a macro that needs none.
func (f *finder) statementEnd(s source.Span) int {
	for i := s.From; i < s.To; i = f.After(i) {
		startsAnother := f.Is(i, define) || statementKeywords.Has(f.Text(i)) && !f.Is(i, "new", "throw", "co_await", "delete")
		switch {
		case f.Is(i, ";"):
			return i + 1
		case i > s.From && startsAnother:
			return i
		}
	}
	return s.To
}

func (f *finder) definesType(s source.Span) bool {
	return typeKeywords.Has(f.Text(s.From)) && f.Search(s, "{") < f.Search(s, "=")
}

// declaredName returns the variable that a statement declares, or -1.
func (f *finder) declaredName(from int) int {
	if statementKeywords.Has(f.Text(from)) {
		return -1
	}
	i, parts := from, 0
	for f.IsWord(i) || f.Is(i, "::") {
		for i = f.afterName(i); f.Is(i, "*", "&", "&&"); {
			i++
		}
		parts++
	}
	if parts < 2 || !f.Is(i, ";", "=", ",", "[", "(", "{") {
		return -1
	}
	return i - 1
}

// local reads the declaration of variables, which runs if it gives one a value.
func (f *finder) local(u *source.Unit, name int) {
	s := f.WithoutSemicolon(u.Span)
	f.Fix(source.Between(u.From, name))
	if f.Search(source.Between(name, s.To), "=", "(", "{") == s.To {
		return
	}
	u.Role, u.Site = source.RoleStatement, f.SiteAround(u.Span, source.BeforeStatement)
	if f.Is(name+1, "=") && f.Search(s, ",") == s.To {
		u.Value, u.ValueType = source.Between(name+2, s.To), source.Between(u.From, name)
	}
	f.expression(u, source.Between(name+1, s.To))
}

var (
	// failing matches the ways in which C passes on an error: "return NULL", "return -EINVAL" and "goto fail".
	failing = lazy.Regexp(`^(return (NULL|nullptr|\w*(ERR|FAIL)[A-Z_]*);|return-(1|E[A-Z]+);|` +
		`goto \w*(?i:fail|err|cleanup)|(std::)?abort\()`)
	reporting = lazy.Regexp(`^(perror\(|fprintf\(stderr|(std::)?cerr<<)`)
)

func (f *finder) classify(u *source.Unit) {
	switch opening := f.Opening(u.Span); {
	case failing.MatchString(opening):
		u.Effect, u.Skippable = source.EffectFail, true
	case reporting.MatchString(opening):
		u.Effect = source.EffectReport
	case f.Is(u.From, "goto"):
		u.Effect = source.EffectLeave
	case f.Is(u.From, "return"):
		u.ValueType = u.Function.ValueType
	}
}

// expression finds the lambdas in one.
func (f *finder) expression(parent *source.Unit, s source.Span) {
	for i := s.From; i < s.To; i++ {
		isIndex := f.IsWord(i-1) && !f.Is(i-1, "return") || f.Is(i-1, ")", "]", ">") || f.IsKind(i-1, source.KindString)
		if !f.Is(i, "[") || isIndex || !f.Is(f.After(i), "(", "{") {
			continue
		}
		if open := f.Search(source.Between(i, s.To), "{", ",", ")"); open < s.To && f.Is(open, "{") {
			f.FunctionBody(parent.Add(source.RoleClosure, open), open)
			i = f.After(open) - 1
		}
	}
}
