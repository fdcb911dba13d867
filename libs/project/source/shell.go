package source

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var shellLanguage = &language{
	lexicon:    lexicon{lineComments: []string{"#"}, operators: words("&& || ;; << >>"), literal: plainLiteral},
	tokenize:   tokenizeShell,
	find:       findShell,
	marks:      shellMarks,
	nudge:      shellNudge,
	negate:     wrapTwins{wrap{"! { ", "; }"}, wrap{"{ ", "; }"}},
	forceFalse: wrapTwins{wrap{"{ ", "; } && false"}, wrap{"{ ", "; } && true"}},
	forceTrue:  wrapTwins{wrap{"{ ", "; } || true"}, wrap{"{ { ", "; }; }"}},
	skip:       wrapTwins{wrap{"true || ", ""}, wrap{"{ ", "; }"}},
	crash:      "exit 97",
	noCrash:    ":",
	spacer:     " \\\n ",
}

var inShellBraces = siteForm{open: "{ ", joint: "; ", close: "; }"}

type shellFinder struct{ *outline }

func findShell(o *outline) error {
	shellFinder{o}.statements(o.root, o.script.Stmts)
	return nil
}

func (s shellFinder) span(node syntax.Node) span {
	return s.spanAt(offsetOf(node.Pos()), offsetOf(node.End()))
}

// statementSpan leaves out the semicolon after a statement, and the text of its here-documents.
func (s shellFinder) statementSpan(statement *syntax.Stmt) span {
	end := offsetOf(statement.Pos())
	switch command := statement.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		end = s.end(s.statementSpan(command.Y))
	default:
		end = offsetOf(command.End())
	}
	for _, redirect := range statement.Redirs {
		end = max(end, offsetOf(redirect.Word.End()))
	}
	if statement.Background {
		end = offsetOf(statement.Semicolon) + 1
	}
	return s.spanAt(offsetOf(statement.Pos()), end)
}

func (s shellFinder) statements(parent *unit, list []*syntax.Stmt) {
	for _, statement := range list {
		u := parent.addSpan(roleStatement, s.statementSpan(statement))
		u.site = s.siteAround(u.span, beforeStatement)
		s.command(u, statement)
		// No command can run between a pipeline and the reading of its statuses.
		if header := s.header(u); strings.Contains(header, "PIPESTATUS") || strings.Contains(header, `$_"`) {
			u.site, u.unmarkable = nil, true
		}
	}
}

// header returns the text of a unit up to its first child.
func (s shellFinder) header(u *unit) string {
	if len(u.children) > 0 {
		return s.joined(span{u.from, u.children[0].from})
	}
	return s.joined(u.span)
}

func (s shellFinder) command(u *unit, statement *syntax.Stmt) {
	switch c := statement.Cmd.(type) {
	case *syntax.FuncDecl:
		u.role = roleFunction
		u.name = c.Name.Value
		if strings.HasPrefix(u.name, "test") {
			u.test = u.name
		}
		u.site = nil
		u.body = s.statementSpan(c.Body)
		switch body := c.Body.Cmd.(type) {
		case *syntax.Block:
			s.statements(u, body.Stmts)
		case *syntax.Subshell:
			s.statements(u, body.Stmts)
		default:
			s.statements(u, []*syntax.Stmt{c.Body})
			u.children[0].site = s.siteAround(u.body, inShellBraces)
		}
	case *syntax.Block:
		s.statements(u, c.Stmts)
	case *syntax.Subshell:
		s.statements(u, c.Stmts)
	case *syntax.IfClause:
		s.ifClause(u, c)
	case *syntax.WhileClause:
		u.role = roleLoop
		if !c.Until {
			s.setCondition(u, c.Cond)
		}
		s.statements(u, c.Do)
	case *syntax.ForClause:
		u.role = roleLoop
		s.statements(u, c.Do)
	case *syntax.CaseClause:
		for _, item := range c.Items {
			label := u.addClause(roleLabel, s.span(item.Patterns[0]).from)
			s.statements(label, item.Stmts)
			label.to = s.span(item.Patterns[len(item.Patterns)-1]).to
			if n := len(label.children); n > 0 {
				label.to = label.children[n-1].to
			}
		}
	case *syntax.BinaryCmd:
		s.list(u, c)
	case *syntax.CallExpr, *syntax.DeclClause:
		s.simpleCommand(u, statement)
	}
}

