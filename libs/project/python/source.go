package python

import (
	"strings"

	"github.com/r1/r1/libs/project/source"
)

var language = &source.Language{
	Extensions:   ".py .pyi .pyw",
	Interpreters: "python pypy",
	Tests:        source.TestLayout{RunsSkipped: true},
	Lexicon: source.Lexicon{
		Comments:  source.HashComments,
		Operators: source.CommonOperators + "** // -> := **= //= @=",
		Literal:   readLiteral,
	},
	Find:        findPython,
	Marks:       marks,
	Nudge:       nudgeValue,
	Negate:      source.Wrapping(" not (…)", " not not (…)"),
	ForceFalse:  source.Wrapping(" (…) and False", " (…) and True"),
	ForceTrue:   source.Wrapping(" (…) or True", " (…) or False"),
	HeaderCode:  decoratorsAndDefaults,
	NoStatement: "pass",
	Crash:       "(1 // 0)",
	NoCrash:     "(0 // 1)",
	Spacer:      " \\\n ",
	Not:         "not ",
	Indented:    true,
}

var (
	// A mark is an expression that is always false, so it can go before another with "or".
	beforeExpression = source.SiteForm{Open: " ", Joint: " or (", Close: ")"}
	beforeOperand    = source.SiteForm{Open: " ", Joint: " or "}

	pythonCompound = source.Words("if elif else for while try except finally with def class")
	pythonKeywords = source.Words("return yield in and or not if else is assert await lambda del raise for while import")
)

// blockScope says how the statements of a block are treated.
type blockScope struct {
	// declares is true where an assignment declares a name of the module or of a class.
	declares bool
	// neverRuns is true in an abstract method and under "if TYPE_CHECKING".
	neverRuns bool
}

type finder struct{ *source.Outline }

func findPython(o *source.Outline) error {
	p := finder{o}
	o.IgnoreTrailingCommas(func(open int) bool {
		isCall := o.Is(open-1, ")", "]") || o.IsWord(open-1) && !pythonKeywords.Has(o.Text(open-1))
		isCall = isCall && !o.Tokens[open].StartsLine
		return o.Is(open, "(") && !isCall && !o.Is(open-1, "import") || o.Is(open, "[") && isCall
	})
	if p.column(0) != 0 || p.block(o.Root, 0, blockScope{declares: true}) != len(o.Tokens) {
		return source.ErrSyntax
	}
	return nil
}

// column returns the indentation of a token that starts a line, or -1 at the end of the file.
func (p finder) column(i int) int {
	if i >= len(p.Tokens) {
		return -1
	}
	indent, _ := p.Indentation(i)
	indent = indent[strings.LastIndexByte(indent, '\f')+1:]
	return len(indent) + 7*strings.Count(indent, "\t")
}

// lineEnd returns the first token of the next logical line.
func (p finder) lineEnd(i int) int {
	i = p.After(i)
	for i < len(p.Tokens) && !p.Tokens[i].StartsLine {
		i = p.After(i)
	}
	return i
}

// block reads the lines that are indented like the first, and returns the token after them.
func (p finder) block(parent *source.Unit, i int, scope blockScope) int {
	for column := p.column(i); p.column(i) == column; {
		if p.Is(i, "@") || p.isCompound(parent, i) {
			i = p.compound(parent, i, scope)
		} else {
			i = p.simpleLine(parent, i, scope)
		}
	}
	return i
}

func (p finder) isCompound(parent *source.Unit, i int) bool {
	switch p.Text(i) {
	case "async":
		return p.Is(i+1, "def", "for", "with")
	case "match":
		return p.Is(p.lineEnd(i)-1, ":")
	case "case":
		return parent.Role == source.RoleStatement && p.Is(parent.From, "match")
	}
	return pythonCompound.Has(p.Text(i))
}

// colon finds the colon that ends a header.
func (p finder) colon(i int) int {
	line := source.Between(i, p.lineEnd(i))
	for lambdas := 0; ; line.From++ {
		line.From = p.Search(line, ":", "lambda")
		switch {
		case line.Empty():
			panic("a header has no colon")
		case p.Is(line.From, "lambda"):
			lambdas++
		case lambdas == 0:
			return line.From
		default:
			lambdas--
		}
	}
}

// suite reads the body after a colon, and returns the token after it.
func (p finder) suite(u *source.Unit, colon int, scope blockScope) int {
	if !p.Tokens[colon+1].StartsLine {
		return p.simpleLine(u, colon+1, scope)
	}
	if p.column(colon+1) <= p.column(u.From) {
		panic("a block is not indented")
	}
	return p.block(u, colon+1, scope)
}

