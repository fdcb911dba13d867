package verifier

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/verifier/steps"
)

// baselineChecks returns the checks that run on the base before any work. A linter runs there only if it objects to a
// change, and a comparison beside its run on the change.
func baselineChecks(s *mission.State) []contracts.Check {
	runsLater := func(c contracts.Check) bool { return isComparison(c) || c.Kind == contracts.LintCheck }
	return slices.DeleteFunc(mission.Visible(slices.Concat(s.Spec.Checks, s.Plan.Checks)), runsLater)
}

// rememberAsBase keeps the runs on a change, if no test failed in them. The next mission often starts from it, and
// would only make the same runs again.
func (s *subject) rememberAsBase(ctx context.Context, outcome steps.Outcome) {
	state := s.State()
	if state.Baseline == nil || state.Baseline.SetupFailure != "" {
		return
	}
	if setup, err := s.Workspaces.SetupFor(ctx, s.head.ID); err != nil || setup != state.Spec.Base {
		return
	}
	checks := baselineChecks(state)
	var memo []remembered
	for _, check := range checks {
		at := slices.IndexFunc(outcome.Checks, func(c steps.CheckOutcome) bool { return c.Check == check })
		if at < 0 {
			return
		}
		run := outcome.Checks[at].Own
		if !run.Clean() || run.Flaky != nil {
			return
		}
		memo = append(memo, remembered{run, []byte(run.Output)})
	}
	s.Workspaces.Remember(baseQuestion{s.head.ID, checks}, memo)
}

// baseQuestion is what the runs of some checks on a tree are remembered by.
type baseQuestion struct {
	Tree   string
	Checks []contracts.Check
}
