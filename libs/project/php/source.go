package php

import (
	"strings"

	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

var language = &source.Language{
	Extensions:     ".php",
	Interpreters:   "php",
	Tests:          source.TestLayout{DecoratesNames: true},
	Lexicon:        lexicon,
	Find:           find,
	Marks:          marks,
	Nudge:          nudge,
	HeaderCode:     defaultValues,
	Negate:         source.NegateWithBang,
	ForceFalse:     source.FalseWithAnd,
	ForceTrue:      source.TrueWithOr,
	Skip:           source.SkipInBraces,
	Crash:          `\intdiv(1, 0)`,
	NoCrash:        `\intdiv(1, 1)`,
	Spacer:         source.CommentSpacer,
	Not:            "!",
	QuotesInBlocks: true, // A closing tag would end a line comment.
	JoinsWords:     true, // A name with its namespace is one word.
}

const (
	modifiers source.Words = "abstract final readonly public protected private static var"
	types     source.Words = "class interface trait enum"
	includes  source.Words = "require require_once include include_once"
)

type finder struct{ source.BlockFinder }

// find reads a file that is all code. One with markup between its statements gets the fallback.
func find(o *source.Outline) error {
	code := source.Between(1, len(o.Tokens))
	if o.Is(code.To-1, "?>") {
		code.To--
	}
	if !o.Is(0, openTag) || o.Contains(code, "?>") {
		return source.ErrSyntax
	}
	f := &finder{source.BlockFinder{Outline: o}}
	f.Simple, f.Nested = f.declarationOrStatement, f.expression
	f.IsLoop = func(word int) bool { return o.Is(word, "foreach") }
	o.IgnoreTrailingCommas(nil)
	f.Statements(o.Root, code)
	return nil
}

// afterModifiers passes attributes and modifiers.
func (f *finder) afterModifiers(from int) int {
	i := from
	for f.Is(i, "#") || modifiers.Has(f.Text(i)) && !f.Is(i+1, "::") {
		if f.Is(i, "#") || f.Is(i+1, "(") {
			i++
		}
		i = f.After(i)
	}
	f.Fix(source.Between(from, i))
	return i
}

func (f *finder) declarationOrStatement(parent *source.Unit, from, limit int) int {
	u := parent.Add(source.RoleDeclaration, from)
	keyword := f.afterModifiers(from)
	rest := source.Between(keyword, limit)
	u.To = min(f.Search(rest, ";")+1, limit)
	switch open := f.Search(source.Between(keyword, u.To), "{"); {
	case f.Is(keyword, ":", "else", "elseif", "case"):
		panic("a block has no braces")
	case f.Is(keyword, "namespace") && f.Is(open, "{") && open < u.To:
		u.Role, u.To = source.RoleContainer, f.Block(u, open)
	case f.Is(keyword, "namespace", "use", "declare"), includes.Has(f.Text(keyword)) && u.Function == nil:
		u.Role = source.RoleImport
	case types.Has(f.Text(keyword)) && f.IsWord(keyword+1):
		u.Role, u.Name, u.To = source.RoleContainer, f.Text(keyword+1), f.After(open)
		f.members(u, f.Inside(open))
	case f.Is(keyword, "function") && !f.Is(keyword+1, "("):
		f.function(u, rest)
	case f.Is(keyword, "const", "global"), keyword > from && f.Text(keyword)[0] == '$':
		f.variables(u)
	default:
		f.statement(u)
	}
	return u.To
}

var reporting = lazy.Regexp(`^(\\?(error_log|trigger_error)\(|\$(this->)?log(ger)?\??->\w+\()`)

func (f *finder) statement(u *source.Unit) {
	u.Role = source.RoleStatement
	f.SimpleStatement(u)
	if reporting.MatchString(strings.TrimPrefix(f.Opening(u.Span), "@")) {
		u.Effect = source.EffectReport
	}
}

func (f *finder) members(class *source.Unit, s source.Span) {
	for s.From < s.To {
		u := class.Add(source.RoleDeclaration, s.From)
		rest := source.Between(f.afterModifiers(s.From), s.To)
		if f.Is(rest.From, "function") {
			f.function(u, rest)
		} else {
			u.To = f.After(f.Search(rest, ";", "{")) // A use of traits, or a property with hooks, ends in a block.
			f.variables(u)
		}
		s.From = u.To
	}
}

// variables reads the declaration of constants, properties or a case of an enum.
func (f *finder) variables(u *source.Unit) {
	for _, item := range f.Items(source.Between(u.From, u.To-1)) {
		equals := f.Search(item, "=")
		u.Defines = append(u.Defines, strings.TrimPrefix(f.Text(equals-1), "$"))
		if equals < item.To && u.Value.Empty() {
			u.Value = source.Between(equals+1, u.To-1)
		}
	}
}

// function reads one whose keyword starts a span.
func (f *finder) function(u *source.Unit, s source.Span) {
	u.Name = f.Text(f.Search(s, "(") - 1)
	open := f.Search(s, "{", ";")
	if !f.Is(open, "{") {
		u.Defines, u.To = []string{u.Name}, open+1
		return
	}
	u.Role = source.RoleFunction
	f.FunctionBody(u, open)
	if strings.HasPrefix(u.Name, "test") || f.Contains(source.Between(u.From, s.From), "Test") || f.isTaggedAsTest(u) {
		u.Test = u.Name
	}
}

var testTag = lazy.Regexp(`@test\b`)

// isTaggedAsTest reads the comment above a function.
func (f *finder) isTaggedAsTest(u *source.Unit) bool {
	return testTag.MatchString(f.Src[f.Tokens[u.From-1].End:f.Start(u.Span)])
}

// expression finds the closures and the anonymous classes in one.
func (f *finder) expression(parent *source.Unit, s source.Span) {
	for i := s.From; i < s.To; i++ {
		isClosure := f.Is(i, "function") && f.Is(i+1, "(", "&") && !f.Is(i-1, "->", "?->", "::")
		if !isClosure && (!f.Is(i, "class") || !f.Is(i-1, "new", "readonly")) {
			continue
		}
		open := f.Search(source.Between(i, s.To), "{")
		if isClosure {
			f.FunctionBody(parent.Add(source.RoleClosure, open), open)
		} else {
			f.members(parent.AddSpan(source.RoleContainer, source.Between(open, f.After(open))), f.Inside(open))
		}
		i = f.After(open) - 1
	}
}

// defaultValues returns those of a function's parameters.
func defaultValues(o *source.Outline, function *source.Unit) (defaults []string) {
	header := source.Between(o.Search(function.Span, "function"), function.Body.From)
	for _, parameter := range o.Items(o.Inside(o.Search(header, "("))) {
		if equals := o.Search(parameter, "="); equals < parameter.To {
			defaults = append(defaults, o.Joined(source.Between(equals-1, parameter.To)))
		}
	}
	return defaults
}
