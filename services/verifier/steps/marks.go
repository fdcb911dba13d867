package steps

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// scope is how much of a check a marked run covers.
type scope int

const (
	// ownTests are those that the change adds or edits. They are most often enough, and much quicker than all.
	ownTests scope = iota
	// nearSuites are the next most likely to run the change.
	nearSuites
	allSuites
)

type markedKey struct {
	index int
	scope scope
	when  Moment
}

// markedRun runs a case with the changed statements marked. It returns nil if the scope is not worth a run.
func (t *trial) markedRun(ctx context.Context, key markedKey) (*rules.Run, error) {
	c := t.Cases[key.index]
	if !decides(c) {
		return nil, nil
	}
	var picks []runner.ID
	switch key.scope {
	case allSuites:
		return t.runMarked(ctx, key.index, nil, key.when)
	case nearSuites:
		picks = t.nearPicks(c)
	case ownTests:
		var err error
		if picks, err = t.ownPicks(ctx, key.index); err != nil {
			return nil, err
		}
	}
	if len(picks) == 0 {
		return nil, nil
	}
	return t.runMarked(ctx, key.index, picks, key.when)
}

// ownPicks returns the passing tests of a case that the change adds or edits.
func (t *trial) ownPicks(ctx context.Context, index int) ([]runner.ID, error) {
	if len(t.changedTests().files) == 0 {
		return nil, nil
	}
	own, err := t.ownRuns(ctx)
	if err != nil || !own[index].Shimmed() {
		return nil, err
	}
	c := t.Cases[index]
	return narrow(slices.Concat(c.Added(own[index]), t.editedTests(c, own[index]))), nil
}

// runMarked runs some tests of a case with the changed statements marked, or all of them if there are no picks.
func (t *trial) runMarked(ctx context.Context, index int, picks []runner.ID, when Moment) (*rules.Run, error) {
	return t.marked.get(fmt.Sprintf("%d %d %q", index, when, picks), func() (*rules.Run, error) {
		return t.lab.Run(ctx, t.altered(index, picks, t.changedProduct().marked(when)))
	})
}

// altered is the experiment that runs some tests of a case, or all of them, on an altered copy of the change.
func (t *trial) altered(index int, picks []runner.ID, alter *Alteration) Experiment {
	c := t.Cases[index]
	return Experiment{
		On:       t.Head,
		Check:    c.Check,
		Options:  runner.Options{Only: picks, Excused: c.Excused()},
		Checkout: Side,
		Alter:    alter,
		Builds:   t.buildsFor(index),
	}
}

// markedInOrder lists the marked runs that may be needed, from the cheapest.
func (t *trial) markedInOrder(when Moment) []markedKey {
	var keys []markedKey
	for _, scope := range []scope{ownTests, nearSuites, allSuites} {
		// A check that is known to run tests comes before one that may only be a linter.
		for _, hasTests := range []bool{true, false} {
			for index, c := range t.Cases {
				if (c.Base.Runners != nil) == hasTests {
					keys = append(keys, markedKey{index, scope, when})
				}
			}
		}
	}
	return keys
}

// markAhead makes marked runs until they have reached every statement.
func (t *trial) markAhead(ctx context.Context) {
	reached := map[int]bool{}
	for _, key := range t.markedInOrder(BeforeCheck) {
		if t.changedProduct().allMarksIn(reached) {
			return
		}
		run, err := t.markedRun(ctx, key)
		if err != nil {
			return
		}
		if run != nil {
			include(reached, run.Reached)
		}
	}
}

func include(set map[int]bool, numbers []int) {
	for _, number := range numbers {
		set[number] = true
	}
}

// nearPicks returns the suites that the change edits or mends, or else those named after the code that it edits.
// It returns nil if there are none, or if they are all that the check has.
func (t *trial) nearPicks(c rules.Case) []runner.ID {
	if c.Base.Narrowing() == runner.ByName || c.Base.Find(runner.ID{Suite: "."}).Status == runner.Fail {
		return nil
	}
	near := map[string]bool{}
	for _, file := range t.changedTests().files {
		near[harness.SuiteOf(file)] = true
	}
	for _, target := range c.Targets() {
		near[target.Suite] = true
	}
	var all []string
	for _, test := range c.Base.Tests {
		all = append(all, test.Suite)
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	for _, suite := range all {
		isSubject := func(f productFile) bool { return namedAfter(suite, f.Path) }
		if slices.ContainsFunc(t.changedProduct().files, isSubject) {
			near[suite] = true
		}
	}
	if !slices.ContainsFunc(all, func(suite string) bool { return !near[suite] }) {
		return nil
	}
	return wholeSuites(slices.Collect(maps.Keys(near)))
}

// namedAfter reports whether a suite looks like the one for a source file, as "tests/test_calc.py" is for "calc.py".
func namedAfter(suite, file string) bool {
	if ecosystems.Tests(file).ByFolder {
		return suite == path.Dir(file)
	}
	stem, _, _ := strings.Cut(path.Base(file), ".")
	name, _, _ := strings.Cut(path.Base(suite), ".")
	return slices.Contains([]string{stem, "test_" + stem, stem + "_test", stem + "Test"}, name)
}
