package source

import "strings"

var javaLanguage = &language{
	lexicon: lexicon{
		lineComments: []string{"//"},
		blockOpen:    "/*",
		blockClose:   "*/",
		operators:    words(commonOperators + "-> :: ++ -- >>> >>>="),
		literal:      plainLiteral,
	},
	find:       findJava,
	marks:      javaMarks,
	nudge:      javaNudge,
	negate:     negateWithBang,
	forceFalse: falseWithAnd,
	forceTrue:  trueWithOr,
	skip:       skipInBraces,
	crash:      "java.util.Objects.requireNonNull(null)",
	noCrash:    `java.util.Objects.requireNonNull("")`,
	spacer:     commentSpacer,
	not:        "!",
	compiled:   true,
}

var (
	javaModifiers = words(`public protected private static final abstract default synchronized native transient
		volatile strictfp sealed non -`)
	javaStatementKeywords = words("return throw new assert yield break continue")
	javaTestAnnotations   = strings.Fields(`Test ParameterizedTest RepeatedTest TestFactory TestTemplate Property
		Theory`)
)

type javaFinder struct{ blockFinder }

func findJava(o *outline) error {
	j := &javaFinder{blockFinder{outline: o}}
	j.simple = j.declarationOrStatement
	j.nested = j.expression
	o.ignoreTrailingCommas(nil)
	j.members(o.root, span{0, len(o.tokens)})
	return nil
}

// afterModifiers passes annotations and modifiers.
func (j *javaFinder) afterModifiers(from int) int {
	i := from
	for {
		switch {
		case javaModifiers[j.text(i)] && (j.isWord(i+1) || j.is(i+1, "@", "<", "{", "-")):
			i++
		case j.is(i, "@") && !j.is(i+1, "interface"):
			for i += 2; j.is(i, "."); {
				i += 2
			}
			if j.is(i, "(") {
				i = j.after(i)
			}
		default:
			j.fix(span{from, i})
			return i
		}
	}
}

// afterType passes a type such as "Map.Entry<K, V>[]".
func (j *javaFinder) afterType(i int) int {
	for i++; ; {
		switch {
		case j.is(i, ".") && j.isWord(i+1), j.is(i, "[") && j.is(i+1, "]"):
			i += 2
		case j.is(i, "<") && j.afterAngles(i) > i+1:
			i = j.afterAngles(i)
		case j.is(i, "@"):
			i = j.afterModifiers(i)
		default:
			return i
		}
	}
}

func (j *javaFinder) startsType(keyword int) bool {
	isRecord := j.is(keyword, "record") && j.isWord(keyword+1) && j.is(keyword+2, "(", "<")
	return j.is(keyword, "class", "interface", "enum") || j.is(keyword, "@") && j.is(keyword+1, "interface") || isRecord
}

func (j *javaFinder) members(parent *unit, s span) {
	for s.from < s.to {
		if j.is(s.from, ";") {
			j.tokens[s.from].layout = true
			s.from++
			continue
		}
		u := parent.add(roleDeclaration, s.from)
		j.member(u, s.to)
		s.from = u.to
	}
}

func (j *javaFinder) member(u *unit, limit int) {
	keyword := j.afterModifiers(u.from)
	if j.is(keyword, "<") {
		keyword = j.afterModifiers(j.afterAngles(keyword))
	}
	name := j.afterType(keyword)
	switch {
	case j.is(keyword, "import", "package"):
		u.role = roleImport
		u.to = j.search(span{keyword, limit}, ";") + 1
	case j.is(keyword, "module", "open") && u.parent == j.root:
		u.to = limit
	case j.startsType(keyword):
		j.typeDeclaration(u, keyword, limit)
	case j.is(keyword, "{"):
		u.role = roleFunction
		j.functionBody(u, keyword)
	case j.is(name, "(", "{"):
		j.method(u, keyword, limit)
	case j.is(name+1, "("):
		u.valueType = span{keyword, name}
		j.method(u, name, limit)
	default:
		u.to = j.search(span{keyword, limit}, ";") + 1
		j.variables(u, keyword, name)
		for _, declarator := range j.items(span{name, u.to - 1}) {
			u.defines = append(u.defines, j.text(declarator.from))
		}
	}
}

func (j *javaFinder) typeDeclaration(u *unit, keyword, limit int) {
	if j.is(keyword, "@") {
		keyword++
	}
	u.role = roleContainer
	u.name = j.text(keyword + 1)
	open := j.search(span{keyword, limit}, "{")
	u.to = j.after(open)
	body := j.inside(open)
	switch j.text(keyword) {
	case "record":
		for _, component := range j.items(j.inside(j.search(span{keyword, open}, "("))) {
			u.defines = append(u.defines, j.text(component.to-1))
		}
	case "enum":
		constants := span{body.from, j.search(body, ";")}
		body.from = constants.to
		for _, s := range j.items(constants) {
			j.enumConstant(u.addSpan(roleDeclaration, s))
		}
	}
	j.members(u, body)
}

