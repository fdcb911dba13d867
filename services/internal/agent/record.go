package agent

import (
	"context"
	"errors"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/text"
)

const (
	// maxListedCalls keeps an event small. The stored message holds them all.
	maxListedCalls = 20
	// storeWait is how long a reply waits for an object store that is away.
	storeWait = 2 * time.Minute
)

// record logs a reply, even if ctx has ended, since it is paid for. If it cannot be stored, at least its true cost is
// logged.
func (a *Agent) record(ctx context.Context, reply llm.Reply, view contracts.Digest, estimate int) (err error) {
	for i, p := range reply.Message.Parts {
		reply.Message.Parts[i].Text = a.Blobs.Held.RedactText(p.Text)
	}
	e := contracts.ModelReplied{Model: a.Model.Name, Cost: a.cost(reply.Usage), Stop: string(reply.Stop), Prompt: view, Estimate: estimate}
	if !a.Private {
		e.Said = text.Line(reply.Message.Join(llm.Text), blob.PreviewBytes)
	}
	calls := reply.Message.Of(llm.Call)
	for _, p := range calls[:min(len(calls), maxListedCalls)] {
		e.Calls = append(e.Calls, contracts.Call{ID: p.ID, Name: text.Line(p.Name, 64), Preview: a.preview(p)})
	}
	regardless := context.WithoutCancel(ctx)
	for start := time.Now(); ; {
		e.Message, err = a.store().PutJSON(regardless, reply.Message)
		if err == nil {
			return a.Emit(regardless, e)
		}
		if !errors.Is(err, blob.ErrUnreachable) || time.Since(start) > storeWait || a.Draining() || clock.Pause(ctx, time.Second) != nil {
			return errors.Join(err, a.Emit(regardless, contracts.ModelFailed{Model: e.Model, Cost: e.Cost, Reason: "its reply could not be stored"}))
		}
	}
}
