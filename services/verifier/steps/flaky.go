package steps

import (
	"context"
	"slices"

	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// Limits on looking for flaky tests. More failures than this are not chance.
const (
	maxFlaky = 10
	reruns   = 2
)

// runRetrying carries out an experiment, and repeats it if the tests that failed pass by themselves.
func (t *trial) runRetrying(ctx context.Context, c rules.Case, e Experiment) (*rules.Run, error) {
	run, err := t.lab.Run(ctx, e)
	if err != nil {
		return nil, err
	}
	var suspects []runner.ID
	for range reruns {
		failing := runner.IDs(c.Failing(run))
		if run.TimedOut || !mayBeChance(failing) {
			break
		}
		if run.Shimmed() {
			alone, err := t.lab.Run(ctx, only(e.On, c, failing))
			if err != nil {
				return nil, err
			}
			if slices.ContainsFunc(failing, func(id runner.ID) bool { return alone.Find(id).Status == runner.Fail }) {
				continue
			}
		}
		suspects = append(suspects, failing...)
		run, err = t.lab.Run(ctx, e)
		if err != nil {
			return nil, err
		}
	}
	for _, id := range suspects {
		if run.Find(id).Status == runner.Pass && !slices.Contains(run.Flaky, id) {
			run.Flaky = append(run.Flaky, id)
		}
	}
	return run, nil
}

// mayBeChance reports whether some failures are few, and none is that of a whole suite.
func mayBeChance(failing []runner.ID) bool {
	wholeSuite := slices.ContainsFunc(failing, func(id runner.ID) bool { return id.Name == "" })
	return len(failing) > 0 && len(failing) <= maxFlaky && !wholeSuite
}

// baseReruns is how often a target must fail again before a change with no code in it is credited with mending it.
const baseReruns = 5

// alwaysFailingAtBase leaves out the tests that failed at base only by chance.
func (t *trial) alwaysFailingAtBase(ctx context.Context, index int, tests []runner.Test) ([]runner.Test, error) {
	c := t.Cases[index]
	left := newAllowance(baseReruns, []*rules.Run{c.Base})
	for len(tests) > 0 && !left.isSpent() {
		experiment := only(t.Base, c, narrow(tests))
		experiment.Checkout, experiment.Builds = Fresh, t.buildsFor(index)
		run, err := t.lab.Run(ctx, experiment)
		if err != nil {
			return nil, err
		}
		tests = slices.DeleteFunc(tests, func(test runner.Test) bool { return run.Find(test.ID).Status == runner.Pass })
		left.spend(noticed{seconds: run.Seconds})
	}
	return tests, nil
}
