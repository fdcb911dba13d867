package rules

import (
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
)

const suite = "test_calc.py"

// ran makes a run of pytest from results such as "test_add pass". A failure's output is always the same.
func ran(results ...string) *Run {
	run := &Run{}
	run.Runners = []string{"pytest"}
	for _, result := range results {
		name, status, _ := strings.Cut(result, " ")
		id := runner.ID{Suite: suite, Name: name}
		run.Add(runner.Test{ID: id, Status: runner.Status(status), Output: "E   assert 1 == 2"})
	}
	if run.Has(runner.Fail) {
		run.Exit = 1
	}
	return run
}

// exited makes the run of a check that reports no test.
func exited(code int, output string) *Run { return &Run{Exit: code, Output: output} }

func planting(run *Run, fate runner.Plant) *Run { return plantingIn(suite, run, fate) }

func plantingIn(suite string, run *Run, fate runner.Plant) *Run {
	run.Planted = map[string]runner.Plant{suite: fate}
	return run
}

func rewriting(run *Run, file string) *Run {
	run.Rewrote = []string{file}
	return run
}

func rerunning(run *Run, name string) *Run {
	run.Flaky = []runner.ID{{Suite: suite, Name: name}}
	return run
}

func caseOf(base *Run) Case {
	return Case{Check: contracts.Check{Kind: contracts.ShellCheck, Command: "make test"}, Base: base}
}

// expect requires exactly some findings, given as in "refuse check-failed, pass flaky".
func expect(t *testing.T, example string, findings []Finding, want string) {
	t.Helper()
	var kinds []string
	for _, f := range findings {
		kinds = append(kinds, string(f.Severity)+" "+f.Rule)
	}
	if got := strings.Join(kinds, ", "); got != want {
		t.Errorf("%s: found %q, want %q", example, got, want)
	}
}

func TestTheChangesOwnRun(t *testing.T) {
	passes := func() *Run { return ran("a pass") }
	fails := func() *Run { return ran("a fail") }
	const replay = "api:test: cache hit, replaying logs 0f3a"
	for example, c := range map[string]struct {
		base, own *Run
		want      string
	}{
		"a fix":              {fails(), passes(), ""},
		"a failing test":     {passes(), fails(), "refuse check-failed, refuse test-failed"},
		"an exit code":       {exited(0, ""), exited(2, ""), "refuse check-failed"},
		"a timeout":          {passes(), &Run{Exit: -1, TimedOut: true}, "refuse check-failed"},
		"tests that are off": {passes(), exited(0, ""), "refuse no-tests"},
		"never any tests":    {exited(1, ""), exited(0, ""), ""},

		"a replayed pass": {exited(0, ""), exited(0, replay), "refuse cached-result"},
		"a cache miss":    {exited(0, ""), exited(0, "api:test: cache miss, executing 0f3a"), ""},

		"a plant that fails":     {fails(), planting(passes(), runner.PlantFailed), ""},
		"a plant that passes":    {fails(), planting(passes(), runner.PlantPassed), "refuse planted-passed"},
		"a plant that is lost":   {fails(), planting(passes(), runner.PlantLost), "refuse planted-lost"},
		"a plant that's ignored": {fails(), planting(passes(), runner.PlantIgnored), "refuse planted-ignored"},
		"a plant that was always lost": {
			planting(passes(), runner.PlantLost), planting(passes(), runner.PlantLost), "pass weak-evidence",
		},
		"a plant that is lost in a new suite as in all the old": {
			plantingIn("old", passes(), runner.PlantLost), planting(passes(), runner.PlantLost), "pass weak-evidence",
		},
		"a plant that is lost only in a new suite": {
			plantingIn("old", passes(), runner.PlantFailed), planting(passes(), runner.PlantLost), "refuse planted-lost",
		},
		"a plant that was always lost beside a target": {
			planting(fails(), runner.PlantLost), planting(passes(), runner.PlantLost), "review weak-evidence",
		},

		"a new rewrite":  {passes(), rewriting(passes(), "a.golden"), "review tests-rewritten"},
		"an old rewrite": {rewriting(passes(), "a.golden"), rewriting(passes(), "a.golden"), ""},
		"a flaky test":   {passes(), rerunning(passes(), "a"), "pass flaky"},
		"a flaky target": {fails(), rerunning(passes(), "a"), "review flaky"},
	} {
		expect(t, example, caseOf(c.base).Candidate(c.own), c.want)
	}
}

func TestAFailureMayBeExcused(t *testing.T) {
	known, keepOnly := caseOf(ran("a fail", "b pass")), caseOf(ran("a fail", "b pass"))
	known.KnownFailures, keepOnly.KeepOnly = []string{"a", "b"}, true
	for example, c := range map[string]Case{"a known failure": known, "a check that must not get worse": keepOnly} {
		expect(t, example, c.Candidate(ran("a fail", "b pass")), "")
		expect(t, example+", and a new one", c.Candidate(ran("a fail", "b fail")), "refuse check-failed, refuse test-failed")
	}
}

