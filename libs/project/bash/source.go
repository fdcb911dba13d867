package bash

import (
	"strings"

	"github.com/r1/r1/libs/project/source"

	"mvdan.cc/sh/v3/syntax"
)

var language = &source.Language{
	Extensions:   ".sh .bash .bats",
	Interpreters: "sh bash dash ksh bats",
	Lexicon:      source.Lexicon{Comments: source.HashComments, Operators: "&& || ;; << >>", Literal: source.PlainLiteral},
	Tokenize:     tokenizeShell,
	Find:         findShell,
	Marks:        marks,
	Nudge:        nudgeValue,
	Negate:       source.Wrapping("! { …; }", "{ …; }"),
	ForceFalse:   source.Wrapping("{ …; } && false", "{ …; } && true"),
	ForceTrue:    source.Wrapping("{ …; } || true", "{ { …; }; }"),
	Skip:         source.Wrapping("true || …", "{ …; }"),
	Crash:        "exit 97",
	NoCrash:      ":",
	IsAnchored:   holdsHeredoc,
	JoinsWords:   true,
	Spacer:       " \\\n ",
}

var inShellBraces = source.SiteForm{Open: "{ ", Joint: "; ", Close: "; }"}

type finder struct{ *source.Outline }

func findShell(o *source.Outline) error {
	finder{o}.statements(o.Root, o.Root.Node.(*syntax.File).Stmts)
	return nil
}

func (s finder) span(node syntax.Node) source.Span {
	return s.SpanAt(offsetOf(node.Pos()), offsetOf(node.End()))
}

// statementSpan leaves out the semicolon after a statement, and the text of its here-documents.
func (s finder) statementSpan(statement *syntax.Stmt) source.Span {
	end := offsetOf(statement.Pos())
	switch command := statement.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		end = s.End(s.statementSpan(command.Y))
	default:
		end = offsetOf(command.End())
	}
	for _, redirect := range statement.Redirs {
		end = max(end, offsetOf(redirect.Word.End()))
	}
	if statement.Background {
		end = offsetOf(statement.Semicolon) + 1
	}
	return s.SpanAt(offsetOf(statement.Pos()), end)
}

func (s finder) statements(parent *source.Unit, list []*syntax.Stmt) {
	for _, statement := range list {
		u := parent.AddSpan(source.RoleStatement, s.statementSpan(statement))
		u.Site = s.SiteAround(u.Span, source.BeforeStatement)
		s.command(u, statement)
		// No command can run between a pipeline and the reading of its statuses.
		if header := s.header(u); strings.Contains(header, "PIPESTATUS") || strings.Contains(header, `$_"`) {
			u.Site, u.Unmarkable = nil, true
		}
	}
}

// header returns the text of a unit up to its first child.
func (s finder) header(u *source.Unit) string {
	if len(u.Children) > 0 {
		return s.Joined(source.Between(u.From, u.Children[0].From))
	}
	return s.Joined(u.Span)
}

