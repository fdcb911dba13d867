package node

import (
	"strings"

	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

// language covers TypeScript and JSX too.
var language = &source.Language{
	Extensions:   ".js .mjs .cjs .jsx .tsx .ts .mts .cts",
	Interpreters: "node nodejs",
	Vendored:     lazy.Regexp(`(^|/)node_modules/|\.min\.js$`),
	Lexicon: source.Lexicon{
		Comments:  source.SlashComments,
		Operators: source.CommonOperators + "=== !== => ++ -- ** **= >>> >>>= ?? ??= ?. &&= ||=",
		Literal:   readLiteral,
	},
	Find:       findJavaScript,
	Marks:      marks,
	Nudge:      nudgeValue,
	Quiet:      quiet,
	Negate:     source.NegateWithBang,
	ForceFalse: source.FalseWithAnd,
	ForceTrue:  source.TrueWithOr,
	Skip:       source.SkipInBraces,
	Crash:      "void null.brokenOnPurpose",
	NoCrash:    "void null",
	Spacer:     source.CommentSpacer,
	Not:        "!",
}

var (
	// unfinishingWords cannot end a statement, and continuingWords cannot start one.
	unfinishingWords = source.Words(`new typeof instanceof in delete extends implements const let var export import
		keyof as satisfies function class await`)
	continuingWords = source.Words("in instanceof extends implements")

	// requiresModule matches `const{a}=require("a")` and `require("a")`.
	requiresModule = lazy.Regexp(`^(await import|require)\("`)
	// exportsValue matches "module.exports=" and "exports.parse=".
	exportsValue = lazy.Regexp(`^(module\.)?exports(\.[\w$]+)?=`)
	// testCall matches "it", "test.only", "describe.skip.each", "t.test" and "Deno.test".
	testCall = lazy.Regexp(`^((t|Deno|tap|QUnit)\.)?[xf]?(it|test|describe|suite|context|specify)(\.\w+)*$`)
	// testHook matches the calls that start like a test and are not one.
	testHook = lazy.Regexp(`\.(before|after|use|extend|set|step|mock|configure)\w*$`)
)

type finder struct{ source.BlockFinder }

func findJavaScript(o *source.Outline) error {
	j := &finder{source.BlockFinder{Outline: o}}
	j.Simple = j.declarationOrStatement
	j.Nested = j.expression
	o.IgnoreTrailingCommas(nil)
	for i := range o.Tokens {
		// The name of a module is no value to break.
		o.Tokens[i].Fixed = o.Is(i-2, "require", "import") && o.Is(i-1, "(")
	}
	j.Statements(o.Root, source.Between(0, len(o.Tokens)))
	return nil
}

// statementEnd returns the token after a statement, which ends at a semicolon or where one would be inserted.
func (j *finder) statementEnd(from, limit int) int {
	if j.Is(from, "return", "break", "continue") && from+1 < limit && j.Tokens[from+1].StartsLine {
		return from + 1
	}
	for i := from; i < limit; i = j.After(i) {
		if j.Is(i, ";") {
			return i + 1
		}
		if i > from && j.Tokens[i].StartsLine && j.canEnd(i-1) && !j.continues(from, i) {
			return i
		}
	}
	return limit
}

// canEnd reports whether a statement can end with a token.
func (j *finder) canEnd(i int) bool {
	switch {
	case j.IsWord(i):
		return !unfinishingWords.Has(j.Text(i)) || j.Is(i-1, ".", "?.", "as")
	case j.Is(i, ">", ">>", ">>>", "!") && j.IsKind(i, source.KindOperator):
		// These end a type such as Set<string>, or assert that a value is not null.
		return j.TouchesPrevious(i) || j.Tokens[i].StartsLine
	}
	return !j.IsKind(i, source.KindOperator) || j.Is(i, ")", "]", "}", "++", "--")
}

// continues reports whether a token at the start of a line belongs to the statement above it.
func (j *finder) continues(from, i int) bool {
	if j.Is(i-1, "}") && j.Is(j.Tokens[i-1].Partner-1, "=>") && j.Is(i, "(", "[") {
		// An arrow function cannot be called or indexed where it stands.
		return false
	}
	if j.IsKind(i, source.KindOperator) {
		return !j.Is(i, "++", "--", "!", "~", "@") && (!j.Is(i, "{") || j.Is(i-1, ")"))
	}
	isSource := (j.Is(i, "from") || j.Is(i-1, "from")) && j.Is(from, "import", "export")
	return continuingWords.Has(j.Text(i)) || strings.HasPrefix(j.Text(i), "`") || isSource
}

// afterDecorators passes decorators such as "@Input()" and "@a.b".
func (j *finder) afterDecorators(i int) int {
	for j.Is(i, "@") {
		from := i
		for i = j.After(i + 1); j.Is(i, "."); {
			i += 2
		}
		if j.Is(i, "(", "<") {
			i = j.After(j.afterTypeParameters(i))
		}
		j.Fix(source.Between(from, i))
	}
	return i
}

// startsDeclaration reports whether a word such as "type" is a keyword here, and not a variable.
func (j *finder) startsDeclaration(i int, keywords ...string) bool {
	isNamed := j.IsWord(i+1) && !continuingWords.Has(j.Text(i+1)) || j.IsKind(i+1, source.KindString)
	return j.Is(i, keywords...) && isNamed && !j.Tokens[i+1].StartsLine
}

func (j *finder) declarationOrStatement(parent *source.Unit, from, limit int) int {
	keyword := j.afterDecorators(from)
	for j.Is(keyword, "export", "default") || j.startsDeclaration(keyword, "abstract", "declare") ||
		j.Is(keyword, "const") && j.Is(keyword+1, "enum") || j.Is(keyword, "async") && j.Is(keyword+1, "function") {
		keyword = j.afterDecorators(keyword + 1)
	}
	u := parent.Add(source.RoleDeclaration, from)
	switch {
	case j.Is(keyword, "function"):
		j.function(u, keyword, limit)
	case j.Is(keyword, "class"):
		j.class(u, keyword)
	case j.startsDeclaration(keyword, "interface", "enum", "namespace", "module"),
		j.Is(keyword, "global") && keyword > from:
		j.namedBlock(u, keyword, limit)
	default:
		u.To = j.statementEnd(from, limit)
		j.lineStatement(u, keyword)
	}
	return u.To
}

// namedBlock reads an interface, an enum or a namespace.
func (j *finder) namedBlock(u *source.Unit, keyword, limit int) {
	u.Role = source.RoleContainer
	u.Name = j.Text(keyword + 1)
	open := keyword + 1
	for open < limit && !j.Is(open, "{", ";") {
		open = j.AfterTerm(open)
	}
	u.To = j.After(open)
	switch {
	case j.Is(open, ";"):
	case j.Is(keyword, "interface", "enum"):
		u.Defines = j.memberNames(open)
		if j.Is(keyword, "enum") {
			u.Value = j.Inside(open)
		}
	default:
		j.Block(u, open)
	}
}

// memberNames lists the keys of an object, an interface or an enum, whose separators it leaves out of comparisons.
func (j *finder) memberNames(open int) []string {
	var names []string
	members := j.Inside(open)
	for i := members.From; i < members.To; i = j.AfterTerm(i) {
		j.Tokens[i].Layout = j.Tokens[i].Layout || j.Is(i, ";")
		if j.IsWord(i) && (j.Tokens[i].StartsLine || j.Is(i-1, "{", ",", ";", "readonly")) && !j.Is(i, "readonly") {
			names = append(names, j.Text(i))
		}
	}
	return names
}

// lineStatement fills in a unit that ends with a semicolon, or could.
func (j *finder) lineStatement(u *source.Unit, keyword int) {
	s := j.WithoutSemicolon(u.Span)
	isExported := j.Is(u.From, "export")
	switch {
	case j.Is(keyword, "import") && !j.Is(keyword+1, "(", "."):
		u.Role = source.RoleImport
	case isExported && !j.Is(keyword-1, "default") && (j.Is(keyword, "*", "{") || j.Is(keyword+1, "{", "*") &&
		j.Is(keyword, "type")):
		u.Role = source.RoleImport
		u.Defines = j.boundNames(s)
	case j.startsDeclaration(keyword, "type"):
		u.Defines = []string{j.Text(keyword + 1)}
		for i := s.From; i < s.To; i++ {
			j.Tokens[i].Layout = j.Tokens[i].Layout || j.Is(i, ";") || j.Is(i, "|") && j.Is(i-1, "=")
		}
	case j.Is(keyword, "const", "let", "var") && (j.IsWord(keyword+1) || j.Is(keyword+1, "{", "[")):
		j.variables(u, source.Between(keyword+1, s.To))
	case isExported:
		u.Value = source.Between(keyword, s.To)
		j.expression(u, u.Value)
	case s.To-s.From == 1 && j.IsKind(s.From, source.KindString):
		// A directive such as "use strict" must stay first.
		u.Role = source.RoleImport
	default:
		u.Role = source.RoleStatement
		j.SimpleStatement(u)
		j.classifyStatement(u, s)
	}
}

// boundNames lists the names that a pattern or a list of exports binds.
func (j *finder) boundNames(s source.Span) []string {
	var names []string
	for i := s.From; i < s.To; i++ {
		if j.IsWord(i) && (j.Is(i+1, ",", "}", "]", "=") || j.Is(i-1, "as")) {
			names = append(names, j.Text(i))
		}
	}
	return names
}

func (j *finder) variables(u *source.Unit, list source.Span) {
	declarators := j.Items(list)
	for _, declarator := range declarators {
		if u.Function == nil && j.IsWord(declarator.From) {
			u.Defines = append(u.Defines, j.Text(declarator.From))
		}
		equals := j.After(declarator.From)
		if j.Is(equals, ":") {
			equals = j.afterType(equals + 1)
		}
		equals = j.Search(source.Between(min(equals, declarator.To), declarator.To), "=")
		if equals < declarator.To {
			u.Value = source.Between(equals+1, declarator.To)
			j.IgnoreOuterParentheses(u.Value)
			j.expression(u, u.Value)
		}
	}
	switch {
	case requiresModule.MatchString(j.Opening(u.Value)) && len(u.Children) == 0:
		u.Role = source.RoleImport
		u.Defines = nil
	case !u.Value.Empty() && u.Parent.Role != source.RoleContainer:
		u.Role = source.RoleStatement
		u.Site = j.SiteAround(u.Span, source.BeforeStatement)
		u.Effect = j.EffectOf(u.Span)
	}
}

// classifyStatement recognises tests, exports and the assignments that declare something.
func (j *finder) classifyStatement(u *source.Unit, s source.Span) {
	isAssignment := !u.Value.Empty() && j.Is(u.Value.From-1, "=")
	switch {
	case isAssignment && u.Parent.Role == source.RoleContainer:
		u.Role = source.RoleDeclaration
		u.Defines = []string{j.Text(u.Value.From - 2)}
		if !exportsValue.MatchString(j.Opening(s)) {
			return
		}
		if j.Is(u.Value.From-2, "exports") {
			u.Defines = nil
		}
		if j.Is(u.Value.From, "{") && j.Is(u.Value.From-2, "exports") {
			u.Defines = j.memberNames(u.Value.From)
		}
	case isAssignment && j.Is(s.From, "this") && u.Value.From == s.From+4:
		u.Defines = []string{j.Text(s.From + 2)}
	case u.Parent.Role == source.RoleContainer && requiresModule.MatchString(j.Opening(s)) && j.After(s.From+1) == s.To:
		u.Role = source.RoleImport
	default:
		j.findTestTitle(u, s)
	}
}

func (j *finder) findTestTitle(u *source.Unit, s source.Span) {
	if j.Is(s.From, "await", "return", "void") {
		s.From++
	}
	open := s.From
	for open < s.To && (j.IsWord(open) || j.Is(open, ".")) {
		open++
	}
	callee := j.Opening(source.Between(s.From, open))
	if open == s.To || !j.Is(s.To-1, ")") || !testCall.MatchString(callee) || testHook.MatchString(callee) {
		return
	}
	title := j.Tokens[s.To-1].Partner + 1
	text := j.Text(title)
	isLiteral := j.IsKind(title, source.KindString) && j.Is(title+1, ",", ")") && len(text) > 2
	isFormatted := j.Is(open-1, "each", "for") || text[0] == '`' && strings.Contains(text, "${")
	if isLiteral && !isFormatted {
		u.Test = strings.NewReplacer(`\\`, `\`, "\\`", "`", `\n`, "\n", `\t`, "\t").Replace(text[1 : len(text)-1])
	} else {
		u.ComputedTest = true
	}
}