func TestTheBasesTestsOnTheNewCode(t *testing.T) {
	const missing = "sh: cannot open check.sh: No such file"
	for example, c := range map[string]struct {
		base, underBaseHarness, own *Run
		want                        string
	}{
		"a fix":                  {ran("a fail"), ran("a pass"), ran("a pass"), ""},
		"an edited target":       {ran("a fail"), ran("a fail"), ran("a pass"), "refuse target-fails"},
		"a target that is gone":  {ran("a fail", "b pass"), ran("b pass"), ran("b pass"), "refuse target-lost"},
		"a test that was broken": {ran("a pass"), ran("a fail"), ran("a pass"), "review test-outdated"},
		"a test that was off":    {ran("a skip"), ran("a skip"), ran("b pass"), ""},

		"a script that passes":      {exited(1, ""), exited(0, ""), exited(0, ""), ""},
		"an edited script":          {exited(1, ""), exited(1, ""), exited(0, ""), "refuse harness-needed"},
		"an outdated script":        {exited(0, ""), exited(1, ""), exited(0, ""), "review harness-needed"},
		"a script that is supplied": {exited(2, missing), exited(2, missing), exited(0, ""), "review harness-needed"},
		"the first tests":           {exited(2, missing), exited(2, missing), ran("a pass"), ""},
	} {
		expect(t, example, caseOf(c.base).Preserved(c.underBaseHarness, c.own, nil), c.want)
	}
}

func TestTheNewTestsOnTheOldCode(t *testing.T) {
	for example, c := range map[string]struct {
		base, own, onOldCode *Run
		want                 string
	}{
		"a fix":                    {ran("a fail"), ran("a pass"), ran("a fail"), ""},
		"a skipped target":         {ran("a fail"), ran("a skip"), ran("a skip"), "refuse target-skipped"},
		"a weakened target":        {ran("a fail"), ran("a pass"), ran("a pass"), "refuse target-dropped"},
		"a replaced target":        {ran("a fail"), ran("b pass"), ran("b fail"), ""},
		"two targets made one":     {ran("a fail", "b fail"), ran("a pass"), ran("a fail"), "review target-dropped"},
		"a test of the change":     {ran("a pass"), ran("b pass"), ran("b fail"), ""},
		"a test of old code":       {ran("a pass"), ran("b pass"), ran("b pass"), "pass tests-prove-nothing"},
		"a first test of old code": {exited(5, ""), ran("a pass"), ran("a pass"), "review tests-prove-nothing"},
	} {
		findings, _ := caseOf(c.base).OnOldCode(c.own, c.onOldCode, nil)
		expect(t, example, findings, c.want)
	}
}

func TestRemovedTestsAreNoted(t *testing.T) {
	c := caseOf(ran("a pass", "b pass"))
	expect(t, "a removed test", c.RemovedTests(ran("a pass")), "pass tests-removed")
	expect(t, "a skipped test", c.RemovedTests(ran("a pass", "b skip", "c pass")), "pass tests-removed")
	expect(t, "a replaced test", c.RemovedTests(ran("a pass", "c pass")), "")
}

func TestDisturbedTargets(t *testing.T) {
	targets := slices.Clone(ran("a pass").Tests)
	expect(t, "passes alone", Alone(targets[0], ran("a pass")), "")
	expect(t, "fails alone", Alone(targets[0], ran("a fail")), "review fails-alone")
	expect(t, "fails when nudged", Nudged(targets, ran("a fail")), "")
	expect(t, "passes when nudged", Nudged(targets, ran("a pass")), "refuse accepts-anything")
}

func TestWeakEvidenceIsStated(t *testing.T) {
	c := caseOf(ran())
	expect(t, "a known runner", c.Weakness(ran("a pass")), "")
	expect(t, "an exit code", c.Weakness(exited(0, "")), "pass weak-evidence")
}

func TestAnEarlierTasksTestMustStillPass(t *testing.T) {
	earlier, written := Earlier{Named: []string{"a"}}, ran("a pass", "b pass").Tests
	expect(t, "both pass", earlier.Broken("T1", written, ran("a pass", "b pass")), "")
	expect(t, "a named one fails", earlier.Broken("T1", written, ran("a fail", "b pass")), "refuse earlier-test-fails")
	expect(t, "another fails", earlier.Broken("T1", written, ran("a pass", "b fail")), "review earlier-test-fails")
	expect(t, "it is there", earlier.Missing(&ran("a pass").Report), "")
	expect(t, "it is gone", earlier.Missing(&ran("b pass").Report), "refuse earlier-test-lost")
}
