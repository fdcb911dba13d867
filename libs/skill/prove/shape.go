package prove

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
)

// A shape is what is known of a text before a run: its fixed parts, with a hole for each of the others.
const hole = "\x00"

// anyItem is the step from a list to each of its items.
const anyItem = "*"

// Limits on a search for shapes. What lies past them is left to the checks at run time.
const (
	maxShapes     = 64
	maxShapeBytes = 4 << 10
	maxLiteral    = 64 << 10
	maxVisits     = 500
)

// shapes returns some of the shapes that a node's operand can take. It sees through templates, echo, branches, the
// items of a map, and enums.
func (a *analysis) shapes(e *graph.Expr, n placed) []string {
	return (&tracer{analysis: a}).expr(e, n.outer, nil)
}

type tracer struct {
	*analysis
	visits int
}

// expr follows some steps into the value of an expression, which lies in some map or none.
func (t *tracer) expr(e *graph.Expr, in *placed, steps []string) (shapes []string) {
	t.visits++
	switch {
	case e == nil || t.visits > maxVisits:
	case e.Kind == graph.Literal && len(e.Value) <= maxLiteral:
		v, _ := graph.Decode(e.Value)
		shapes = constants(v, steps)
	case e.Kind == graph.Ref || e.Kind == graph.Field:
		shapes = t.ref(append(strings.Split(e.Ref, "."), steps...), in)
	case len(steps) == 0 && e.Kind == graph.Interp:
		shapes = t.template(e.Parts, in)
	case len(steps) > 0 && e.Kind == graph.RecordExpr:
		shapes = t.expr(e.Fields[steps[0]], in, steps[1:])
	case len(steps) > 0 && e.Kind == graph.ListExpr:
		for _, item := range e.Items {
			shapes = append(shapes, t.expr(item, in, steps[1:])...)
		}
	}
	if len(shapes) == 0 {
		return []string{hole}
	}
	shapes = graph.Union(shapes)
	return shapes[:min(len(shapes), maxShapes)]
}

func (t *tracer) template(parts []*graph.Expr, in *placed) []string {
	shapes := []string{""}
	for _, part := range parts {
		var longer []string
		for _, end := range t.expr(part, in, nil) {
			for _, start := range shapes {
				if len(start)+len(end) > maxShapeBytes {
					longer = append(longer, strings.TrimSuffix(start, hole)+hole)
				} else {
					longer = append(longer, start+end)
				}
			}
		}
		shapes = longer[:min(len(longer), maxShapes)]
	}
	return shapes
}

func (t *tracer) ref(steps []string, in *placed) []string {
	name, steps := steps[0], steps[1:]
	for ; in != nil; in = in.outer {
		if in.Config.Binder() != name {
			continue
		}
		if in.Config.Where != nil { // It may leave out any item.
			return nil
		}
		return t.expr(in.Config.Over, in.outer, append([]string{anyItem}, steps...))
	}
	switch n := t.Graph.Nodes[name]; {
	case name == run.InputsName:
		return choices(t.Inputs, steps)
	case t.Steps[n] == nil || len(steps) == 0:
		return nil
	case n.Config.Function == "stdlib:echo":
		return t.expr(n.Config.Input, nil, steps[1:])
	case n.Kind == graph.Branch:
		return slices.Concat(t.expr(n.Config.Then, nil, steps[1:]), t.expr(n.Config.Else, nil, steps[1:]))
	case n.Kind == graph.PureFn || n.Kind == graph.Map: // Their enums are inferred, and may have values that never occur.
		return nil
	default:
		return choices(t.Steps[n].Gives, steps)
	}
}

// constants returns the texts at some steps into a value.
func constants(v graph.Value, steps []string) (texts []string) {
	if v == nil {
		return nil
	}
	if len(steps) == 0 {
		return []string{graph.Show(v)}
	}
	list, _ := v.(graph.List)
	for _, item := range list {
		texts = append(texts, constants(item, steps[1:])...)
	}
	record, _ := v.(graph.Record)
	return append(texts, constants(record[steps[0]], steps[1:])...)
}

// choices returns the values of the enum at some steps into a type.
func choices(t *graph.Type, steps []string) []string {
	switch {
	case t == nil:
		return nil
	case len(steps) == 0:
		return t.Values
	case steps[0] == anyItem:
		return choices(t.Element, steps[1:])
	}
	return choices(t.Fields[steps[0]], steps[1:])
}
