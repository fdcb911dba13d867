package replay

import (
	"context"
	"maps"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/internal/worker"
)

// steer stands in for an operator's word. What was said no longer matters, since the replies are fixed.
func steer(ctx context.Context, j *worker.Job) error {
	word := contracts.AgentSteered{By: "replay", Task: j.Task, Text: "Go on."}
	return j.Journal.Order(ctx, j.Keys[contracts.Operator], word)
}

// Steering returns the verifier as it is, except that it gives a word at each merged tree where an operator gave one.
func (r *Recording) Steering(verifier worker.Service) worker.Service {
	verify := verifier.Handlers[mission.Verify]
	verifier.Handlers = maps.Clone(verifier.Handlers)
	verifier.Handlers[mission.Verify] = func(ctx context.Context, j *worker.Job) error {
		if j.Task == "" && r.interruptedAt[j.Tree] {
			if err := steer(ctx, j); err != nil {
				return err
			}
		}
		return verify(ctx, j)
	}
	return verifier
}
