package golang

import (
	_ "embed"
	"fmt"
	"go/ast"
	"strconv"

	"github.com/r1/r1/libs/project/source"
)

// markHelper takes the first number, the count of marks and the directory. Its first function can be inlined.
//
//go:embed helpers/mark.go.txt
var markHelper string

func marks(o *source.Outline, m source.Marking) (calls []string, helpers []source.Edit) {
	for i := range m.Units {
		calls = append(calls, fmt.Sprintf(`r1Mark%d(%d, "%d")`, m.First, i, m.First+i))
	}
	imports := fmt.Sprintf(`; import r1os%[1]d "os"; import r1atomic%[1]d "sync/atomic"`, m.First)
	return calls, []source.Edit{goImports(o, imports), o.Appended(fmt.Sprintf(markHelper, m.First, len(m.Units), m.Dir))}
}

// goImports adds imports to the line of the package clause.
func goImports(o *source.Outline, imports string) source.Edit {
	return source.Insert(o.Tokens[1].End, imports)
}

// nudgeHelper changes the value behind a pointer. It copies what may be shared, and leaves alone the private
// fields of other packages. With a depth of 0 it changes nothing.
//
//go:embed helpers/nudge.go.txt
var nudgeHelper string

// nudgeValue changes a variable after it is assigned, or a result as it is returned. Neither way names a type, so both
// compile whatever the type is.
func nudgeValue(o *source.Outline, u *source.Unit) source.Twins {
	var edits []source.Edit
	switch {
	case o.Is(u.From, "return"):
		edits = nudgeResults(o, u)
	case !u.Value.Empty() && !errorValue.MatchString(o.Opening(u.Value)):
		edits = []source.Edit{source.Insert(o.End(u.Span), "; r1Nudge(&"+o.Joined(u.Value)+")")}
	}
	if len(edits) == 0 {
		return source.Twins{}
	}
	edits = append(edits, goImports(o, `; import r1reflect "reflect"; import r1unsafe "unsafe"`))
	// The return statement itself is not edited, so both twins disturb it in the same way.
	edits = append(edits, o.Respaced(source.Between(u.From, min(u.From+2, u.To)))...)
	return o.WithNudgeHelper(source.Twins{Broken: edits, Harmless: edits}, nudgeHelper, "const r1NudgeDepth = %d")
}

// nudgeResults names the results of the function, and defers a nudge of them. An error is left alone unless the
// statement is there to return it, and is then dropped.
func nudgeResults(o *source.Outline, u *source.Unit) []source.Edit {
	results := u.Function.Node.(*ast.FuncType).Results
	if results.NumFields() == 0 {
		return nil
	}
	g := finder{Outline: o}
	var edits []source.Edit
	var deferred string
	count := 0
	nudge := func(name string, typ source.Span) {
		count++
		isError := o.Opening(typ) == "error"
		isOnlyFlag := o.Opening(typ) == "bool" && count > 1
		if isError == (u.Effect == source.EffectFail) && !isOnlyFlag {
			deferred += "defer r1Nudge(&" + name + "); "
		}
	}
	for _, field := range results.List {
		typ := g.span(field.Type)
		if len(field.Names) == 0 {
			name := "r1Result" + strconv.Itoa(count)
			naming := source.Wrap{Open: name + " "}
			if !results.Opening.IsValid() {
				naming = source.Wrap{Open: "(" + name + " ", Close: ")"}
			}
			edits = append(edits, o.Wrapped(typ, naming)...)
			nudge(name, typ)
		}
		for _, name := range field.Names {
			if name.Name != "_" {
				nudge(name.Name, typ)
			}
		}
	}
	if deferred == "" {
		return nil
	}
	return append(edits, source.Insert(o.Start(u.Span), deferred))
}

// keepUsed appends the new version of a function under the blank name.
func keepUsed(o *source.Outline, function *source.Unit) []source.Edit {
	name := function.From + 1
	if o.Is(name, "(") {
		name = o.After(name)
	}
	before, after := source.Between(function.From, name), source.Between(name+1, function.To)
	return []source.Edit{o.Appended(o.Source(before) + " _" + o.Source(after))}
}