// compound reads a compound statement with all its clauses.
func (p finder) compound(parent *source.Unit, from int, scope blockScope) int {
	keyword := from
	for p.Is(keyword, "@") {
		keyword = p.lineEnd(keyword)
	}
	if p.Is(keyword, "async") {
		keyword++
	}
	if p.Is(keyword, "def", "class") {
		return p.definition(parent, from, keyword, scope)
	}
	u := parent.Add(source.RoleStatement, from)
	u.Clause = p.Is(keyword, "elif", "else", "except", "finally", "case")
	colon := p.colon(keyword)
	inner := p.header(u, keyword, colon, scope)
	u.To = p.suite(u, colon, inner)
	if p.Is(keyword, "try") && len(u.Children) > 0 && !scope.declares && !scope.neverRuns {
		// Nothing can go before "try" on its line, but its first statement runs whenever it does.
		u.Site = u.Children[0].Site
	}
	followers := []string{"else", "except", "finally"}
	if u.Clause {
		followers = nil
	}
	if p.Is(keyword, "if", "elif") {
		followers = []string{"elif", "else"}
	}
	for p.column(u.To) == p.column(from) && p.Is(u.To, followers...) {
		u.To = p.compound(u, u.To, scope)
	}
	return u.To
}

// header fills in a compound statement, and returns the scope of its body.
func (p finder) header(u *source.Unit, keyword, colon int, scope blockScope) blockScope {
	expression := source.Between(keyword+1, colon)
	p.IgnoreOuterParentheses(expression)
	switch p.Text(keyword) {
	case "if", "elif":
		u.Role = source.RoleIf
		u.Condition = expression
		u.Site = p.SiteAround(expression, beforeExpression)
		scope.declares = scope.declares && !p.Contains(expression, "__name__")
		if text := p.Opening(expression); text == "TYPE_CHECKING" || strings.HasSuffix(text, ".TYPE_CHECKING") {
			scope.neverRuns = true
		}
	case "while":
		u.Role = source.RoleLoop
		u.Condition = expression
		u.Site = p.SiteAround(expression, beforeExpression)
		scope.declares = false
	case "for":
		u.Role = source.RoleLoop
		u.Value = source.Between(p.Search(expression, "in")+1, colon)
		p.IgnoreOuterParentheses(u.Value)
		u.Site = p.SiteAround(u.Value, beforeExpression)
		scope.declares = false
	case "match":
		u.Site = p.SiteAround(expression, beforeExpression)
	case "with":
		if first := expression.From; p.Is(first, "(") && p.After(first) == colon {
			if items := p.Inside(first); p.Search(items, "as", ",") < items.To {
				expression = items
			}
		}
		u.Site = p.SiteAround(expression, beforeOperand)
	default:
		u.Role = source.RoleLabel
		u.HandlesError = p.Is(keyword, "except")
	}
	if scope.neverRuns {
		u.Role = source.RoleDeclaration
	}
	return scope
}

func (p finder) definition(parent *source.Unit, from, keyword int, scope blockScope) int {
	u := parent.Add(source.RoleContainer, from)
	u.Name = p.Text(keyword + 1)
	colon := p.colon(keyword)
	scope.declares = p.Is(keyword, "class")
	if p.Is(keyword, "def") {
		u.Role = source.RoleFunction
		parameters := p.Search(source.Between(keyword, colon), "(")
		u.Value = p.Inside(parameters)
		p.fixAnnotations(u.Value)
		u.ValueType = source.Between(p.After(parameters), colon)
		scope.neverRuns = scope.neverRuns || p.Contains(source.Between(from, keyword), "abstractmethod", "overload")
		if strings.HasPrefix(u.Name, "test") && u.Function == nil {
			u.Test = u.Name
		}
	}
	u.To = p.suite(u, colon, scope)
	if u.Role == source.RoleFunction && !scope.neverRuns {
		u.Body = source.Between(colon+1, u.To)
		p.functionEntry(u)
	}
	return u.To
}

// functionEntry finds a site for a function that may have no statements, and exempts one that is abstract by custom.
func (p finder) functionEntry(u *source.Unit) {
	if len(u.Children) == 0 {
		u.Site = p.SiteAfter(u.To-1, source.SiteForm{Open: "; "})
		return
	}
	first := u.Children[0]
	u.Site = first.Site
	isMethod := u.Parent.Role == source.RoleContainer && u.Parent != p.Root
	if isMethod && strings.HasPrefix(p.Opening(first.Span), "raise NotImplementedError") {
		first.Role = source.RoleDeclaration
	}
}

func (p finder) fixAnnotations(parameters source.Span) {
	for _, parameter := range p.Items(parameters) {
		p.Fix(source.Between(parameter.From, p.Search(parameter, "=")))
	}
}

func decoratorsAndDefaults(o *source.Outline, u *source.Unit) []string {
	var texts []string
	keyword := o.Search(u.Span, "def")
	for i := u.From; i < keyword; i++ {
		texts = append(texts, o.Text(i))
	}
	for i := u.Value.From; i < u.Value.To; i++ {
		if !o.Tokens[i].Fixed && !o.Tokens[i].Layout && !o.Is(i, ",") {
			texts = append(texts, o.Text(i))
		}
	}
	return texts
}
