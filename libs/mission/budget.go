package mission

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
)

// reviewShare of the money is held back for the model that reviews the whole mission.
const reviewShare = 0.1

// ErrBudget refuses a model call that the mission cannot afford.
var ErrBudget = errors.New("over budget")

// Allowance is what a piece of work may still use.
type Allowance struct {
	// USD is free to reserve now, and InFlight is reserved by other calls.
	USD, InFlight float64
	// Turns are free to start now, and TurnsInFlight are under way elsewhere.
	Turns, TurnsInFlight int
}

// Allowance returns what w may still use.
func (s *State) Allowance(w Work) Allowance {
	a := Allowance{USD: s.Budget.USD - s.Cost.USD, Turns: s.Budget.Turns - s.Turns}
	finalReview := w.Kind == Critique && s.Gate(w.Task).Scope == contracts.MissionScope
	if s.Spec.Models.Critic != nil && !finalReview {
		a.USD -= s.Budget.USD * reviewShare
	}
	for name, job := range s.jobs {
		if job.Call != nil {
			a.InFlight += job.Call.ReserveUSD
			if ParseWork(name).Kind == Implement {
				a.TurnsInFlight++
			}
		}
	}
	a.USD, a.Turns = max(0, a.USD-a.InFlight), a.Turns-a.TurnsInFlight
	return a
}

// TimeLimit returns how long the mission may run in all.
func (s *State) TimeLimit() time.Duration {
	return time.Duration(s.Budget.Minutes * float64(time.Minute)).Round(time.Millisecond)
}

// WorkLimit returns the running time at which the work that is now due must stop. It is less than TimeLimit during a
// round for missing tests, which must leave time for the review.
func (s *State) WorkLimit() time.Duration { return s.TimeLimit() - s.gaps.reviewTime }

// TimeLeft returns how long a running mission's work may go on.
func (s *State) TimeLeft(now time.Time) time.Duration {
	return s.WorkLimit() - s.Elapsed - max(0, now.Sub(s.Last))
}

func (s *State) afford(w Work, call contracts.ModelRequested) error {
	const rounding = 1e-9
	switch a := s.Allowance(w); {
	case s.Job(w).Call != nil || call.ReserveUSD < 0:
		return errors.New("a job makes one call at a time, for a sum that is not negative")
	case call.ReserveUSD > a.USD+rounding:
		return fmt.Errorf("%w: the call needs $%.4f and $%.4f is free", ErrBudget, call.ReserveUSD, a.USD)
	case w.Kind == Implement && a.Turns < 1:
		return fmt.Errorf("%w: all %d turns are taken", ErrBudget, s.Budget.Turns)
	}
	return nil
}

// Grow returns a budget scaled to a number of tasks.
func Grow(b contracts.Budget, g contracts.Growth, tasks int) contracts.Budget {
	n := float64(tasks)
	return contracts.Budget{
		USD:     max(b.USD, min(g.PerTask.USD*n, g.Most.USD)),
		Minutes: max(b.Minutes, min(g.PerTask.Minutes*n, g.Most.Minutes)),
		Turns:   max(b.Turns, min(g.PerTask.Turns*tasks, g.Most.Turns)),
	}
}

// The least that a task is likely to take. They are a guess, and only ever warn.
const (
	leastTurns   = 6
	leastMinutes = 1.5
	leastInput   = 40_000
	leastOutput  = 4000
)

// Outgrown says how a plan is likely to need more than is left of the budget, or returns "".
func (s *State) Outgrown() string {
	model, n := s.Spec.Models.Implementer, 0
	for _, t := range s.Tasks {
		if !t.Accepted && t.Skill.Name == "" {
			n++
		}
	}
	if model == nil || n < 2 {
		return ""
	}
	var flags []string
	perTask := model.Price.Cost(contracts.Usage{Input: leastInput, Output: leastOutput})
	if usd := s.Cost.USD + float64(n)*perTask; usd > s.Budget.USD {
		flags = append(flags, fmt.Sprintf("--budget-usd %.4g", math.Ceil(usd*100)/100))
	}
	if turns := s.Turns + n*leastTurns; turns > s.Budget.Turns {
		flags = append(flags, fmt.Sprint("--max-turns ", turns))
	}
	if minutes := s.Elapsed.Minutes() + float64(n)*leastMinutes/float64(s.Spec.Parallel); minutes > s.Budget.Minutes {
		flags = append(flags, fmt.Sprintf("--timeout %.0fm", math.Ceil(minutes)))
	}
	if flags == nil {
		return ""
	}
	return fmt.Sprintf("the plan outgrows the budget: %d tasks are likely to need at least %s; "+
		"if it runs out, you get the accepted tasks, and r1 resume carries on", n, strings.Join(flags, " "))
}
