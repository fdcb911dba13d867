package python

import (
	"path"
	"strings"

	"github.com/r1/r1/libs/project/source"
)

// simpleLine reads the simple statements up to the end of a line.
func (p finder) simpleLine(parent *source.Unit, from int, scope blockScope) int {
	end := p.lineEnd(from)
	for from < end {
		s := source.Between(from, p.Search(source.Between(from, end), ";"))
		p.WithoutSemicolon(source.Between(from, min(s.To+1, end)))
		if p.isDocstring(s) {
			for i := s.From; i < s.To; i++ {
				p.Tokens[i].Layout = true
			}
		} else {
			p.simpleStatement(parent.AddSpan(source.RoleStatement, s), scope)
		}
		from = s.To + 1
	}
	return end
}

// isDocstring reports whether a statement is nothing but plain strings.
func (p finder) isDocstring(s source.Span) bool {
	if p.Is(s.From, "(") && p.After(s.From) == s.To {
		s = p.Inside(s.From)
	}
	for i := s.From; i < s.To; i++ {
		if !p.IsKind(i, source.KindString) || strings.HasPrefix(p.Text(i), "f") {
			return false
		}
	}
	return true
}

func (p finder) simpleStatement(u *source.Unit, scope blockScope) {
	u.Site = p.SiteAround(u.Span, source.BeforeStatement)
	u.Effect = p.EffectOf(u.Span)
	switch p.Text(u.From) {
	case "import", "from":
		u.Role = source.RoleImport
		p.importedNames(u)
	case "global", "nonlocal":
		u.Role = source.RoleDeclaration
	case "pass", "...":
		if u.Parent.IsDefinition() || scope.declares {
			u.Role = source.RoleDeclaration
		}
	case "return", "yield":
		u.Value = source.Between(u.From+1, u.To)
		if p.Is(u.From+1, "from") {
			u.Value.From++
		}
		if u.Effect == source.EffectOther {
			u.Effect = source.EffectReturn
		}
		u.Skippable = u.Effect == source.EffectLeave
	case "assert", "raise", "del", "break", "continue":
		u.Skippable = true
	default:
		p.assignmentOrCall(u, scope)
	}
	p.IgnoreOuterParentheses(u.Value)
	if scope.neverRuns && u.Role != source.RoleImport {
		u.Role = source.RoleDeclaration
		u.Value = source.Span{}
	}
}

// importedNames records what a package's __init__.py exports by importing it.
func (p finder) importedNames(u *source.Unit) {
	names := source.Between(p.Search(u.Span, "import")+1, u.To)
	p.IgnoreOuterParentheses(names)
	if path.Base(p.Path) != "__init__.py" || u.Function != nil {
		return
	}
	for i := names.From; i < names.To; i++ {
		if p.IsWord(i) && (i == u.To-1 || p.Is(i+1, ",", ")")) {
			u.Defines = append(u.Defines, p.Text(i))
		}
	}
}

func (p finder) assignmentOrCall(u *source.Unit, scope blockScope) {
	beforeLambda := source.Between(u.From, p.Search(u.Span, "lambda"))
	operator := p.Search(beforeLambda, source.AssignmentOperators...)
	annotation := p.Search(source.Between(u.From, operator), ":")
	isAssignment := operator < beforeLambda.To
	if !isAssignment && annotation == operator {
		u.Skippable = true
		if p.Is(u.From, "__all__") {
			u.Role = source.RoleImport
		}
		return
	}
	p.Fix(source.Between(annotation, operator))
	for isAssignment {
		u.Value = source.Between(operator+1, u.To)
		operator = p.Search(source.Between(operator+1, beforeLambda.To), "=")
		isAssignment = operator < beforeLambda.To
	}
	u.Skippable = !u.Value.Empty() && (!p.Is(u.Value.From-1, "=") || p.Is(annotation-1, "]"))
	switch {
	case p.Is(u.From, "__all__"):
		u.Role = source.RoleImport
	case scope.declares:
		u.Role = source.RoleDeclaration
		for _, target := range p.Items(source.Between(u.From, annotation)) {
			if target.To-target.From == 1 {
				u.Defines = append(u.Defines, p.Text(target.From))
			}
		}
	case u.Value.Empty():
		u.Role = source.RoleDeclaration
	case p.Is(u.From, "self") && annotation == u.From+3:
		u.Defines = []string{p.Text(u.From + 2)}
	}
	if p.Is(u.Value.From, "lambda") && !u.Value.Empty() && !scope.neverRuns {
		p.namedLambda(u)
	}
}

// namedLambda measures the body in "double = lambda x: 2 * x".
func (p finder) namedLambda(u *source.Unit) {
	body := source.Between(p.Search(u.Value, ":")+1, u.To)
	hasLambdaDefault := p.Contains(source.Between(u.Value.From+1, body.From), "lambda")
	if body.Empty() || p.Search(body, ",") < body.To || hasLambdaDefault {
		return
	}
	result := u.AddSpan(source.RoleClosure, body).AddSpan(source.RoleStatement, body)
	result.Effect = source.EffectReturn
	result.Value = body
	result.Site = p.SiteAround(body, beforeExpression)
}
