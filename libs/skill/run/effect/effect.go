// Package effect performs what a deterministic skill asks of the world. The
// interpreter has checked each request; this package checks where it really leads, through redirects and links.
package effect

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
)

// Host is the world of one run. What it lacks, a skill cannot do.
type Host struct {
	Stage Stage
	Model func(ctx context.Context, name string) (Model, error)
	// Ask returns a person's answer, as they would type it.
	Ask    func(context.Context, run.Effect) (string, error)
	Ledger Ledger
	// Note appends a record to the ledger.
	Note func(ctx context.Context, skill, recordType, content string) error
}

// Perform implements run.World.
func (h Host) Perform(ctx context.Context, e run.Effect) (r run.Result, err error) {
	switch kind := e.Kind; {
	case kind == graph.HTTPGet || kind == graph.HTTPPost:
		r.Value, err = fetch(ctx, e)
	case kind == graph.FSRead:
		r.Value, err = h.Stage.read(e.Program.Capabilities, e.Path)
	case kind == graph.FSWrite:
		r.Value = graph.Record{"path": e.Path, "bytes": len(e.Text)}
		err = h.Stage.write(e.Program.Capabilities, e.Path, []byte(e.Text))
	case kind == graph.ShellExec:
		r.Value, err = h.command(ctx, e)
	case kind == graph.LLMCall && h.Model != nil:
		return h.consult(ctx, e)
	case kind == graph.AskUser && h.Ask != nil:
		r.Value, err = h.ask(ctx, e)
		err = environment(err)
	case kind == graph.LedgerRead:
		r.Value, err = h.Ledger.Read(ctx, e.Name, e.Limit)
		err = environment(err)
	case kind == graph.PureFn:
		r.Value, err = h.Ledger.Call(ctx, e.Name, []byte(e.Text))
	case kind == graph.LedgerWrite && h.Note != nil:
		r.Value = graph.Record{"digest": contracts.DigestOf([]byte(e.Text))}
		err = environment(h.Note(ctx, e.Program.ID, e.Name, e.Text))
	default:
		err = environment(fmt.Errorf("%s cannot be done here", kind))
	}
	return r, err
}

// readable returns a result, unless a part that the skill uses is not text, which JSON would alter.
func readable(e run.Effect, source string, result graph.Record) (graph.Value, error) {
	for _, field := range graph.Names(result) {
		if s, ok := result[field].(string); ok && !e.Unread[field] && !utf8.ValidString(s) {
			return nil, fmt.Errorf("the %s of %s is not UTF-8 text", field, source)
		}
	}
	return result, nil
}

func (h Host) ask(ctx context.Context, e run.Effect) (graph.Value, error) {
	typed, err := h.Ask(ctx, e)
	if err != nil {
		return nil, err
	}
	wanted := e.Gives.Fields["value"]
	answer, err := wanted.Conform(typed, e.Name, true)
	if decoded, notJSON := graph.Decode([]byte(typed)); err != nil && notJSON == nil {
		answer, err = wanted.Conform(decoded, e.Name, true)
	}
	if err != nil {
		return nil, fmt.Errorf("the answer must be %s: %s", wanted, err.Error())
	}
	return graph.Record{"value": answer}, nil
}

// unavailable is a fault of the place where a skill runs, and not of the skill or its input.
type unavailable struct{ error }

func (u unavailable) Unwrap() error { return u.error }

// environment marks an error as such a fault. Nil stays nil.
func environment(err error) error {
	if err == nil {
		return nil
	}
	return unavailable{err}
}

// Unavailable reports whether a run failed for want of something: a sandbox, a program, a model, a connection, an
// answer or r1's own state.
func Unavailable(err error) bool { return errors.As(err, new(unavailable)) }
