// Package steps is the verifier's gate: a list of steps, each of which asks one question about a change.
// A step does no I/O of its own. It asks a Lab to run checks, and package rules says what the runs mean.
package steps

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/services/verifier/rules"
)

// step asks one question about a change, and returns what is wrong with it.
type step func(context.Context, *trial) ([]rules.Finding, error)

// safety asks whether anything is broken, at every gate.
var safety = []step{
	checksPass,
	baseTestsPass,
	earlierTestsKept,
	testsFailOnOldCode,
	inheritedFailures,
	itemProven,
	earlierTestsPass,
	targetsUndisturbed,
	hiddenChecksPass,
	comparisonsHold,
}

// evidence asks what the passing checks show about this change, at the gate of a whole mission.
var evidence = []step{
	newTestsRun,
	goalShown,
	comparisonsStrict,
	changeRun,
	lintsPass,
}

// Judge takes a change through the gate.
func Judge(ctx context.Context, change Change, lab Lab, log Log) (Outcome, error) {
	t := &trial{Change: change, lab: lab, log: log}
	if err := t.findInherited(ctx); err != nil {
		return Outcome{}, err
	}
	outcome, err := t.judge(ctx)
	if err != nil || !t.mayBeRepair(outcome) {
		return outcome, err
	}
	// The refusal stands, unless the change also holds up with those tests left out of account.
	again := t.asRepair()
	if second, err := again.judge(ctx); err != nil || !again.refuses(second.Findings) {
		return second, err
	}
	return outcome, nil
}

// judge takes the steps in turn, for as long as none refuses the change.
func (t *trial) judge(ctx context.Context) (Outcome, error) {
	stop := t.workAhead(ctx)
	defer stop()

	findings, err := t.take(ctx, safety)
	if err != nil {
		return Outcome{}, err
	}
	if t.needsEvidence() && !t.refuses(findings) {
		more, err := t.take(ctx, evidence)
		if err != nil {
			return Outcome{}, err
		}
		findings = append(findings, more...)
	}
	return t.outcome(findings), nil
}

func (t *trial) take(ctx context.Context, steps []step) ([]rules.Finding, error) {
	var all []rules.Finding
	for _, step := range steps {
		findings, err := step(ctx, t)
		if err != nil {
			return nil, err
		}
		all = append(all, findings...)
		if t.refuses(findings) {
			break
		}
	}
	return all, nil
}

func (t *trial) refuses(findings []rules.Finding) bool {
	return slices.ContainsFunc(findings, func(f rules.Finding) bool { return t.weigh(f).Severity == contracts.Refuse })
}

// weigh turns a finding about an advisory check into a note.
func (t *trial) weigh(f rules.Finding) rules.Finding {
	if t.isAdvisory(f.Check) {
		f.Severity = contracts.Pass
		f.Message = "advisory: " + f.Message
	}
	return f
}

// workAhead starts the runs that later steps will want, beside the first step's, if the lab allows that.
// A step that asks for one of them waits for it. The returned function ends what is left.
func (t *trial) workAhead(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if !t.Overlap {
			return
		}
		// An error is kept with the run, for the step that asks for it.
		if _, err := t.guardedRuns(ctx); err != nil {
			return
		}
		// A comparison may measure time, so nothing else may be running then.
		if t.needsEvidence() && len(t.Comparisons) == 0 {
			t.markAhead(ctx)
			_, _ = t.lintRuns(ctx)
		}
	}()
	return func() {
		cancel()
		<-done
	}
}
