package python

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

// markHelper takes the directory and a range of numbers. It gives the module one name for each mark, which
// holds a function until the mark is written and None from then on. Mocks of os do not reach the posix module.
//
//go:embed helpers/mark.py.txt
var markHelper string

// pythonExec returns an expression that runs a helper in a namespace of its own, and whose value is None.
func pythonExec(helper string) string {
	return "exec(" + strconv.Quote(helper) + ", {'module': globals()})"
}

func marks(o *source.Outline, m source.Marking) (calls []string, helpers []source.Edit) {
	dir := source.Escaped([]byte(m.Dir), `\x%02x`)
	define := pythonExec(fmt.Sprintf(markHelper, dir, m.First, m.First+len(m.Units)))
	definition, runsEarlier := definitionSite(o, define)
	for i, u := range m.Units {
		call := fmt.Sprintf("(_r1_%[1]d and _r1_%[1]d())", m.First+i)
		if runsEarlier && o.Start(u.Span) < definition.Start {
			call = fmt.Sprintf("('_r1_%d' not in globals() and %s or %s)", m.First, define, call)
		}
		calls = append(calls, call)
	}
	return calls, []source.Edit{definition}
}

// definitionSite finds the first place for a statement of the module that moves no line: a line without code,
// or the start of a simple statement. It also reports whether the module may run code before that place.
func definitionSite(o *source.Outline, statement string) (definition source.Edit, runsEarlier bool) {
	for _, u := range o.Root.Children {
		if o.Is(u.From, "from") && o.Is(u.From+1, "__future__") {
			continue
		}
		if offset, ok := freeLineBefore(o, u.From); ok {
			return source.Insert(offset, statement+" "), runsEarlier
		}
		if u.Site != nil && u.Site.Start == o.Start(u.Span) {
			return source.Insert(u.Site.Start, statement+"; "), runsEarlier
		}
		isPlainFunction := o.Is(u.From, "def", "async") && u.Role == source.RoleFunction && !o.Contains(u.Value, "(")
		runsEarlier = runsEarlier || !isPlainFunction
	}
	return o.Appended(statement), runsEarlier
}

// codingLine matches "# -*- coding: latin-1 -*-".
var codingLine = lazy.Regexp(`^[ \t\f]*#.*coding[:=]`)

// freeLineBefore returns the start of the line above a token, if that line is blank or an ordinary comment.
func freeLineBefore(o *source.Outline, i int) (offset int, ok bool) {
	line := o.Line(i)
	if line < 2 || !o.Tokens[i].StartsLine {
		return 0, false
	}
	offset = o.LineStarts[line-2]
	if offset < o.CodeStart() || i > 0 && offset < o.Tokens[i-1].End {
		return 0, false
	}
	return offset, !codingLine.MatchString(o.Src[offset:source.LineEnd(o.Src, offset)])
}

// nudgeHelper copies what it changes, and leaves alone what it cannot. DEPTH is how deep into a value it goes.
//
//go:embed helpers/nudge.py.txt
var nudgeHelper string

// nudgeWrap calls the helper, and defines it on first use.
func nudgeWrap(depth string) string {
	define := pythonExec(strings.Replace(nudgeHelper, "DEPTH", depth, 1))
	return " (globals().get('_r1_nudge') or " + define + " or _r1_nudge)((…))"
}

func nudgeValue(o *source.Outline, u *source.Unit) source.Twins {
	isOpaque := o.Is(u.Value.From, "None", "lambda", "NotImplemented") && !o.Is(u.Value.From+1, ",", "if")
	if u.Value.Empty() || u.Effect == source.EffectFail || isOpaque {
		return source.Twins{}
	}
	return o.WrappedTwins(u.Value, source.Wrapping(nudgeWrap("4"), nudgeWrap("0")))
}
