package rust

import (
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

var language = &source.Language{
	Extensions: ".rs",
	Tests:      source.TestLayout{Split: splitTests, OnlyTests: isTestFile, Branches: testBranches},
	Lexicon: source.Lexicon{
		Comments:  source.Comments{Line: []string{"//"}, Open: "/*", Close: "*/", Nest: true},
		Operators: source.CommonOperators + "-> => :: .. ..=",
		Literal:   readLiteral,
	},
	Find:       findRust,
	Marks:      marks,
	Nudge:      nudgeValue,
	Quiet:      quiet,
	Negate:     source.NegateWithBang,
	ForceFalse: source.FalseWithAnd,
	ForceTrue:  source.TrueWithOr,
	Skip:       source.Wrapping("if false { … }", "if true { … }"),
	Crash:      "assert!(false)",
	NoCrash:    "assert!(true)",
	Spacer:     source.CommentSpacer,
	Not:        "!",
	Compiled:   true,
}

// readLiteral reads a string, a character, a lifetime or a raw identifier.
func readLiteral(l *source.Lexer) bool {
	quoteAt := l.WordEnd(l.At)
	prefix := l.Src[l.At:quoteAt]
	isRaw := prefix == "r" || prefix == "br" || prefix == "cr"
	hashes := 0
	for isRaw && l.ByteAt(quoteAt) == '#' {
		quoteAt++
		hashes++
	}
	switch quote := l.ByteAt(quoteAt); {
	case isRaw && quote == '"':
		l.Emit(source.KindString, l.QuotedEnd(quoteAt+1, `"`+strings.Repeat("#", hashes), false, true))
	case hashes > 0:
		l.Emit(source.KindWord, l.WordEnd(quoteAt))
	case quote == '"' && prefix == "":
		l.Emit(source.KindString, l.QuotedEnd(quoteAt+1, `"`, true, true))
	case quote == '"':
		// The length of a byte string is part of its type.
		l.Emit(source.KindCharacter, l.QuotedEnd(quoteAt+1, `"`, true, true))
	case quote != '\'' || prefix != "" && prefix != "b":
		return false
	case source.IsWordByte(l.ByteAt(quoteAt+1)) && l.ByteAt(l.WordEnd(quoteAt+1)) != '\'':
		l.Emit(source.KindWord, l.WordEnd(quoteAt+1))
	default:
		l.Emit(source.KindCharacter, l.QuotedEnd(quoteAt+1, "'", true, false))
	}
	return true
}

var (
	// rustTestAttribute matches "#[test]", "#[tokio::test(flavor)]" and "#[rstest]".
	rustTestAttribute = lazy.Regexp(`#\[(\w+::)*(test|rstest|test_case|bench|quickcheck|\w+_test)[\](]`)
	// testCondition matches "#[cfg(test)]" and "#[cfg(all(unix,test))]", but not "#[cfg(not(test))]".
	testCondition = lazy.Regexp(`#!?\[cfg\((test\)|all\(([^()]*,)?test[,)])`)

	itemKeywords = source.Words("fn struct enum trait impl mod use type static const extern")
)

type finder struct{ *source.Outline }

func findRust(o *source.Outline) error {
	o.IgnoreTrailingCommas(func(open int) bool {
		isCall := o.IsWord(open-1) && !source.OperandKeywords.Has(o.Text(open-1)) || o.Is(open-1, ")", ">", "!")
		return o.Is(open, "(") && !isCall
	})
	finder{o}.module(o.Root, source.Between(0, len(o.Tokens)))
	return nil
}

// afterAttributes passes the outer attributes of an item or a statement.
func (r finder) afterAttributes(from int) int {
	i := from
	for r.Is(i, "#") && r.Is(i+1, "[") {
		i = r.After(i + 1)
	}
	r.Fix(source.Between(from, i))
	return i
}

// afterInnerAttributes passes the attributes that start a file, a module or a block.
func (r finder) afterInnerAttributes(parent *source.Unit, from int) int {
	i := from
	for r.Is(i, "#") && r.Is(i+1, "!") {
		i = r.After(i + 2)
	}
	parent.TestCode = parent.TestCode || i > from && testCondition.MatchString(r.Joined(source.Between(from, i)))
	return i
}

// itemKeyword returns the word that says what kind of item starts at a token, and whether one does.
func (r finder) itemKeyword(i int) (int, bool) {
	if r.Is(i, "pub") {
		i++
		if r.Is(i, "(") {
			i = r.After(i)
		}
	}
	for {
		switch {
		case r.Is(i, "extern") && r.IsKind(i+1, source.KindString) && !r.Is(i+2, "{"):
			i += 2
		case r.Is(i, "const", "async", "unsafe", "safe", "default", "auto", "extern") &&
			(itemKeywords.Has(r.Text(i+1)) || r.Is(i+1, "unsafe", "async")):
			i++
		default:
			isNamedItem := r.Is(i, "union") && r.IsWord(i+1) || r.Is(i, "macro_rules") && r.Is(i+1, "!")
			return i, isNamedItem || itemKeywords.Has(r.Text(i)) && (!r.Is(i, "const") || !r.Is(i+1, "{"))
		}
	}
}

// module reads a list of items.
func (r finder) module(parent *source.Unit, s source.Span) {
	for s.From = r.afterInnerAttributes(parent, s.From); s.From < s.To; {
		s.From = r.item(parent, s)
	}
}

// item reads the first item of a span, and returns the token after it.
func (r finder) item(parent *source.Unit, s source.Span) int {
	first := r.afterAttributes(s.From)
	keyword, _ := r.itemKeyword(first)
	attributes := r.Joined(source.Between(s.From, first))
	u := parent.Add(source.RoleDeclaration, s.From)
	u.Unmarkable = false
	u.TestCode = u.TestCode || testCondition.MatchString(attributes)
	open := keyword
	for open < s.To && !r.Is(open, "{", ";") {
		open = r.AfterTerm(open)
	}
	u.To = r.After(open)
	switch r.Text(keyword) {
	case "fn":
		u.Name = r.Text(keyword + 1)
		if rustTestAttribute.MatchString(attributes) {
			u.Test, u.TestCode = u.Name, true
		}
		u.Unmarkable = r.Contains(source.Between(first, keyword), "const")
		r.function(u, keyword, open)
	case "mod", "trait", "impl":
		r.container(u, keyword, open)
	case "struct", "enum", "union":
		u.Role = source.RoleContainer
		u.Name = r.Text(keyword + 1)
		if r.Is(open, "{") {
			u.Defines = r.memberNames(open)
		}
	case "use":
		u.Role = source.RoleImport
		u.To = r.Search(source.Between(keyword, s.To), ";") + 1
		if keyword > first {
			u.Defines = r.exportedNames(source.Between(keyword, u.To))
		}
	case "const", "static", "type":
		u.To = r.Search(source.Between(keyword, s.To), ";") + 1
		r.constant(u, keyword)
	case "extern":
		u.Role = source.RoleImport
	default:
		r.macro(u, keyword)
	}
	return u.To
}

func (r finder) function(u *source.Unit, keyword, open int) {
	if !r.Is(open, "{") {
		u.Defines = []string{u.Name}
		return
	}
	u.Role = source.RoleFunction
	parameters := keyword + 2
	if r.Is(parameters, "<") {
		parameters = r.AfterAngles(parameters)
	}
	if arrow := r.After(parameters); r.Is(arrow, "->") {
		u.ValueType = source.Between(arrow+1, r.Search(source.Between(arrow, open), "where"))
	}
	u.Body = source.Between(open, u.To)
	u.Site = r.SiteAfter(r.afterInnerAttributes(u, open+1)-1, source.BeforeStatement)
	r.block(u, open, blockValue{returned: !u.ValueType.Empty(), valueType: u.ValueType})
}

// container reads a module, a trait or an implementation, which is named after its type.
func (r finder) container(u *source.Unit, keyword, open int) {
	u.Role = source.RoleContainer
	u.Name = r.Text(keyword + 1)
	if r.Is(keyword, "impl") {
		u.Extends = true
		u.Derivable = r.Contains(source.Between(keyword, open), "PartialEq")
		for i := keyword + 1; i < open && !r.Is(i, "where"); i = r.AfterTerm(i) {
			if r.IsWord(i) {
				u.Name = r.Text(i)
			}
		}
	}
	if r.Is(open, "{") {
		r.module(u, r.Inside(open))
	} else if u.TestCode {
		u.Role = source.RoleImport
	}
}

// memberNames lists the fields of a struct or the variants of an enum.
func (r finder) memberNames(open int) []string {
	var names []string
	for _, member := range r.Items(r.Inside(open)) {
		name, _ := r.itemKeyword(r.afterAttributes(member.From))
		names = append(names, r.Text(name))
	}
	return names
}

func (r finder) exportedNames(s source.Span) []string {
	var names []string
	for i := s.From; i < s.To; i++ {
		if r.IsWord(i) && r.Is(i+1, ",", "}", ";") && !r.Is(i, "self") {
			names = append(names, r.Text(i))
		}
	}
	return names
}

// constant reads a constant, a static or an alias. Only the closures in its value run like other code.
func (r finder) constant(u *source.Unit, keyword int) {
	name := keyword + 1
	if r.Is(name, "mut") {
		name++
	}
	if u.Function == nil {
		u.Defines = []string{r.Text(name)}
	}
	equals := r.Search(u.Span, "=")
	if equals == u.To || r.Is(keyword, "type") {
		return
	}
	u.Value = source.Between(equals+1, u.To-1)
	r.fixArrayLengths(u.Value)
	for i := u.Value.From; i < u.Value.To; i++ {
		if r.startsClosure(i) {
			i = r.closure(u, i, u.Value.To) - 1
		}
	}
}

// macro reads the definition or the use of a macro among items. What it expands to cannot be marked.
func (r finder) macro(u *source.Unit, keyword int) {
	if r.Is(keyword, ";") {
		return
	}
	bang := r.Search(source.Between(keyword, u.To), "!")
	if bang == u.To {
		panic("an item is of no known kind")
	}
	open := bang + 1
	if r.IsWord(open) {
		u.Defines = []string{r.Text(open)}
		open++
	}
	u.To = r.After(open)
	if r.Is(u.To, ";") {
		u.To++
	}
	if r.Is(keyword, "macro_rules") || r.Contains(u.Span, "fn") {
		u.Role = source.RoleStatement
		u.Unmarkable = true
		u.TestCode = u.TestCode || rustTestAttribute.MatchString(r.Joined(u.Span))
		for i := u.From; i < u.To; i++ {
			// The signs that repeat part of a macro are not arithmetic.
			r.Tokens[i].Fixed = r.Tokens[i].Fixed || r.Is(i, "*", "+") && r.TouchesPrevious(i)
			r.afterAttributes(i)
		}
	}
}

// isTestFile is true for "tests/api.rs", "src/tests.rs" and "src/parse_test.rs".
func isTestFile(name string) bool {
	stem := strings.TrimSuffix(strings.TrimSuffix(path.Base(name), ".rs"), "s")
	return stem == "test" || strings.HasSuffix(stem, "_test") || slices.Contains(strings.Split(name, "/"), "tests")
}
