package run

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/r1/r1/libs/skill/graph"
)

// binding gives a name to the item of a map or a contract.
type binding struct {
	name  string
	value graph.Value
	outer *binding
}

// nodeError names the node where a run failed, once.
type nodeError struct {
	node string
	err  error
}

func (e *nodeError) Error() string { return "node " + e.node + ": " + e.err.Error() }
func (e *nodeError) Unwrap() error { return e.err }

// lookup returns a name's value. A node runs when it is first needed, so those behind an untaken branch never do.
func (f *frame) lookup(ctx context.Context, name string, items *binding) (graph.Value, error) {
	for ; items != nil; items = items.outer {
		if items.name == name {
			return items.value, nil
		}
	}
	if v, done := f.values[name]; done {
		return v, nil
	}
	v, err := f.step(ctx, name, f.Graph.Nodes[name], nil)
	if err != nil && !errors.As(err, new(*nodeError)) {
		err = &nodeError{name, err}
	}
	f.values[name] = v
	return v, err
}

func (f *frame) eval(ctx context.Context, e *graph.Expr, items *binding) (v graph.Value, err error) {
	switch e.Kind {
	case graph.Literal:
		v, err = graph.Decode(e.Value)
	case graph.Ref, graph.Field:
		steps := strings.Split(e.Ref, ".")
		v, err = f.lookup(ctx, steps[0], items)
		for _, step := range steps[1:] {
			record, _ := v.(graph.Record)
			v = record[step]
		}
		return v, err
	case graph.Interp:
		return f.join(ctx, e.Parts, items)
	case graph.SHA256:
		if v, err = f.eval(ctx, e.Input, items); err != nil {
			return nil, err
		}
		return fmt.Sprintf("%x", sha256.Sum256([]byte(graph.Show(v)))), nil
	case graph.RecordExpr:
		record := graph.Record{}
		for _, name := range graph.Names(e.Fields) {
			if record[name], err = f.eval(ctx, e.Fields[name], items); err != nil {
				break
			}
		}
		v = record
	case graph.ListExpr:
		list := make(graph.List, len(e.Items))
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = f.eval(ctx, e.Items[i], items)
		}
		v = list
	case graph.CEL:
		v, err = f.Formulas[e].Eval(ctx, func(name string) (graph.Value, error) { return f.lookup(ctx, name, items) })
	}
	if err != nil {
		return nil, err
	}
	return conform(f.Types[e], v, e.Kind)
}

func (f *frame) join(ctx context.Context, parts []*graph.Expr, items *binding) (graph.Value, error) {
	var joined strings.Builder
	for _, part := range parts {
		v, err := f.eval(ctx, part, items)
		if err != nil {
			return nil, err
		}
		joined.WriteString(graph.Show(v))
		if joined.Len() > graph.MaxValue {
			return nil, graph.ErrTooLarge
		}
	}
	return joined.String(), nil
}

func (f *frame) test(ctx context.Context, predicate *graph.Formula, items *binding) (bool, error) {
	v, err := f.eval(ctx, (*graph.Expr)(predicate), items)
	return v == true, err
}

// operands evaluates expressions one after another, until one fails.
type operands struct {
	*frame
	items *binding
	err   error
}

// value returns nil for an expression that is not there.
func (o *operands) value(ctx context.Context, e *graph.Expr) (v graph.Value) {
	if e != nil && o.err == nil {
		v, o.err = o.eval(ctx, e, o.items)
	}
	return v
}

func (o *operands) text(ctx context.Context, e *graph.Expr) string {
	if e == nil {
		return ""
	}
	return graph.Show(o.value(ctx, e))
}
