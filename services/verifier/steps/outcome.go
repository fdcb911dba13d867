package steps

import (
	"cmp"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/verifier/rules"
)

// Outcome is all that a trial found.
type Outcome struct {
	Findings []rules.Finding
	// Checks has an entry for each case, unless the change could not be set up.
	Checks []CheckOutcome
	// Results are those of the hidden checks, the comparisons and the linters that ran.
	Results []contracts.CheckResult
	// Shown is nil unless the gate asks for evidence.
	Shown *contracts.Shown
}

// CheckOutcome is what became of a visible check.
type CheckOutcome struct {
	rules.Case
	// Own is its run on the change as it is.
	Own *rules.Run
	// Refused is true if it failed, even if it is only advisory.
	Refused bool
	// Turned lists the tests that fail on the base's code and pass on the change's.
	Turned []runner.Test
}

// Limits that keep a verdict small.
const (
	maxShownTests = 20
	maxNotRun     = 500
	maxUnknown    = 100
	maxUnmeasured = 50
	maxName       = 200
)

// outcome gathers the facts that the steps came to need. It runs nothing.
func (t *trial) outcome(findings []rules.Finding) Outcome {
	var o Outcome
	refused := map[string]bool{}
	for _, f := range findings {
		refused[f.Check] = refused[f.Check] || f.Severity == contracts.Refuse
		o.Findings = append(o.Findings, t.weigh(f))
	}
	own, _ := t.own.peek()
	for i, run := range own {
		check := CheckOutcome{Case: t.Cases[i], Own: run, Refused: refused[t.Cases[i].Check.ID]}
		if guarded, known := t.guarding.peek(); known {
			check.Turned = check.Fixed(guarded.runs[i].Run)
		}
		if old, known := t.oldCode.peek(); known {
			check.Turned = append(check.Turned, old[i].proving...)
		}
		o.Checks = append(o.Checks, check)
	}
	hidden, _ := t.hidden.peek()
	for _, run := range hidden {
		o.Results = append(o.Results, run.result)
	}
	comparisons, _ := t.compared.peek()
	for _, c := range comparisons {
		o.Results = append(o.Results, c.result)
	}
	lints, _ := t.lintResults.peek()
	o.Results = append(o.Results, lints...)
	if t.needsEvidence() {
		o.Shown = t.shown()
	}
	return o
}

func (t *trial) shown() *contracts.Shown {
	shown := &contracts.Shown{Goal: contracts.GoalNone, NotRun: []contracts.Place{}}
	if t.Aim == contracts.AimGoal {
		shown.Goal = contracts.GoalNotShown
	}
	if goal, known := t.goal.peek(); known {
		shown.Goal = goal.proof
		shown.Tests, shown.TestCount = Summarise(goal.tests)
		for _, check := range first(goal.checks, maxShownTests) {
			shown.Checks = append(shown.Checks, text.Line(check, maxName))
		}
	}
	c, known := t.coverage.peek()
	if !known {
		return shown
	}
	changed := t.changedProduct()
	shown.Measured = true
	shown.CodeChanged = changed.changesCode()
	shown.Statements = len(changed.statements) + len(changed.unreadable)
	shown.Run = c.run
	shown.NotRun = append(shown.NotRun, first(eachLineOnce(c.notRun), maxNotRun)...)
	shown.Unknown = first(eachLineOnce(c.unknown), maxUnknown)
	shown.Unmeasured = first(changed.unmeasured, maxUnmeasured)
	shown.UnmeasuredCount = len(changed.unmeasured)
	return shown
}

// Summarise names the first few of some tests, and counts them all. A subtest goes with its parent, if that is there.
func Summarise(tests []runner.Test) (names []string, count int) {
	seen := map[runner.ID]bool{}
	for _, test := range rules.Outermost(tests) {
		if !seen[test.ID] && len(names) < maxShownTests {
			names = append(names, text.Line(test.String(), maxName))
		}
		seen[test.ID] = true
	}
	return names, len(seen)
}

func eachLineOnce(places []contracts.Place) []contracts.Place {
	sorted := slices.SortedFunc(slices.Values(places), func(a, b contracts.Place) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return slices.Compact(sorted)
}

func first[T any](items []T, limit int) []T { return items[:min(len(items), limit)] }
