package steps

import (
	"context"
	"errors"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// checksPass runs the checks on the change as it is.
func checksPass(ctx context.Context, t *trial) ([]rules.Finding, error) {
	var findings []rules.Finding
	unchanged := t.Head.ID == t.Base.ID
	if t.Whole && unchanged {
		findings = append(findings, rules.Refuse(contracts.RuleEmptyChange, "no file was changed"))
	}
	own, err := t.ownRuns(ctx)
	if failed, ok := errors.AsType[*SetupFailed](err); ok {
		return append(findings, rules.Refuse(contracts.RuleSetupFailed, "with the change, %v", failed)), nil
	}
	if err != nil {
		return nil, err
	}
	for i, c := range t.Cases {
		if c.KeepOnly && unchanged {
			continue
		}
		findings = append(findings, about(c.Check, c.Candidate(own[i])...)...)
	}
	return findings, nil
}

// ownRuns returns the run of each case on the change as it is.
func (t *trial) ownRuns(ctx context.Context) ([]*rules.Run, error) {
	return t.own.get(func() ([]*rules.Run, error) {
		runs, err := t.reusableRuns(ctx)
		if runs != nil || err != nil {
			return runs, err
		}
		for i, c := range t.Cases {
			run, err := t.ownRun(ctx, i)
			if err != nil {
				return nil, err
			}
			if err := t.log.Record(ctx, t.Head.ID, c.Check, run); err != nil {
				return nil, err
			}
			runs = append(runs, run)
		}
		return runs, nil
	})
}

func (t *trial) ownRun(ctx context.Context, index int) (*rules.Run, error) {
	if t.early != nil && t.early[index] != nil {
		return t.early[index], nil
	}
	c := t.Cases[index]
	return t.runRetrying(ctx, c, whole(t.Head, c))
}

// ignoreSetupFailure leaves that error for checksPass to meet again, and to report.
func ignoreSetupFailure(err error) error {
	if errors.As(err, new(*SetupFailed)) {
		return nil
	}
	return err
}

// reusableRuns returns the runs on this very tree that the log holds, if they can stand at this gate.
func (t *trial) reusableRuns(ctx context.Context) ([]*rules.Run, error) {
	var checks []contracts.Check
	for _, c := range t.Cases {
		checks = append(checks, c.Check)
	}
	runs, err := t.log.Runs(ctx, t.Head.ID, checks)
	// What a failure does to the exit code depends on which failures are excused at this gate.
	someFail := slices.ContainsFunc(runs, func(run *rules.Run) bool { return run.Has(runner.Fail) })
	if someFail && t.Head.ID != t.Base.ID {
		return nil, err
	}
	return runs, err
}

// whole is the experiment that runs all of a check.
func whole(on Version, c rules.Case) Experiment {
	return Experiment{On: on, Check: c.Check, Options: runner.Options{Excused: c.Excused()}, Exact: true}
}

// only is the experiment that runs some of a check's tests.
func only(on Version, c rules.Case, picks []runner.ID) Experiment {
	return Experiment{On: on, Check: c.Check, Options: runner.Options{Only: picks}}
}
