package steps

import (
	"context"
	"slices"

	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// witness is some tests of one case, or the whole check, that fail without the change and pass with it.
// The operator did not vouch for them, so they show the goal only once they have noticed a fault.
type witness struct {
	index int
	// tests is nil where only the check's exit code speaks.
	tests []runner.Test
	// old is the run in which they fail.
	old *rules.Run
}

// failure returns the output with which one of its tests, or the whole check, fails without the change.
func (w witness) failure(test runner.ID) string {
	if w.tests == nil {
		return w.old.Output
	}
	if failed := w.old.Find(test); failed.Status == runner.Fail {
		return outputOf(failed, w.old)
	}
	return rules.Failure(test, w.old)
}

// witnesses finds them in the runs made so far. Only if there are none does it make wider ones.
func (t *trial) witnesses(ctx context.Context) ([]witness, error) {
	for _, find := range []func(context.Context, int) ([]witness, error){t.namedWitnesses, t.widerWitnesses} {
		var all []witness
		for i, c := range t.Cases {
			if !decides(c) {
				continue
			}
			found, err := find(ctx, i)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
		if all != nil {
			return all, nil
		}
	}
	return nil, nil
}

// namedWitnesses looks among the tests that the change adds, edits or mends.
func (t *trial) namedWitnesses(ctx context.Context, index int) ([]witness, error) {
	c := t.Cases[index]
	old, err := t.oldCodeRuns(ctx)
	if err != nil {
		return nil, err
	}
	_, suspect, err := t.fixedTargets(ctx, index)
	if err != nil {
		return nil, err
	}
	var found []witness
	if len(old[index].proving) > 0 {
		found = append(found, witness{index, old[index].proving, old[index].run})
	}
	if len(suspect) > 0 {
		found = append(found, witness{index, suspect, c.Base})
	}
	return found, nil
}

// widerWitnesses looks for what the change made fail by less direct means: a table, a helper, data or a script.
func (t *trial) widerWitnesses(ctx context.Context, index int) ([]witness, error) {
	c, edits := t.Cases[index], t.changedTests()
	runs, err := t.ownRuns(ctx)
	if err != nil {
		return nil, err
	}
	own := runs[index]
	if t.OldCode.ID == t.Base.ID {
		return t.wholeWitness(index, c.Base, own), nil
	}
	experiment := whole(t.OldCode, c)
	experiment.Builds = t.buildsFor(index)
	if own.Shimmed() && !edits.beyondFiles && c.Base.Exit == 0 {
		if len(edits.shared) == 0 {
			return nil, nil
		}
		if t.OnlySuites && own.BySuite() {
			experiment.Options.Only = wholeSuites(slices.Concat(t.Suites, suitesOf(edits.shared)))
			experiment.Exact = false
		}
	}
	old, err := t.lab.Run(ctx, experiment)
	if err != nil {
		return nil, err
	}
	mayBeEdited := slices.DeleteFunc(own.With(runner.Pass), func(test runner.Test) bool {
		return !mayHold(edits.shared, test, own)
	})
	if proving := c.Proving(own, old, mayBeEdited); len(proving) > 0 {
		return []witness{{index, proving, old}}, nil
	}
	return t.wholeWitness(index, old, own), nil
}

func suitesOf(files []string) []string {
	var suites []string
	for _, file := range files {
		suites = append(suites, harness.SuiteOf(file))
	}
	return suites
}

// wholeWitness returns a check as a witness if its exit code, and none of its tests, tells the old code from the new.
func (t *trial) wholeWitness(index int, old, own *rules.Run) []witness {
	if old.Exit == 0 || old.Has(runner.Fail) || own.Exit != 0 {
		return nil
	}
	return []witness{{index: index, old: old}}
}