func (j *javaFinder) enumConstant(u *unit) {
	name := j.afterModifiers(u.from)
	u.defines = []string{j.text(name)}
	open := j.search(u.span, "{")
	u.value = span{name + 1, open}
	j.expression(u, u.value)
	if open < u.to {
		j.anonymousClass(u, open).name = j.text(name)
	}
}

func (j *javaFinder) anonymousClass(parent *unit, open int) *unit {
	class := parent.addSpan(roleContainer, span{open, j.after(open)})
	j.members(class, j.inside(open))
	return class
}

func (j *javaFinder) method(u *unit, name, limit int) {
	u.name = j.text(name)
	open := j.search(span{name, limit}, "{", ";", "default")
	if !j.is(open, "{") {
		u.defines = []string{u.name}
		u.to = j.search(span{open, limit}, ";") + 1
		return
	}
	u.role = roleFunction
	j.functionBody(u, open)
	if len(u.children) > 0 && j.is(open+1, "super", "this") && j.is(open+2, "(") {
		u.site = u.children[0].site
	}
	isOldStyleTest := strings.HasPrefix(u.name, "test") && j.is(name-1, "void") && j.is(name+2, ")")
	if j.contains(span{u.from, name - 1}, javaTestAnnotations...) && j.is(u.from, "@") || isOldStyleTest {
		u.test = u.name
	}
}

// variables reads the declaration of fields or of local variables.
func (j *javaFinder) variables(u *unit, typ, name int) {
	s := j.withoutSemicolon(u.span)
	if equals := j.search(span{name, s.to}, "="); equals < s.to {
		u.value = span{equals + 1, s.to}
		if equals == name+1 && len(j.items(u.value)) == 1 {
			u.valueType = span{typ, name}
		}
		j.expression(u, u.value)
	}
}

func (j *javaFinder) declarationOrStatement(parent *unit, from, limit int) int {
	u := parent.add(roleDeclaration, from)
	keyword := j.afterModifiers(from)
	if j.startsType(keyword) {
		j.typeDeclaration(u, keyword, limit)
		return u.to
	}
	u.to = j.search(span{from, limit}, ";") + 1
	name := j.afterType(keyword)
	if j.isWord(keyword) && !javaStatementKeywords[j.text(keyword)] && j.isWord(name) {
		j.variables(u, keyword, name)
		if !u.value.empty() {
			u.role = roleStatement
			u.effect = j.effectOf(u.span)
			u.site = j.siteAround(u.span, beforeStatement)
		}
		return u.to
	}
	u.role = roleStatement
	j.simpleStatement(u)
	if j.is(from, "return") {
		u.valueType = u.function.valueType
	}
	// The compiler insists that local variables and final fields are assigned.
	if j.is(u.value.from-1, "=") && (u.value.from == from+2 || u.function.valueType.empty()) {
		u.skippable = false
	}
	return u.to
}

// expression finds the lambdas, anonymous classes and switches in an expression.
func (j *javaFinder) expression(parent *unit, s span) {
	for i := s.from; i < s.to; i++ {
		switch {
		case j.is(i, "->") && j.is(i+1, "{"):
			closure := parent.add(roleClosure, i+1)
			j.functionBody(closure, i+1)
			i = closure.to - 1
		case j.is(i, "->") && parent.parent.role == roleContainer && j.search(parent.value, "->") == i:
			j.fieldLambda(parent, span{i + 1, s.to})
			return
		case j.is(i, "switch"):
			u := parent.add(roleStatement, i)
			u.to = j.switchBody(u, j.header(u, i+1), true)
			i = u.to - 1
		case j.is(i, "{") && j.is(i-1, ")"):
			i = j.anonymousClass(parent, i).to - 1
		}
	}
}

// fieldLambda measures a lambda of one expression that a field holds. A block in its place must return the value
// or must not, which only the field's type tells.
func (j *javaFinder) fieldLambda(field *unit, body span) {
	u := field.addSpan(roleClosure, body).addSpan(roleStatement, body)
	u.effect = effectReturn
	typeName := j.text(j.search(field.valueType, "<") - 1)
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(typeName, suffix) }
	switch {
	case hasSuffix("Consumer") || hasSuffix("Runnable"):
		u.site = j.siteAround(body, siteForm{open: "{ ", joint: "; ", close: "; }"})
	case hasSuffix("Function") || hasSuffix("Operator") || hasSuffix("Predicate") || hasSuffix("Supplier"),
		typeName == "Comparator" || typeName == "Callable":
		u.site = j.siteAround(body, siteForm{open: "{ ", joint: "; return ", close: "; }"})
	default:
		u.unmarkable = true
	}
	j.expression(u, body)
}