func (s finder) command(u *source.Unit, statement *syntax.Stmt) {
	switch c := statement.Cmd.(type) {
	case *syntax.FuncDecl:
		u.Role = source.RoleFunction
		u.Name = c.Name.Value
		if strings.HasPrefix(u.Name, "test") {
			u.Test = u.Name
		}
		u.Site = nil
		u.Body = s.statementSpan(c.Body)
		switch body := c.Body.Cmd.(type) {
		case *syntax.Block:
			s.statements(u, body.Stmts)
		case *syntax.Subshell:
			s.statements(u, body.Stmts)
		default:
			s.statements(u, []*syntax.Stmt{c.Body})
			u.Children[0].Site = s.SiteAround(u.Body, inShellBraces)
		}
	case *syntax.TestDecl:
		u.Role = source.RoleFunction
		u.Name = strings.Trim(s.Source(s.span(c.Description)), `"'`)
		if !strings.ContainsAny(u.Name, `$\`) { // Otherwise the runner reports it under another name.
			u.Test = u.Name
		}
		u.Site = nil
		s.command(u, c.Body)
	case *syntax.Block:
		s.statements(u, c.Stmts)
	case *syntax.Subshell:
		s.statements(u, c.Stmts)
	case *syntax.IfClause:
		s.ifClause(u, c)
	case *syntax.WhileClause:
		u.Role = source.RoleLoop
		if !c.Until {
			s.setCondition(u, c.Cond)
		}
		s.statements(u, c.Do)
	case *syntax.ForClause:
		u.Role = source.RoleLoop
		s.statements(u, c.Do)
	case *syntax.CaseClause:
		for _, item := range c.Items {
			label := u.AddClause(source.RoleLabel, s.span(item.Patterns[0]).From)
			s.statements(label, item.Stmts)
			label.To = s.span(item.Patterns[len(item.Patterns)-1]).To
			if n := len(label.Children); n > 0 {
				label.To = label.Children[n-1].To
			}
		}
	case *syntax.BinaryCmd:
		s.list(u, c)
	case *syntax.CallExpr, *syntax.DeclClause:
		s.simpleCommand(u, statement)
	}
}

func (s finder) setCondition(u *source.Unit, list []*syntax.Stmt) {
	if len(list) == 0 {
		return
	}
	last := list[len(list)-1]
	if condition := s.statementSpan(last); !last.Background && !holdsHeredoc(s.Outline, condition) {
		u.Condition = condition
	}
}

func (s finder) ifClause(u *source.Unit, c *syntax.IfClause) {
	if len(c.Cond) > 0 {
		u.Role = source.RoleIf
		s.setCondition(u, c.Cond)
	}
	s.statements(u, c.Then)
	if c.Else == nil {
		return
	}
	otherwise := u.AddClause(source.RoleLabel, s.span(c.Else).From)
	otherwise.To = s.SpanAt(0, offsetOf(c.FiPos)).To
	if len(c.Else.Cond) > 0 {
		otherwise.Site = s.SiteAround(s.statementSpan(c.Else.Cond[0]), source.BeforeStatement)
	}
	s.ifClause(otherwise, c.Else)
}

// list reads a pipeline or a list. In "a && b" and "a || b", b is the body of a condition.
func (s finder) list(u *source.Unit, c *syntax.BinaryCmd) {
	if c.Op != syntax.AndStmt && c.Op != syntax.OrStmt {
		for _, side := range []*syntax.Stmt{c.X, c.Y} {
			if _, isSimple := side.Cmd.(*syntax.CallExpr); !isSimple {
				part := u.AddSpan(source.RoleLabel, s.statementSpan(side))
				s.command(part, side)
			}
		}
		return
	}
	body := s.statementSpan(c.Y)
	if holdsHeredoc(s.Outline, u.Span) || s.Is(body.From, "true", ":") {
		return
	}
	u.Role = source.RoleIf
	branch := u
	if c.Op == syntax.OrStmt {
		branch = u.AddClause(source.RoleLabel, body.From-1)
		branch.To = body.To
	}
	s.setCondition(u, []*syntax.Stmt{c.X})
	if block, ok := c.Y.Cmd.(*syntax.Block); ok {
		s.statements(branch, block.Stmts)
		return
	}
	last := branch.AddSpan(source.RoleStatement, body)
	last.Site = s.SiteAround(body, inShellBraces)
	s.command(last, c.Y)
}

func (s finder) simpleCommand(u *source.Unit, statement *syntax.Stmt) {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 {
		s.assignment(u)
		return
	}
	u.Skippable = !statement.Background && !statement.Negated && !holdsHeredoc(s.Outline, u.Span)
	name := s.span(call.Args[0]).From
	last := s.span(call.Args[len(call.Args)-1])
	switch s.Text(name) {
	case "source", ".", "set", "shopt":
		if u.Parent == s.Root && !s.Is(name+1, "--") {
			u.Role = source.RoleImport
		}
	case "exit", "return":
		u.Effect = source.EffectLeave
		if len(call.Args) > 1 && !s.Is(name+1, "0") {
			u.Effect = source.EffectFail
		}
	case "die", "fail", "fatal", "abort":
		u.Effect = source.EffectFail
	case "break", "continue":
		u.Effect = source.EffectLeave
	case "usage", "log", "warn", "error":
		u.Effect = source.EffectReport
	case "echo", "printf":
		u.Effect = source.EffectReport
		if len(statement.Redirs) == 0 && len(call.Args) > 1 {
			u.Value = last
		}
	}
}

// assignment reads "a=1" or "local a=1". At the top level it is a declaration, unless it runs a command.
func (s finder) assignment(u *source.Unit) {
	equals := s.Search(u.Span, "=")
	if equals+1 < u.To && !s.Is(equals+1, "(") && s.TouchesPrevious(equals+1) {
		u.Value = source.Between(equals+1, equals+2)
	}
	text := s.Joined(u.Span)
	if u.Function == nil && equals < u.To {
		u.Defines = []string{s.Text(equals - 1)}
	}
	runsCommand := strings.Contains(text, "$(") || strings.Contains(text, "`")
	onlyDeclares := !strings.Contains(text, "=") && s.Is(u.From, "local", "declare", "typeset")
	if onlyDeclares || u.Parent == s.Root && !runsCommand {
		u.Role = source.RoleDeclaration
	}
}
