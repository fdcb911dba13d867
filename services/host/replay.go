package host

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/services/host/replay"
)

// scratch returns a home with keys and a log of its own, which reads this one's blobs and leaves nothing behind.
func (h *Home) scratch() (_ *Home, discard func(), err error) {
	dir, release, err := h.Files("").Scratch()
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

var errOwnAgentOnly = errors.New("another agent program did that mission, and only r1's own implementer can be replayed or forked")

// Replay is how a replay came out.
type Replay struct {
	replay.Comparison
	Ending contracts.Ending
	// Diff is the patch from the recorded files to the replayed ones, at the divergence. Outputs are what the step
	// printed each time.
	Diff    string
	Outputs [2]string
}

// Replay runs a mission again from its recorded replies. Saw is as for journal.Open.
func (h *Home) Replay(ctx context.Context, id string, box *sandbox.Sandbox, saw func(journal.Entry, *mission.State)) (r Replay, err error) {
	log, was, err := h.Log(ctx, id)
	if err = cmp.Or(err, was.Kept()); err != nil {
		return r, err
	}
	if was.Spec.Agent != nil {
		return r, errOwnAgentOnly
	}
	inner, discard, err := h.scratch()
	if err != nil {
		return r, err
	}
	defer discard()
	recording := replay.Load(log, h.allBlobs())
	inner.recording = recording
	inner.Services[contracts.Verifier] = recording.Steering(inner.Services[contracts.Verifier])
	j, err := journal.Open(ctx, inner.Bus, id, func(e journal.Entry, s *mission.State) { recording.Saw(e); saw(e, s) })
	if err != nil {
		return r, err
	}
	// Nothing is spent, so it is the end of the replies that stops a mission which ran out.
	submitted := log[0].Payload.(contracts.MissionSubmitted)
	budget := contracts.Budget{USD: math.MaxInt32, Minutes: min(4*was.Budget.Minutes+60, 366*24*60), Turns: was.Turns + len(was.Tasks) + 1}
	submitted.Spec.Budget, submitted.Spec.Models.Fallbacks, submitted.Isolation = budget, nil, box.Isolation()
	for order, more := contracts.Payload(submitted), true; more; order, more = recording.Order(j.State().Status()) {
		switch p := order.(type) {
		case contracts.MissionResumed:
			p.Budget, p.Isolation = budget, box.Isolation()
			order = p
		case contracts.PlanEdited:
			p.Contract = j.State().Digest
			order = p
		case contracts.ReviewDecided:
			if p.Tree != j.State().Decision("", false, "").Tree {
				continue
			}
			p.Contract = j.State().Digest
			order = p
		}
		if err := cmp.Or(inner.Order(ctx, j, order), inner.Run(ctx, j, box), context.Cause(ctx)); err != nil {
			return r, err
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

// explain fills in what differs at a replay's first divergence.
func (h *Home) explain(ctx context.Context, r *Replay, was, now *mission.State) (err error) {
	var trees [2]string
	for i, step := range []replay.Step{r.First.Recorded, *r.First.Replayed} {
		trees[i] = cmp.Or(step.Tree, was.Task(step.Task).Start.Tree)
		if r.Outputs[i], err = h.Blobs.GetText(ctx, step.Output); err != nil {
			return err
		}
	}
	both := was.Clone()
	both.Packs = append(append([]contracts.Digest{}, was.Packs...), now.Packs[1:]...)
	r.Diff, err = h.Files(now.ID).Diff(ctx, both, trees[0], trees[1])
	return err
}

// layer makes a home read what it lacks from an outer one.
func (h *Home) layer(outer *Home) {
	h.outer = outer
	h.Blobs.Backend = blob.Layers{h.Blobs.Backend, outer.Blobs.Backend}
	h.Hidden.Blobs.Backend = blob.Layers{h.Hidden.Blobs.Backend, outer.Hidden.Blobs.Backend}
}
