package source

import "strings"

var pythonLanguage = &language{
	lexicon: lexicon{
		lineComments: []string{"#"},
		operators:    words(commonOperators + "** // -> := **= //= @="),
		literal:      pythonLiteral,
	},
	find:       findPython,
	marks:      pythonMarks,
	nudge:      pythonNudge,
	negate:     wrapTwins{wrap{" not (", ")"}, wrap{" not not (", ")"}},
	forceFalse: wrapTwins{wrap{" (", ") and False"}, wrap{" (", ") and True"}},
	forceTrue:  wrapTwins{wrap{" (", ") or True"}, wrap{" (", ") or False"}},
	crash:      "(1 // 0)",
	noCrash:    "(0 // 1)",
	spacer:     " \\\n ",
	not:        "not ",
	indented:   true,
}

var (
	// A mark is an expression that is always false, so it can go before another with "or".
	beforeExpression = siteForm{open: " ", joint: " or (", close: ")"}
	beforeOperand    = siteForm{open: " ", joint: " or "}

	pythonCompound = words("if elif else for while try except finally with def class")
	pythonKeywords = words("return yield in and or not if else is assert await lambda del raise for while import")
)

// pythonScope says how the statements of a block are treated.
type pythonScope struct {
	// declares is true where an assignment declares a name of the module or of a class.
	declares bool
	// neverRuns is true in an abstract method and under "if TYPE_CHECKING".
	neverRuns bool
}

type pythonFinder struct{ *outline }

func findPython(o *outline) error {
	p := pythonFinder{o}
	o.ignoreTrailingCommas(func(open int) bool {
		isCall := o.is(open-1, ")", "]") || o.isWord(open-1) && !pythonKeywords[o.text(open-1)]
		isCall = isCall && !o.tokens[open].startsLine
		return o.is(open, "(") && !isCall && !o.is(open-1, "import") || o.is(open, "[") && isCall
	})
	if p.column(0) != 0 || p.block(o.root, 0, pythonScope{declares: true}) != len(o.tokens) {
		return errSyntax
	}
	return nil
}

// column returns the indentation of a token that starts a line, or -1 at the end of the file.
func (p pythonFinder) column(i int) int {
	if i >= len(p.tokens) {
		return -1
	}
	indent, _ := p.indentation(i)
	indent = indent[strings.LastIndexByte(indent, '\f')+1:]
	return len(indent) + 7*strings.Count(indent, "\t")
}

// lineEnd returns the first token of the next logical line.
func (p pythonFinder) lineEnd(i int) int {
	i = p.after(i)
	for i < len(p.tokens) && !p.tokens[i].startsLine {
		i = p.after(i)
	}
	return i
}

// block reads the lines that are indented like the first, and returns the token after them.
func (p pythonFinder) block(parent *unit, i int, scope pythonScope) int {
	for column := p.column(i); p.column(i) == column; {
		if p.is(i, "@") || p.isCompound(parent, i) {
			i = p.compound(parent, i, scope)
		} else {
			i = p.simpleLine(parent, i, scope)
		}
	}
	return i
}

func (p pythonFinder) isCompound(parent *unit, i int) bool {
	switch p.text(i) {
	case "async":
		return p.is(i+1, "def", "for", "with")
	case "match":
		return p.is(p.lineEnd(i)-1, ":")
	case "case":
		return parent.role == roleStatement && p.is(parent.from, "match")
	}
	return pythonCompound[p.text(i)]
}

// colon finds the colon that ends a header.
func (p pythonFinder) colon(i int) int {
	line := span{i, p.lineEnd(i)}
	for lambdas := 0; ; line.from++ {
		line.from = p.search(line, ":", "lambda")
		switch {
		case line.empty():
			panic("a header has no colon")
		case p.is(line.from, "lambda"):
			lambdas++
		case lambdas == 0:
			return line.from
		default:
			lambdas--
		}
	}
}

// suite reads the body after a colon, and returns the token after it.
func (p pythonFinder) suite(u *unit, colon int, scope pythonScope) int {
	if !p.tokens[colon+1].startsLine {
		return p.simpleLine(u, colon+1, scope)
	}
	if p.column(colon+1) <= p.column(u.from) {
		panic("a block is not indented")
	}
	return p.block(u, colon+1, scope)
}

