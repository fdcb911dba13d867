package mission

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
)

func TestTheProofInOneLine(t *testing.T) {
	const examined = "; a model reviewed it, and it passes 1 blind test"
	shown := contracts.Shown{
		Goal: contracts.GoalShown, Tests: []string{"TestA", "Test\x1b[2J\nB"}, TestCount: 2,
		Measured: true, Statements: 7, Run: 7, Unmeasured: []string{"style.css"}, UnmeasuredCount: 1,
	}
	for _, c := range []struct {
		aim   contracts.Aim
		shown contracts.Shown
		want  string
	}{
		{contracts.AimGoal, shown, "2 tests fail without the change and pass with it (TestA, Test B); " +
			"tests run all 7 changed statements; not measured: style.css"},
		{contracts.AimGoal, measured(contracts.GoalNotShown, 3),
			"no test shows the goal; tests run 6 of 9 changed statements; not run: a.py:1-3"},
		{contracts.AimGoal, contracts.Shown{Goal: contracts.GoalShown, Checks: []string{"1"}, Measured: true},
			"a check fails without the change and passes with it (make test); " +
				"the change has no statement for a test to run"},
		{contracts.AimRefactor, measured(contracts.GoalNone, 0),
			"no regression is the only claim (declared a refactor); tests run all 9 changed statements"},
	} {
		s := beginGaps(t, func(spec *contracts.Spec) {
			spec.Aim, spec.Budget.Turns, spec.Checks[0].Command = c.aim, 1, "make test"
		})
		s.shown["tree"] = c.shown
		s.claim("tree")
		if got := s.RestsOn("tree").Summary; got != c.want+examined {
			t.Errorf("got  %s\nwant %s", got, c.want+examined)
		}
	}
}

func TestAMissionWithNoVerdictShowsNothing(t *testing.T) {
	for aim, want := range map[contracts.Aim]string{contracts.AimGoal: "not_shown", contracts.AimRefactor: "none"} {
		s := beginGaps(t, func(spec *contracts.Spec) { spec.Aim = aim })
		s.implement(contracts.WorkStopped{Status: contracts.Blocked})
		s.seal(contracts.Blocked)
		data, _ := json.Marshal(s.Report().Proof)
		for _, field := range []string{`"goal":"` + want + `"`, `"not_run":[]`, `"examined":false`} {
			if !strings.Contains(string(data), field) {
				t.Errorf("no %s in %s", field, data)
			}
		}
	}
}

func TestNothingIsInventedForFormat1(t *testing.T) {
	s := judged(t, contracts.Pass)
	s.seal(contracts.Verified)
	if proof := s.Report().Proof; proof != nil {
		t.Errorf("got %+v", proof)
	}
	if aim := s.Fork().Aim; aim != contracts.AimGoal {
		t.Errorf("its fork has the aim %q", aim)
	}
}

func TestApprovalAddsNoProof(t *testing.T) {
	s := beginGaps(t)
	s.claim("unshown3", "the first caveat")
	s.claim("unshown3", "it cannot be tested")
	s.ends(contracts.NeedsReview, "unshown3")
	s.order(s.Decision("someone", true, ""))
	s.ends(contracts.Verified, "unshown3")
	proof := s.Report().Proof
	named := strings.HasSuffix(proof.Summary, "approved by someone")
	if proof.Goal != contracts.GoalNotShown || len(proof.NotRun) != 3 || !named {
		t.Errorf("got %+v", proof)
	}
	if !slices.Equal(proof.Caveats, []string{"the first caveat", "it cannot be tested"}) {
		t.Errorf("the caveats are %q", proof.Caveats)
	}
}

func TestACaveatGoesWithTheFilesThatItWasAbout(t *testing.T) {
	s := beginGaps(t)
	s.claim("unshown3", "no test was added")
	s.claim("shown0")
	if caveats := s.RestsOn("shown0").Caveats; caveats != nil {
		t.Errorf("got %q", caveats)
	}
}

func TestExaminedNeedsBlindTestsAndAReviewersAnswer(t *testing.T) {
	probes := contracts.ProbesWritten{Probes: []contracts.Digest{"p"}}
	reply := []contracts.Payload{contracts.ModelRequested{}, contracts.ModelReplied{}}
	unavailable := []contracts.Finding{{Rule: contracts.RuleReviewerUnavailable, Severity: contracts.Review}}
	for name, c := range map[string]struct {
		probes   contracts.ProbesWritten
		replies  []contracts.Payload
		findings []contracts.Finding
		want     bool
	}{
		"both":                   {probes, reply, nil, true},
		"no probe":               {contracts.ProbesWritten{}, reply, nil, false},
		"the model is not asked": {probes, nil, nil, false},
		"the model gives up":     {probes, reply, unavailable, false},
	} {
		s := beginGaps(t)
		s.do(implement, contracts.TaskClaimed{Snapshot: snapshot("shown0")})
		for w := s.Due()[0]; w.Kind != Probe; w = s.Due()[0] {
			s.do(w, s.answer(w)...)
		}
		s.do(s.Due()[0], c.probes, contracts.ProbesRun{})
		s.do(s.Due()[0], append(slices.Clone(c.replies), s.NewVerdict(s.Gate("main"), c.findings))...)
		if got := s.RestsOn("shown0").Examined; got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
