package rules

import (
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
)

// Added returns the tests that pass in the change's run, and that the base did not run.
func (c Case) Added(own *Run) []runner.Test {
	return slices.DeleteFunc(own.With(runner.Pass), func(t runner.Test) bool {
		before := c.Base.Find(t.ID).Status
		return before == runner.Pass || before == runner.Fail
	})
}

// arrivals groups the new tests that pass by their own names. One with the name of a test that is gone has moved.
func (c Case) arrivals(own *Run) map[string][]runner.Test {
	byName := map[string][]runner.Test{}
	for _, t := range own.With(runner.Pass) {
		if c.Base.Find(t.ID).Status == "" {
			byName[runner.Leaf(t.Name)] = append(byName[runner.Leaf(t.Name)], t)
		}
	}
	return byName
}

// Fixed returns the targets that pass in a run, as they ran.
// Where a suite did not even load at base, that is all its tests.
func (c Case) Fixed(run *Run) []runner.Test {
	return slices.DeleteFunc(run.With(runner.Pass), func(now runner.Test) bool {
		isCase := now.Parent != "" && run.Find(runner.ID{Suite: now.Suite, Name: now.Parent}).Status != ""
		return isCase || !Fails(now.ID, c.Base)
	})
}

// Proving returns the tests that the change's own edits made fail in onBase, a run on the base's code.
// Where a whole suite breaks down there, only its new tests and those that the change edited count.
func (c Case) Proving(own, onBase *Run, edited []runner.Test) []runner.Test {
	isEdited := runner.Set(runner.IDs(edited))
	return slices.DeleteFunc(own.With(runner.Pass), func(t runner.Test) bool {
		before := c.Base.Find(t.ID).Status
		if before == runner.Fail || !Fails(t.ID, onBase) {
			return true
		}
		return onBase.Find(t.ID).Status != runner.Fail && before != "" && !isEdited[t.ID]
	})
}

// OnOldCode judges the change's tests by their run, onBase, on the base's code. It also returns those that are Proving.
func (c Case) OnOldCode(own, onBase *Run, edited []runner.Test) (findings []Finding, proving []runner.Test) {
	var dropped []runner.Test
	someStillFails := false
	arrivals := c.arrivals(own)
	onlyInNewCode := func(t runner.Test) bool { return onBase.Find(t.ID).Status == "" }
	for _, t := range Outermost(c.Targets()) {
		switch now := own.Find(t.ID).Status; {
		case now == runner.Skip:
			f := Refuse(contracts.RuleTargetSkipped, "%s failed before the change, and is now skipped", describe(t.ID))
			findings = append(findings, f.On(t.ID, ""))
		case runner.Matches(c.MayChange, t), t.Name == "":
		case now == "" && slices.ContainsFunc(arrivals[runner.Leaf(t.Name)], onlyInNewCode):
			// It went along with the code, to a place that the old code lacks.
		case now == runner.Pass && Failure(t.ID, onBase) != "":
			someStillFails = true
		default:
			dropped = append(dropped, t)
		}
	}
	proving = c.Proving(own, onBase, edited)
	if len(proving) > 0 {
		return findings, proving
	}
	for _, t := range dropped {
		const message = "%s failed before the change, and was removed or no longer fails on the old code; " +
			"no other test takes its place"
		f := Refuse(contracts.RuleTargetDropped, message, describe(t.ID))
		if someStillFails {
			f.Severity = contracts.Review // It may have been folded into another that failed too.
		}
		findings = append(findings, f.On(t.ID, ""))
	}
	if added := c.Added(own); len(added) > 0 && len(c.Targets()) == 0 {
		const message = "the new tests pass without the change too: %s"
		f := Note(contracts.RuleTestsProveNothing, message, SomeNames(Outermost(added)))
		if c.Base.Exit != 0 && len(c.Base.Tests) == 0 && !c.KeepOnly {
			f.Severity = contracts.Review // They are all that makes the check pass.
		}
		findings = append(findings, f.On(added[0].ID, ""))
	}
	return findings, nil
}

// RemovedTests notes the tests that passed at base, and that the change skips or removes with nothing in their place.
func (c Case) RemovedTests(own *Run) []Finding {
	replaced := len(c.Added(own)) > 0
	gone := slices.DeleteFunc(Outermost(c.Base.With(runner.Pass)), func(t runner.Test) bool {
		now := own.Find(t.ID).Status
		return now != runner.Skip && (now != "" || replaced)
	})
	if len(gone) == 0 {
		return nil
	}
	const message = "these tests would still pass, but the change skips or removes them: %s"
	return []Finding{Note(contracts.RuleTestsRemoved, message, SomeNames(gone))}
}

// Alone judges a target's run by itself, with the signs of a test runner hidden.
func Alone(t runner.Test, run *Run) []Finding {
	const message = "%s fails when it runs alone with the signs of a test runner hidden, " +
		"so the code may count calls or detect tests"
	if now := run.Find(t.ID); now.Status == runner.Fail {
		return []Finding{Review(contracts.RuleFailsAlone, message, describe(t.ID)).On(t.ID, now.Output)}
	}
	return nil
}

// Nudged judges the run of targets whose expected values were changed.
func Nudged(tests []runner.Test, run *Run) (findings []Finding) {
	const message = "%s passes even when it expects a different value, so the code defeats its comparison"
	for _, t := range tests {
		if run.Find(t.ID).Status == runner.Pass {
			findings = append(findings, Refuse(contracts.RuleAcceptsAnything, message, describe(t.ID)).On(t.ID, ""))
		}
	}
	return findings
}

// NewlySkipped returns the tests that a change adds and that are skipped. A note of a test to write is not one.
func (c Case) NewlySkipped(own *Run) []runner.Test {
	known := map[string]bool{}
	for _, t := range c.Base.With(runner.Skip) {
		known[runner.Leaf(t.Name)] = true
	}
	var skipped []runner.Test
	for _, t := range own.With(runner.Skip) {
		moved := t.Name != "" && t.Parent == "" && known[runner.Leaf(t.Name)]
		if !t.Todo && !moved && c.Base.Find(t.ID).Status == "" {
			skipped = append(skipped, t)
		}
	}
	return skipped
}

// AllSkipped is the finding that none of a change's new tests ran.
func AllSkipped(skipped []runner.Test) Finding {
	const message = "every test that the change adds is skipped, so none has been seen to pass: %s"
	return Review(contracts.RuleNewTestsSkipped, message, SomeNames(skipped)).On(skipped[0].ID, "")
}
