package steps

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// Real suites often fail in a sandbox for reasons of their own, such as a test that needs the network. Nobody asked for
// a check that r1 only detected to turn green. So a change that leaves those failures just as they were, and that shows
// itself by a test of its own, goes to a person and is not refused. It is never verified, since mending them may be the
// goal.

// maxStages is how many of a check's commands may each have stopped it at base.
const maxStages = 4

// findInherited marks the cases whose failures the change has nothing to do with. It comes before any step, and keeps
// the runs that the first step can use.
func (t *trial) findInherited(ctx context.Context) error {
	t.Cases = slices.Clone(t.Cases)
	t.early = make([]*rules.Run, len(t.Cases))
	for i, c := range t.Cases {
		if !t.needsEvidence() || !c.MayInherit() || t.Aim != contracts.AimRefactor && len(t.changedTests().files) == 0 {
			continue
		}
		c, own, err := t.runAsInherited(ctx, c)
		if err != nil {
			return ignoreSetupFailure(err)
		}
		isInherited := c.FailsAsAtBase(own)
		if isInherited {
			t.Cases[i] = c
		}
		if own.Clean() || isInherited && len(c.Failing(own)) == 0 {
			t.early[i] = own
		}
	}
	return nil
}

// runAsInherited runs a case on the change with the base's failures excused. Those may have stopped the check at base
// before its later commands. So if one of these fails, the base is run past them too.
func (t *trial) runAsInherited(ctx context.Context, c rules.Case) (rules.Case, *rules.Run, error) {
	c.Inherited = true
	if !c.Base.Has(runner.Fail) {
		c.InheritedExit = c.Base.Exit
	}
	for stage := 1; ; stage++ {
		own, err := t.lab.Run(ctx, whole(t.Head, c))
		if err != nil || stage == maxStages || own.Exit == c.InheritedExit && !c.FailsUnreached(own) {
			return c, own, err
		}
		further, err := t.lab.Run(ctx, whole(t.Base, c))
		if err != nil {
			return c, nil, err
		}
		if further.Count(runner.Fail) <= c.Base.Count(runner.Fail) {
			c.InheritedExit = further.Exit
			return c, own, nil
		}
		c.Base = further
	}
}

// mayBeRepair reports whether work from elsewhere is refused only for what it does to tests that were already failing.
// People mend or remove a broken test along with their work. An executor is sent back for that.
func (t *trial) mayBeRepair(refused Outcome) bool {
	aboutTargets := []string{
		contracts.RuleTargetFails, contracts.RuleTargetLost, contracts.RuleTargetSkipped, contracts.RuleTargetDropped,
	}
	isOther := func(f rules.Finding) bool {
		return t.weigh(f).Severity == contracts.Refuse && !slices.Contains(aboutTargets, f.Rule)
	}
	return !t.Mendable && t.needsEvidence() && t.Aim != contracts.AimRefactor &&
		slices.ContainsFunc(t.Cases, rules.Case.MayInherit) &&
		t.refuses(refused.Findings) && !slices.ContainsFunc(refused.Findings, isOther)
}

// asRepair returns a new trial, in which the base's failures are inherited whatever the change does to them.
func (t *trial) asRepair() *trial {
	again := &trial{Change: t.Change, lab: t.lab, log: t.log}
	again.Cases = slices.Clone(t.Cases)
	for i, c := range t.Cases {
		again.Cases[i].Inherited = c.MayInherit()
	}
	return again
}

// inheritedFailures hands them to a person, or refuses a change that shows nothing of its own.
func inheritedFailures(ctx context.Context, t *trial) ([]rules.Finding, error) {
	var findings []rules.Finding
	for i, c := range t.Cases {
		if !c.Inherited {
			continue
		}
		own, err := t.ownRuns(ctx)
		if err != nil {
			return nil, err
		}
		standsAlone := t.Aim == contracts.AimRefactor
		if !standsAlone {
			witnesses, err := t.witnesses(ctx)
			if err != nil {
				return nil, err
			}
			standsAlone = witnesses != nil
		}
		if standsAlone {
			findings = append(findings, about(c.Check, c.StillRed(own[i]))...)
			continue
		}
		c.Inherited = false
		refusals := c.Candidate(own[i])
		if !rules.Refuses(refusals) {
			const message = "the change has no test of its own, and gets round those that failed before it"
			refusals = append(refusals, rules.Refuse(contracts.RuleTargetFails, message))
		}
		findings = append(findings, about(c.Check, refusals...)...)
	}
	return findings, nil
}
