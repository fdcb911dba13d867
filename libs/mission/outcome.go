package mission

import (
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
)

// Outcome returns the mission's ending once no work is due.
func (s *State) Outcome() (contracts.Ending, bool) {
	if s.Seq == 0 || s.Status() != contracts.Running || len(s.Due()) > 0 {
		return contracts.Ending{}, false
	}
	end := s.delivery()
	var stopped []contracts.WorkStopped
	for _, w := range s.wanted() {
		if stop := s.Job(w).stop; stop != nil {
			stopped = append(stopped, *stop)
		}
	}
	switch {
	case s.halt != nil:
		end.Status, end.Reasons = s.halt.Status, []string{s.halt.Reason}
	case s.AwaitsPlan():
		end.Status, end.Reasons = contracts.NeedsReview, []string{"the plan awaits approval, and no work has begun"}
	case stopped != nil:
		end.Status, end.Reasons = gravest(stopped)
		end.Reasons = append(end.Reasons, s.unfinished()...)
	default:
		end.Status, end.Reasons = Done(s.ID, s.Contract, s.Head.Tree, s.Proof(s.Head.Tree))
		if end.Status == contracts.NeedsReview {
			s.mentionSetAside(&end)
		}
	}
	return end, true
}

// Proof returns the events that bear on whether a tree is done: its
// mission-scope verdicts, then the operator's decisions.
func (s *State) Proof(tree string) (events []contracts.Event) {
	for _, v := range s.Verdicts(Gate{Scope: contracts.MissionScope, To: contracts.Snapshot{Tree: tree}}) {
		events = append(events, v.Event)
	}
	return append(events, s.Decisions...)
}

// stops are the statuses with which work can be given up. Those that most need a person come first.
var stops = []contracts.Status{contracts.Failed, contracts.Blocked, contracts.OverBudget, contracts.Rejected}

// gravest returns the status that most needs a person, and every distinct reason.
func gravest(stopped []contracts.WorkStopped) (status contracts.Status, why []string) {
	for _, candidate := range stops {
		for _, stop := range stopped {
			if stop.Status == candidate && !slices.Contains(why, stop.Reason) {
				why = append(why, stop.Reason)
				if status == "" {
					status = candidate
				}
			}
		}
	}
	return status, why
}

// unfinished says why the tasks that were not accepted were not.
func (s *State) unfinished() (why []string) {
	for _, t := range s.Tasks {
		if t.Accepted {
			continue
		}
		if len(s.Tasks) > 1 {
			why = append(why, fmt.Sprintf("task %s is not done", t.ID))
		}
		if n := len(t.Refused); n > 0 {
			why = append(why, reasons(t.Refused[n-1].Findings, contracts.Refuse)...)
		}
	}
	return why[:min(len(why), maxFindings)]
}

// delivery picks what a mission hands over, so that no work is lost.
func (s *State) delivery() contracts.Ending {
	end := contracts.Ending{Result: s.Head}
	for _, t := range s.Tasks {
		if best := t.best(); !t.Accepted && best.Tree != t.Start.Tree {
			if end.Result == s.Spec.Base {
				end.Result = best
			} else {
				end.Attempts = append(end.Attempts, best)
			}
		}
	}
	return end
}
