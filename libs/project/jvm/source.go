package jvm

import (
	"strings"

	"github.com/r1/r1/libs/project/source"
)

var java = &source.Language{
	Extensions: ".java",
	Tests:      source.TestLayout{DecoratesNames: true},
	Lexicon: source.Lexicon{
		Comments:  source.SlashComments,
		Operators: source.CommonOperators + "-> :: ++ -- >>> >>>=",
		Literal:   source.PlainLiteral,
	},
	Find:       findJava,
	Marks:      javaMarks,
	Nudge:      javaNudge,
	Negate:     source.NegateWithBang,
	ForceFalse: source.FalseWithAnd,
	ForceTrue:  source.TrueWithOr,
	Skip:       source.SkipInBraces,
	Crash:      "java.util.Objects.requireNonNull(null)",
	NoCrash:    `java.util.Objects.requireNonNull("")`,
	Spacer:     source.CommentSpacer,
	Not:        "!",
	Compiled:   true,
}

var (
	javaModifiers = source.Words(`public protected private static final abstract default synchronized native transient
		volatile strictfp sealed non -`)
	javaStatementKeywords = source.Words("return throw new assert yield break continue")
	javaTestAnnotations   = strings.Fields(`Test ParameterizedTest RepeatedTest TestFactory TestTemplate Property
		Theory`)
)

type javaFinder struct{ source.BlockFinder }

func findJava(o *source.Outline) error {
	j := &javaFinder{source.BlockFinder{Outline: o, ArrowCases: true}}
	j.Simple = j.declarationOrStatement
	j.Nested = j.expression
	o.IgnoreTrailingCommas(nil)
	j.Members(o.Root, source.Between(0, len(o.Tokens)), j.member)
	return nil
}

// afterModifiers passes annotations and modifiers.
func (j *javaFinder) afterModifiers(from int) int {
	i := from
	for {
		switch {
		case javaModifiers.Has(j.Text(i)) && (j.IsWord(i+1) || j.Is(i+1, "@", "<", "{", "-")):
			i++
		case j.Is(i, "@") && !j.Is(i+1, "interface"):
			for i += 2; j.Is(i, "."); {
				i += 2
			}
			if j.Is(i, "(") {
				i = j.After(i)
			}
		default:
			j.Fix(source.Between(from, i))
			return i
		}
	}
}

// afterType passes a type such as "Map.Entry<K, V>[]".
func (j *javaFinder) afterType(i int) int {
	for i++; ; {
		switch {
		case j.Is(i, ".") && j.IsWord(i+1), j.Is(i, "[") && j.Is(i+1, "]"):
			i += 2
		case j.Is(i, "<") && j.AfterAngles(i) > i+1:
			i = j.AfterAngles(i)
		case j.Is(i, "@"):
			i = j.afterModifiers(i)
		default:
			return i
		}
	}
}

func (j *javaFinder) startsType(keyword int) bool {
	isRecord := j.Is(keyword, "record") && j.IsWord(keyword+1) && j.Is(keyword+2, "(", "<")
	return j.Is(keyword, "class", "interface", "enum") || j.Is(keyword, "@") && j.Is(keyword+1, "interface") || isRecord
}

func (j *javaFinder) member(u *source.Unit, limit int) {
	keyword := j.afterModifiers(u.From)
	if j.Is(keyword, "<") {
		keyword = j.afterModifiers(j.AfterAngles(keyword))
	}
	name := j.afterType(keyword)
	switch {
	case j.Is(keyword, "import", "package"):
		u.Role = source.RoleImport
		u.To = j.Search(source.Between(keyword, limit), ";") + 1
	case j.Is(keyword, "module", "open") && u.Parent == j.Root:
		u.To = limit
	case j.startsType(keyword):
		j.typeDeclaration(u, keyword, limit)
	case j.Is(keyword, "{"):
		u.Role = source.RoleFunction
		j.FunctionBody(u, keyword)
	case j.Is(name, "(", "{"):
		j.method(u, keyword, limit)
	case j.Is(name+1, "("):
		u.ValueType = source.Between(keyword, name)
		j.method(u, name, limit)
	default:
		u.To = j.Search(source.Between(keyword, limit), ";") + 1
		j.variables(u, keyword, name)
		for _, declarator := range j.Items(source.Between(name, u.To-1)) {
			u.Defines = append(u.Defines, j.Text(declarator.From))
		}
	}
}

func (j *javaFinder) typeDeclaration(u *source.Unit, keyword, limit int) {
	if j.Is(keyword, "@") {
		keyword++
	}
	u.Role = source.RoleContainer
	u.Name = j.Text(keyword + 1)
	open := j.Search(source.Between(keyword, limit), "{")
	u.To = j.After(open)
	body := j.Inside(open)
	switch j.Text(keyword) {
	case "record":
		for _, component := range j.Items(j.Inside(j.Search(source.Between(keyword, open), "("))) {
			u.Defines = append(u.Defines, j.Text(component.To-1))
		}
	case "enum":
		constants := source.Between(body.From, j.Search(body, ";"))
		body.From = constants.To
		for _, s := range j.Items(constants) {
			j.enumConstant(u.AddSpan(source.RoleDeclaration, s))
		}
	}
	j.Members(u, body, j.member)
}

