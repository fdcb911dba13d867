package steps

import (
	"context"
	"maps"
	"slices"

	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// reach is which of the marked statements the passing tests run. Hidden checks have no part in it,
// since the lines that are left go to the executor, and would show what they cover.
type reach struct {
	reached map[int]bool
	// blind is true if marking kept some tests from running, so that a missing mark says nothing.
	blind bool
	// when is the moment at which altered code gets through to the tests.
	when Moment
}

func (t *trial) marksReached(ctx context.Context) (reach, error) {
	return t.reach.get(func() (reach, error) {
		r, err := t.reachAt(ctx, BeforeCheck)
		if err == nil && r.blind {
			r, err = t.tryAnotherMoment(ctx, r, BeforeRunner)
		}
		if err == nil && t.OwnSetup && t.missesWholeFile(r) {
			r, err = t.tryAnotherMoment(ctx, r, BeforeSetup)
		}
		return r, err
	})
}

// reachAt makes marked runs, from the cheapest, until every statement is reached or no run is left.
func (t *trial) reachAt(ctx context.Context, when Moment) (reach, error) {
	r := reach{reached: map[int]bool{}, when: when}
	own, err := t.ownRuns(ctx)
	if err != nil {
		return r, err
	}
	for _, key := range t.markedInOrder(when) {
		if t.changedProduct().allMarksIn(r.reached) {
			break
		}
		run, err := t.markedRun(ctx, key)
		if err != nil {
			return r, err
		}
		if run == nil {
			continue
		}
		earned, err := t.byPassingTests(ctx, key, run, own[key.index])
		if err != nil {
			return r, err
		}
		include(r.reached, earned)
		if key.scope == allSuites && hindered(run, own, key.index) {
			r.blind = true
		}
	}
	r.blind = r.blind && !t.changedProduct().allMarksIn(r.reached)
	return r, nil
}

// tryAnotherMoment measures again, and keeps the result if it is better.
func (t *trial) tryAnotherMoment(ctx context.Context, first reach, when Moment) (reach, error) {
	second, err := t.reachAt(ctx, when)
	if err != nil || len(second.reached) <= len(first.reached) && (second.blind || !first.blind) {
		return first, err
	}
	maps.Copy(second.reached, first.reached)
	return second, nil
}

// missesWholeFile reports whether some file left no mark at all, as it would if tests used an installed copy of it.
func (t *trial) missesWholeFile(r reach) bool {
	seen := map[string]bool{}
	for number, s := range t.changedProduct().statements {
		if s.Markable {
			seen[s.file.Path] = seen[s.file.Path] || r.reached[number]
		}
	}
	return slices.Contains(slices.Collect(maps.Values(seen)), false)
}

// hindered reports whether the marks kept a whole check, or one of its suites, from running.
func hindered(marked *rules.Run, own []*rules.Run, index int) bool {
	if len(own[index].Tests) == 0 {
		// Beside real tests, a check that only objects to the marks is a linter.
		hasTests := slices.ContainsFunc(own, func(run *rules.Run) bool { return run.Has(runner.Pass) })
		return !hasTests && own[index].Exit == 0 && marked.Exit != 0
	}
	ran := map[string]bool{}
	for _, test := range marked.Tests {
		ran[test.Suite] = ran[test.Suite] || test.Name != ""
	}
	isMissing := func(test runner.Test) bool { return !ran[test.Suite] }
	return marked.TimedOut || slices.ContainsFunc(own[index].With(runner.Pass), isMissing)
}

// maxNamed is the most passing tests that are run by name to tell their marks from those of the others.
const maxNamed = 1500

// byPassingTests returns the marks of a run that were left by tests which pass.
func (t *trial) byPassingTests(ctx context.Context, key markedKey, run, own *rules.Run) ([]int, error) {
	if len(own.Tests) == 0 && own.Exit != 0 {
		return nil, nil
	}
	others := t.mayRunCode(t.Cases[key.index], run, own)
	if len(run.Reached) == 0 || len(others) == 0 || !run.Shimmed() {
		return run.Reached, nil
	}

	// The others are few, and mostly reach nothing.
	theirs, err := t.runMarked(ctx, key.index, narrow(others), key.when)
	if err != nil {
		return nil, err
	}
	if len(theirs.Reached) == 0 {
		return run.Reached, nil
	}
	var earned []int
	for _, picks := range passingPicks(run, own, others) {
		if len(picks) == 0 {
			continue
		}
		passing, err := t.runMarked(ctx, key.index, picks, key.when)
		if err != nil {
			return nil, err
		}
		earned = append(earned, passing.Reached...)
	}
	return earned, nil
}

// mayRunCode returns the tests of a marked run that do not pass on the change, and may have run some of it.
func (t *trial) mayRunCode(c rules.Case, run, own *rules.Run) []runner.Test {
	var others []runner.Test
	for _, test := range run.Tests {
		switch own.Find(test.ID).Status {
		case runner.Fail:
			others = append(others, test)
		case runner.Skip:
			// An expected failure counts as skipped, and a test that is marked to do may run.
			runsAnyway := ecosystems.Tests(test.Suite).RunsSkipped || test.Todo
			if runsAnyway || c.Base.Find(test.ID).Status != runner.Skip {
				others = append(others, test)
			}
		case runner.Pass:
		}
	}
	return others
}

// passingPicks returns two runs that between them hold only passing tests: whole suites, then tests by name.
func passingPicks(run, own *rules.Run, others []runner.Test) [2][]runner.ID {
	mixed := map[string]bool{}
	for _, test := range others {
		mixed[test.Suite] = true
	}
	var suites []string
	var named []runner.ID
	for _, test := range run.Tests {
		parent := own.Find(runner.ID{Suite: test.Suite, Name: test.Parent})
		switch {
		case own.Find(test.ID).Status != runner.Pass:
		case !mixed[test.Suite] && run.BySuite():
			suites = append(suites, test.Suite)
		case test.Parent != "" && parent.Status != "":
			// It runs only as a part of its parent.
		case len(named) < maxNamed:
			named = append(named, test.ID)
		}
	}
	return [2][]runner.ID{wholeSuites(suites), named}
}
