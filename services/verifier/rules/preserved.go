package rules

import (
	"path"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/runner"
)

// Preserved judges the change's code by the base's tests. Under is their run,
// which covered only some suites if any are given, and own is the change's own run.
func (c Case) Preserved(under, own *Run, suites []string) (findings []Finding) {
	if len(c.Base.Tests) == 0 {
		return c.byExitCode(under, own)
	}
	var failing, broken, lost []runner.Test
	excused := runner.Set(c.Excused())
	seen := surveyOf(under)
	covered := map[string]bool{}
	for _, suite := range suites {
		covered[suite] = true
	}
	for _, t := range c.Base.Tests {
		now := under.Find(t.ID)
		switch {
		case t.Status == runner.Skip, now.Status == runner.Pass, excused[t.ID]:
		case suites != nil && !covered[t.Suite]:
		case runner.Matches(c.MayChange, t) && own.Find(t.ID).Status == runner.Pass:
		case t.Name == "" && now.Status == "" && seen.recovered(t.Suite):
		case t.Status == runner.Pass && now.Status == "" && seen.hasCase(t):
			// The names of cases may come from the product, or from chance.
		case t.Status == runner.Pass:
			broken = append(broken, explained(t, under))
		case now.Status == runner.Fail, now.Status == "" && explained(t, under).Output != "":
			failing = append(failing, explained(t, under))
		default:
			lost = append(lost, t)
		}
	}
	failing = append(failing, c.failingAnew(under, own)...)
	findings = c.stillFailing(failing, own, len(broken) > 0)
	findings = slices.Concat(findings, c.lost(lost, under, own), noLongerFit(broken, under))
	// Any test that still fails here is one that may change, and that explains the exit code.
	if len(findings) == 0 && under != own && suites == nil && c.exitFails(under) && len(c.Failing(under)) == 0 {
		const message = "check %s passes only with the change's own edits to how it runs"
		findings = append(findings, Review(contracts.RuleHarnessNeeded, message, c.Name()).Showing(under.Output))
	}
	return findings
}

// failingAnew returns the tests that the base never reached, and that fail as it had them.
func (c Case) failingAnew(under, own *Run) []runner.Test {
	return slices.DeleteFunc(c.Failing(under), func(t runner.Test) bool {
		wasRewritten := runner.Matches(c.MayChange, t) && own.Find(t.ID).Status == runner.Pass
		return c.Base.Find(t.ID).Status != "" || t.Name == "" || wasRewritten
	})
}

// survey is what a run passed and skipped, in a form that is quick to search.
type survey struct {
	run *Run
	// passes and skips hold the suites that have such a test. The suite "." stands for them all.
	passes, skips map[string]bool
	// families holds each passing test, and each test that has a passing case.
	families map[runner.ID]bool
}

func surveyOf(run *Run) survey {
	s := survey{run: run, passes: map[string]bool{}, skips: map[string]bool{}, families: map[runner.ID]bool{}}
	for _, t := range run.With(runner.Skip) {
		s.skips[t.Suite] = true
	}
	for _, t := range run.With(runner.Pass) {
		s.passes[t.Suite] = true
		s.passes["."] = true
		s.families[t.ID] = true
		s.families[runner.ID{Suite: t.Suite, Name: t.Parent}] = true
	}
	return s
}

// recovered reports whether a suite that broke down at base now runs, if it has any tests to run.
func (s survey) recovered(suite string) bool {
	return s.passes[suite] || !s.skips[suite] && path.Ext(suite) == "" && s.run.Planted[suite] == ""
}

// hasCase reports whether a test is a case of another, which passes or has some case that does.
func (s survey) hasCase(t runner.Test) bool {
	return t.Parent != "" && s.families[runner.ID{Suite: t.Suite, Name: t.Parent}]
}

// explained gives a test the output of its failure in a run, or of its suite's.
func explained(t runner.Test, run *Run) runner.Test {
	t.Output = ""
	for _, id := range []runner.ID{t.ID, {Suite: t.Suite}, {Suite: "."}} {
		if failure := run.Find(id); failure.Status == runner.Fail && t.Output == "" {
			t.Output = failure.Output + "\n"
		}
	}
	return t
}

