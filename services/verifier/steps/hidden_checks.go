package steps

import (
	"context"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// hiddenChecksPass runs the operator's hidden checks. All that leaves is whether each passed.
func hiddenChecksPass(ctx context.Context, t *trial) ([]rules.Finding, error) {
	runs, err := t.hiddenRuns(ctx)
	var findings []rules.Finding
	for i, run := range runs {
		check := t.Hidden[i].Public
		name := mission.DescribeCheck(check)
		var f rules.Finding
		switch {
		case !run.Passed:
			const message = "%s failed; " +
				"the change must meet the goal for every input, not only those in the visible tests"
			f = rules.Refuse(contracts.RuleHiddenCheckFailed, message, name)
		case run.Idle:
			const message = "%s started a test runner, which ran no test; look at its filter with `r1 hidden`"
			f = rules.Review(contracts.RuleHiddenCheckIdle, message, name)
		default:
			continue
		}
		if check.Advisory {
			f.Severity = contracts.Pass
		}
		findings = append(findings, f)
	}
	return findings, err
}

// hiddenRun is what became of a hidden check.
type hiddenRun struct {
	Secret
	result contracts.CheckResult
}

func (t *trial) hiddenRuns(ctx context.Context) ([]hiddenRun, error) {
	return t.hidden.get(func() ([]hiddenRun, error) {
		on, err := t.versionForHidden(ctx)
		if err != nil {
			return nil, err
		}
		var runs []hiddenRun
		for _, h := range t.Hidden {
			secret, err := t.RunSecret(ctx, t.lab, on, h)
			if err != nil {
				return nil, err
			}
			result := contracts.CheckResult{Check: h.Public.ID, Tree: t.Head.ID, Passed: secret.Passed && !secret.Idle}
			if err := t.log.RecordResult(ctx, h.Public, &result, secret.Output); err != nil {
				return nil, err
			}
			runs = append(runs, hiddenRun{secret, result})
		}
		return runs, nil
	})
}

// versionForHidden prefers the base's harness. Where the base's tests no longer fit, they might not even build.
func (t *trial) versionForHidden(ctx context.Context) (Version, error) {
	guarded, err := t.underBaseHarness(ctx)
	if err != nil {
		return Version{}, err
	}
	for i, c := range t.Cases {
		if len(c.Failing(guarded.runs[i].Run)) > 0 {
			return t.Head, nil
		}
	}
	return guarded.on, nil
}

// Secret is the result of a hidden check or a probe.
type Secret struct {
	Passed bool
	// Idle is true if it passed only because its test runner ran no test.
	Idle   bool
	Output string
}

// RunSecret runs a hidden check or a probe in a checkout of its own.
func (c Change) RunSecret(ctx context.Context, lab Lab, on Version, h Hidden) (Secret, error) {
	experiment := c.secretly(on, h)
	run, err := lab.Run(ctx, experiment)
	if err != nil {
		return Secret{}, err
	}
	judge := rules.Case{Check: h.Secret, Base: &rules.Run{}}
	for _, visible := range c.Cases {
		// What was wrong at base is not held against the change.
		if len(visible.Base.Planted) > 0 {
			judge.Base.Planted = visible.Base.Planted
		}
	}
	excused := runner.Set(experiment.Options.Excused)
	judged := &rules.Run{Exit: run.Exit, TimedOut: run.TimedOut}
	judged.Runners = run.Runners
	judged.Planted = run.Planted
	judged.Tests = slices.DeleteFunc(slices.Clone(run.Tests), func(test runner.Test) bool { return excused[test.ID] })

	passed := !rules.Refuses(judge.Candidate(judged))
	idle := passed && c.Aim != "" && rules.Idle(h.Secret.Command, run)
	return Secret{Passed: passed, Idle: idle, Output: Explain(run)}, nil
}

func (c Change) secretly(on Version, h Hidden) Experiment {
	experiment := Experiment{On: on, Check: h.Public, Exact: true, Checkout: Fresh}
	for _, visible := range c.Cases {
		experiment.Options.Excused = append(experiment.Options.Excused, visible.Excused()...)
	}
	return experiment
}

// Explain returns the output of a run's failing tests, or all its output if there are none.
func Explain(run *rules.Run) string {
	var said strings.Builder
	for _, test := range run.With(runner.Fail) {
		said.WriteString(test.String() + "\n" + test.Output + "\n")
	}
	if said.Len() == 0 {
		return run.Output
	}
	return said.String()
}