func (s shellFinder) setCondition(u *unit, list []*syntax.Stmt) {
	if len(list) == 0 {
		return
	}
	last := list[len(list)-1]
	if condition := s.statementSpan(last); !last.Background && !s.holdsHeredoc(condition) {
		u.condition = condition
	}
}

func (s shellFinder) ifClause(u *unit, c *syntax.IfClause) {
	if len(c.Cond) > 0 {
		u.role = roleIf
		s.setCondition(u, c.Cond)
	}
	s.statements(u, c.Then)
	if c.Else == nil {
		return
	}
	otherwise := u.addClause(roleLabel, s.span(c.Else).from)
	otherwise.to = s.spanAt(0, offsetOf(c.FiPos)).to
	if len(c.Else.Cond) > 0 {
		otherwise.site = s.siteAround(s.statementSpan(c.Else.Cond[0]), beforeStatement)
	}
	s.ifClause(otherwise, c.Else)
}

// list reads a pipeline or a list. In "a && b" and "a || b", b is the body of a condition.
func (s shellFinder) list(u *unit, c *syntax.BinaryCmd) {
	if c.Op != syntax.AndStmt && c.Op != syntax.OrStmt {
		for _, side := range []*syntax.Stmt{c.X, c.Y} {
			if _, isSimple := side.Cmd.(*syntax.CallExpr); !isSimple {
				part := u.addSpan(roleLabel, s.statementSpan(side))
				s.command(part, side)
			}
		}
		return
	}
	body := s.statementSpan(c.Y)
	if s.holdsHeredoc(u.span) || s.is(body.from, "true", ":") {
		return
	}
	u.role = roleIf
	branch := u
	if c.Op == syntax.OrStmt {
		branch = u.addClause(roleLabel, body.from-1)
		branch.to = body.to
	}
	s.setCondition(u, []*syntax.Stmt{c.X})
	if block, ok := c.Y.Cmd.(*syntax.Block); ok {
		s.statements(branch, block.Stmts)
		return
	}
	last := branch.addSpan(roleStatement, body)
	last.site = s.siteAround(body, inShellBraces)
	s.command(last, c.Y)
}

func (s shellFinder) simpleCommand(u *unit, statement *syntax.Stmt) {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 {
		s.assignment(u)
		return
	}
	u.skippable = !statement.Background && !statement.Negated && !s.holdsHeredoc(u.span)
	name := s.span(call.Args[0]).from
	last := s.span(call.Args[len(call.Args)-1])
	switch s.text(name) {
	case "source", ".", "set", "shopt":
		if u.parent == s.root && !s.is(name+1, "--") {
			u.role = roleImport
		}
	case "exit", "return":
		u.effect = effectLeave
		if len(call.Args) > 1 && !s.is(name+1, "0") {
			u.effect = effectFail
		}
	case "die", "fail", "fatal", "abort":
		u.effect = effectFail
	case "break", "continue":
		u.effect = effectLeave
	case "usage", "log", "warn", "error":
		u.effect = effectReport
	case "echo", "printf":
		u.effect = effectReport
		if len(statement.Redirs) == 0 && len(call.Args) > 1 {
			u.value = last
		}
	}
}

// assignment reads "a=1" or "local a=1". At the top level it is a declaration, unless it runs a command.
func (s shellFinder) assignment(u *unit) {
	equals := s.search(u.span, "=")
	if equals+1 < u.to && !s.is(equals+1, "(") && s.touchesPrevious(equals+1) {
		u.value = span{equals + 1, equals + 2}
	}
	text := s.joined(u.span)
	if u.function == nil && equals < u.to {
		u.defines = []string{s.text(equals - 1)}
	}
	runsCommand := strings.Contains(text, "$(") || strings.Contains(text, "`")
	onlyDeclares := !strings.Contains(text, "=") && s.is(u.from, "local", "declare", "typeset")
	if onlyDeclares || u.parent == s.root && !runsCommand {
		u.role = roleDeclaration
	}
}
