package mission

import (
	"cmp"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
)

// taskState says how far a task has got, and what shows it.
func (s *State) taskState(t Task) contracts.TaskState {
	state := contracts.TaskState{
		ID: t.ID, Goal: t.Goal.Preview, After: t.After, Tests: t.Tests,
		State: "waiting", Evidence: "open", Claim: t.Summary.Preview,
	}
	if !t.Accepted {
		_, state.Why = s.whyOpen(t)
		if t.Start.Commit != "" {
			state.State = "started"
		}
		return state
	}
	state.State, state.Evidence = "accepted", "checked"
	if !s.planned(t.ID) {
		return state // A repair is judged on the whole contract.
	}
	for _, v := range s.Verdicts(s.Gate(t.ID)) {
		for _, f := range v.Findings {
			if f.Rule == contracts.RuleItemUnproven || f.Rule == contracts.RuleItemTouched && state.Why == "" {
				state.Evidence, state.Why = strings.TrimPrefix(f.Rule, "item-"), f.Message
			}
		}
	}
	return state
}

// whyOpen says why a task has not been accepted, and who allowed that.
func (s *State) whyOpen(t Task) (by, why string) {
	switch stop := cmp.Or(s.halt, s.Job(s.next(t)).stop); {
	case t.Retry != "":
		return byNobody, "it was given up, and is planned anew as " + t.Retry
	case stop != nil:
		return s.canceller(), stop.Reason
	case s.AwaitsPlan():
		return byNobody, "the plan has not been approved"
	case !s.ready(t):
		open := slices.DeleteFunc(slices.Clone(t.After), func(id string) bool { return s.Task(id).Accepted })
		return byNobody, "it waits for " + strings.Join(open, ", ")
	}
	return byNobody, "it has not been finished"
}

// AwaitsPlan reports whether the work is held back until an operator approves the plan.
func (s *State) AwaitsPlan() bool { return s.Spec.ConfirmPlan && s.Digest != "" && !s.planApproved }

// Decision returns a person's answer to whatever needs review.
func (s *State) Decision(by string, approved bool, reason string) contracts.ReviewDecided {
	d := contracts.ReviewDecided{By: by, Approved: approved, Contract: s.Digest, Tree: s.Head.Tree, Reason: reason}
	if s.AwaitsPlan() {
		d.Tree = ""
	}
	return d
}

// KeptTests returns the tests that accepted tasks named, which later ones must leave as they are.
func (s *State) KeptTests() (names []string) {
	for _, t := range s.Tasks {
		if t.Accepted {
			names = append(names, t.Tests...)
		}
	}
	return names
}
