package golang

import (
	"go/ast"
	gotoken "go/token"
	"strings"

	"github.com/r1/r1/libs/project/source"
)

func (g finder) statements(parent *source.Unit, list []ast.Stmt) {
	for _, statement := range list {
		g.statement(parent, statement)
	}
}

func (g finder) statement(parent *source.Unit, statement ast.Stmt) {
	whole := g.span(statement)
	for {
		labeled, ok := statement.(*ast.LabeledStmt)
		if !ok {
			break
		}
		statement = labeled.Stmt
	}
	switch s := statement.(type) {
	case *ast.EmptyStmt:
		return
	case *ast.BlockStmt:
		g.statements(parent, s.List)
		return
	}
	u := parent.AddSpan(source.RoleStatement, whole)
	// A loop's label must stay next to the loop.
	u.Site = g.SiteAround(whole, source.BeforeStatement)
	switch s := statement.(type) {
	case *ast.IfStmt:
		g.ifStatement(u, s)
	case *ast.ForStmt:
		u.Role = source.RoleLoop
		if s.Cond != nil {
			u.Condition = g.span(s.Cond)
		}
		g.closures(u, s.Init, s.Cond, s.Post)
		g.statements(u, s.Body.List)
	case *ast.RangeStmt:
		u.Role = source.RoleLoop
		g.closures(u, s.X)
		g.statements(u, s.Body.List)
	case *ast.SwitchStmt:
		g.closures(u, s.Init, s.Tag)
		g.cases(u, s.Body)
	case *ast.TypeSwitchStmt:
		g.closures(u, s.Init, s.Assign)
		g.cases(u, s.Body)
	case *ast.SelectStmt:
		g.cases(u, s.Body)
	default:
		u.Site = g.SiteAround(g.span(statement), source.BeforeStatement)
		g.simpleStatement(u, statement)
		u.Skippable = u.Skippable && whole == g.span(statement)
	}
}

func (g finder) ifStatement(u *source.Unit, s *ast.IfStmt) {
	u.Role = source.RoleIf
	u.Condition = g.span(s.Cond)
	u.HandlesError = source.ErrorCondition.MatchString(g.Opening(u.Condition))
	g.closures(u, s.Init, s.Cond)
	g.statements(u, s.Body.List)
	if s.Else == nil {
		return
	}
	rest := g.span(s.Else)
	otherwise := u.AddClause(source.RoleLabel, rest.From-1)
	otherwise.To = rest.To
	switch e := s.Else.(type) {
	case *ast.IfStmt:
		otherwise.Site = g.SiteAround(rest, source.InBraces)
		g.ifStatement(otherwise, e)
	case *ast.BlockStmt:
		g.statements(otherwise, e.List)
	}
}

func (g finder) cases(parent *source.Unit, body *ast.BlockStmt) {
	for _, clause := range body.List {
		whole := g.span(clause)
		u := parent.AddClause(source.RoleLabel, whole.From)
		u.To = whole.To
		switch c := clause.(type) {
		case *ast.CaseClause:
			g.statements(u, c.Body)
		case *ast.CommClause:
			g.statements(u, c.Body)
		}
	}
}

func (g finder) simpleStatement(u *source.Unit, statement ast.Stmt) {
	u.Effect = g.EffectOf(u.Span)
	g.closures(u, statement)
	switch s := statement.(type) {
	case *ast.DeclStmt:
		if !g.Is(u.From, "var") || !g.Contains(u.Span, "=") {
			u.Role = source.RoleDeclaration
			u.Value = source.Between(g.Search(u.Span, "=", "("), u.To)
		}
	case *ast.AssignStmt:
		u.Skippable = s.Tok != gotoken.DEFINE
		// The nudge takes the address of what was assigned, which an element of a map does not have.
		if target := g.span(s.Lhs[0]); g.IsWord(target.To-1) && !g.Is(target.From, "_") && !g.Contains(target, "(") {
			u.Value = target
		}
	case *ast.ReturnStmt:
		if g.returnsError(u, s) {
			u.Effect = source.EffectFail
		}
	case *ast.BranchStmt:
		u.Skippable = s.Tok != gotoken.FALLTHROUGH
	default:
		u.Skippable = true
	}
}

// returnsError reports whether a return statement gives back an error, and computes nothing else.
func (g finder) returnsError(u *source.Unit, s *ast.ReturnStmt) bool {
	results := u.Function.Node.(*ast.FuncType).Results
	if results.NumFields() == 0 {
		return false
	}
	lastType := g.Joined(g.span(results.List[len(results.List)-1].Type))
	if !strings.HasSuffix(strings.ToLower(lastType), "error") {
		return false
	}
	if len(s.Results) == 0 {
		return u.Parent.HandlesError
	}
	last := len(s.Results) - 1
	if len(s.Results) != results.NumFields() || !errorValue.MatchString(g.Joined(g.span(s.Results[last]))) {
		return false
	}
	for _, result := range s.Results[:last] {
		if !g.isPlaceholder(result) {
			return false
		}
	}
	return true
}

// isPlaceholder reports whether a result that goes with an error is a zero value or a variable.
func (g finder) isPlaceholder(result ast.Expr) bool {
	switch r := result.(type) {
	case *ast.Ident, *ast.SelectorExpr:
		return true
	case *ast.CompositeLit:
		return len(r.Elts) == 0
	}
	return zeroValues.Has(g.Opening(g.span(result)))
}

var zeroValues = source.Words(`0 0.0 -1 "" *new(T) math.NaN()`)