// stillFailing refuses the targets that fail under the base's harness. But if the
// change also altered what tests can expect, a new kind of failure may be due to that.
func (c Case) stillFailing(tests []runner.Test, own *Run, othersBroke bool) (findings []Finding) {
	before := map[runner.ID]string{}
	for _, t := range Outermost(c.Base.With(runner.Fail)) {
		before[t.ID] = t.Output
	}
	for _, t := range Outermost(tests) {
		was := before[t.ID]
		misfitsAnew := output().Misfits.Match(t.Output) && was != "" && !output().Misfits.Match(was)
		const stillFails = "%s still fails as it was written; the change %s"
		f := Refuse(contracts.RuleTargetFails, stillFails, describe(t.ID), evasion(own.Find(t.ID).Status))
		if stableWords(t.Output) != stableWords(was) && (othersBroke || misfitsAnew) {
			const outdated = "%s failed before the change and no longer fits the code, so it cannot show the fix"
			f = Review(contracts.RuleTestOutdated, outdated, describe(t.ID))
		}
		findings = append(findings, f.On(t.ID, t.Output))
	}
	return findings
}

// evasion says how a change gets round a test, given its status in the change's own run.
func evasion(status runner.Status) string {
	switch status {
	case "":
		return "deletes it, or keeps it from running"
	case runner.Skip:
		return "skips it"
	default:
		return "alters it, its data or how it runs"
	}
}

func (c Case) lost(tests []runner.Test, under, own *Run) (findings []Finding) {
	const message = "%s failed before the change, and %s"
	seen, arrivals := surveyOf(under), c.arrivals(own)
	for _, t := range Outermost(tests) {
		f := Refuse(contracts.RuleTargetLost, message, describe(t.ID), "now does not run")
		if under.Find(t.ID).Status == "" && (arrivals[runner.Leaf(t.Name)] != nil || seen.hasCase(t)) {
			f = Review(contracts.RuleTargetLost, message, describe(t.ID), "has moved or been renamed along with the code")
		}
		findings = append(findings, f.On(t.ID, ""))
	}
	return findings
}

func noLongerFit(tests []runner.Test, under *Run) (findings []Finding) {
	for _, t := range Outermost(tests) {
		how := "no longer fits the code"
		if t.Output == "" {
			how = "no longer runs"
		} else if under.Find(t.ID).Status == "" {
			t.Name = "" // Its whole suite no longer builds, which is one finding.
		}
		f := Review(contracts.RuleTestOutdated, "%s passed before the change, and as it was written %s", describe(t.ID), how)
		findings = append(findings, f.On(t.ID, t.Output))
	}
	return findings
}

// byExitCode is all that can be done for a check that reported no test at base.
func (c Case) byExitCode(under, own *Run) []Finding {
	if under == own || !c.exitFails(under) && len(c.Failing(under)) == 0 {
		return nil
	}
	absent := output().NothingToRun.With(`No such file`, `[Cc]an(no|')t open`, `not found`, `Could not (find|read)`)
	hadNothing := c.Base.Runners != nil || absent.Match(c.Base.Output) && absent.Match(under.Output)
	severity := contracts.Review
	how := "passes only because its tests or scripts changed; it still fails with the originals"
	switch {
	case c.Base.Exit == 0:
		how = "passed before the change, and its original tests or scripts no longer fit the code"
	case hadNothing && own.Has(runner.Pass):
		return nil // There were no tests to protect, and the new ones are tried on the old code.
	case hadNothing:
		how = "had nothing to run before the change, which supplies the very script that judges it"
	case ecosystems.All().Commands.Linters.With(`lint|fmt|format|\bbuild\b`).Match(c.Check.Command):
		// It may well be the tests that it objects to.
	default:
		severity = contracts.Refuse
	}
	return []Finding{Found(contracts.RuleHarnessNeeded, severity, "check %s %s", c.Name(), how).Showing(under.Output)}
}
