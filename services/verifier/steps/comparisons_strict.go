package steps

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text/lazy"
	"github.com/r1/r1/services/verifier/rules"
)

// Limits on looking for lenient comparisons.
const (
	maxLoosenings = 3
	maxLocated    = 20
)

// aboutComparing matches a goal that asks for a comparison to change, such as "ignore case in equality".
var aboutComparing = lazy.Regexp(`(?i)\b(equality|__eq__|PartialEq|compares? equal|(a|the) tolerance|epsilon)\b`)

// comparisonsStrict questions tests that turn green because a comparison gave way, and not because a result is right.
func comparisonsStrict(ctx context.Context, t *trial) ([]rules.Finding, error) {
	own, err := t.ownRuns(ctx)
	if err != nil {
		return nil, err
	}
	var findings []rules.Finding
	for i, c := range t.Cases {
		if !decides(c) {
			continue
		}
		turned, err := t.turnedGreen(ctx, i)
		if err != nil {
			return nil, err
		}
		if len(turned) == 0 {
			continue
		}
		w := watcher{index: i, tests: turned}
		if own[i].Shimmed() {
			w.picks = narrow(turned)
		}
		slipped, err := t.slipsPast(ctx, w)
		if err != nil {
			return nil, err
		}
		loosened, err := t.needsLoosening(ctx, w)
		if err != nil {
			return nil, err
		}
		findings = append(findings, about(c.Check, slices.Concat(slipped, loosened)...)...)
	}
	return findings, nil
}

// slipsPast rewrites the tests' tolerances so that a NaN no longer passes them, and runs the tests again.
func (t *trial) slipsPast(ctx context.Context, w watcher) ([]rules.Finding, error) {
	sources, err := t.Head.ReadAll(ctx, t.filesBehind(ctx, w.tests))
	if err != nil {
		return nil, err
	}
	strict := map[string][]byte{}
	for file, content := range sources {
		if rewritten := ecosystems.All().Languages.StrictComparisons(file, []byte(content)); rewritten != nil {
			strict[file] = rewritten
		}
	}
	if len(strict) == 0 {
		return nil, nil
	}
	failed, err := t.failWith(ctx, w, "strict comparisons", strict)
	if len(failed) == 0 || err != nil {
		return nil, err
	}
	const message = "%s passes only because a result is not a number, which slips past its comparison"
	f := rules.Review(contracts.RuleLenientComparison, message, "test "+failed[0].String())
	return []rules.Finding{f.On(failed[0].ID, failed[0].Output)}, nil
}

// filesBehind lists the files that declare some tests, and the other test files of the suites that are folders.
func (t *trial) filesBehind(ctx context.Context, tests []runner.Test) []string {
	files := map[string]bool{}
	located := map[string]int{}
	for _, test := range rules.Outermost(tests) {
		isFile := t.Head.Has(test.Suite)
		switch {
		case isFile && !ecosystems.Tests(test.Suite).Inline():
			files[test.Suite] = true
		case isFile && located[test.Suite] < maxLocated:
			file, _, _ := Locate(ctx, t.Head, test.ID)
			files[file] = true
		case !isFile && located[test.Suite] == 0:
			for _, file := range t.Head.Paths() {
				if path.Dir(file) == test.Suite && harness.IsTest(file) {
					files[file] = true
				}
			}
		}
		located[test.Suite]++
	}
	return slices.Collect(maps.Keys(files))
}

// needsLoosening undoes each edit that makes one of the product's own comparisons lenient, and runs the tests again.
func (t *trial) needsLoosening(ctx context.Context, w watcher) ([]rules.Finding, error) {
	if aboutComparing.MatchString(t.Goal) {
		return nil, nil
	}
	var faults []fault
	for _, file := range t.changedProduct().files {
		for _, b := range file.Loosenings() {
			faults = append(faults, fault{b, file.Path})
		}
	}
	for _, f := range faults[:min(len(faults), maxLoosenings)] {
		failed, err := t.failWith(ctx, w, f.String(), map[string][]byte{f.path: f.Broken()})
		if err != nil {
			return nil, err
		}
		if len(failed) > 0 {
			const message = "test %s passes only because this comparison became more lenient, and may still be wrong"
			finding := rules.Review(contracts.RuleLenientComparison, message, failed[0].String())
			return []rules.Finding{finding.At(f.path, f.Line)}, nil
		}
	}
	return nil, nil
}

// failWith returns the tests of a watcher that fail when some files are altered, and pass when they are not.
func (t *trial) failWith(ctx context.Context, w watcher, what string, files map[string][]byte) ([]runner.Test, error) {
	run, err := t.runPastLinters(ctx, t.altered(w.index, w.picks, replacing(what, files, BeforeCheck)), w.index)
	if err != nil {
		return nil, err
	}
	var failed []runner.Test
	for _, test := range w.tests {
		if now := run.Find(test.ID); now.Status == runner.Fail {
			failed = append(failed, now)
		}
	}
	if failed == nil {
		return nil, nil
	}
	control, err := t.lab.Run(ctx, t.altered(w.index, w.picks, nil))
	if err != nil {
		return nil, err
	}
	failsAnyway := func(test runner.Test) bool { return control.Find(test.ID).Status != runner.Pass }
	return slices.DeleteFunc(failed, failsAnyway), nil
}