// compound reads a compound statement with all its clauses.
func (p pythonFinder) compound(parent *unit, from int, scope pythonScope) int {
	keyword := from
	for p.is(keyword, "@") {
		keyword = p.lineEnd(keyword)
	}
	if p.is(keyword, "async") {
		keyword++
	}
	if p.is(keyword, "def", "class") {
		return p.definition(parent, from, keyword, scope)
	}
	u := parent.add(roleStatement, from)
	u.clause = p.is(keyword, "elif", "else", "except", "finally", "case")
	colon := p.colon(keyword)
	inner := p.header(u, keyword, colon, scope)
	u.to = p.suite(u, colon, inner)
	if p.is(keyword, "try") && len(u.children) > 0 && !scope.declares && !scope.neverRuns {
		// Nothing can go before "try" on its line, but its first statement runs whenever it does.
		u.site = u.children[0].site
	}
	followers := []string{"else", "except", "finally"}
	if u.clause {
		followers = nil
	}
	if p.is(keyword, "if", "elif") {
		followers = []string{"elif", "else"}
	}
	for p.column(u.to) == p.column(from) && p.is(u.to, followers...) {
		u.to = p.compound(u, u.to, scope)
	}
	return u.to
}

// header fills in a compound statement, and returns the scope of its body.
func (p pythonFinder) header(u *unit, keyword, colon int, scope pythonScope) pythonScope {
	expression := span{keyword + 1, colon}
	p.ignoreOuterParentheses(expression)
	switch p.text(keyword) {
	case "if", "elif":
		u.role = roleIf
		u.condition = expression
		u.site = p.siteAround(expression, beforeExpression)
		scope.declares = scope.declares && !p.contains(expression, "__name__")
		if text := p.opening(expression); text == "TYPE_CHECKING" || strings.HasSuffix(text, ".TYPE_CHECKING") {
			scope.neverRuns = true
		}
	case "while":
		u.role = roleLoop
		u.condition = expression
		u.site = p.siteAround(expression, beforeExpression)
		scope.declares = false
	case "for":
		u.role = roleLoop
		u.value = span{p.search(expression, "in") + 1, colon}
		p.ignoreOuterParentheses(u.value)
		u.site = p.siteAround(u.value, beforeExpression)
		scope.declares = false
	case "match":
		u.site = p.siteAround(expression, beforeExpression)
	case "with":
		if first := expression.from; p.is(first, "(") && p.after(first) == colon {
			if items := p.inside(first); p.search(items, "as", ",") < items.to {
				expression = items
			}
		}
		u.site = p.siteAround(expression, beforeOperand)
	default:
		u.role = roleLabel
		u.handlesError = p.is(keyword, "except")
	}
	if scope.neverRuns {
		u.role = roleDeclaration
	}
	return scope
}

func (p pythonFinder) definition(parent *unit, from, keyword int, scope pythonScope) int {
	u := parent.add(roleContainer, from)
	u.name = p.text(keyword + 1)
	colon := p.colon(keyword)
	scope.declares = p.is(keyword, "class")
	if p.is(keyword, "def") {
		u.role = roleFunction
		parameters := p.search(span{keyword, colon}, "(")
		u.value = p.inside(parameters)
		p.fixAnnotations(u.value)
		u.valueType = span{p.after(parameters), colon}
		scope.neverRuns = scope.neverRuns || p.contains(span{from, keyword}, "abstractmethod", "overload")
		if strings.HasPrefix(u.name, "test") && u.function == nil {
			u.test = u.name
		}
	}
	u.to = p.suite(u, colon, scope)
	if u.role == roleFunction && !scope.neverRuns {
		u.body = span{colon + 1, u.to}
		p.functionEntry(u)
	}
	return u.to
}

// functionEntry finds a site for a function that may have no statements, and exempts one that is abstract by custom.
func (p pythonFinder) functionEntry(u *unit) {
	if len(u.children) == 0 {
		u.site = p.siteAfter(u.to-1, siteForm{open: "; "})
		return
	}
	first := u.children[0]
	u.site = first.site
	isMethod := u.parent.role == roleContainer && u.parent != p.root
	if isMethod && strings.HasPrefix(p.opening(first.span), "raise NotImplementedError") {
		first.role = roleDeclaration
	}
}

func (p pythonFinder) fixAnnotations(parameters span) {
	for _, parameter := range p.items(parameters) {
		p.fix(span{parameter.from, p.search(parameter, "=")})
	}
}
