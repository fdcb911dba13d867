package node

import (
	"github.com/r1/r1/libs/project/source"
)

var (
	memberModifiers = source.Words(`static async get set public private protected readonly abstract override declare
		accessor *`)
	// typePrefixes are followed by more of a type, and typeJoiners stand between two parts of one.
	typePrefixes = source.Words("keyof typeof readonly asserts infer new unique abstract | & - ?")
	typeJoiners  = source.Words("| & . extends is")
)

// afterType returns the token after the TypeScript type that starts at i, and keeps the type from being broken.
func (j *finder) afterType(from int) int {
	i, conditions := from, 0
	for {
		for typePrefixes.Has(j.Text(i)) {
			i++
		}
		i = j.afterTypeParameters(i)
		isParameters := j.Is(i, "(") && !j.Is(i+1, "(", "<", "new") && !j.Is(i+2, "|", "&")
		i = j.After(i)
		for i < len(j.Tokens) && j.Is(i, "<", "[", "(") && !j.Tokens[i].StartsLine && j.AfterTerm(i) > i+1 {
			i = j.AfterTerm(i)
		}
		switch {
		case j.Is(i, "extends"):
			conditions++
		case j.Is(i, ":") && conditions > 0:
			conditions--
		case typeJoiners.Has(j.Text(i)), j.Is(i, "?") && conditions > 0, j.Is(i, "=>") && isParameters:
		default:
			j.Fix(source.Between(from, i))
			return i
		}
		i++
	}
}

func (j *finder) afterTypeParameters(i int) int {
	if j.Is(i, "<") {
		return j.AfterAngles(i)
	}
	return i
}

// afterSignature returns the token after a list of parameters and the type of the result.
func (j *finder) afterSignature(parameters int) int {
	end := j.After(parameters)
	if j.Is(end, ":") {
		return j.afterType(end + 1)
	}
	return end
}

// function reads a function or a method from a token before its parameters. One without a body is a declaration.
func (j *finder) function(u *source.Unit, at, limit int) {
	if j.Is(at, "function") {
		for at++; j.Is(at, "*") || j.IsWord(at); at++ {
			u.Name = j.Text(at)
		}
	}
	parameters := j.afterTypeParameters(at)
	if !j.Is(parameters, "(") {
		panic("a function has no parameters")
	}
	j.readParameters(u, parameters)
	u.To = j.afterSignature(parameters)
	if u.To < limit && j.Is(u.To, "{") {
		u.Role = source.RoleFunction
		j.FunctionBody(u, u.To)
		return
	}
	u.Defines = []string{u.Name}
	if j.Is(u.To, ";") {
		j.Tokens[u.To].Layout = true
		u.To++
	}
}

// readParameters lets the default values be broken, and not the types.
func (j *finder) readParameters(u *source.Unit, open int) {
	u.Value = j.Inside(open)
	for _, parameter := range j.Items(u.Value) {
		j.Fix(source.Between(j.Search(parameter, ":"), j.Search(parameter, "=")))
	}
}

func (j *finder) class(u *source.Unit, keyword int) {
	u.Role = source.RoleContainer
	if j.IsWord(keyword+1) && !continuingWords.Has(j.Text(keyword+1)) {
		u.Name = j.Text(keyword + 1)
	}
	open := keyword + 1
	for !j.Is(open, "{") && open < len(j.Tokens) {
		open = j.AfterTerm(open)
	}
	u.To = j.After(open)
	for members := j.Inside(open); !members.Empty(); {
		members.From = j.member(u, members)
	}
}

// member reads the first member of a class body, and returns the token after it.
func (j *finder) member(class *source.Unit, rest source.Span) int {
	if j.Is(rest.From, ";") {
		j.Tokens[rest.From].Layout = true
		return rest.From + 1
	}
	name := j.afterDecorators(rest.From)
	for memberModifiers.Has(j.Text(name)) && !j.Is(name+1, "(", "<", "=", ";", ":", "?", "!", "}") {
		name++
	}
	u := class.Add(source.RoleDeclaration, rest.From)
	if j.Is(name, "{") {
		u.Role = source.RoleFunction
		j.FunctionBody(u, name)
		return u.To
	}
	at := j.After(name)
	if j.Is(at, "?", "!") {
		at++
	}
	if j.Is(at, "(", "<") {
		u.Name = j.Text(name)
		j.function(u, at, rest.To)
		return u.To
	}
	u.Defines = []string{j.Text(name)}
	if j.Is(at, ":") {
		at = j.afterType(at + 1)
	}
	u.To = at
	if j.Is(at, "=") {
		u.To = j.statementEnd(at, rest.To)
		u.Value = j.WithoutSemicolon(source.Between(at+1, u.To))
		j.expression(u, u.Value)
	}
	return u.To
}

// expression finds the functions and classes in an expression.
func (j *finder) expression(parent *source.Unit, s source.Span) {
	for i := s.From; i < s.To; {
		i = j.term(parent, i, s)
	}
}

