package antitrunc

import (
	"context"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
)

// phrases challenges a summary that speaks of stopping short. Words are weak evidence, so it adds nothing to the
// verdict.
var phrases = layer{screen: func(ctx context.Context, v *view, t mission.Task) ([]contracts.Finding, error) {
	return v.wording(ctx, t)
}}
