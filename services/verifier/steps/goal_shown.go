package steps

import (
	"context"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// goalShown requires something that fails without the change and passes with it.
func goalShown(ctx context.Context, t *trial) ([]rules.Finding, error) {
	goal, err := t.goalEvidence(ctx)
	if err != nil || goal.proof != contracts.GoalNotShown {
		return nil, err
	}
	f := rules.Review(contracts.RuleGoalNotShown, "nothing shows the goal: %s", goal.why)
	return []rules.Finding{f}, nil
}

// goalEvidence is what shows the goal, or why nothing does.
type goalEvidence struct {
	proof  contracts.GoalProof
	tests  []runner.Test
	checks []string
	why    string
}

func (t *trial) goalEvidence(ctx context.Context) (goalEvidence, error) {
	return t.goal.get(func() (goalEvidence, error) {
		if t.Aim != contracts.AimGoal {
			return goalEvidence{proof: contracts.GoalNone}, nil
		}
		// What the change did not write needs no testing itself, so it is looked at first.
		why := ""
		sources := []func(context.Context) (goalEvidence, error){t.byGivenChecks, t.byWitnesses, t.byHiddenChecks}
		for _, source := range sources {
			e, err := source(ctx)
			if err != nil {
				return e, err
			}
			if len(e.tests) > 0 || len(e.checks) > 0 {
				e.proof = contracts.GoalShown
				return e, nil
			}
			if why == "" {
				why = e.why
			}
		}
		return goalEvidence{proof: contracts.GoalNotShown, why: why}, nil
	})
}

// byGivenChecks finds the tests, checks and comparisons that were there before the change, and that it turns green.
func (t *trial) byGivenChecks(ctx context.Context) (goalEvidence, error) {
	var e goalEvidence
	for i, c := range t.Cases {
		if c.Check.Advisory {
			continue
		}
		trusted, _, err := t.fixedTargets(ctx, i)
		if err != nil {
			return e, err
		}
		if !t.changedProduct().changesCode() {
			if trusted, err = t.alwaysFailingAtBase(ctx, i, trusted); err != nil {
				return e, err
			}
		}
		e.tests = append(e.tests, trusted...)

		turned, err := t.turnsGreen(ctx, i)
		if err != nil {
			return e, err
		}
		if turned && speaksForOperator(c) {
			e.checks = append(e.checks, mission.DescribeCheck(c.Check))
		}
	}
	comparisons, err := t.comparisons(ctx)
	for i, c := range comparisons {
		// A ratio of one or less asks only that nothing gets worse.
		check := t.Comparisons[i]
		if c.result.Passed && check.Ratio > 1 && check.Origin == contracts.FromUser && !check.Advisory {
			e.checks = append(e.checks, mission.DescribeCheck(check))
		}
	}
	return e, err
}

// speaksForOperator reports whether a check is the operator's own, or the project's own way to run its tests.
func speaksForOperator(c rules.Case) bool {
	return c.Check.Origin == contracts.FromUser || c.Check.Origin == contracts.FromR1
}

// fixedTargets sorts the base's failing tests that now pass. The suspect ones must also notice a fault.
func (t *trial) fixedTargets(ctx context.Context, index int) (trusted, suspect []runner.Test, err error) {
	c, changed := t.Cases[index], t.changedProduct()
	guarded, err := t.underBaseHarness(ctx)
	if err != nil {
		return nil, nil, err
	}
	old, err := t.oldCodeRuns(ctx)
	if err != nil {
		return nil, nil, err
	}
	free := t.freeSuites()
	onlyComments := !changed.changesCode() && len(changed.unmeasured) == 0
	for _, test := range c.Fixed(guarded.runs[index].Run) {
		switch {
		case onlyComments:
			// No comment mends a test, so it failed by chance.
		case runner.Matches(c.MayChange, test) && old[index].run != nil && !rules.Fails(test.ID, old[index].run):
			// The change has rewritten it to pass.
		case free[test.Suite]:
			suspect = append(suspect, test)
		case c.Check.Origin != contracts.FromUser && rules.MissesName(rules.Failure(test.ID, c.Base), changed.newNames):
			suspect = append(suspect, test)
		default:
			trusted = append(trusted, test)
		}
	}
	return trusted, suspect, nil
}

// freeSuites returns the suites of the tests that the change was free to write, and has written.
func (t *trial) freeSuites() map[string]bool {
	suites := map[string]bool{}
	for _, edit := range t.Edits {
		if edit.FreeTest && edit.After != nil {
			suites[harness.SuiteOf(edit.Path)] = true
		}
	}
	return suites
}

// turnsGreen reports whether a check fails at base though none of its tests does, and passes under the base's harness.
func (t *trial) turnsGreen(ctx context.Context, index int) (bool, error) {
	c := t.Cases[index]
	own, err := t.ownRuns(ctx)
	if err != nil || c.Base.Exit == 0 || c.Base.Has(runner.Fail) || own[index].Exit != 0 {
		return false, err
	}
	if !c.HasHarness() {
		return true, nil
	}
	if len(t.freeSuites()) > 0 {
		return false, nil
	}
	guarded, err := t.underBaseHarness(ctx)
	if err != nil {
		return false, err
	}
	under := guarded.runs[index]
	if under.suites == nil {
		return under.Exit == 0, nil
	}
	experiment := whole(guarded.on, c)
	experiment.Builds = t.buildsFor(index)
	run, err := t.lab.Run(ctx, experiment)
	return err == nil && run.Exit == 0, err
}

// byHiddenChecks finds a hidden check that fails at base.
func (t *trial) byHiddenChecks(ctx context.Context) (goalEvidence, error) {
	runs, err := t.hiddenRuns(ctx)
	if err != nil {
		return goalEvidence{}, err
	}
	for i, now := range runs {
		h := t.Hidden[i]
		if !now.Passed || now.Idle || h.Public.Advisory || h.Public.Origin != contracts.FromUser {
			continue
		}
		before, err := t.RunSecret(ctx, t.lab, t.Base, h)
		if err != nil {
			return goalEvidence{}, err
		}
		if !before.Passed {
			return goalEvidence{checks: []string{mission.DescribeCheck(h.Public)}}, nil
		}
	}
	return goalEvidence{}, nil
}
