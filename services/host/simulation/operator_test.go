package simulation

import (
	"context"
	"fmt"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
)

func (w *world) spec(id string) contracts.Spec {
	dice, goal := w.dice("spec", id), contracts.Text{Preview: "a goal"}
	spec := contracts.Spec{
		Goal:        goal,
		Repository:  "simulation",
		Base:        contracts.Snapshot{Commit: "commit-of-base", Tree: "verifier-refuse-base"},
		Checks:      []contracts.Check{{ID: "1", Origin: contracts.FromUser}},
		Parallel:    1 + dice.IntN(3),
		ConfirmPlan: dice.IntN(10) == 0,
		Budget:      contracts.Budget{USD: 0.05 + dice.Float64(), Minutes: 0.5 + 20*dice.Float64(), Turns: 2 + dice.IntN(15)},
		Models:      contracts.Models{Implementer: &model},
	}
	spec.Aim = contracts.AimGoal
	if w.served {
		spec.Project = "simulation"
	}
	if dice.IntN(4) == 0 {
		spec.Models.Critic = &model
	}
	for i := range []int{1, 1, 1, 1, 2, 3}[dice.IntN(6)] {
		spec.Tasks = append(spec.Tasks, contracts.Task{ID: fmt.Sprint("t", i), Goal: goal})
		if i > 0 && dice.IntN(3) == 0 {
			spec.Tasks[i].After = []string{"t0"}
		}
	}
	return spec
}

// operate submits a mission, meddles with it until the calm, and returns when it has ended.
func (p *process) operate(ctx context.Context, id string) {
	j, _ := journal.Open(ctx, p, id, nil) // It is empty so far.
	p.follow(j)
	submission := contracts.MissionSubmitted{By: p.name, Spec: p.spec(id), BaseFirst: true}
	for ctx.Err() == nil {
		s := j.State()
		order := p.whim(s)
		if s.Seq == 0 {
			order = submission
		} else if order == nil && s.Sealed != nil {
			return
		}
		if order != nil {
			_ = j.Order(ctx, keys[contracts.Operator], order) // The mission may have moved on.
		}
		brief, cancel := context.WithTimeout(ctx, p.upTo(20*time.Second, p.name))
		_, _ = j.Wait(brief, func(now *mission.State) bool { return now.Sealed != nil && now.Seq > s.Seq })
		cancel()
	}
}

func (p *process) whim(s *mission.State) contracts.Payload {
	roll := p.dice("whim", p.name).IntN(100)
	switch status := s.Status(); {
	case s.Paused:
		return contracts.MissionResumed{By: p.name, Budget: s.Budget}
	case status == contracts.NeedsReview && roll < 80:
		return s.Decision(p.name, roll < 65, "a reason")
	case time.Now().After(p.calm):
	case status == contracts.Running && roll < 8:
		return contracts.MissionPaused{By: p.name}
	case status == contracts.Running && roll < 12:
		return contracts.AgentSteered{By: p.name, Text: "a word"}
	case status == contracts.Running && roll < 14:
		return contracts.MissionCancelled{By: p.name}
	case s.Sealed != nil && status != contracts.Verified && status != contracts.Cancelled && roll < 30:
		more := contracts.Budget{USD: s.Budget.USD + 0.2, Minutes: s.Budget.Minutes + 5, Turns: s.Budget.Turns + 3}
		resumed := contracts.MissionResumed{By: p.name, Budget: more}
		if roll < 10 {
			resumed.Amendment = &contracts.Amendment{Setup: []string{fmt.Sprint("setup ", s.Seq)}}
		}
		return resumed
	}
	return nil
}
