// Package history lists the steps of a mission, and returns its state as it was after any of them.
package history

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
)

// Step is a tool call or a claim by an executor. Steps count from 1, through all of a mission's tasks.
type Step struct {
	Number int    `json:"step"`
	Task   string `json:"task"`
	Did    string `json:"did"`
	// Tree is the workspace after the step, or empty while it is still as the task found it.
	Tree   string `json:"tree,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// Answer is the gate's, to a claim.
	Answer string `json:"answer,omitempty"`

	// Event is the step's place in the log. Settled is that of the answer to a claim.
	Event   int            `json:"event"`
	Settled int            `json:"-"`
	Output  contracts.Text `json:"-"`

	claim bool
}

// Steps folds a log into its steps.
type Steps struct {
	List []Step
	// Start is the event that made the plan which work began on.
	Start int

	calls []contracts.Call
	// byTask holds the index in List of each of a task's steps.
	byTask map[string][]int
}

// Add takes the next event, and returns the step that it made or completed, or nil.
func (s *Steps) Add(e journal.Entry) *Step {
	w := mission.ParseWork(e.Event.Work)
	switch p := e.Payload.(type) {
	case contracts.ModelReplied:
		s.calls = append(s.calls[max(0, len(s.calls)-1000):], p.Calls...)
	case contracts.ToolFinished:
		if w.Kind == mission.Implement {
			return s.add(e, Step{Task: w.Task, Did: s.describe(p.Call), Failed: p.IsError, Output: p.Output}, p.Snapshot)
		}
	case contracts.TaskClaimed:
		return s.add(e, Step{Task: w.Task, Did: "done " + p.Summary.Preview, claim: true}, &p.Snapshot)
	case contracts.PlanFrozen, contracts.PlanEdited:
		if len(s.List) == 0 {
			s.Start = e.Event.Seq
		}
	case contracts.MissionResumed:
		if p.Amendment != nil && len(s.List) == 0 && s.Start > 0 {
			s.Start = e.Event.Seq
		}
	case contracts.ClaimRefused:
		if strings.HasPrefix(p.Message.Preview, mission.Interrupted) {
			return s.answer(e, w.Task, Interrupted)
		}
		if p.Gaps {
			return s.answer(e, w.Task, mission.HandedBack)
		}
		return s.answer(e, w.Task, "refused")
	case contracts.TaskRebased:
		return s.answer(e, w.Task, "conflicted")
	case contracts.TaskAccepted:
		if kept := s.keptClaim(w.Task, p.Head.Tree); kept != nil {
			kept.Answer = Accepted // It stays settled where it was handed back, so that a fork can go on from there.
			return kept
		}
		return s.answer(e, w.Task, Accepted)
	}
	return nil
}

// Two of the answers that a claim may get.
const (
	Accepted    = "accepted"
	Interrupted = "interrupted"
)

// Counterpart returns the step that has the same place in its task as a step of another history, or nil.
func (s *Steps) Counterpart(other *Steps, step Step) *Step {
	nth := slices.Index(other.byTask[step.Task], step.Number-1)
	if own := s.byTask[step.Task]; nth < len(own) {
		return &s.List[own[nth]]
	}
	return nil
}

// keptClaim returns the claim on a tree that a task went back to after it was handed back, or nil if there is none.
func (s *Steps) keptClaim(task, tree string) *Step {
	for _, i := range slices.Backward(s.byTask[task]) {
		if step := &s.List[i]; step.claim && step.Tree == tree {
			if step.Answer == mission.HandedBack {
				return step
			}
			break
		}
	}
	return nil
}

func (s *Steps) describe(id string) string {
	for _, call := range slices.Backward(s.calls) {
		if call.ID == id {
			return call.Name + " " + call.Preview
		}
	}
	return "a tool call"
}

func (s *Steps) add(e journal.Entry, step Step, snapshot *contracts.Snapshot) *Step {
	if s.byTask == nil {
		s.byTask = map[string][]int{}
	}
	earlier := s.byTask[step.Task]
	if snapshot != nil {
		step.Tree = snapshot.Tree
	} else if len(earlier) > 0 {
		step.Tree = s.List[earlier[len(earlier)-1]].Tree
	}
	step.Number = len(s.List) + 1
	step.Event, step.Settled = e.Event.Seq, e.Event.Seq
	s.byTask[step.Task], s.List = append(earlier, len(s.List)), append(s.List, step)
	return &s.List[len(s.List)-1]
}

func (s *Steps) answer(e journal.Entry, task, answer string) *Step {
	own := s.byTask[task]
	step := &s.List[own[len(own)-1]]
	step.Answer, step.Settled = answer, e.Event.Seq
	return step
}

// At returns a mission's state after one of its steps, and the last event that went into it. Step 0 is the start.
func At(log []journal.Entry, step int) (*mission.State, journal.Entry, error) {
	steps := StepsOf(log)
	through := steps.Start
	switch {
	case step < 0 || step > len(steps.List):
		const format = "the mission has steps 0 to %d; r1 diff %s --steps lists them"
		return nil, journal.Entry{}, fmt.Errorf(format, len(steps.List), log[0].Event.Mission)
	case through == 0:
		return nil, journal.Entry{}, errors.New("the mission never got as far as a plan; start it again with r1 run")
	case step > 0:
		through = steps.List[step-1].Settled
	}
	return fold(log[:through]), log[through-1], nil
}

// Unanswered is At for a step that At has found, but stops before the gate's answer to it.
func Unanswered(log []journal.Entry, step int) (*mission.State, journal.Entry) {
	through := StepsOf(log).List[step-1].Event
	return fold(log[:through]), log[through-1]
}

func fold(log []journal.Entry) *mission.State {
	s := &mission.State{}
	for _, e := range log {
		s.Apply(e.Event, e.Payload)
	}
	return s
}

// StepsOf returns the steps in a log.
func StepsOf(log []journal.Entry) (steps Steps) {
	for _, e := range log {
		steps.Add(e)
	}
	return steps
}

// Repeatable returns an error unless a mission can be replayed or forked.
func Repeatable(s *mission.State) error {
	if s.Spec.Agent != nil {
		return errors.New("another agent program did that mission, and only r1's own agent can be replayed or forked")
	}
	return s.Kept()
}
