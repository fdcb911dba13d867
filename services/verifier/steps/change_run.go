package steps

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/verifier/rules"
)

// changeRun requires that a passing test runs every changed statement of the product.
func changeRun(ctx context.Context, t *trial) ([]rules.Finding, error) {
	c, err := t.measure(ctx)
	if err != nil {
		return nil, err
	}
	const unknown = "r1 cannot tell whether a test runs %s: that was not measured, and no test noticed a fault there"
	findings := slices.Concat(byFile(c.notRun, "no passing test runs %s"), byFile(c.unknown, unknown))
	if findings != nil {
		return findings, nil
	}
	return t.ranNothing(ctx, c)
}

// coverage sorts the changed statements by whether a passing test runs them.
type coverage struct {
	run             int
	notRun, unknown []contracts.Place
}

// Limits on breaking statements that cannot be marked.
const (
	maxBreaks          = 60
	breaksForStatement = 3
)

func (t *trial) measure(ctx context.Context) (coverage, error) {
	return t.coverage.get(func() (coverage, error) {
		var c coverage
		own, err := t.ownRuns(ctx)
		if err != nil {
			return c, err
		}
		r, err := t.marksReached(ctx)
		if err != nil {
			return c, err
		}
		left := newAllowance(maxBreaks, own)
		for number, s := range t.changedProduct().statements {
			if r.reached[number] {
				c.run++
				continue
			}
			if s.Markable && !r.blind {
				c.notRun = append(c.notRun, s.place())
				continue
			}
			isRun, err := t.showsWhenBroken(ctx, s, r.when, left)
			if err != nil {
				return c, err
			}
			if isRun {
				c.run++
			} else {
				c.unknown = append(c.unknown, s.place())
			}
		}
		for _, file := range t.changedProduct().unreadable {
			c.unknown = append(c.unknown, contracts.Place{File: file, Line: 1})
		}
		return c, nil
	})
}

// showsWhenBroken breaks a statement that cannot be marked. If any test notices, some test runs it.
func (t *trial) showsWhenBroken(ctx context.Context, s statement, when Moment, left *allowance) (bool, error) {
	if left.isSpent() {
		return false, nil
	}
	own, err := t.ownRuns(ctx)
	if err != nil {
		return false, err
	}
	breaks := s.file.BreaksOf(s.index)
	for _, b := range breaks[:min(len(breaks), breaksForStatement)] {
		for _, w := range t.wholeChecks(own) {
			n, err := t.tryFault(ctx, w, fault{b, s.file.Path}, when)
			left.spend(n)
			if n.yes || err != nil {
				return n.yes, err
			}
		}
	}
	return false, nil
}

// wholeChecks returns a watcher for each passing check, to which any failure counts.
func (t *trial) wholeChecks(own []*rules.Run) []watcher {
	var watchers []watcher
	for i, c := range t.Cases {
		passing := own[i].With(runner.Pass)
		if decides(c) && (passing != nil || own[i].Exit == 0) {
			watchers = append(watchers, watcher{index: i, tests: passing, counts: anyFailure})
		}
	}
	return watchers
}

func anyFailure(runner.ID, string) bool { return true }

// ranNothing questions a change to declarations alone, when nothing shows that any check ran any code.
func (t *trial) ranNothing(ctx context.Context, c coverage) ([]rules.Finding, error) {
	own, err := t.ownRuns(ctx)
	if err != nil {
		return nil, err
	}
	goal, err := t.goalEvidence(ctx)
	if err != nil {
		return nil, err
	}
	// With a goal, either something shows it or a person is asked already.
	someTestPasses := slices.ContainsFunc(own, func(run *rules.Run) bool { return run.Has(runner.Pass) })
	if goal.proof != contracts.GoalNone || someTestPasses || c.run > 0 || !t.changedProduct().changesCode() {
		return nil, nil
	}
	left := newAllowance(maxFaults, own)
	for _, f := range t.changedProduct().faults(func(int) bool { return true }) {
		for _, w := range t.wholeChecks(own) {
			if left.isSpent() {
				break
			}
			n, err := t.tryFault(ctx, w, f, BeforeCheck)
			left.spend(n)
			if n.yes || err != nil {
				return nil, err
			}
		}
	}
	const message = "no check reported a test or noticed a fault in the changed code, so nothing shows that it works"
	return []rules.Finding{rules.Review(contracts.RuleNoTests, message)}, nil
}

// maxRanges is the most ranges of lines that one finding names.
const maxRanges = 12

// byFile makes a finding for each file among some places. The format takes their lines.
func byFile(places []contracts.Place, format string) []rules.Finding {
	var files []string
	lines := map[string][]int{}
	for _, place := range places {
		if lines[place.File] == nil {
			files = append(files, place.File)
		}
		lines[place.File] = append(lines[place.File], place.Line)
	}
	var findings []rules.Finding
	for _, file := range files {
		numbers := slices.Compact(slices.Sorted(slices.Values(lines[file])))
		noun := "lines"
		if len(numbers) == 1 {
			noun = "line"
		}
		where := fmt.Sprintf("%s %s of %s", noun, text.Some(ranges(numbers), maxRanges), file)
		f := rules.Review(contracts.RuleNotRun, format, where)
		findings = append(findings, f.At(file, numbers[0]))
	}
	return findings
}

// ranges writes sorted numbers as, for example, "3" and "7-9".
func ranges(numbers []int) []string {
	var all []string
	start := 0
	for i, number := range numbers {
		if i+1 < len(numbers) && numbers[i+1] == number+1 {
			continue
		}
		if start == i {
			all = append(all, strconv.Itoa(number))
		} else {
			all = append(all, fmt.Sprintf("%d-%d", numbers[start], number))
		}
		start = i + 1
	}
	return all
}
