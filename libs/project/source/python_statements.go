package source

import (
	"path"
	"strings"
)

// simpleLine reads the simple statements up to the end of a line.
func (p pythonFinder) simpleLine(parent *unit, from int, scope pythonScope) int {
	end := p.lineEnd(from)
	for from < end {
		s := span{from, p.search(span{from, end}, ";")}
		p.withoutSemicolon(span{from, min(s.to+1, end)})
		if p.isDocstring(s) {
			for i := s.from; i < s.to; i++ {
				p.tokens[i].layout = true
			}
		} else {
			p.simpleStatement(parent.addSpan(roleStatement, s), scope)
		}
		from = s.to + 1
	}
	return end
}

// isDocstring reports whether a statement is nothing but plain strings.
func (p pythonFinder) isDocstring(s span) bool {
	if p.is(s.from, "(") && p.after(s.from) == s.to {
		s = p.inside(s.from)
	}
	for i := s.from; i < s.to; i++ {
		if !p.isKind(i, kindString) || strings.HasPrefix(p.text(i), "f") {
			return false
		}
	}
	return true
}

func (p pythonFinder) simpleStatement(u *unit, scope pythonScope) {
	u.site = p.siteAround(u.span, beforeStatement)
	u.effect = p.effectOf(u.span)
	switch p.text(u.from) {
	case "import", "from":
		u.role = roleImport
		p.importedNames(u)
	case "global", "nonlocal":
		u.role = roleDeclaration
	case "pass", "...":
		if u.parent.isDefinition() || scope.declares {
			u.role = roleDeclaration
		}
	case "return", "yield":
		u.value = span{u.from + 1, u.to}
		if p.is(u.from+1, "from") {
			u.value.from++
		}
		if u.effect == effectOther {
			u.effect = effectReturn
		}
		u.skippable = u.effect == effectLeave
	case "assert", "raise", "del", "break", "continue":
		u.skippable = true
	default:
		p.assignmentOrCall(u, scope)
	}
	p.ignoreOuterParentheses(u.value)
	if scope.neverRuns && u.role != roleImport {
		u.role = roleDeclaration
		u.value = span{}
	}
}

// importedNames records what a package's __init__.py exports by importing it.
func (p pythonFinder) importedNames(u *unit) {
	names := span{p.search(u.span, "import") + 1, u.to}
	p.ignoreOuterParentheses(names)
	if path.Base(p.path) != "__init__.py" || u.function != nil {
		return
	}
	for i := names.from; i < names.to; i++ {
		if p.isWord(i) && (i == u.to-1 || p.is(i+1, ",", ")")) {
			u.defines = append(u.defines, p.text(i))
		}
	}
}

func (p pythonFinder) assignmentOrCall(u *unit, scope pythonScope) {
	beforeLambda := span{u.from, p.search(u.span, "lambda")}
	operator := p.search(beforeLambda, assignmentOperators...)
	annotation := p.search(span{u.from, operator}, ":")
	isAssignment := operator < beforeLambda.to
	if !isAssignment && annotation == operator {
		u.skippable = true
		if p.is(u.from, "__all__") {
			u.role = roleImport
		}
		return
	}
	p.fix(span{annotation, operator})
	for isAssignment {
		u.value = span{operator + 1, u.to}
		operator = p.search(span{operator + 1, beforeLambda.to}, "=")
		isAssignment = operator < beforeLambda.to
	}
	u.skippable = !u.value.empty() && (!p.is(u.value.from-1, "=") || p.is(annotation-1, "]"))
	switch {
	case p.is(u.from, "__all__"):
		u.role = roleImport
	case scope.declares:
		u.role = roleDeclaration
		for _, target := range p.items(span{u.from, annotation}) {
			if target.to-target.from == 1 {
				u.defines = append(u.defines, p.text(target.from))
			}
		}
	case u.value.empty():
		u.role = roleDeclaration
	case p.is(u.from, "self") && annotation == u.from+3:
		u.defines = []string{p.text(u.from + 2)}
	}
	if p.is(u.value.from, "lambda") && !u.value.empty() && !scope.neverRuns {
		p.namedLambda(u)
	}
}

// namedLambda measures the body in "double = lambda x: 2 * x".
func (p pythonFinder) namedLambda(u *unit) {
	body := span{p.search(u.value, ":") + 1, u.to}
	hasLambdaDefault := p.contains(span{u.value.from + 1, body.from}, "lambda")
	if body.empty() || p.search(body, ",") < body.to || hasLambdaDefault {
		return
	}
	result := u.addSpan(roleClosure, body).addSpan(roleStatement, body)
	result.effect = effectReturn
	result.value = body
	result.site = p.siteAround(body, beforeExpression)
}
