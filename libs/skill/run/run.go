package run

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/text"
)

// Outcome is all that a run made. One that fails has no Output, but has the rest so far.
type Outcome struct {
	Output      graph.Value
	Recording   Recording
	Artifacts   []Artifact
	Annotations []Annotation
	Cost        contracts.Cost
	// Cached counts the effects that were not performed afresh.
	Cached int
}

// Artifact is a file that a run hands back.
type Artifact struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

// Annotation is a remark, perhaps about a file.
type Annotation struct {
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

func (a Annotation) String() string { return strings.TrimPrefix(a.Path+": "+a.Message, ": ") }

// ErrInput is the error for an input that the skill does not take.
var ErrInput = errors.New("the input does not fit the skill")

// Run runs a program.
func (p *Program) Run(ctx context.Context, input graph.Value, world World) (Outcome, error) {
	out := Outcome{Recording: Recording{Version: recordingVersion, Effects: []Performed{}}}
	input, err := p.Inputs.Conform(input, InputsName, true)
	if err != nil {
		return out, fmt.Errorf("%w: %w", ErrInput, err)
	}
	out.Output, err = (&frame{Program: p, world: world, outcome: &out}).run(ctx, input)
	return out, err
}

// frame is one call of one skill.
type frame struct {
	*Program
	world   World
	outcome *Outcome
	caller  *frame
	// values holds the inputs, and each node that has run.
	values graph.Record
	// usd and calls are spent on models, by callees too.
	usd   float64
	calls int
}

func (f *frame) run(ctx context.Context, input graph.Value) (output graph.Value, err error) {
	for _, c := range f.Contracts {
		if c.Kind == graph.WallTime {
			var cancel context.CancelFunc
			broken := fmt.Errorf("the contract %s of %v seconds is broken", c.Kind, c.Seconds)
			ctx, cancel = clock.WithTimeout(ctx, time.Duration(c.Seconds*float64(time.Second)), broken)
			defer cancel()
		}
	}
	f.values = graph.Record{InputsName: input}
	if err := f.keep(ctx, f.Before); err != nil {
		return nil, err
	}
	for _, name := range f.Roots {
		if _, err := f.lookup(ctx, name, nil); err != nil {
			return nil, err
		}
	}
	if output, err = f.eval(ctx, f.Graph.Return, nil); err != nil {
		return nil, err
	}
	if f.values[OutputsName], err = conform(f.Outputs, output, OutputsName); err != nil {
		return nil, err
	}
	if err := errors.Join(f.keep(ctx, f.After), context.Cause(ctx)); err != nil {
		return nil, err
	}
	return f.values[OutputsName], nil
}

func conform(t *graph.Type, v graph.Value, at string) (graph.Value, error) {
	if graph.Weight(v, graph.MaxValue) > graph.MaxValue {
		return nil, graph.ErrTooLarge
	}
	return t.Conform(v, at, false)
}

// keep returns an error if one of some contracts is broken.
func (f *frame) keep(ctx context.Context, indexes []int) error {
	for _, i := range indexes {
		c := f.Contracts[i]
		if holds, err := f.holds(ctx, c); err != nil {
			return fmt.Errorf("contract %d: %w", i+1, err)
		} else if !holds && c.Kind == graph.ActualCost {
			return fmt.Errorf("the contract %s of %s is broken: the run cost %s",
				c.Kind, text.Dollars(c.USD), text.Dollars(f.usd))
		} else if !holds {
			return fmt.Errorf("contract %d (%s) is broken: %s", i+1, c.Kind, describe(c.Predicate))
		}
	}
	return nil
}

func describe(f *graph.Formula) string {
	if f.Kind == graph.CEL {
		return f.CEL
	}
	return string(graph.Encode(f))
}

func (f *frame) holds(ctx context.Context, c graph.Contract) (bool, error) {
	switch c.Kind {
	case graph.ActualCost:
		return f.usd < c.USD, nil
	case graph.Predicate:
		return f.test(ctx, c.Predicate, nil)
	}
	items, err := f.eval(ctx, (*graph.Expr)(c.Iter), nil)
	list, _ := items.(graph.List)
	for _, item := range list {
		holds, err := f.test(ctx, c.Predicate, &binding{c.Item(), item, nil})
		if err != nil || holds == (c.Kind == graph.Exists) {
			return holds, err
		}
	}
	return c.Kind == graph.ForAll, err
}

// Holds evaluates a predicate over a finished run.
func (p *Program) Holds(ctx context.Context, predicate *graph.Formula, input, output graph.Value) (bool, error) {
	input, err := p.Inputs.Conform(input, InputsName, true)
	if err != nil {
		return false, err
	}
	return (&frame{Program: p, values: graph.Record{InputsName: input, OutputsName: output}}).test(ctx, predicate, nil)
}

// Accepts reports whether an input meets its type and the contracts on it.
func (p *Program) Accepts(ctx context.Context, input graph.Value) bool {
	input, err := p.Inputs.Conform(input, InputsName, true)
	return err == nil && (&frame{Program: p, values: graph.Record{InputsName: input}}).keep(ctx, p.Before) == nil
}