func (j *javaFinder) enumConstant(u *source.Unit) {
	name := j.afterModifiers(u.From)
	u.Defines = []string{j.Text(name)}
	open := j.Search(u.Span, "{")
	u.Value = source.Between(name+1, open)
	j.expression(u, u.Value)
	if open < u.To {
		j.anonymousClass(u, open).Name = j.Text(name)
	}
}

func (j *javaFinder) anonymousClass(parent *source.Unit, open int) *source.Unit {
	class := parent.AddSpan(source.RoleContainer, source.Between(open, j.After(open)))
	j.Members(class, j.Inside(open), j.member)
	return class
}

func (j *javaFinder) method(u *source.Unit, name, limit int) {
	u.Name = j.Text(name)
	open := j.Search(source.Between(name, limit), "{", ";", "default")
	if !j.Is(open, "{") {
		u.Defines = []string{u.Name}
		u.To = j.Search(source.Between(open, limit), ";") + 1
		return
	}
	u.Role = source.RoleFunction
	j.FunctionBody(u, open)
	if len(u.Children) > 0 && j.Is(open+1, "super", "this") && j.Is(open+2, "(") {
		u.Site = u.Children[0].Site
	}
	isOldStyleTest := strings.HasPrefix(u.Name, "test") && j.Is(name-1, "void") && j.Is(name+2, ")")
	if j.Contains(source.Between(u.From, name-1), javaTestAnnotations...) && j.Is(u.From, "@") || isOldStyleTest {
		u.Test = u.Name
	}
}

// variables reads the declaration of fields or of local variables.
func (j *javaFinder) variables(u *source.Unit, typ, name int) {
	s := j.WithoutSemicolon(u.Span)
	if equals := j.Search(source.Between(name, s.To), "="); equals < s.To {
		u.Value = source.Between(equals+1, s.To)
		if equals == name+1 && len(j.Items(u.Value)) == 1 {
			u.ValueType = source.Between(typ, name)
		}
		j.expression(u, u.Value)
	}
}

func (j *javaFinder) declarationOrStatement(parent *source.Unit, from, limit int) int {
	u := parent.Add(source.RoleDeclaration, from)
	keyword := j.afterModifiers(from)
	if j.startsType(keyword) {
		j.typeDeclaration(u, keyword, limit)
		return u.To
	}
	u.To = j.Search(source.Between(from, limit), ";") + 1
	name := j.afterType(keyword)
	if j.IsWord(keyword) && !javaStatementKeywords.Has(j.Text(keyword)) && j.IsWord(name) {
		j.variables(u, keyword, name)
		if !u.Value.Empty() {
			u.Role = source.RoleStatement
			u.Effect = j.EffectOf(u.Span)
			u.Site = j.SiteAround(u.Span, source.BeforeStatement)
		}
		return u.To
	}
	u.Role = source.RoleStatement
	j.SimpleStatement(u)
	if j.Is(from, "return") {
		u.ValueType = u.Function.ValueType
	}
	// The compiler insists that local variables and final fields are assigned.
	if j.Is(u.Value.From-1, "=") && (u.Value.From == from+2 || u.Function.ValueType.Empty()) {
		u.Skippable = false
	}
	return u.To
}

// expression finds the lambdas, anonymous classes and switches in an expression.
func (j *javaFinder) expression(parent *source.Unit, s source.Span) {
	for i := s.From; i < s.To; i++ {
		switch {
		case j.Is(i, "->") && j.Is(i+1, "{"):
			closure := parent.Add(source.RoleClosure, i+1)
			j.FunctionBody(closure, i+1)
			i = closure.To - 1
		case j.Is(i, "->") && parent.Parent.Role == source.RoleContainer && j.Search(parent.Value, "->") == i:
			j.fieldLambda(parent, source.Between(i+1, s.To))
			return
		case j.Is(i, "switch"):
			u := parent.Add(source.RoleStatement, i)
			u.To = j.SwitchBody(u, j.Header(u, i+1), true)
			i = u.To - 1
		case j.Is(i, "{") && j.Is(i-1, ")"):
			i = j.anonymousClass(parent, i).To - 1
		}
	}
}

// fieldLambda measures a lambda of one expression that a field holds. A block in its place must return the value
// or must not, which only the field's type tells.
func (j *javaFinder) fieldLambda(field *source.Unit, body source.Span) {
	u := field.AddSpan(source.RoleClosure, body).AddSpan(source.RoleStatement, body)
	u.Effect = source.EffectReturn
	typeName := j.Text(j.Search(field.ValueType, "<") - 1)
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(typeName, suffix) }
	switch {
	case hasSuffix("Consumer") || hasSuffix("Runnable"):
		u.Site = j.SiteAround(body, source.SiteForm{Open: "{ ", Joint: "; ", Close: "; }"})
	case hasSuffix("Function") || hasSuffix("Operator") || hasSuffix("Predicate") || hasSuffix("Supplier"),
		typeName == "Comparator" || typeName == "Callable":
		u.Site = j.SiteAround(body, source.SiteForm{Open: "{ ", Joint: "; return ", Close: "; }"})
	default:
		u.Unmarkable = true
	}
	j.expression(u, body)
}
