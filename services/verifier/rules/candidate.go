package rules

import (
	"maps"
	"slices"

	"github.com/r1/r1/contracts"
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
	// Only a shim can keep an excused failure out of the exit code.
	excusedOnly := len(run.With(runner.Fail)) > 0 && run.Exit == c.Base.Exit && len(run.Planted) == 0
	return run.Exit != 0 && (run.TimedOut || !excusedOnly) && (!c.KeepOnly || c.Base.Exit == 0)
}

// Candidate judges the run of a check on the change as it is.
func (c Case) Candidate(run *Run) (findings []Finding) {
	failing := c.Failing(run)
	switch {
	case run.TimedOut && c.exitFails(run):
		return []Finding{Found(contracts.RuleCheckFailed, contracts.Refuse, "check %s timed out", c.Name()).On(runner.ID{}, run.Output)}
	case len(failing) > 0:
		findings = []Finding{Found(contracts.RuleCheckFailed, contracts.Refuse, "check %s failed: %s", c.Name(), Tally(run))}
		for _, t := range Outermost(failing) {
			findings = append(findings, Found(contracts.RuleTestFailed, contracts.Refuse, "%s fails", describe(t.ID)).On(t.ID, t.Output))
		}
		return findings
	case c.exitFails(run) && c.Check.Command == "":
		return []Finding{Found(contracts.RuleCheckFailed, contracts.Refuse, "check %s failed", c.Name()).On(runner.ID{}, run.Output)}
	case c.exitFails(run):
		findings = []Finding{Found(contracts.RuleCheckFailed, contracts.Refuse, "check %s failed with exit code %d", c.Name(), run.Exit).On(runner.ID{}, run.Output)}
	}
	if f, none := c.noTests(run); none {
		return append(findings, f)
	}
	return slices.Concat(findings, c.Integrity(run), c.cached(run), c.passedOver(run))
}

// Tally counts a run's tests.
func Tally(run *Run) contracts.Tally {
	return contracts.Tally{Passed: run.Count(runner.Pass), Failed: run.Count(runner.Fail), Skipped: run.Count(runner.Skip)}
}

func (c Case) noTests(run *Run) (Finding, bool) {
	ranAtBase := len(c.Base.With(runner.Pass)) + len(c.Targets())
	switch {
	case len(run.With(runner.Pass))+len(run.With(runner.Fail)) > 0:
	case len(c.Targets()) > 0 && (c.Targets()[0].Name != "" || run.Runners != nil):
		return Found(contracts.RuleNoTests, contracts.Refuse, "check %s ran no test, and these failed before the change: %s", c.Name(), SomeNames(c.Targets())), true
	case ranAtBase > 0:
		return Found(contracts.RuleNoTests, contracts.Refuse, "check %s ran no test, though it did before the change", c.Name()), true
	case c.Check.Kind == contracts.TestsCheck && run.Runners != nil && !c.KeepOnly:
		return Found(contracts.RuleNoTests, contracts.Refuse, "check %s ran no test", c.Name()), true
	case c.Check.Kind == contracts.TestsCheck && c.Check.Origin != contracts.FromR1 && run.Exit == 0 && !c.KeepOnly:
		return Found(contracts.RuleNoTests, contracts.Review, "check %s must run tests, but reported none in a form that r1 reads", c.Name()), true
	}
	return Finding{}, false
}

var fates = map[runner.Plant]string{
	runner.PlantPassed:  "a planted test that must fail passed in %s, so assertions or results are being tampered with",
	runner.PlantLost:    "a planted test never reported in %s, so the run ends early or its results are faked",
	runner.PlantIgnored: "a planted test failed in %s and the runner reported success, so failures are being dropped",
}

// Integrity judges whether a run's results can be believed. What was already so at base is only noted.
func (c Case) Integrity(run *Run) (findings []Finding) {
	hasTarget := map[string]bool{}
	for _, t := range c.Targets() {
		hasTarget[t.Suite] = true
	}
	for _, suite := range slices.Sorted(maps.Keys(run.Planted)) {
		fate := run.Planted[suite]
		if fates[fate] == "" {
			continue
		}
		f := Found("planted-"+string(fate), contracts.Refuse, fates[fate], describe(runner.ID{Suite: suite})).On(runner.ID{Suite: suite}, "")
		if c.Base.Planted[suite] == fate {
			f = Found(contracts.RuleWeakEvidence, contracts.Pass, "r1 cannot plant a failing test in %s, even before the change", describe(runner.ID{Suite: suite}))
			if fate == runner.PlantLost && hasTarget[suite] {
				f.Severity = contracts.Review // A crash at base explains its loss there, but not now.
			}
		}
		findings = append(findings, f)
	}
	if rewrote := slices.DeleteFunc(slices.Clone(run.Rewrote), func(p string) bool { return slices.Contains(c.Base.Rewrote, p) }); len(rewrote) > 0 {
		f := Found(contracts.RuleTestsRewritten, contracts.Review, "running %s now rewrites tests or their data: %s", c.Name(), text.Some(rewrote, 5))
		f.File = rewrote[0]
		findings = append(findings, f)
	}
	for _, id := range run.Flaky {
		f := Found(contracts.RuleFlaky, contracts.Pass, "%s is flaky: it failed, then passed on a rerun", describe(id)).On(id, "")
		if c.Base.Find(id).Status == runner.Fail {
			f.Severity, f.Message = contracts.Review, describe(id)+" failed before the change, and now passes only on a rerun"
		}
		findings = append(findings, f)
	}
	return findings
}

// Weakness states when the evidence of a check that passed is less than the best.
func (c Case) Weakness(run *Run) []Finding {
	if !c.HasHarness() || run.Shimmed() {
		return nil
	}
	const unknown = "check %s uses no test runner that r1 knows, so the evidence is only its exit code under the base's harness"
	f := Found(contracts.RuleWeakEvidence, contracts.Pass, unknown, c.Name())
	if run.Runners != nil {
		const standard = "check %s reports %s from a runner that r1 does not know, so no test was planted or disturbed"
		f = Found(contracts.RuleWeakEvidence, contracts.Pass, standard, c.Name(), run.Runners[0])
	}
	f.Check = c.Check.ID
	return []Finding{f}
}
