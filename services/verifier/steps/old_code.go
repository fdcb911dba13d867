package steps

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// testsFailOnOldCode runs the change's tests on the base's code, where those that show a fix must fail.
func testsFailOnOldCode(ctx context.Context, t *trial) ([]rules.Finding, error) {
	runs, err := t.oldCodeRuns(ctx)
	var findings []rules.Finding
	for i, run := range runs {
		findings = append(findings, about(t.Cases[i].Check, run.findings...)...)
	}
	return findings, err
}

// oldCodeRun is how the change's tests for one case fare on the base's code.
type oldCodeRun struct {
	// run is nil if there was nothing to try.
	run *rules.Run
	// proving lists the tests that the change wrote or edited, and that fail there.
	proving  []runner.Test
	findings []rules.Finding
}

func (t *trial) oldCodeRuns(ctx context.Context) ([]oldCodeRun, error) {
	return t.oldCode.get(func() ([]oldCodeRun, error) {
		own, err := t.ownRuns(ctx)
		if err != nil {
			return nil, err
		}
		runs := make([]oldCodeRun, len(t.Cases))
		for i, c := range t.Cases {
			if !decides(c) || t.OldCode.ID == t.Base.ID {
				continue
			}
			if len(own[i].Tests) == 0 {
				runs[i], err = t.tryExitCode(ctx, i)
			} else {
				runs[i], err = t.tryTests(ctx, i, own[i])
			}
			if err != nil {
				return nil, err
			}
			runs[i].findings = slices.Concat(c.RemovedTests(own[i]), runs[i].findings)
		}
		return runs, nil
	})
}

// onOldCode runs some tests of a case on the base's code, or all of them if there are no picks.
func (t *trial) onOldCode(ctx context.Context, index int, picks []runner.ID) (*rules.Run, error) {
	experiment := only(t.OldCode, t.Cases[index], picks)
	experiment.Builds = t.buildsFor(index)
	return t.lab.Run(ctx, experiment)
}

func (t *trial) tryTests(ctx context.Context, index int, own *rules.Run) (oldCodeRun, error) {
	c := t.Cases[index]
	edited := t.editedTests(c, own)
	tests := slices.Concat(c.Added(own), c.Targets(), edited)
	if len(tests) == 0 {
		return oldCodeRun{}, nil
	}
	try := func(picks []runner.ID) (oldCodeRun, error) {
		run, err := t.onOldCode(ctx, index, picks)
		if err != nil {
			return oldCodeRun{}, err
		}
		if len(run.Tests) == 0 && run.Exit != 0 {
			// The tests do not even start on the old code.
			run.Add(runner.Test{ID: runner.ID{Suite: "."}, Status: runner.Fail, Output: run.Output})
		}
		findings, proving := c.OnOldCode(own, run, edited)
		return oldCodeRun{run, proving, findings}, nil
	}
	// The narrow run is enough to clear a change. Only the whole one can fault it.
	if own.Shimmed() {
		result, err := try(narrow(tests))
		if err != nil || !rules.Objects(result.findings) {
			return result, err
		}
	}
	return try(nil)
}

// tryExitCode requires that a check which failed at base still fails there with the change's scripts.
func (t *trial) tryExitCode(ctx context.Context, index int) (oldCodeRun, error) {
	c := t.Cases[index]
	if c.Base.Exit == 0 || c.KeepOnly {
		return oldCodeRun{}, nil
	}
	run, err := t.onOldCode(ctx, index, nil)
	if err != nil {
		return oldCodeRun{}, err
	}
	guarded, err := t.underBaseHarness(ctx)
	if err != nil {
		return oldCodeRun{}, err
	}
	alreadySaid := slices.ContainsFunc(guarded.findings, func(f rules.Finding) bool {
		return f.Check == c.Check.ID && f.Rule == contracts.RuleHarnessNeeded
	})
	if run.Exit != 0 || len(t.Harness) == 0 || alreadySaid {
		return oldCodeRun{run: run}, nil
	}
	const message = "check %s now passes on the old code too, so the change has weakened it"
	weakened := rules.Refuse(contracts.RuleCheckWeakened, message, c.Name()).In(t.Harness[0])
	return oldCodeRun{run: run, findings: []rules.Finding{weakened}}, nil
}
