package cc

import (
	"strings"

	"github.com/r1/r1/libs/project/source"
)

var language = &source.Language{
	Extensions:     units + " .h .hh .hpp .hxx",
	Lexicon:        lexicon,
	Tokenize:       tokenize,
	Find:           find,
	Marks:          marks,
	Nudge:          nudge,
	Quiet:          quiet,
	Negate:         source.NegateWithBang,
	ForceFalse:     source.Wrapping(" (…) && 0", " (…) && 1"),
	ForceTrue:      source.Wrapping(" (…) || 1", " (…) || 0"),
	Skip:           source.Wrapping("{ if (0) { … } }", "{ if (1) { … } }"),
	Crash:          "__builtin_trap()",
	NoCrash:        "(void) 0",
	Spacer:         source.CommentSpacer,
	Not:            "!",
	QuotesInBlocks: true, // Old C has no other comments.
	Compiled:       true,
	JoinsWords:     true,
}

const (
	typeKeywords source.Words = "class struct union enum"
	// qualifiers may follow the parameters of a function. Those of specifiers take parentheses, and are not its name.
	qualifiers source.Words = "{ const volatile noexcept override final try requires -> & &&"
	specifiers source.Words = "noexcept throw decltype requires alignas __attribute__ __declspec"
)

type finder struct{ source.BlockFinder }

func find(o *source.Outline) error {
	f := &finder{source.BlockFinder{Outline: o, MarksAfterLabels: true}}
	f.Simple, f.Nested, f.IsLoop = f.declarationOrStatement, f.expression, f.isMacroLoop
	o.IgnoreTrailingCommas(nil)
	f.Members(o.Root, source.Between(0, len(o.Tokens)), f.member)
	return nil
}

func (f *finder) member(u *source.Unit, limit int) {
	if f.Is(u.From, define) {
		f.macro(u)
		return
	}
	header := source.Between(u.From, f.headerEnd(source.Between(u.From, limit)))
	open := header.To
	switch keyword := f.typeKeyword(header); {
	case open == limit, f.Is(open, define): // It is a macro that needs no semicolon.
		u.To = open
	case !f.Is(open, "{"):
		f.declaration(u, header, limit)
	case f.Contains(header, "namespace"), f.Is(open-2, "extern"):
		u.Role, u.To = source.RoleContainer, f.After(open)
		f.Members(u, f.Inside(open), f.member)
	case f.Is(keyword, "enum"):
		f.enumeration(u, open)
	case keyword >= 0:
		u.Role, u.To = source.RoleContainer, f.After(open)
		u.Name = f.lastWord(source.Between(keyword+1, f.Search(source.Between(keyword, open), ":", "final", "<")))
		f.Members(u, f.Inside(open), f.member)
	case f.parameters(header) >= 0:
		f.function(u, header)
	default:
		f.declaration(u, header, limit)
	}
}

// headerEnd returns the token that starts a declaration's body or value, or that ends the declaration.
func (f *finder) headerEnd(s source.Span) int {
	initializes := false
	for i := s.From; i < s.To; i = f.next(i) {
		isMembersValue := initializes && (f.IsWord(i-1) || f.Is(i-1, ">"))
		if f.Is(i, ";", define) || f.Is(i, "=") && !f.Is(i-1, "operator") || f.Is(i, "{") && !isMembersValue {
			return i
		}
		initializes = initializes || f.Is(i, ":") && f.Is(i-1, ")", "noexcept") && f.Is(f.afterName(i+1), "(", "{")
	}
	return s.To
}

// next passes a token, a group in brackets, or the parameters of a template.
func (f *finder) next(i int) int {
	if !f.Is(i, "template") || !f.Is(i+1, "<") {
		return f.After(i)
	}
	depth := 0
	for i++; i < len(f.Tokens); i = f.After(i) {
		if f.Is(i, "<", ">", ">>") {
			depth += strings.Count(f.Text(i), "<") - strings.Count(f.Text(i), ">")
		}
		if depth <= 0 || f.Is(i, ";", "{") {
			break
		}
	}
	return i + 1
}

// afterName passes one such as "std::vector<int>::iterator".
func (f *finder) afterName(i int) int {
	for {
		if f.Is(i, "::") {
			i++
		}
		if !f.IsWord(i) {
			return i
		}
		if i++; f.Is(i, "<") {
			i = f.AfterAngles(i)
		}
		if !f.Is(i, "::") {
			return i
		}
	}
}

// typeKeyword returns that of the type which a header defines, or -1.
func (f *finder) typeKeyword(header source.Span) int {
	keyword := -1
	for i := header.From; i < header.To; i = f.next(i) {
		switch {
		case typeKeywords.Has(f.Text(i)) && !f.Is(i-1, "enum"):
			keyword = i
		case f.Is(i, "(") && qualifiers.Has(f.Text(f.After(i))) && !specifiers.Has(f.Text(i-1)):
			keyword = -1
		}
	}
	return keyword
}

// parameters returns the parenthesis that opens those of the function which a header declares, or -1.
func (f *finder) parameters(header source.Span) int {
	open := -1
	for i := header.From; i < header.To; i = f.next(i) {
		if open >= 0 && (f.Is(i, "->", "requires") || f.Is(i, ":") && f.Is(i-1, ")", "noexcept")) {
			break
		}
		if f.Is(i, "(") && !specifiers.Has(f.Text(i-1)) {
			open = i
		}
	}
	return open
}

func (f *finder) lastWord(s source.Span) (word string) {
	for i := s.From; i < s.To; i = f.next(i) {
		if f.IsWord(i) {
			word = f.Text(i)
		}
	}
	return word
}

func (f *finder) function(u *source.Unit, header source.Span) {
	parameters := f.parameters(header)
	name := parameters - 1
	u.Role, u.Name = source.RoleFunction, f.lastWord(source.Between(header.From, parameters))
	if u.Name == strings.ToUpper(u.Name) { // A macro makes the function, and its arguments name it.
		u.Name += strings.ReplaceAll(f.Joined(source.Between(parameters, f.After(parameters))), ".", " ")
	}
	for ; f.Is(name-1, "::") && f.IsWord(name-2); name -= 2 {
		u.Name = f.Text(name-2) + "." + u.Name
	}
	u.ValueType = source.Between(header.From, name)
	f.Fix(header)
	f.FunctionBody(u, header.To)
}

// declaration reads that of a variable, a type's name, or a function with no body.
func (f *finder) declaration(u *source.Unit, header source.Span, limit int) {
	end := f.Search(source.Between(header.To, limit), ";")
	u.To = min(end+1, limit)
	if parameters := f.parameters(header); parameters >= 0 {
		header.To = parameters
	} else if header.To < end {
		u.Value = source.Between(header.To, end)
		f.expression(u, u.Value)
	}
	u.Defines = []string{f.lastWord(header)}
}

func (f *finder) enumeration(u *source.Unit, open int) {
	u.To, u.Value = f.After(open), f.Inside(open)
	for _, item := range f.Items(u.Value) {
		u.Defines = append(u.Defines, f.Text(item.From))
	}
}

// macro reads a definition. One that takes arguments is code, which can only be measured by breaking it.
func (f *finder) macro(u *source.Unit) {
	name := u.From + 1
	u.To, u.Defines = f.After(u.From), []string{f.Text(name)}
	u.Value = source.Between(name+1, u.To)
	if f.Is(name+1, "(") && f.TouchesPrevious(name+1) {
		u.Value.From = f.After(name + 1)
		if !u.Value.Empty() {
			u.Role, u.Unmarkable = source.RoleStatement, true
		}
	}
}
