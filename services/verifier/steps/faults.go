package steps

import (
	"context"
	"slices"
	"time"

	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// watcher is some tests of one case that pass on the change, and may notice when it is broken.
type watcher struct {
	index int
	// tests is nil where only the check's exit code speaks.
	tests []runner.Test
	// picks narrows a run to them, if the runner allows that.
	picks []runner.ID
	// counts reports whether a test's failure, given by its output, is of a kind that shows something.
	counts func(test runner.ID, output string) bool
}

// noticed is the result of breaking the code in front of a watcher.
type noticed struct {
	yes bool
	// by lists the tests that noticed, if the check reports any.
	by      []runner.Test
	seconds float64
}

// tryFault breaks the change in one way, and finds out whether a watcher notices.
func (t *trial) tryFault(ctx context.Context, w watcher, f fault, when Moment) (noticed, error) {
	broken, err := t.runWith(ctx, w, f, f.Broken(), when)
	if err != nil {
		return noticed{}, err
	}
	n := noticed{seconds: broken.Seconds}
	if broken.TimedOut || broken.Unbuilt {
		return n, nil
	}
	for _, test := range w.tests {
		if now := broken.Find(test.ID); now.Status == runner.Fail && w.counts(test.ID, outputOf(now, broken)) {
			n.by = append(n.by, test)
		}
	}
	ranAndFailed := broken.Exit != 0 && !rules.DidNotBuild(broken.Output)
	byExit := w.tests == nil && ranAndFailed && w.counts(runner.ID{}, broken.Output)
	if n.by == nil && !byExit {
		return n, nil
	}

	// A test that reads the source text, or that cannot run twice, also fails when the same place is edited harmlessly.
	if n.by != nil && w.picks != nil {
		w.picks = narrow(n.by)
	}
	f.What = "a harmless twin of " + f.What
	twin, err := t.runWith(ctx, w, f, f.Harmless(), when)
	if err != nil {
		return noticed{}, err
	}
	n.seconds += twin.Seconds
	n.by = slices.DeleteFunc(n.by, func(test runner.Test) bool { return twin.Find(test.ID).Status != runner.Pass })
	n.yes = len(n.by) > 0 || byExit && twin.Exit == 0
	return n, nil
}

// outputOf returns what a failing test printed, along with its failing subtests.
func outputOf(test runner.Test, run *rules.Run) string {
	output := test.Output
	for _, other := range run.With(runner.Fail) {
		if other.Suite == test.Suite && other.Parent == test.Name {
			output += other.Output
		}
	}
	return output
}

// hangAllowance is added to twice the check's time to give the limit on broken code, which may never end.
const hangAllowance = 15 * time.Second

// runWith runs a watcher with new content in one file.
func (t *trial) runWith(ctx context.Context, w watcher, f fault, content []byte, when Moment) (*rules.Run, error) {
	own, err := t.ownRuns(ctx)
	if err != nil {
		return nil, err
	}
	experiment := t.altered(w.index, w.picks, replacing(f.String(), map[string][]byte{f.path: content}, when))
	experiment.Exact = w.tests == nil
	experiment.Limit = hangAllowance + 2*time.Duration(own[w.index].Seconds*float64(time.Second))
	return t.runPastLinters(ctx, experiment, w.index)
}

// runPastLinters carries out an experiment that alters files.
// If the check then stops before its runner starts, it holds them back until it does.
func (t *trial) runPastLinters(ctx context.Context, e Experiment, index int) (*rules.Run, error) {
	own, err := t.ownRuns(ctx)
	if err != nil {
		return nil, err
	}
	run, err := t.lab.Run(ctx, e)
	if err != nil || run.Runners != nil || run.TimedOut || !own[index].Shimmed() || e.Alter.When != BeforeCheck {
		return run, err
	}
	late := *e.Alter
	late.When = BeforeRunner
	e.Alter = &late
	return t.lab.Run(ctx, e)
}

// allowance bounds the work of breaking code, in runs and in time.
type allowance struct {
	runs    int
	seconds float64
}

// minSeconds is the time that may be spent on breaking code, however quick the checks are.
const minSeconds = 120

// newAllowance allows some tries, for as long as they take less than a few runs of all the checks.
func newAllowance(tries int, own []*rules.Run) *allowance {
	total := 0.0
	for _, run := range own {
		total += run.Seconds
	}
	return &allowance{runs: tries, seconds: max(minSeconds, 4*total)}
}

func (a *allowance) isSpent() bool { return a.runs <= 0 || a.seconds <= 0 }

func (a *allowance) spend(n noticed) {
	a.runs--
	a.seconds -= n.seconds
}
