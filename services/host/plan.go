package host

import (
	"context"
	"fmt"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
)

// PlanEdit returns the order that gives a mission the plan that is asked for, or nil if it has that plan.
func (h *Home) PlanEdit(ctx context.Context, s *mission.State, asked contracts.PlanRequest) (contracts.Payload, error) {
	blobs := h.Blobs
	blobs.Held = HeldIn(h.Env, s, fmt.Sprint(asked))
	return missionfile.Edit(ctx, blobs, s, h.Env.Operator(), asked)
}
