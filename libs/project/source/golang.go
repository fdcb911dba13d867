package source

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

var goLanguage = &language{
	lexicon: lexicon{
		lineComments: []string{"//"},
		blockOpen:    "/*",
		blockClose:   "*/",
		operators:    words(commonOperators + ":= ++ -- <- &^ &^="),
		literal:      goLiteral,
	},
	find:       findGo,
	marks:      goMarks,
	nudge:      goNudge,
	keepUsed:   goKeepUsed,
	negate:     negateWithBang,
	forceFalse: falseWithAnd,
	forceTrue:  trueWithOr,
	skip:       wrapTwins{wrap{"if false { ", " }"}, wrap{"if true { ", " }"}},
	crash:      `func() { panic("broken on purpose") }()`,
	noCrash:    `func() {}()`,
	spacer:     commentSpacer,
	not:        "!",
	compiled:   true,
}

func goLiteral(l *lexer) bool {
	if l.has("`") {
		l.emit(kindString, l.quotedEnd(l.at+1, "`", false, true))
		return true
	}
	return plainLiteral(l)
}

var (
	// goTestName matches "TestX", "Example" and "Fuzz_x", but not "Testify".
	goTestName = lazy.Regexp(`^(Test|Benchmark|Fuzz|Example)($|[^a-z])`)
	// goErrorValue matches "err", "io.EOF", "fmt.Errorf(", "ctx.Err(", "&ParseError{" and "wrap(err".
	goErrorValue = lazy.Regexp(`^&?(\w+\.)*(\w*(?i:err|error|errorf)|[eE]rr[A-Z]\w*|EOF)($|[({])|^errors\.|[(,]err[,)]`)
)

type goFinder struct {
	*outline
	file *ast.File
}

func findGo(o *outline) error {
	mode := parser.ParseComments | parser.SkipObjectResolution
	file, err := parser.ParseFile(gotoken.NewFileSet(), "", o.src, mode)
	if err != nil {
		return err
	}
	g := goFinder{o, file}
	o.ignoreTrailingCommas(nil)
	for i := range o.tokens {
		o.tokens[i].layout = o.tokens[i].layout || o.is(i, ";")
	}
	g.fixTypes()
	g.readDirectives()
	o.root.addSpan(roleImport, span{0, 2})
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
func (g goFinder) span(node ast.Node) span {
	return g.spanAt(int(node.Pos())-1, int(node.End())-1)
}

func (g goFinder) fixTypes() {
	ast.Inspect(g.file, func(node ast.Node) bool {
		switch node.(type) {
		case *ast.ArrayType, *ast.MapType, *ast.StructType, *ast.FuncType, *ast.InterfaceType, *ast.ChanType:
			g.fix(g.span(node))
			return false
		}
		return true
	})
}

// readDirectives keeps build tags and other //go: comments.
func (g goFinder) readDirectives() {
	var directives []string
	for _, group := range g.file.Comments {
		for _, comment := range group.List {
			if strings.HasPrefix(comment.Text, "//go:") {
				directives = append(directives, comment.Text)
			}
		}
	}
	g.directives = strings.Join(directives, "\n")
}

func (g goFinder) declarations(d *ast.GenDecl) {
	for _, spec := range d.Specs {
		u := g.root.addSpan(roleDeclaration, g.span(spec))
		switch s := spec.(type) {
		case *ast.ImportSpec:
			u.role = roleImport
			if s.Path.Value == `"C"` {
				u.key = d.Doc.Text() + s.Doc.Text()
			}
		case *ast.TypeSpec:
			u.role = roleContainer
			u.name = s.Name.Name
			u.defines = goMemberNames(s.Type)
		case *ast.ValueSpec:
			for _, name := range s.Names {
				u.defines = append(u.defines, name.Name)
			}
			if len(s.Values) > 0 {
				u.value = span{g.span(s.Values[0]).from, u.to}
			}
			g.closures(u, s)
		}
	}
}

func goMemberNames(typ ast.Expr) []string {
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

func (g goFinder) function(d *ast.FuncDecl) {
	u := g.root.addSpan(roleFunction, g.span(d))
	u.name = d.Name.Name
	if goTestName.MatchString(u.name) && u.name != "TestMain" {
		u.test = u.name
	}
	if strings.HasPrefix(u.name, "Example") && d.Body != nil {
		u.key = g.expectedOutput(u)
	}
	if d.Recv != nil && len(d.Recv.List) > 0 {
		receiver := g.span(d.Recv.List[0].Type).from
		for g.is(receiver, "*", "(") {
			receiver++
		}
		u.name = g.text(receiver) + "." + u.name
	}
	if d.Body != nil {
		g.functionBody(u, d.Type, d.Body)
	}
}

// expectedOutput returns the last comment of an example, if it is the one that go test compares with.
func (g goFinder) expectedOutput(example *unit) string {
	comments := g.src[g.tokens[example.to-2].end:g.tokens[example.to-1].start]
	_, output, _ := strings.Cut(comments, "utput:")
	return strings.Join(strings.Fields(output), " ")
}

func (g goFinder) functionBody(u *unit, signature *ast.FuncType, body *ast.BlockStmt) {
	u.signature = signature
	if signature.Results != nil {
		u.valueType = g.span(signature.Results)
	}
	u.body = g.span(body)
	u.site = g.siteAfter(u.body.from, beforeStatement)
	g.statements(u, body.List)
}

// closures finds the function literals in some nodes, which may be nil.
func (g goFinder) closures(parent *unit, nodes ...ast.Node) {
	for _, node := range nodes {
		if node == nil {
			continue
		}
		ast.Inspect(node, func(node ast.Node) bool {
			literal, ok := node.(*ast.FuncLit)
			if ok {
				g.functionBody(parent.addSpan(roleClosure, g.span(literal.Body)), literal.Type, literal.Body)
			}
			return !ok
		})
	}
}
