package envelope

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
)

func TestAReceiptRestsOnNoMoreThanItsVerdicts(t *testing.T) {
	shown := contracts.Shown{Goal: contracts.GoalNotShown, NotRun: []contracts.Place{{File: "a.py", Line: 7}}}
	verdict := contracts.Verdict{Tree: "tree", Shown: &shown}
	data, _ := json.Marshal(verdict)
	signed := contracts.Event{Source: contracts.Verifier.Source(), Type: verdict.EventType(), Data: data}
	for _, c := range []struct {
		fault string
		edit  func(*contracts.Receipt)
	}{
		{"", func(*contracts.Receipt) {}},
		{"", func(r *contracts.Receipt) { r.Contract.Spec.Aim, r.RestsOn = "", nil }},
		{"never measured", func(r *contracts.Receipt) { r.Contract.Spec.Aim = "" }},
		{"does not say", func(r *contracts.Receipt) { r.RestsOn = nil }},
		{"not what the verifier signed", func(r *contracts.Receipt) { r.RestsOn.Goal = contracts.GoalShown }},
		{"not what the verifier signed", func(r *contracts.Receipt) { r.RestsOn.NotRun = []contracts.Place{} }},
		{"no model reviewed", func(r *contracts.Receipt) { r.RestsOn.Examined = true }},
	} {
		var r Receipt
		r.Subject = Subjects("shop", contracts.Snapshot{Tree: "tree"})
		r.Predicate.Contract.Spec.Aim = contracts.AimGoal
		r.Predicate.Proof = []contracts.Event{signed}
		r.Predicate.RestsOn = &contracts.Proof{Shown: shown}
		c.edit(&r.Predicate)
		err := r.restsOnItsVerdicts()
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("got %v, want %q", err, c.fault)
		}
	}
}
