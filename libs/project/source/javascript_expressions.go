package source

var (
	memberModifiers = words(`static async get set public private protected readonly abstract override declare
		accessor *`)
	// typePrefixes are followed by more of a type, and typeJoiners stand between two parts of one.
	typePrefixes = words("keyof typeof readonly asserts infer new unique abstract | & - ?")
	typeJoiners  = words("| & . extends is")
)

// afterType returns the token after the TypeScript type that starts at i, and keeps the type from being broken.
func (j *javaScriptFinder) afterType(from int) int {
	i, conditions := from, 0
	for {
		for typePrefixes[j.text(i)] {
			i++
		}
		i = j.afterTypeParameters(i)
		isParameters := j.is(i, "(") && !j.is(i+1, "(", "<", "new") && !j.is(i+2, "|", "&")
		i = j.after(i)
		for i < len(j.tokens) && j.is(i, "<", "[", "(") && !j.tokens[i].startsLine && j.afterTerm(i) > i+1 {
			i = j.afterTerm(i)
		}
		switch {
		case j.is(i, "extends"):
			conditions++
		case j.is(i, ":") && conditions > 0:
			conditions--
		case typeJoiners[j.text(i)], j.is(i, "?") && conditions > 0, j.is(i, "=>") && isParameters:
		default:
			j.fix(span{from, i})
			return i
		}
		i++
	}
}

func (j *javaScriptFinder) afterTypeParameters(i int) int {
	if j.is(i, "<") {
		return j.afterAngles(i)
	}
	return i
}

// afterSignature returns the token after a list of parameters and the type of the result.
func (j *javaScriptFinder) afterSignature(parameters int) int {
	end := j.after(parameters)
	if j.is(end, ":") {
		return j.afterType(end + 1)
	}
	return end
}

// function reads a function or a method from a token before its parameters. One without a body is a declaration.
func (j *javaScriptFinder) function(u *unit, at, limit int) {
	if j.is(at, "function") {
		for at++; j.is(at, "*") || j.isWord(at); at++ {
			u.name = j.text(at)
		}
	}
	parameters := j.afterTypeParameters(at)
	if !j.is(parameters, "(") {
		panic("a function has no parameters")
	}
	j.readParameters(u, parameters)
	u.to = j.afterSignature(parameters)
	if u.to < limit && j.is(u.to, "{") {
		u.role = roleFunction
		j.functionBody(u, u.to)
		return
	}
	u.defines = []string{u.name}
	if j.is(u.to, ";") {
		j.tokens[u.to].layout = true
		u.to++
	}
}

// readParameters lets the default values be broken, and not the types.
func (j *javaScriptFinder) readParameters(u *unit, open int) {
	u.value = j.inside(open)
	for _, parameter := range j.items(u.value) {
		j.fix(span{j.search(parameter, ":"), j.search(parameter, "=")})
	}
}

func (j *javaScriptFinder) class(u *unit, keyword int) {
	u.role = roleContainer
	if j.isWord(keyword+1) && !continuingWords[j.text(keyword+1)] {
		u.name = j.text(keyword + 1)
	}
	open := keyword + 1
	for !j.is(open, "{") && open < len(j.tokens) {
		open = j.afterTerm(open)
	}
	u.to = j.after(open)
	for members := j.inside(open); !members.empty(); {
		members.from = j.member(u, members)
	}
}

// member reads the first member of a class body, and returns the token after it.
func (j *javaScriptFinder) member(class *unit, rest span) int {
	if j.is(rest.from, ";") {
		j.tokens[rest.from].layout = true
		return rest.from + 1
	}
	name := j.afterDecorators(rest.from)
	for memberModifiers[j.text(name)] && !j.is(name+1, "(", "<", "=", ";", ":", "?", "!", "}") {
		name++
	}
	u := class.add(roleDeclaration, rest.from)
	if j.is(name, "{") {
		u.role = roleFunction
		j.functionBody(u, name)
		return u.to
	}
	at := j.after(name)
	if j.is(at, "?", "!") {
		at++
	}
	if j.is(at, "(", "<") {
		u.name = j.text(name)
		j.function(u, at, rest.to)
		return u.to
	}
	u.defines = []string{j.text(name)}
	if j.is(at, ":") {
		at = j.afterType(at + 1)
	}
	u.to = at
	if j.is(at, "=") {
		u.to = j.statementEnd(at, rest.to)
		u.value = j.withoutSemicolon(span{at + 1, u.to})
		j.expression(u, u.value)
	}
	return u.to
}

// expression finds the functions and classes in an expression.
func (j *javaScriptFinder) expression(parent *unit, s span) {
	for i := s.from; i < s.to; {
		i = j.term(parent, i, s)
	}
}

