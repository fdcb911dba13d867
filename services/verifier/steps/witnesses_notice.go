package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
	"github.com/r1/r1/services/verifier/rules"
)

// maxFaults is the most ways in which the changed code is broken in front of one witness.
const maxFaults = 12

// byWitnesses finds a test that fails without the change, passes with it, and fails again when it is broken.
func (t *trial) byWitnesses(ctx context.Context) (goalEvidence, error) {
	changed := t.changedProduct()
	if !changed.changesCode() && len(changed.data()) == 0 {
		return goalEvidence{why: t.whyNoTestCould()}, nil
	}
	witnesses, err := t.witnesses(ctx)
	if err != nil {
		return goalEvidence{}, err
	}
	if witnesses == nil {
		why, err := t.whyNoWitness(ctx)
		return goalEvidence{why: why}, err
	}
	var first goalEvidence
	for _, w := range witnesses {
		e, err := t.examine(ctx, w)
		if err != nil || e.why == "" {
			return e, err
		}
		if first.why == "" {
			first = e
		}
	}
	return first, nil
}

// examine breaks the changed code in front of a witness, until it notices.
func (t *trial) examine(ctx context.Context, w witness) (goalEvidence, error) {
	if t.onlyRepeatsNewValues(w) {
		const why = "%s only repeats a value that the change declares, and that the goal does not mention"
		return goalEvidence{why: fmt.Sprintf(why, t.describe(w))}, nil
	}
	own, err := t.ownRuns(ctx)
	if err != nil {
		return goalEvidence{}, err
	}
	r, err := t.marksReached(ctx)
	if err != nil {
		return goalEvidence{}, err
	}
	watcher := t.watcherOf(w, own[w.index])
	reached, err := t.reachOf(ctx, watcher, r)
	if err != nil {
		return goalEvidence{}, err
	}
	faults := t.changedProduct().faults(func(statement int) bool { return r.blind || reached[statement] })
	if len(faults) == 0 {
		return t.withNothingToBreak(w, len(reached) > 0), nil
	}
	var missed []string
	left := newAllowance(maxFaults, own)
	for _, f := range t.whereNamesAreNew(w, faults) {
		if left.isSpent() {
			break
		}
		n, err := t.tryFault(ctx, watcher, f, r.when)
		if err != nil {
			return goalEvidence{}, err
		}
		if n.yes {
			return t.shownBy(w, n.by), nil
		}
		left.spend(n)
		missed = append(missed, f.String())
	}
	const why = "%s fails without the change, but did not notice a wrong result when the changed code was broken (%s)"
	return goalEvidence{why: fmt.Sprintf(why, t.describe(w), text.Some(slices.Compact(missed), 3))}, nil
}

// onlyRepeatsNewValues reports whether a change only declares values that were not asked for, and a witness only
// missed their names. Such a test notices any fault in them, and shows nothing.
func (t *trial) onlyRepeatsNewValues(w witness) bool {
	changed := t.changedProduct()
	if len(changed.statements) > 0 {
		return false
	}
	if len(changed.newNames) == 0 || len(t.failForMoreThanNames(w)) > 0 {
		return false
	}
	isNew := map[string]bool{}
	for name := range changed.newNames {
		isNew[strings.ToLower(name)] = true
	}
	words := word().FindAllString(strings.ToLower(t.Goal), -1)
	return !slices.ContainsFunc(words, func(word string) bool { return isNew[word] })
}

var word = lazy.Regexp(`[\pL\pN_$]+`)

// watcherOf says which of a witness's failures count. Even a test that compares nothing fails on a crash, and
// one that takes any value fails on a null. So either counts only if it is the very failure that the change mends.
func (t *trial) watcherOf(w witness, own *rules.Run) watcher {
	counts := func(test runner.ID, output string) bool {
		before := w.failure(test)
		ranBefore := !rules.MissesName(before, t.changedProduct().newNames)
		if rules.FoundNull(output) {
			return ranBefore && rules.FoundNull(before)
		}
		return rules.Crash(output) == "" || ranBefore && rules.SameCrash(output, before)
	}
	watcher := watcher{index: w.index, tests: w.tests, counts: counts}
	if own.Shimmed() {
		watcher.picks = narrow(w.tests)
	}
	return watcher
}

// fewStatements is how many may be broken blindly. With more, it pays to find out which ones a witness runs.
const fewStatements = 2

// reachOf returns the marked statements that a watcher may run.
func (t *trial) reachOf(ctx context.Context, w watcher, r reach) (map[int]bool, error) {
	if len(r.reached) <= fewStatements || w.picks == nil || r.blind {
		return r.reached, nil
	}
	run, err := t.runMarked(ctx, w.index, w.picks, r.when)
	if err != nil {
		return nil, err
	}
	reached := map[int]bool{}
	include(reached, run.Reached)
	return reached, nil
}

// whereNamesAreNew keeps, for a witness that only missed a name, the faults in code that has to do with a new name.
// Otherwise a copy of an old test could mention that name, and show the goal by the old behaviour.
func (t *trial) whereNamesAreNew(w witness, faults []fault) []fault {
	if len(t.failForMoreThanNames(w)) > 0 {
		return faults
	}
	names := t.changedProduct().newNames
	inNewCode := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !f.Touches(names) })
	if len(inNewCode) == 0 {
		return faults
	}
	return inNewCode
}

// failForMoreThanNames returns the tests of a witness that ran on the old code, and did not merely miss a name there.
func (t *trial) failForMoreThanNames(w witness) []runner.Test {
	return slices.DeleteFunc(slices.Clone(w.tests), func(test runner.Test) bool {
		ran := w.old.Find(test.ID).Status == runner.Fail
		return !ran || rules.MissesName(w.failure(test.ID), t.changedProduct().newNames)
	})
}

// withNothingToBreak judges a witness that reaches no code which can be broken. That is honest where the change is
// to data, a template, a dependency or an import. Undoing it is then the only fault, and the witness has seen that.
func (t *trial) withNothingToBreak(w witness, runsCode bool) goalEvidence {
	changed := t.changedProduct()
	if len(changed.data()) == 0 && len(changed.statements) > 0 && !runsCode {
		const why = "%s fails without the change, but runs none of the changed code, so it may mock it or read its text"
		return goalEvidence{why: fmt.Sprintf(why, t.describe(w))}
	}
	for _, edit := range t.Edits {
		if !edit.Harness && !edit.FreeTest && rules.ReadsFile(t.changedTests().added, edit.Path) {
			const why = "%s reads %s itself, so it only repeats what the change wrote"
			return goalEvidence{why: fmt.Sprintf(why, t.describe(w), edit.Path)}
		}
	}
	if w.tests == nil {
		const why = "%s fails without the change, but you did not write it, and there is no code to break to try it"
		return goalEvidence{why: fmt.Sprintf(why, t.describe(w))}
	}
	tests := t.failForMoreThanNames(w)
	if len(tests) == 0 {
		const why = "%s fails without the change only because something is missing, and there is no code to break"
		return goalEvidence{why: fmt.Sprintf(why, t.describe(w))}
	}
	return t.shownBy(w, tests)
}

func (t *trial) shownBy(w witness, tests []runner.Test) goalEvidence {
	if w.tests == nil {
		return goalEvidence{checks: []string{mission.DescribeCheck(t.Cases[w.index].Check)}}
	}
	return goalEvidence{tests: tests}
}
