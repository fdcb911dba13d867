package envelope

import (
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
)

func TestAPolicyCanDemandEvidence(t *testing.T) {
	line := []contracts.Place{{File: "a.py", Line: 7}}
	for want, spoil := range map[string]func(*contracts.Receipt){
		"":                         func(*contracts.Receipt) {},
		"no test shows the goal":   func(r *contracts.Receipt) { r.RestsOn.Goal = contracts.GoalNotShown },
		"the only claim":           func(r *contracts.Receipt) { r.RestsOn.Goal = contracts.GoalNone },
		"no test runs a.py:7":      func(r *contracts.Receipt) { r.RestsOn.NotRun = line },
		"not known whether a test": func(r *contracts.Receipt) { r.RestsOn.Unknown = line },
		"was not measured":         func(r *contracts.Receipt) { r.RestsOn.Measured = false },
		"not examined":             func(r *contracts.Receipt) { r.RestsOn.Examined = false },
		"did not record":           func(r *contracts.Receipt) { r.RestsOn = nil },
	} {
		var r Receipt
		r.Predicate.RestsOn = &contracts.Proof{
			Shown:    contracts.Shown{Goal: contracts.GoalShown, Measured: true},
			Examined: true,
		}
		spoil(&r.Predicate)
		unmet := strings.Join(Policy{GoalShown: true, AllLinesRun: true, Examined: true}.Unmet(r), "; ")
		if !strings.Contains(unmet, want) || (want == "") != (unmet == "") {
			t.Errorf("got %q, want %q", unmet, want)
		}
		if unmet := (Policy{}).Unmet(r); unmet != nil {
			t.Errorf("a policy with no demand says %q", unmet)
		}
	}
}

func TestAPolicyThatLimitsSetupLimitsTheImage(t *testing.T) {
	var r Receipt
	r.Predicate.Contract.Spec.Image = "node:22@sha256:1"
	for _, c := range []struct {
		policy Policy
		unmet  int
	}{
		{Policy{}, 0},
		{Policy{Setup: []string{"npm ci"}}, 1},
		{Policy{Setup: []string{"npm ci"}, Images: []string{"node:22"}}, 0},
		{Policy{Images: []string{"node:22@sha256:2"}}, 1},
	} {
		if unmet := c.policy.Unmet(r); len(unmet) != c.unmet {
			t.Errorf("of %+v, these are unmet: %q", c.policy, unmet)
		}
	}
}

func TestACheckThatFailsAsBeforeHasDecidedNothing(t *testing.T) {
	contract := contracts.Contract{Spec: contracts.Spec{Checks: []contracts.Check{{ID: "1", Command: "make test"}}}}
	for _, inherited := range []bool{false, true} {
		results := []contracts.CheckResult{{Check: "1", Passed: true, Inherited: inherited}}
		if decidingChecks(contract, results)["make test"].Passed == inherited {
			t.Errorf("wrong when inherited is %v", inherited)
		}
	}
}
