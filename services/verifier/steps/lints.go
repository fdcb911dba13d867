package steps

import (
	"context"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/verifier/rules"
)

// lintsPass runs the project's linters on the change. Only one that objects is tried on the base too.
func lintsPass(ctx context.Context, t *trial) ([]rules.Finding, error) {
	lints, err := t.lintRuns(ctx)
	if err != nil {
		return nil, err
	}
	var findings []rules.Finding
	for _, lint := range lints {
		findings = append(findings, about(lint.check, lint.findings(t.Mendable)...)...)
	}
	_, err = t.lintResults.get(func() ([]contracts.CheckResult, error) { return t.recordLints(ctx, lints) })
	return findings, err
}

func (t *trial) recordLints(ctx context.Context, lints []lintRun) (results []contracts.CheckResult, _ error) {
	for _, lint := range lints {
		result := contracts.CheckResult{
			Check:    lint.check.ID,
			Tree:     t.Head.ID,
			Passed:   lint.own.Exit == 0,
			Exit:     lint.own.Exit,
			TimedOut: lint.own.TimedOut,
			Seconds:  lint.own.Seconds,
		}
		if err := t.log.RecordResult(ctx, lint.check, &result, lint.own.Output); err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

// lintRun is a linter's run on the change, and on the base if that failed.
type lintRun struct {
	check     contracts.Check
	own, base *rules.Run
}

func (t *trial) lintRuns(ctx context.Context) ([]lintRun, error) {
	return t.linted.get(func() ([]lintRun, error) {
		var runs []lintRun
		for _, check := range t.Lints {
			run, err := t.runLint(ctx, check)
			if err != nil {
				return nil, err
			}
			runs = append(runs, run)
		}
		return runs, nil
	})
}

func (t *trial) runLint(ctx context.Context, check contracts.Check) (lint lintRun, err error) {
	lint.check = check
	lint.own, err = t.lab.Run(ctx, Experiment{On: t.Head, Check: check, Checkout: Linted})
	if err == nil && lint.own.Exit != 0 {
		lint.base, err = t.lab.Run(ctx, Experiment{On: t.Base, Check: check, Checkout: Linted})
	}
	return lint, err
}

// findings refuses a change that turns a linter against the project. But this machine's linter may not be CI's. So if
// no executor can mend the change, a person decides.
func (l lintRun) findings(mendable bool) []rules.Finding {
	name := rules.Case{Check: l.check}.Name()
	const notFound = 127
	switch {
	case l.own.Exit == 0:
		return nil
	case l.base.Exit == notFound && l.check.Origin != contracts.FromR1:
		f := rules.Review(contracts.RuleLintIdle, "the linter %s was asked for, and cannot run", name)
		return []rules.Finding{f.Showing(l.own.Output)}
	case l.base.Exit == notFound:
		said := text.Line(text.FirstLine(strings.TrimSpace(l.base.Output)), 160)
		const message = "the linter %s is left out, since it cannot run: %s"
		return []rules.Finding{rules.Note(contracts.RuleLintIdle, message, name, said)}
	case l.base.Exit != 0:
		const message = "the linter %s decides nothing, since it fails here without the change too"
		return []rules.Finding{rules.Note(contracts.RuleLintIdle, message, name).Showing(l.own.Output)}
	}
	f := rules.Review(contracts.RuleLintFailed, "the linter %s passes without the change, and fails with it", name)
	if mendable {
		f.Severity = contracts.Refuse
	}
	return []rules.Finding{f.Showing(l.own.Output)}
}