// term reads a function, a class, a type or a group, and returns the token after it.
func (j *javaScriptFinder) term(parent *unit, i int, s span) int {
	isKeyword := j.isWord(i) && !j.is(i-1, ".", "?.") && !j.is(i+1, ":", ",", "}")
	switch {
	case j.startsMethod(i, s):
		u := parent.add(roleDeclaration, i)
		u.name = j.text(i)
		j.function(u, j.after(i), s.to)
		return u.to
	case isKeyword && j.is(i, "function"):
		u := parent.add(roleDeclaration, i)
		j.function(u, i, s.to)
		u.name = j.assignedName(i)
		if u.name == "" {
			u.role = roleClosure
			// The parameters belong to the statement, like those of an arrow function.
			u.from = u.body.from
		}
		return u.to
	case isKeyword && j.is(i, "class") && (j.isWord(i+1) || j.is(i+1, "{")):
		u := parent.add(roleContainer, i)
		u.name = j.assignedName(i)
		j.class(u, i)
		return u.to
	case isKeyword && j.is(i, "as", "satisfies") && i > s.from && j.canEnd(i-1) && !j.is(i+1, "(", "."):
		return j.afterType(i + 1)
	}
	if arrow := j.arrowOf(i); arrow > 0 && arrow < s.to {
		return j.arrowFunction(parent, i, arrow, s.to)
	}
	if end := j.afterTypeArguments(i); end > i+1 {
		j.fix(span{i, end})
		return end
	}
	if j.after(i) > i+1 {
		j.expression(parent, j.inside(i))
	}
	return j.after(i)
}

// afterTypeArguments passes the <T> of "useState<T>(x)", "new Set<T>" and "<T>x".
func (j *javaScriptFinder) afterTypeArguments(i int) int {
	if !j.is(i, "<") || !j.isKind(i, kindOperator) {
		return i
	}
	end := j.afterAngles(i)
	if !j.canEnd(i-1) || j.touchesPrevious(i) && !j.isWord(end) && !j.isKind(end, kindNumber) {
		return end
	}
	return i
}

// startsMethod reports whether a token is the name of a method in an object literal.
func (j *javaScriptFinder) startsMethod(name int, s span) bool {
	isName := j.isWord(name) || j.isKind(name, kindString) || j.isKind(name, kindNumber) || j.is(name, "[")
	parameters := j.afterTypeParameters(j.after(name))
	if !isName || !j.is(parameters, "(") || !j.is(s.from-1, "{") || !j.is(j.after(parameters), "{", ":") {
		return false
	}
	first := name
	for j.is(first-1, "async", "get", "set", "*") {
		first--
	}
	// In the braces of JSX, a function without a name looks like a method.
	if !j.is(first-1, "{", ",") || j.is(name, "function") {
		return false
	}
	return j.is(j.afterSignature(parameters), "{")
}

// arrowOf returns the arrow of the function that starts at a token, or 0.
func (j *javaScriptFinder) arrowOf(i int) int {
	arrow := i + 1
	if parameters := j.afterTypeParameters(i); j.is(parameters, "(") && j.isKind(i, kindOperator) {
		// After a call or a question mark, a colon belongs to a conditional expression.
		isCall := j.isWord(i-1) && !j.is(i-1, "async") && !javaScriptOperandKeywords[j.text(i-1)] || j.is(i-1, ")", "]")
		arrow = j.after(parameters)
		if !isCall && !j.is(i-1, "?") {
			arrow = j.afterSignature(parameters)
		}
	} else if !j.isWord(i) {
		return 0
	}
	if !j.is(arrow, "=>") {
		return 0
	}
	return arrow
}

// assignedName returns the name that a function gets from where it stands, as in "const f = ..." or "f: ...".
func (j *javaScriptFinder) assignedName(function int) string {
	before := function - 1
	if j.is(before, "async") {
		before--
	}
	switch {
	case j.is(before, "default"):
		return "default"
	case j.is(before, ":") && j.is(before-2, "{", ","):
		return j.text(before - 1)
	case !j.is(before, "="):
		return ""
	}
	// The name comes before the type, if there is one.
	name := before - 1
	for name > 0 && j.tokens[name].fixed {
		name--
	}
	if j.is(name, ":") {
		name--
	}
	return j.text(name)
}

func (j *javaScriptFinder) arrowFunction(parent *unit, from, arrow, limit int) int {
	if j.is(from, "(") && arrow == from+3 {
		j.ignoreBrackets(from)
	}
	name := j.assignedName(from)
	hasBlock := j.is(arrow+1, "{")
	if name == "" && !hasBlock {
		// A callback of one expression is part of its statement.
		return arrow + 1
	}
	u := parent.add(roleClosure, arrow+1)
	if name != "" {
		u.role, u.name, u.from = roleFunction, name, from
		if parameters := j.afterTypeParameters(from); j.is(parameters, "(") {
			j.readParameters(u, parameters)
		}
	}
	if hasBlock {
		j.functionBody(u, arrow+1)
		return u.to
	}
	u.to = arrow + 1
	for u.to < limit && !j.is(u.to, ",", ";") {
		u.to = max(j.after(u.to), j.afterTypeArguments(u.to))
	}
	u.body = span{arrow + 1, u.to}
	result := u.addSpan(roleStatement, u.body)
	result.effect = effectReturn
	result.value = u.body
	result.site = j.siteAround(u.body, siteForm{open: "(", joint: ", ", close: ")"})
	j.ignoreOuterParentheses(u.body)
	j.expression(result, u.body)
	return u.to
}
