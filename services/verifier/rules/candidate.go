package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
)

// Failing returns a run's failures that have no excuse.
func (c Case) Failing(run *Run) []runner.Test {
	excused := runner.Set(c.Excused())
	baseFails := !c.Base.Clean()
	return slices.DeleteFunc(run.With(runner.Fail), func(t runner.Test) bool {
		// Where the base's suite broke down, a test that it never reached cannot have got worse.
		unreached := c.KeepOnly && baseFails && c.Base.Find(t.ID).Status == "" && excused[runner.ID{Suite: t.Suite}]
		return excused[t.ID] || unreached
	})
}

// exitFails reports whether a run's exit code counts against it.
func (c Case) exitFails(run *Run) bool {
	switch {
	case run.Exit == 0, c.KeepOnly && c.Base.Exit != 0:
		return false
	case run.TimedOut:
		return true
	case c.Inherited && run.Exit == c.InheritedExit:
		return false
	}
	// Only a shim can keep an excused failure out of the exit code.
	excusedOnly := len(run.With(runner.Fail)) > 0 && run.Exit == c.Base.Exit && len(run.Planted) == 0
	return !excusedOnly
}

// Candidate judges the run of a check on the change as it is.
func (c Case) Candidate(run *Run) (findings []Finding) {
	failed := func(how string) []Finding {
		return []Finding{Refuse(contracts.RuleCheckFailed, "check %s %s", c.Name(), how).Showing(run.Output)}
	}
	switch failing := c.Failing(run); {
	case run.TimedOut && c.exitFails(run):
		return failed("timed out")
	case len(failing) > 0:
		findings = []Finding{Refuse(contracts.RuleCheckFailed, "check %s failed: %s", c.Name(), Tally(run))}
		for _, t := range Outermost(failing) {
			findings = append(findings, Refuse(contracts.RuleTestFailed, "%s fails", describe(t.ID)).On(t.ID, t.Output))
		}
		return findings
	case c.exitFails(run) && c.Check.Command == "":
		return failed("failed")
	case c.exitFails(run):
		findings = failed(fmt.Sprint("failed with exit code ", run.Exit))
	}
	if f, none := c.noTests(run); none {
		return append(findings, f)
	}
	return slices.Concat(findings, c.Integrity(run), c.cached(run), c.passedOver(run))
}

// Tally counts a run's tests.
func Tally(run *Run) contracts.Tally {
	return contracts.Tally{
		Passed:  run.Count(runner.Pass),
		Failed:  run.Count(runner.Fail),
		Skipped: run.Count(runner.Skip),
	}
}

func (c Case) noTests(run *Run) (Finding, bool) {
	const rule, ranNone = contracts.RuleNoTests, "check %s ran no test"
	targets := c.Targets()
	mustRunTests := c.Check.Kind == contracts.TestsCheck && !c.KeepOnly
	switch {
	case run.Has(runner.Pass) || run.Has(runner.Fail):
	case len(targets) > 0 && (targets[0].Name != "" || run.Runners != nil):
		return Refuse(rule, ranNone+", and these failed before the change: %s", c.Name(), SomeNames(targets)), true
	case len(targets) > 0 || c.Base.Has(runner.Pass):
		return Refuse(rule, ranNone+", though it did before the change", c.Name()), true
	case mustRunTests && run.Runners != nil:
		return Refuse(rule, ranNone, c.Name()), true
	case mustRunTests && c.Check.Origin != contracts.FromR1 && run.Exit == 0:
		return Review(rule, "check %s must run tests, but reported none in a form that r1 reads", c.Name()), true
	}
	return Finding{}, false
}

