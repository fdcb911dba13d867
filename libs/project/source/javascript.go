package source

import (
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

// javaScriptLanguage covers TypeScript and JSX too.
var javaScriptLanguage = &language{
	lexicon: lexicon{
		lineComments: []string{"//"},
		blockOpen:    "/*",
		blockClose:   "*/",
		operators:    words(commonOperators + "=== !== => ++ -- ** **= >>> >>>= ?? ??= ?. &&= ||="),
		literal:      javaScriptLiteral,
	},
	find:       findJavaScript,
	marks:      javaScriptMarks,
	nudge:      javaScriptNudge,
	quiet:      javaScriptQuiet,
	negate:     negateWithBang,
	forceFalse: falseWithAnd,
	forceTrue:  trueWithOr,
	skip:       skipInBraces,
	crash:      "void null.brokenOnPurpose",
	noCrash:    "void null",
	spacer:     commentSpacer,
	not:        "!",
}

var (
	// unfinishingWords cannot end a statement, and continuingWords cannot start one.
	unfinishingWords = words(`new typeof instanceof in delete extends implements const let var export import keyof as
		satisfies function class await`)
	continuingWords = words("in instanceof extends implements")

	// requiresModule matches `const{a}=require("a")` and `require("a")`.
	requiresModule = lazy.Regexp(`^(await import|require)\("`)
	// exportsValue matches "module.exports=" and "exports.parse=".
	exportsValue = lazy.Regexp(`^(module\.)?exports(\.[\w$]+)?=`)
	// testCall matches "it", "test.only", "describe.skip.each", "t.test" and "Deno.test".
	testCall = lazy.Regexp(`^((t|Deno|tap|QUnit)\.)?[xf]?(it|test|describe|suite|context|specify)(\.\w+)*$`)
	// testHook matches the calls that start like a test and are not one.
	testHook = lazy.Regexp(`\.(before|after|use|extend|set|step|mock|configure)\w*$`)
)

type javaScriptFinder struct{ blockFinder }

func findJavaScript(o *outline) error {
	j := &javaScriptFinder{blockFinder{outline: o}}
	j.simple = j.declarationOrStatement
	j.nested = j.expression
	o.ignoreTrailingCommas(nil)
	for i := range o.tokens {
		// The name of a module is no value to break.
		o.tokens[i].fixed = o.is(i-2, "require", "import") && o.is(i-1, "(")
	}
	j.statements(o.root, span{0, len(o.tokens)})
	return nil
}

// statementEnd returns the token after a statement, which ends at a semicolon or where one would be inserted.
func (j *javaScriptFinder) statementEnd(from, limit int) int {
	if j.is(from, "return", "break", "continue") && from+1 < limit && j.tokens[from+1].startsLine {
		return from + 1
	}
	for i := from; i < limit; i = j.after(i) {
		if j.is(i, ";") {
			return i + 1
		}
		if i > from && j.tokens[i].startsLine && j.canEnd(i-1) && !j.continues(from, i) {
			return i
		}
	}
	return limit
}

// canEnd reports whether a statement can end with a token.
func (j *javaScriptFinder) canEnd(i int) bool {
	switch {
	case j.isWord(i):
		return !unfinishingWords[j.text(i)] || j.is(i-1, ".", "?.", "as")
	case j.is(i, ">", ">>", ">>>", "!") && j.isKind(i, kindOperator):
		// These end a type such as Set<string>, or assert that a value is not null.
		return j.touchesPrevious(i) || j.tokens[i].startsLine
	}
	return !j.isKind(i, kindOperator) || j.is(i, ")", "]", "}", "++", "--")
}

// continues reports whether a token at the start of a line belongs to the statement above it.
func (j *javaScriptFinder) continues(from, i int) bool {
	if j.is(i-1, "}") && j.is(j.tokens[i-1].partner-1, "=>") && j.is(i, "(", "[") {
		// An arrow function cannot be called or indexed where it stands.
		return false
	}
	if j.isKind(i, kindOperator) {
		return !j.is(i, "++", "--", "!", "~", "@") && (!j.is(i, "{") || j.is(i-1, ")"))
	}
	isSource := j.is(i, "from") || j.is(i-1, "from")
	return continuingWords[j.text(i)] || strings.HasPrefix(j.text(i), "`") || isSource && j.is(from, "import", "export")
}

// afterDecorators passes decorators such as "@Input()" and "@a.b".
func (j *javaScriptFinder) afterDecorators(i int) int {
	for j.is(i, "@") {
		from := i
		for i = j.after(i + 1); j.is(i, "."); {
			i += 2
		}
		if j.is(i, "(", "<") {
			i = j.after(j.afterTypeParameters(i))
		}
		j.fix(span{from, i})
	}
	return i
}

// startsDeclaration reports whether a word such as "type" is a keyword here, and not a variable.
func (j *javaScriptFinder) startsDeclaration(i int, keywords ...string) bool {
	isNamed := j.isWord(i+1) && !continuingWords[j.text(i+1)] || j.isKind(i+1, kindString)
	return j.is(i, keywords...) && isNamed && !j.tokens[i+1].startsLine
}

func (j *javaScriptFinder) declarationOrStatement(parent *unit, from, limit int) int {
	keyword := j.afterDecorators(from)
	for j.is(keyword, "export", "default") || j.startsDeclaration(keyword, "abstract", "declare") ||
		j.is(keyword, "const") && j.is(keyword+1, "enum") || j.is(keyword, "async") && j.is(keyword+1, "function") {
		keyword = j.afterDecorators(keyword + 1)
	}
	u := parent.add(roleDeclaration, from)
	switch {
	case j.is(keyword, "function"):
		j.function(u, keyword, limit)
	case j.is(keyword, "class"):
		j.class(u, keyword)
	case j.startsDeclaration(keyword, "interface", "enum", "namespace", "module"),
		j.is(keyword, "global") && keyword > from:
		j.namedBlock(u, keyword, limit)
	default:
		u.to = j.statementEnd(from, limit)
		j.lineStatement(u, keyword)
	}
	return u.to
}

// namedBlock reads an interface, an enum or a namespace.
func (j *javaScriptFinder) namedBlock(u *unit, keyword, limit int) {
	u.role = roleContainer
	u.name = j.text(keyword + 1)
	open := keyword + 1
	for open < limit && !j.is(open, "{", ";") {
		open = j.afterTerm(open)
	}
	u.to = j.after(open)
	switch {
	case j.is(open, ";"):
	case j.is(keyword, "interface", "enum"):
		u.defines = j.memberNames(open)
		if j.is(keyword, "enum") {
			u.value = j.inside(open)
		}
	default:
		j.block(u, open)
	}
}

// memberNames lists the keys of an object, an interface or an enum, whose separators it leaves out of comparisons.
func (j *javaScriptFinder) memberNames(open int) []string {
	var names []string
	members := j.inside(open)
	for i := members.from; i < members.to; i = j.afterTerm(i) {
		j.tokens[i].layout = j.tokens[i].layout || j.is(i, ";")
		if j.isWord(i) && (j.tokens[i].startsLine || j.is(i-1, "{", ",", ";", "readonly")) && !j.is(i, "readonly") {
			names = append(names, j.text(i))
		}
	}
	return names
}

// lineStatement fills in a unit that ends with a semicolon, or could.
func (j *javaScriptFinder) lineStatement(u *unit, keyword int) {
	s := j.withoutSemicolon(u.span)
	isExported := j.is(u.from, "export")
	switch {
	case j.is(keyword, "import") && !j.is(keyword+1, "(", "."):
		u.role = roleImport
	case isExported && !j.is(keyword-1, "default") && (j.is(keyword, "*", "{") || j.is(keyword+1, "{", "*") &&
		j.is(keyword, "type")):
		u.role = roleImport
		u.defines = j.boundNames(s)
	case j.startsDeclaration(keyword, "type"):
		u.defines = []string{j.text(keyword + 1)}
		for i := s.from; i < s.to; i++ {
			j.tokens[i].layout = j.tokens[i].layout || j.is(i, ";") || j.is(i, "|") && j.is(i-1, "=")
		}
	case j.is(keyword, "const", "let", "var") && (j.isWord(keyword+1) || j.is(keyword+1, "{", "[")):
		j.variables(u, span{keyword + 1, s.to})
	case isExported:
		u.value = span{keyword, s.to}
		j.expression(u, u.value)
	case s.to-s.from == 1 && j.isKind(s.from, kindString):
		// A directive such as "use strict" must stay first.
		u.role = roleImport
	default:
		u.role = roleStatement
		j.simpleStatement(u)
		j.classifyStatement(u, s)
	}
}

// boundNames lists the names that a pattern or a list of exports binds.
func (j *javaScriptFinder) boundNames(s span) []string {
	var names []string
	for i := s.from; i < s.to; i++ {
		if j.isWord(i) && (j.is(i+1, ",", "}", "]", "=") || j.is(i-1, "as")) {
			names = append(names, j.text(i))
		}
	}
	return names
}

func (j *javaScriptFinder) variables(u *unit, list span) {
	declarators := j.items(list)
	for _, declarator := range declarators {
		if u.function == nil && j.isWord(declarator.from) {
			u.defines = append(u.defines, j.text(declarator.from))
		}
		equals := j.after(declarator.from)
		if j.is(equals, ":") {
			equals = j.afterType(equals + 1)
		}
		equals = j.search(span{min(equals, declarator.to), declarator.to}, "=")
		if equals < declarator.to {
			u.value = span{equals + 1, declarator.to}
			j.ignoreOuterParentheses(u.value)
			j.expression(u, u.value)
		}
	}
	switch {
	case requiresModule.MatchString(j.opening(u.value)) && len(u.children) == 0:
		u.role = roleImport
		u.defines = nil
	case !u.value.empty() && u.parent.role != roleContainer:
		u.role = roleStatement
		u.site = j.siteAround(u.span, beforeStatement)
		u.effect = j.effectOf(u.span)
	}
}

// classifyStatement recognises tests, exports and the assignments that declare something.
func (j *javaScriptFinder) classifyStatement(u *unit, s span) {
	isAssignment := !u.value.empty() && j.is(u.value.from-1, "=")
	switch {
	case isAssignment && u.parent.role == roleContainer:
		u.role = roleDeclaration
		u.defines = []string{j.text(u.value.from - 2)}
		if !exportsValue.MatchString(j.opening(s)) {
			return
		}
		if j.is(u.value.from-2, "exports") {
			u.defines = nil
		}
		if j.is(u.value.from, "{") && j.is(u.value.from-2, "exports") {
			u.defines = j.memberNames(u.value.from)
		}
	case isAssignment && j.is(s.from, "this") && u.value.from == s.from+4:
		u.defines = []string{j.text(s.from + 2)}
	case u.parent.role == roleContainer && requiresModule.MatchString(j.opening(s)) && j.after(s.from+1) == s.to:
		u.role = roleImport
	default:
		j.findTestTitle(u, s)
	}
}

func (j *javaScriptFinder) findTestTitle(u *unit, s span) {
	if j.is(s.from, "await", "return", "void") {
		s.from++
	}
	open := s.from
	for open < s.to && (j.isWord(open) || j.is(open, ".")) {
		open++
	}
	callee := j.opening(span{s.from, open})
	if open == s.to || !j.is(s.to-1, ")") || !testCall.MatchString(callee) || testHook.MatchString(callee) {
		return
	}
	title := j.tokens[s.to-1].partner + 1
	text := j.text(title)
	isLiteral := j.isKind(title, kindString) && j.is(title+1, ",", ")") && len(text) > 2
	isFormatted := j.is(open-1, "each", "for") || text[0] == '`' && strings.Contains(text, "${")
	if isLiteral && !isFormatted {
		u.test = strings.NewReplacer(`\\`, `\`, "\\`", "`", `\n`, "\n", `\t`, "\t").Replace(text[1 : len(text)-1])
	} else {
		u.computedTest = true
	}
}
