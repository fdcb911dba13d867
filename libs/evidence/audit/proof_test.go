package audit

import (
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/receipt/envelope"
)

func TestWhatAReceiptRestsOnMustAgreeWithTheLog(t *testing.T) {
	goal := contracts.Text{Preview: "goal"}
	submitted := contracts.MissionSubmitted{Spec: contracts.Spec{
		Goal: goal, Aim: contracts.AimGoal, Base: contracts.Snapshot{Commit: "c", Tree: "t"},
		Tasks: mission.OneTask(goal), Parallel: 1, Budget: contracts.Budget{Minutes: 1, Turns: 1},
		Models: contracts.Models{Implementer: &contracts.Model{}},
	}}
	for name, c := range map[string]struct {
		edit   func(*contracts.Proof)
		agrees bool
	}{
		"other wording":      {func(p *contracts.Proof) { p.Summary = "reworded" }, true},
		"an examination":     {func(p *contracts.Proof) { p.Examined = true }, false},
		"an invented caveat": {func(p *contracts.Proof) { p.Caveats = []string{"x"} }, false},
	} {
		var log folded
		first := contracts.Event{Mission: "m", Source: contracts.Operator.Source()}
		first.Seq = 1
		log.add(first, submitted)
		if log.broken != nil {
			t.Fatal(log.broken)
		}
		var r envelope.Receipt
		r.Subject = envelope.Subjects("shop", submitted.Spec.Base)
		r.Predicate.RestsOn = log.state.RestsOn("t")
		c.edit(r.Predicate.RestsOn)
		if err := log.agrees(r); (err == nil) != c.agrees {
			t.Errorf("%s: %v", name, err)
		}
	}
}