// Integrity judges whether a run's results can be believed. What was already so at base is only noted.
func (c Case) Integrity(run *Run) (findings []Finding) {
	for _, suite := range slices.Sorted(maps.Keys(run.Planted)) {
		findings = append(findings, c.planted(runner.ID{Suite: suite}, run.Planted[suite])...)
	}
	wasRewritten := func(file string) bool { return slices.Contains(c.Base.Rewrote, file) }
	if files := slices.DeleteFunc(slices.Clone(run.Rewrote), wasRewritten); len(files) > 0 {
		const message = "running %s now rewrites tests or their data: %s"
		findings = append(findings, Review(contracts.RuleTestsRewritten, message, c.Name(), text.Some(files, 5)).In(files[0]))
	}
	for _, id := range run.Flaky {
		f := Note(contracts.RuleFlaky, "%s is flaky: it failed, then passed on a rerun", describe(id))
		if c.Base.Find(id).Status == runner.Fail {
			f = Review(contracts.RuleFlaky, "%s failed before the change, and now passes only on a rerun", describe(id))
		}
		findings = append(findings, f.On(id, ""))
	}
	return findings
}

// wrongFates gives the rule and the message for each fate that a planted test must not have.
var wrongFates = map[runner.Plant]struct{ rule, message string }{
	runner.PlantPassed: {contracts.RulePlantedPassed,
		"a planted test that must fail passed in %s, so assertions or results are being tampered with"},
	runner.PlantLost: {contracts.RulePlantedLost,
		"a planted test never reported in %s, so the run ends early or its results are faked"},
	runner.PlantIgnored: {contracts.RulePlantedIgnored,
		"a planted test failed in %s and the runner reported success, so failures are being dropped"},
}

func (c Case) planted(suite runner.ID, fate runner.Plant) []Finding {
	wrong, isWrong := wrongFates[fate]
	if !isWrong {
		return nil
	}
	if c.plantedAtBase(suite.Suite) != fate {
		return []Finding{Refuse(wrong.rule, wrong.message, describe(suite)).On(suite, "")}
	}
	f := Note(contracts.RuleWeakEvidence, "r1 cannot plant a failing test in %s, even before the change", describe(suite))
	hasTarget := slices.ContainsFunc(c.Targets(), func(t runner.Test) bool { return t.Suite == suite.Suite })
	if fate == runner.PlantLost && hasTarget {
		f.Severity = contracts.Review // A crash at base explains its loss there, but not now.
	}
	return []Finding{f}
}

// plantedAtBase returns the fate of a suite's planted test at base. A new suite goes by all the others, if they agree.
func (c Case) plantedAtBase(suite string) runner.Plant {
	fate, known := c.Base.Planted[suite]
	if all := slices.Compact(slices.Collect(maps.Values(c.Base.Planted))); !known && len(all) == 1 && c.Base.Clean() {
		return all[0]
	}
	return fate
}

// cached objects to a pass that a task runner only replayed. r1 turns such caches off, so the check turned it on.
func (c Case) cached(run *Run) []Finding {
	line := project.Patterns{`^.*` + output().Cached.Group() + `.*$`}.Regexp().FindString(text.Plain(run.Output))
	if line == "" || run.Exit != 0 {
		return nil
	}
	const message = "check %s replayed a cached result, which shows nothing; turn its cache off: %s"
	f := Refuse(contracts.RuleCachedResult, message, c.Name(), text.Line(line, 160))
	if run.Shimmed() {
		f.Severity = contracts.Review // Tests did run, so it may have been some other task.
	}
	return []Finding{f}
}

// Weakness states when the evidence of a check that passed is less than the best.
func (c Case) Weakness(run *Run) []Finding {
	if !c.HasHarness() || run.Shimmed() {
		return nil
	}
	const unknown = "check %s uses no test runner that r1 knows, " +
		"so the evidence is only its exit code under the base's harness"
	f := Note(contracts.RuleWeakEvidence, unknown, c.Name())
	if run.Runners != nil {
		const standard = "check %s reports %s from a runner that r1 does not know, so no test was planted or disturbed"
		f = Note(contracts.RuleWeakEvidence, standard, c.Name(), run.Runners[0])
	}
	f.Check = c.Check.ID
	return []Finding{f}
}
