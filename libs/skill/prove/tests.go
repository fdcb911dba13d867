package prove

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/libs/text"
)

// A property is tried on this many inputs, from at most so many draws.
const (
	propertyRuns = 100
	maxDraws     = 2000
)

// tests runs the skill's own, unless it is already known to be wrong. Effects come from recordings.
func (a *analysis) tests(ctx context.Context) {
	for i, t := range a.Tests {
		path := graph.Below("tests", i)
		a.want((*graph.Expr)(t.Expect), graph.Bool, a.finished, path+".expect_predicate")
		if t.Kind != "golden" && t.Kind != "fixture" && t.Kind != "property" {
			a.errorf("bad-test", path+".kind", "use golden, fixture or property", "%q is not a kind of test", t.Kind)
		} else if t.Expect == nil && t.Match == "" {
			a.warnf("weak-test", path, "add expect_predicate or expect_match_ref",
				"the test %q shows only that the skill runs", t.Name)
		}
		for name, values := range t.Generators {
			if a.Inputs.Fields[name] == nil && a.Inputs != graph.Unknown || len(values) == 0 {
				a.errorf("bad-test", path+".generators."+name, "list some values for a field of the inputs",
					"there is nothing to draw for %q", name)
			}
		}
	}
	if !a.sound() {
		return
	}
	for i, t := range a.Tests {
		if err := a.try(ctx, t); errors.Is(err, run.ErrNotRecorded) {
			const hint = "a test performs no effect; name in replay_recording_ref a file from r1 skills run --record"
			a.errorf("test-failed", graph.Below("tests", i), hint, "%s: %v", t.Name, err)
		} else if err != nil {
			a.errorf("test-failed", graph.Below("tests", i), "mend the skill, or the test", "%s: %v", t.Name, err)
		}
	}
}

// file returns a file that a test names, and binds the proof to what it holds.
func (a *analysis) file(name string) ([]byte, error) {
	if !filepath.IsLocal(name) {
		return nil, fmt.Errorf("%s is outside the skill's folder", name)
	}
	data, err := a.source.Read(filepath.Clean(name))
	if err != nil {
		return nil, err
	}
	data = []byte(text.Decode(data))
	v, err := graph.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not JSON: %w", name, err)
	}
	a.result.Proof.Depends[FilePrefix+filepath.Clean(name)] = contracts.DigestOf(graph.Encode(v))
	return data, nil
}

func (a *analysis) try(ctx context.Context, t graph.Test) error {
	var recording run.Recording
	if t.Recording != "" {
		data, err := a.file(t.Recording)
		if err != nil {
			return err
		}
		if recording, err = run.ParseRecording(data); err != nil {
			return fmt.Errorf("%s: %w", t.Recording, err)
		}
	}
	var input graph.Value = graph.Record{}
	if t.Input != nil {
		input, _ = graph.Decode(t.Input)
	}
	if t.Kind != "property" {
		return a.once(ctx, t, input, recording)
	}
	random, ran := rand.New(rand.NewPCG(1, 1)), 0
	for draws := 0; draws < maxDraws && ran < propertyRuns; draws++ {
		drawn := a.draw(random, t, input)
		if !a.Accepts(ctx, drawn) {
			continue
		}
		ran++
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := a.once(ctx, t, drawn, recording); err != nil {
			return fmt.Errorf("for the input %.300s, %w", graph.Encode(drawn), err)
		}
	}
	if ran == 0 {
		return errors.New("no input that was drawn meets the validators and contracts; list some under generators")
	}
	return nil
}

// draw returns an input from the test's generators, else its fixture, else the type.
func (a *analysis) draw(random *rand.Rand, t graph.Test, fixture graph.Value) graph.Value {
	drawn := a.Inputs.Draw(random)
	if record, ok := drawn.(graph.Record); ok {
		fixed, _ := fixture.(graph.Record)
		maps.Copy(record, fixed)
		for _, name := range graph.Names(t.Generators) {
			record[name], _ = graph.Decode(t.Generators[name][random.IntN(len(t.Generators[name]))])
		}
	}
	return drawn
}

func (a *analysis) once(ctx context.Context, t graph.Test, input graph.Value, recording run.Recording) error {
	out, err := a.Run(ctx, input, recording.Player())
	if err != nil {
		return err
	}
	if t.Expect != nil {
		if holds, err := a.Holds(ctx, t.Expect, input, out.Output); err != nil {
			return err
		} else if !holds {
			return fmt.Errorf("expect_predicate is false of the output %.300s", graph.Encode(out.Output))
		}
	}
	if t.Match == "" {
		return nil
	}
	data, err := a.file(t.Match)
	if want, _ := graph.Decode(data); err == nil && !bytes.Equal(graph.Encode(want), graph.Encode(out.Output)) {
		return fmt.Errorf("the output %.300s differs from %s", graph.Encode(out.Output), t.Match)
	}
	return err
}
