package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/skill/graph"
)

// step runs a node, and returns a value of its type.
func (f *frame) step(ctx context.Context, name string, n *graph.Node, items *binding) (v graph.Value, err error) {
	for _, earlier := range n.Config.After {
		if _, err := f.lookup(ctx, earlier, nil); err != nil {
			return nil, err
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	c, o := n.Config, &operands{frame: f, items: items}
	switch call := Functions[c.Function].Call; {
	case call != nil:
		v, err = o.input(ctx, n)
		if err == nil {
			v, err = call(v)
		}
	case n.Kind == graph.SkillCall:
		v, err = f.call(ctx, name, n, o)
	case n.Kind == graph.Branch:
		arm := c.Else
		if o.value(ctx, (*graph.Expr)(c.Predicate)) == true {
			arm = c.Then
		}
		v = graph.Record{"value": o.value(ctx, arm)}
	case n.Kind == graph.Map:
		v, err = f.each(ctx, name, n, o)
	case n.Kind == graph.Assert:
		v = graph.Record{"value": true}
		if o.value(ctx, (*graph.Expr)(c.Predicate)) == false {
			err = errors.New(cmp.Or(o.text(ctx, c.Message), "this does not hold: "+describe(c.Predicate)))
		}
	case n.Kind == graph.EmitArtifact:
		v, err = f.emit(Artifact{o.text(ctx, c.Name), o.text(ctx, c.Content)}, o)
	case n.Kind == graph.EmitAnnotation:
		note := Annotation{o.text(ctx, c.Path), o.text(ctx, c.Message)}
		v = graph.Record{"value": note.Message}
		if o.err == nil {
			f.outcome.Annotations = append(f.outcome.Annotations, note)
		}
	default:
		v, err = f.perform(ctx, name, n, o)
	}
	err = cmp.Or(o.err, err)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, err
	}
	v, err = conform(f.Steps[n].Gives, v, name)
	if c.Function == DecodeJSON && errors.Is(err, graph.ErrType) { // It is the data that is wrong, not the skill.
		return nil, fmt.Errorf("the JSON is not what the node declares: %s", err.Error())
	}
	return v, err
}

func (o *operands) input(ctx context.Context, n *graph.Node) (graph.Value, error) {
	v := o.value(ctx, n.Config.Input)
	if o.err != nil {
		return nil, o.err
	}
	return conform(o.Steps[n].Takes, v, "input")
}

func (f *frame) call(ctx context.Context, name string, n *graph.Node, o *operands) (graph.Value, error) {
	input, err := o.input(ctx, n)
	if err != nil {
		return nil, err
	}
	if err := f.Capabilities.MayCall(n.Config.Skill); err != nil {
		return nil, err
	}
	callee := &frame{Program: f.Steps[n].Callee, world: f.world, outcome: f.outcome, caller: f}
	output, err := callee.runUnder(ctx, f.Steps[n].Manifest, input)
	if err != nil {
		return nil, &nodeError{name, fmt.Errorf("in %s, %w", n.Config.Skill, err)}
	}
	return output, nil
}

// runUnder runs a callee, and holds it to its manifest if it has one.
func (f *frame) runUnder(ctx context.Context, m Manifest, input graph.Value) (graph.Value, error) {
	if m == nil {
		return f.run(ctx, input)
	}
	if err := m.CheckInput(input); err != nil {
		return nil, err
	}
	output, err := f.run(ctx, input)
	if err != nil {
		return nil, err
	}
	return output, m.CheckOutput(output)
}

func (f *frame) each(ctx context.Context, name string, n *graph.Node, o *operands) (graph.Value, error) {
	c, results, weight := n.Config, graph.List{}, 0
	list, _ := o.value(ctx, c.Over).(graph.List)
	if bound := f.Steps[n].Bound; len(list) > bound {
		return nil, fmt.Errorf("it was given %d items, and its max_items is %d", len(list), bound)
	}
	for _, item := range list {
		inner := &operands{frame: f, items: &binding{c.Binder(), item, o.items}, err: context.Cause(ctx)}
		if inner.value(ctx, (*graph.Expr)(c.Where)) == false {
			continue
		}
		if c.Each != nil {
			item = inner.value(ctx, c.Each)
		} else if c.Node != nil && inner.err == nil {
			item, inner.err = f.step(ctx, name, c.Node, inner.items)
		}
		weight += graph.Weight(item, graph.MaxValue)
		if inner.err != nil || weight > graph.MaxValue {
			return nil, cmp.Or(inner.err, graph.ErrTooLarge)
		}
		results = append(results, item)
	}
	return graph.Record{"value": results}, nil
}

// maxArtifacts keeps the event that lists them small.
const maxArtifacts = 100

func (f *frame) emit(a Artifact, o *operands) (graph.Value, error) {
	if o.err != nil {
		return nil, o.err
	}
	if err := graph.CheckArtifactName(a.Name); err != nil {
		return nil, err
	}
	if len(f.outcome.Artifacts) == maxArtifacts {
		return nil, fmt.Errorf("a run may emit %d artifacts", maxArtifacts)
	}
	f.outcome.Artifacts = append(f.outcome.Artifacts, a)
	return graph.Record{"name": a.Name, "digest": string(contracts.DigestOf([]byte(a.Content)))}, nil
}
