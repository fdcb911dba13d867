package host

import (
	"cmp"
	"context"
	"math"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/history"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/services/host/replay"
)

// scratch returns a home with keys and a log of its own, which reads this one's blobs and leaves nothing behind.
func (h *Home) scratch() (_ *Home, discard func(), err error) {
	dir, release, err := h.Files().Scratch()
	if err != nil {
		return nil, nil, err
	}
	inner, err := openHome(h.Env, dir, h)
	if err != nil {
		release()
		return nil, nil, err
	}
	return inner, func() { inner.Close(); release() }, nil
}

// Replay is how a replay came out.
type Replay struct {
	replay.Comparison
	Ending contracts.Ending
	// Diff is the patch from the recorded files to the replayed ones, at the divergence. Outputs are what the step
	// printed each time.
	Diff    string
	Outputs [2]string
}

// Replay runs a mission again from its recorded replies.
func (h *Home) Replay(
	ctx context.Context, id string, box *sandbox.Sandbox, saw journal.Observer,
) (r Replay, err error) {
	log, was, err := h.Ledger().Log(ctx, id)
	if err != nil {
		return r, err
	}
	if err := history.Repeatable(was); err != nil {
		return r, err
	}
	inner, discard, err := h.scratch()
	if err != nil {
		return r, err
	}
	defer discard()
	recording := replay.Load(log, h.Ledger().Blobs)
	inner.recording = recording
	inner.Services[contracts.Verifier] = recording.Steering(inner.Services[contracts.Verifier])
	j, err := journal.Open(ctx, inner.Bus, id, func(e journal.Entry, s *mission.State) {
		recording.Saw(e)
		saw(e, s)
	})
	if err != nil {
		return r, err
	}

	// Nothing is spent, so it is the end of the replies that stops a mission which ran out.
	budget := contracts.Budget{
		USD:     math.MaxInt32,
		Minutes: min(4*was.Budget.Minutes+60, 366*24*60),
		Turns:   was.Turns + len(was.Tasks) + 1,
	}
	for order, more := log[0].Payload, true; more; order, more = recording.Order(j.State().Status()) {
		order = replayedOrder(order, j.State(), budget, box.Isolation())
		if order == nil {
			continue
		}
		if err := inner.Order(ctx, j, order); err != nil {
			return r, err
		}
		if err := inner.work(ctx, j, box); err != nil {
			return r, err
		}
		if ctx.Err() != nil {
			return r, context.Cause(ctx)
		}
	}
	if j.State().Sealed == nil { // It was cancelled after an edit.
		if err := inner.Order(ctx, j, contracts.MissionCancelled{By: "replay"}); err != nil {
			return r, err
		}
	}
	r.Comparison, r.Ending = recording.Compare(), *j.State().Sealed
	if r.First != nil && r.First.Replayed != nil {
		err = inner.explain(ctx, &r, was, j.State())
	}
	return r, err
}

// replayedOrder fits a recorded order to the replay, or returns nil for a decision on a tree that the replay lacks.
func replayedOrder(
	order contracts.Payload, s *mission.State, budget contracts.Budget, isolation contracts.Isolation,
) contracts.Payload {
	switch p := order.(type) {
	case contracts.MissionSubmitted:
		p.Spec.Budget, p.Isolation = budget, isolation
		p.Spec.Project = "" // This process runs it, even if a server did.
		p.Spec.Models.Fallbacks = nil
		return p
	case contracts.MissionResumed:
		p.Budget, p.Isolation = budget, isolation
		return p
	case contracts.PlanEdited:
		p.Contract = s.Digest
		return p
	case contracts.ReviewDecided:
		if p.Tree != s.Decision("", false, "").Tree {
			return nil
		}
		p.Contract = s.Digest
		return p
	}
	return order
}

// explain fills in what differs at a replay's first divergence.
func (h *Home) explain(ctx context.Context, r *Replay, was, now *mission.State) (err error) {
	var trees [2]string
	for i, step := range []history.Step{r.First.Recorded, *r.First.Replayed} {
		trees[i] = cmp.Or(step.Tree, was.Task(step.Task).Start.Tree)
		if r.Outputs[i], err = h.Blobs.GetText(ctx, step.Output); err != nil {
			return err
		}
	}
	both := was.Clone()
	both.Packs = append(append([]contracts.Digest{}, was.Packs...), now.Packs[1:]...)
	r.Diff, err = h.Files().Diff(ctx, both, trees[0], trees[1])
	return err
}

// layer makes a home read what it lacks from an outer one.
func (h *Home) layer(outer *Home) {
	h.outer = outer
	h.Blobs.Backend = blob.Layers{h.Blobs.Backend, outer.Blobs.Backend}
	h.Hidden.Blobs.Backend = blob.Layers{h.Hidden.Blobs.Backend, outer.Hidden.Blobs.Backend}
}
