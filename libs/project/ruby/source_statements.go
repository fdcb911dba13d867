package ruby

import (
	"strings"

	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	imports source.Words = "require require_relative autoload"
	// declarers say something of a class, and accessors define the methods that they name.
	declarers source.Words = "private public protected module_function private_constant private_class_method sig"
	accessors source.Words = "attr attr_reader attr_writer attr_accessor"
	// testBlocks take the title of a test or of a group.
	testBlocks source.Words = "it specify example scenario test describe context feature"
)

// declaration reads a statement that no test needs to run, and reports whether it is one.
func (f finder) declaration(u *source.Unit) bool {
	first := f.Text(u.From)
	switch {
	case u.Function != nil || !f.IsWord(u.From):
		return false
	case imports.Has(first):
		u.Role = source.RoleImport
	case declarers.Has(first):
		u.Role = source.RoleDeclaration
	case accessors.Has(first):
		u.Role = source.RoleDeclaration
		for i := u.From + 1; i < u.To; i++ {
			if f.IsKind(i, source.KindCharacter) {
				u.Defines = append(u.Defines, f.Text(i)[1:])
			}
		}
	case 'A' <= first[0] && first[0] <= 'Z' && f.Is(u.From+1, "="):
		u.Role = source.RoleDeclaration
		u.Defines = []string{first}
		u.Value = source.Between(u.From+2, u.To)
		f.nested(u, u.Value)
	default:
		return false
	}
	return true
}

// reporting matches "warn x", "puts x", "$stderr.puts x" and "Rails.logger.error x".
var reporting = lazy.Regexp(`^(warn|puts|(\$stderr|STDERR)\.\w+|([\w@]+\.)*@?logger&?\.\w+)\b`)

func (f finder) simple(u *source.Unit) {
	u.Skippable = true
	switch operator := f.Search(u.Span, source.AssignmentOperators...); {
	case f.Is(u.From, "raise", "fail", "abort"), f.EffectOf(u.Span) == source.EffectFail && !f.Is(u.From, "throw"):
		u.Effect = source.EffectFail
	case f.Is(u.From, "return", "next", "break", "retry", "redo") && u.To == u.From+1:
		u.Effect = source.EffectLeave
	case f.Is(u.From, "return", "next", "break"):
		u.Effect, u.Value, u.Skippable = source.EffectReturn, source.Between(u.From+1, u.To), false
	case reporting.MatchString(f.Opening(u.Span)):
		u.Effect = source.EffectReport
	case operator < u.To:
		u.Value = source.Between(operator+1, u.To)
	}
	f.nameTest(u)
	f.nested(u, u.Span)
}

// nameTest gives its title to a statement such as `it "adds" do`.
func (f finder) nameTest(u *source.Unit) {
	call := u.From
	if f.Is(call, "RSpec") {
		call += 2
	}
	title := source.Between(call+1, f.Search(u.Span, "do", "{"))
	if !testBlocks.Has(f.Text(call)) || title.Empty() || title.To == u.To {
		return
	}
	if f.Is(title.From, "(") {
		title = f.Inside(title.From)
	}
	title.To = f.Search(title, ",")
	switch written := f.Joined(title); {
	case strings.ContainsAny(written, `\`) || strings.Contains(written, "#{"):
		u.ComputedTest = true
	case f.IsKind(title.From, source.KindString) && title.To == title.From+1:
		u.Test = written[1 : len(written)-1]
	case written != "" && 'A' <= written[0] && written[0] <= 'Z':
		u.Test = written
	default:
		u.ComputedTest = true
	}
}

// nested finds the blocks and the compound statements in an expression.
func (f finder) nested(parent *source.Unit, s source.Span) {
	for i := s.From; i < s.To; i++ {
		switch {
		case !f.opens(i), f.Is(i, "(", "["):
			continue
		case f.Is(i, "do"), f.Is(i, "{") && f.takesBlock(i-1):
			f.block(parent, i)
		case f.Is(i, "{"):
			continue
		default:
			f.compound(parent.AddSpan(source.RoleStatement, source.Between(i, f.After(i))))
		}
		i = f.Tokens[i].Partner
	}
}

// takesBlock reports whether a brace after a token opens a block, and not a hash.
func (f finder) takesBlock(i int) bool {
	isCall := f.IsWord(i) && !f.Is(i, "return", "next", "break", "yield") || f.Is(i, ")", "]", "->")
	return isCall && !f.Tokens[i+1].StartsLine
}

func (f finder) block(parent *source.Unit, open int) {
	f.IgnoreBrackets(open)
	inside := f.Inside(open)
	switch {
	case f.Is(inside.From, "|"):
		inside.From = f.Search(source.Between(inside.From+1, inside.To), "|") + 1
	case f.Is(inside.From, "||"):
		inside.From++
	}
	// The parameters stay with the statement, so that a change to them is a change to it.
	closure := parent.AddSpan(source.RoleClosure, inside)
	f.body(closure, inside)
	if closure.Function != nil {
		f.giveResult(closure)
	}
}
