package source

import (
	"go/ast"
	gotoken "go/token"
	"strings"
)

func (g goFinder) statements(parent *unit, list []ast.Stmt) {
	for _, statement := range list {
		g.statement(parent, statement)
	}
}

func (g goFinder) statement(parent *unit, statement ast.Stmt) {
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
	u := parent.addSpan(roleStatement, whole)
	// A loop's label must stay next to the loop.
	u.site = g.siteAround(whole, beforeStatement)
	switch s := statement.(type) {
	case *ast.IfStmt:
		g.ifStatement(u, s)
	case *ast.ForStmt:
		u.role = roleLoop
		if s.Cond != nil {
			u.condition = g.span(s.Cond)
		}
		g.closures(u, s.Init, s.Cond, s.Post)
		g.statements(u, s.Body.List)
	case *ast.RangeStmt:
		u.role = roleLoop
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
		u.site = g.siteAround(g.span(statement), beforeStatement)
		g.simpleStatement(u, statement)
		u.skippable = u.skippable && whole == g.span(statement)
	}
}

func (g goFinder) ifStatement(u *unit, s *ast.IfStmt) {
	u.role = roleIf
	u.condition = g.span(s.Cond)
	u.handlesError = errorCondition.MatchString(g.opening(u.condition))
	g.closures(u, s.Init, s.Cond)
	g.statements(u, s.Body.List)
	if s.Else == nil {
		return
	}
	rest := g.span(s.Else)
	otherwise := u.addClause(roleLabel, rest.from-1)
	otherwise.to = rest.to
	switch e := s.Else.(type) {
	case *ast.IfStmt:
		otherwise.site = g.siteAround(rest, inBraces)
		g.ifStatement(otherwise, e)
	case *ast.BlockStmt:
		g.statements(otherwise, e.List)
	}
}

func (g goFinder) cases(parent *unit, body *ast.BlockStmt) {
	for _, clause := range body.List {
		whole := g.span(clause)
		u := parent.addClause(roleLabel, whole.from)
		u.to = whole.to
		switch c := clause.(type) {
		case *ast.CaseClause:
			g.statements(u, c.Body)
		case *ast.CommClause:
			g.statements(u, c.Body)
		}
	}
}

func (g goFinder) simpleStatement(u *unit, statement ast.Stmt) {
	u.effect = g.effectOf(u.span)
	g.closures(u, statement)
	switch s := statement.(type) {
	case *ast.DeclStmt:
		if !g.is(u.from, "var") || !g.contains(u.span, "=") {
			u.role = roleDeclaration
			u.value = span{g.search(u.span, "=", "("), u.to}
		}
	case *ast.AssignStmt:
		u.skippable = s.Tok != gotoken.DEFINE
		// The nudge takes the address of what was assigned, which an element of a map does not have.
		if target := g.span(s.Lhs[0]); g.isWord(target.to-1) && !g.is(target.from, "_") && !g.contains(target, "(") {
			u.value = target
		}
	case *ast.ReturnStmt:
		if g.returnsError(u, s) {
			u.effect = effectFail
		}
	case *ast.BranchStmt:
		u.skippable = s.Tok != gotoken.FALLTHROUGH
	default:
		u.skippable = true
	}
}

// returnsError reports whether a return statement gives back an error, and computes nothing else.
func (g goFinder) returnsError(u *unit, s *ast.ReturnStmt) bool {
	results := u.function.signature.Results
	if results.NumFields() == 0 {
		return false
	}
	lastType := g.joined(g.span(results.List[len(results.List)-1].Type))
	if !strings.HasSuffix(strings.ToLower(lastType), "error") {
		return false
	}
	if len(s.Results) == 0 {
		return u.parent.handlesError
	}
	last := len(s.Results) - 1
	if len(s.Results) != results.NumFields() || !goErrorValue.MatchString(g.joined(g.span(s.Results[last]))) {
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
func (g goFinder) isPlaceholder(result ast.Expr) bool {
	switch r := result.(type) {
	case *ast.Ident, *ast.SelectorExpr:
		return true
	case *ast.CompositeLit:
		return len(r.Elts) == 0
	}
	return goZeroValues[g.opening(g.span(result))]
}

var goZeroValues = words(`0 0.0 -1 "" *new(T) math.NaN()`)
