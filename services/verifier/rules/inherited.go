package rules

import (
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
)

// MayInherit reports whether a check that r1 chose by itself fails at base, though some of its tests pass there.
func (c Case) MayInherit() bool {
	isRed := len(c.Targets()) > 0 || c.Base.Exit != 0 && !c.Base.Has(runner.Fail)
	return c.Check.Origin == contracts.FromR1 && !c.KeepOnly && isRed && c.Base.Has(runner.Pass) && !c.Base.TimedOut
}

// FailsUnreached reports whether a run fails a test that the base's run never came to.
func (c Case) FailsUnreached(run *Run) bool {
	return slices.ContainsFunc(run.With(runner.Fail), func(t runner.Test) bool { return c.Base.Find(t.ID).Status == "" })
}

// FailsAsAtBase reports whether a run mends, skips and loses none of the base's failures.
func (c Case) FailsAsAtBase(run *Run) bool {
	failing := c.Base.With(runner.Fail)
	if len(failing) == 0 {
		return run.Exit == c.Base.Exit
	}
	return !slices.ContainsFunc(failing, func(t runner.Test) bool { return run.Find(t.ID).Status != runner.Fail })
}

// StillRed asks a person about failures that were there before the change.
func (c Case) StillRed(run *Run) Finding {
	failing := Outermost(c.Base.With(runner.Fail))
	if len(failing) == 0 {
		const message = "check %s exits with %d both before and after the change, though no test fails; " +
			"if that has nothing to do with the change, approve it, or give a --check that passes"
		return Review(contracts.RuleFailedBefore, message, c.Name(), run.Exit).Showing(run.Output)
	}
	if !c.FailsAsAtBase(run) {
		const message = "the change alters, skips or removes tests that failed before it, among %s; " +
			"if those tests were at fault, approve it"
		return Review(contracts.RuleFailedBefore, message, SomeNames(failing)).Showing(failing[0].Output)
	}
	const message = "these fail both before and after the change: %s; " +
		"if they have nothing to do with it, approve it, or list them under known_failures in r1.yaml"
	return Review(contracts.RuleFailedBefore, message, SomeNames(failing)).Showing(failing[0].Output)
}
