package steps

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// earlierTestsKept holds a task to the tests that the tasks before it wrote.
func earlierTestsKept(ctx context.Context, t *trial) ([]rules.Finding, error) {
	if t.Earlier == nil {
		return nil, nil
	}
	own, err := t.ownRuns(ctx)
	if err != nil {
		return nil, err
	}
	var now runner.Report
	for _, run := range own {
		for _, test := range run.Tests {
			now.Add(test)
		}
	}
	weakened := t.Earlier.Weakened(t.Earlier.Base, t.Earlier.Start, t.Earlier.Now, now.Tests)
	return slices.Concat(weakened, t.Earlier.Missing(&now)), nil
}

// earlierTestsPass runs the final code under each task's harness as it was accepted.
// Otherwise one task could blunt a test, and the next break what it guarded.
func earlierTestsPass(ctx context.Context, t *trial) ([]rules.Finding, error) {
	var findings []rules.Finding
	for _, task := range t.Accepted {
		for i, c := range t.Cases {
			written, err := t.writtenBy(ctx, task, c.Check)
			if err != nil {
				return nil, err
			}
			if len(written) == 0 || c.Check.Advisory {
				continue
			}
			experiment := only(task.Final, c, narrow(written))
			experiment.Builds = t.buildsFor(i)
			run, err := t.lab.Run(ctx, experiment)
			if err != nil {
				return nil, err
			}
			findings = append(findings, task.Broken(task.ID, written, run)...)
		}
	}
	return findings, nil
}

// writtenBy returns the tests that a task added to a check, if they can be run by themselves.
func (t *trial) writtenBy(ctx context.Context, task AcceptedTask, check contracts.Check) ([]runner.Test, error) {
	before, err := t.log.Runs(ctx, task.Start, []contracts.Check{check})
	if before == nil || err != nil {
		return nil, err
	}
	after, err := t.log.Runs(ctx, task.End, []contracts.Check{check})
	if after == nil || err != nil || !after[0].Shimmed() {
		return nil, err
	}
	return rules.Case{Base: before[0]}.Added(after[0]), nil
}
