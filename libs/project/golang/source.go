package golang

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"strings"

	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

var language = &source.Language{
	Extensions: ".go",
	Vendored:   lazy.Regexp(`/vendor/[\w-]+\.[\w.]+/`), // api/vendor/golang.org/x/a.go
	Tests:      source.TestLayout{ByFolder: true},
	Lexicon: source.Lexicon{
		Comments:  source.SlashComments,
		Operators: source.CommonOperators + ":= ++ -- <- &^ &^=",
		Literal:   readLiteral,
	},
	Find:       findGo,
	Marks:      marks,
	Nudge:      nudgeValue,
	KeepUsed:   keepUsed,
	Negate:     source.NegateWithBang,
	ForceFalse: source.FalseWithAnd,
	ForceTrue:  source.TrueWithOr,
	Skip:       source.Wrapping("if false { … }", "if true { … }"),
	Crash:      `func() { panic("broken on purpose") }()`,
	NoCrash:    `func() {}()`,
	Spacer:     source.CommentSpacer,
	Not:        "!",
	Compiled:   true,
}

func readLiteral(l *source.Lexer) bool {
	if l.Has("`") {
		l.Emit(source.KindString, l.QuotedEnd(l.At+1, "`", false, true))
		return true
	}
	return source.PlainLiteral(l)
}

var (
	// testName matches "TestX", "Example" and "Fuzz_x", but not "Testify".
	testName = lazy.Regexp(`^(Test|Benchmark|Fuzz|Example)($|[^a-z])`)
	// errorValue matches "err", "io.EOF", "fmt.Errorf(", "ctx.Err(", "&ParseError{" and "wrap(err".
	errorValue = lazy.Regexp(`^&?(\w+\.)*(\w*(?i:err|error|errorf)|[eE]rr[A-Z]\w*|EOF)($|[({])|^errors\.|[(,]err[,)]`)
)

type finder struct {
	*source.Outline
	file *ast.File
}

func findGo(o *source.Outline) error {
	mode := parser.ParseComments | parser.SkipObjectResolution
	file, err := parser.ParseFile(gotoken.NewFileSet(), "", o.Src, mode)
	if err != nil {
		return err
	}
	g := finder{o, file}
	o.IgnoreTrailingCommas(nil)
	for i := range o.Tokens {
		o.Tokens[i].Layout = o.Tokens[i].Layout || o.Is(i, ";")
	}
	g.fixTypes()
	g.readDirectives()
	o.Root.AddSpan(source.RoleImport, source.Between(0, 2))
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			g.function(d)
		case *ast.GenDecl:
			g.declarations(d)
		}
	}
	return nil
}

// span converts positions, which in a set of one file are offsets counted from 1.
func (g finder) span(node ast.Node) source.Span {
	return g.SpanAt(int(node.Pos())-1, int(node.End())-1)
}

func (g finder) fixTypes() {
	ast.Inspect(g.file, func(node ast.Node) bool {
		switch node.(type) {
		case *ast.ArrayType, *ast.MapType, *ast.StructType, *ast.FuncType, *ast.InterfaceType, *ast.ChanType:
			g.Fix(g.span(node))
			return false
		}
		return true
	})
}

// readDirectives keeps build tags and other //go: comments.
func (g finder) readDirectives() {
	var directives []string
	for _, group := range g.file.Comments {
		for _, comment := range group.List {
			if strings.HasPrefix(comment.Text, "//go:") {
				directives = append(directives, comment.Text)
			}
		}
	}
	g.Directives = strings.Join(directives, "\n")
}

func (g finder) declarations(d *ast.GenDecl) {
	for _, spec := range d.Specs {
		u := g.Root.AddSpan(source.RoleDeclaration, g.span(spec))
		switch s := spec.(type) {
		case *ast.ImportSpec:
			u.Role = source.RoleImport
			if s.Path.Value == `"C"` {
				u.Key = d.Doc.Text() + s.Doc.Text()
			}
		case *ast.TypeSpec:
			u.Role = source.RoleContainer
			u.Name = s.Name.Name
			u.Defines = memberNames(s.Type)
		case *ast.ValueSpec:
			for _, name := range s.Names {
				u.Defines = append(u.Defines, name.Name)
			}
			if len(s.Values) > 0 {
				u.Value = source.Between(g.span(s.Values[0]).From, u.To)
			}
			g.closures(u, s)
		}
	}
}

func memberNames(typ ast.Expr) []string {
	var members []*ast.Field
	switch t := typ.(type) {
	case *ast.StructType:
		members = t.Fields.List
	case *ast.InterfaceType:
		members = t.Methods.List
	}
	var names []string
	for _, member := range members {
		for _, name := range member.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

func (g finder) function(d *ast.FuncDecl) {
	u := g.Root.AddSpan(source.RoleFunction, g.span(d))
	u.Name = d.Name.Name
	if testName.MatchString(u.Name) && u.Name != "TestMain" {
		u.Test = u.Name
	}
	if strings.HasPrefix(u.Name, "Example") && d.Body != nil {
		u.Key = g.expectedOutput(u)
	}
	if d.Recv != nil && len(d.Recv.List) > 0 {
		receiver := g.span(d.Recv.List[0].Type).From
		for g.Is(receiver, "*", "(") {
			receiver++
		}
		u.Name = g.Text(receiver) + "." + u.Name
	}
	if d.Body != nil {
		g.functionBody(u, d.Type, d.Body)
	}
}

// expectedOutput returns the last comment of an example, if it is the one that go test compares with.
func (g finder) expectedOutput(example *source.Unit) string {
	comments := g.Src[g.Tokens[example.To-2].End:g.Tokens[example.To-1].Start]
	_, output, _ := strings.Cut(comments, "utput:")
	return strings.Join(strings.Fields(output), " ")
}

func (g finder) functionBody(u *source.Unit, signature *ast.FuncType, body *ast.BlockStmt) {
	u.Node = signature
	if signature.Results != nil {
		u.ValueType = g.span(signature.Results)
	}
	u.Body = g.span(body)
	u.Site = g.SiteAfter(u.Body.From, source.BeforeStatement)
	g.statements(u, body.List)
}

// closures finds the function literals in some nodes, which may be nil.
func (g finder) closures(parent *source.Unit, nodes ...ast.Node) {
	for _, node := range nodes {
		if node == nil {
			continue
		}
		ast.Inspect(node, func(node ast.Node) bool {
			literal, ok := node.(*ast.FuncLit)
			if ok {
				g.functionBody(parent.AddSpan(source.RoleClosure, g.span(literal.Body)), literal.Type, literal.Body)
			}
			return !ok
		})
	}
}