// term reads a function, a class, a type or a group, and returns the token after it.
func (j *finder) term(parent *source.Unit, i int, s source.Span) int {
	isKeyword := j.IsWord(i) && !j.Is(i-1, ".", "?.") && !j.Is(i+1, ":", ",", "}")
	switch {
	case j.startsMethod(i, s):
		u := parent.Add(source.RoleDeclaration, i)
		u.Name = j.Text(i)
		j.function(u, j.After(i), s.To)
		return u.To
	case isKeyword && j.Is(i, "function"):
		u := parent.Add(source.RoleDeclaration, i)
		j.function(u, i, s.To)
		u.Name = j.assignedName(i)
		if u.Name == "" {
			u.Role = source.RoleClosure
			// The parameters belong to the statement, like those of an arrow function.
			u.From = u.Body.From
		}
		return u.To
	case isKeyword && j.Is(i, "class") && (j.IsWord(i+1) || j.Is(i+1, "{")):
		u := parent.Add(source.RoleContainer, i)
		u.Name = j.assignedName(i)
		j.class(u, i)
		return u.To
	case isKeyword && j.Is(i, "as", "satisfies") && i > s.From && j.canEnd(i-1) && !j.Is(i+1, "(", "."):
		return j.afterType(i + 1)
	}
	if arrow := j.arrowOf(i); arrow > 0 && arrow < s.To {
		return j.arrowFunction(parent, i, arrow, s.To)
	}
	if end := j.afterTypeArguments(i); end > i+1 {
		j.Fix(source.Between(i, end))
		return end
	}
	if j.After(i) > i+1 {
		j.expression(parent, j.Inside(i))
	}
	return j.After(i)
}

// afterTypeArguments passes the <T> of "useState<T>(x)", "new Set<T>" and "<T>x".
func (j *finder) afterTypeArguments(i int) int {
	if !j.Is(i, "<") || !j.IsKind(i, source.KindOperator) {
		return i
	}
	end := j.AfterAngles(i)
	if !j.canEnd(i-1) || j.TouchesPrevious(i) && !j.IsWord(end) && !j.IsKind(end, source.KindNumber) {
		return end
	}
	return i
}

// startsMethod reports whether a token is the name of a method in an object literal.
func (j *finder) startsMethod(name int, s source.Span) bool {
	isName := j.IsWord(name) || j.IsKind(name, source.KindString) || j.IsKind(name, source.KindNumber) || j.Is(name, "[")
	parameters := j.afterTypeParameters(j.After(name))
	if !isName || !j.Is(parameters, "(") || !j.Is(s.From-1, "{") || !j.Is(j.After(parameters), "{", ":") {
		return false
	}
	first := name
	for j.Is(first-1, "async", "get", "set", "*") {
		first--
	}
	// In the braces of JSX, a function without a name looks like a method.
	if !j.Is(first-1, "{", ",") || j.Is(name, "function") {
		return false
	}
	return j.Is(j.afterSignature(parameters), "{")
}

// arrowOf returns the arrow of the function that starts at a token, or 0.
func (j *finder) arrowOf(i int) int {
	arrow := i + 1
	if parameters := j.afterTypeParameters(i); j.Is(parameters, "(") && j.IsKind(i, source.KindOperator) {
		// After a call or a question mark, a colon belongs to a conditional expression.
		isCall := j.IsWord(i-1) && !j.Is(i-1, "async") && !operandKeywords.Has(j.Text(i-1)) || j.Is(i-1, ")", "]")
		arrow = j.After(parameters)
		if !isCall && !j.Is(i-1, "?") {
			arrow = j.afterSignature(parameters)
		}
	} else if !j.IsWord(i) {
		return 0
	}
	if !j.Is(arrow, "=>") {
		return 0
	}
	return arrow
}

// assignedName returns the name that a function gets from where it stands, as in "const f = ..." or "f: ...".
func (j *finder) assignedName(function int) string {
	before := function - 1
	if j.Is(before, "async") {
		before--
	}
	switch {
	case j.Is(before, "default"):
		return "default"
	case j.Is(before, ":") && j.Is(before-2, "{", ","):
		return j.Text(before - 1)
	case !j.Is(before, "="):
		return ""
	}
	// The name comes before the type, if there is one.
	name := before - 1
	for name > 0 && j.Tokens[name].Fixed {
		name--
	}
	if j.Is(name, ":") {
		name--
	}
	return j.Text(name)
}

func (j *finder) arrowFunction(parent *source.Unit, from, arrow, limit int) int {
	if j.Is(from, "(") && arrow == from+3 {
		j.IgnoreBrackets(from)
	}
	name := j.assignedName(from)
	hasBlock := j.Is(arrow+1, "{")
	if name == "" && !hasBlock {
		// A callback of one expression is part of its statement.
		return arrow + 1
	}
	u := parent.Add(source.RoleClosure, arrow+1)
	if name != "" {
		u.Role, u.Name, u.From = source.RoleFunction, name, from
		if parameters := j.afterTypeParameters(from); j.Is(parameters, "(") {
			j.readParameters(u, parameters)
		}
	}
	if hasBlock {
		j.FunctionBody(u, arrow+1)
		return u.To
	}
	u.To = arrow + 1
	for u.To < limit && !j.Is(u.To, ",", ";") {
		u.To = max(j.After(u.To), j.afterTypeArguments(u.To))
	}
	u.Body = source.Between(arrow+1, u.To)
	result := u.AddSpan(source.RoleStatement, u.Body)
	result.Effect = source.EffectReturn
	result.Value = u.Body
	result.Site = j.SiteAround(u.Body, source.SiteForm{Open: "(", Joint: ", ", Close: ")"})
	j.IgnoreOuterParentheses(u.Body)
	j.expression(result, u.Body)
	return u.To
}
