package mission

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
)

func (s *State) admitEdit(p contracts.PlanEdited) error {
	switch {
	case s.Digest == "" || s.Spec.Change != nil:
		return fmt.Errorf("mission %s has no plan to edit", s.ID)
	case s.Status() == contracts.Running:
		return fmt.Errorf("mission %s is running; pause it first", s.ID)
	case p.Contract != s.Digest:
		return errors.New("the plan has changed since it was read; read it again")
	}
	errs := []error{
		require(len(p.Plan.Tasks) > 0, "the plan has no tasks; to drop them all, cancel the mission"),
		CheckTasks(p.Plan.Tasks),
		checkSetup(s.Spec, p.Plan),
	}
	for _, t := range s.Plan.Tasks {
		kept := slices.ContainsFunc(p.Plan.Tasks, func(now contracts.Task) bool { return reflect.DeepEqual(now, t) })
		stays := kept || !s.Task(t.ID).Accepted
		errs = append(errs, require(stays, "task "+t.ID+" has been accepted, so it must stay as it is"))
	}
	seen := map[string]bool{}
	for _, t := range p.Plan.Tasks {
		was := s.Task(t.ID)
		errs = append(errs, require(was == nil || s.planned(t.ID), "the ID "+t.ID+" is taken"),
			require(t.Skill.Name == "" && s.Spec.Models.Implementer != nil || was != nil && was.Skill == t.Skill,
				"task "+t.ID+" must keep the skill, or the model, that does it"))
	}
	for _, c := range AllChecks(contracts.Contract{Spec: s.Spec, Plan: p.Plan}) {
		errs, seen[c.ID] = append(errs, require(!seen[c.ID], "two checks have the ID "+c.ID)), true
	}
	return errors.Join(errs...)
}

func (s *State) planned(id string) bool {
	return slices.ContainsFunc(s.Plan.Tasks, func(t contracts.Task) bool { return t.ID == id })
}

// edit puts a new plan in force. A task that stays keeps its work, and one that changed is judged anew.
func (s *State) edit(p contracts.PlanEdited) {
	how := describeEdit(s.Plan, p.Plan)
	s.edits = append(s.edits, contracts.WhyNot{Kind: contracts.Overridden, By: p.By, What: "the plan", Why: how})
	now := AllChecks(contracts.Contract{Spec: s.Spec, Plan: p.Plan})
	for _, c := range AllChecks(s.Contract) {
		if !slices.Contains(now, c) {
			maps.DeleteFunc(s.evidence, func(key evidenceKey, _ contracts.CheckResult) bool { return key.check == c.ID })
		}
	}
	s.voidJudgments()
	var tasks []Task
	for _, planned := range p.Plan.Tasks {
		t := Task{}
		if was := s.Task(planned.ID); was != nil {
			t = *was
		}
		t.Task = planned
		if !t.Accepted {
			t.Whole = len(p.Plan.Tasks) == 1
			t.replanned = t.replanned || t.Retry != ""
			t.Retry = ""
		}
		tasks = append(tasks, t)
	}
	for _, t := range s.Tasks { // Of repairs and the planner's steps, only what is on the branch remains.
		if t.Accepted && !s.planned(t.ID) {
			tasks = append(tasks, t)
		}
	}
	s.Plan, s.Tasks = p.Plan, tasks
	for name, job := range s.jobs { // A dropped task's ID may be used again.
		if w := ParseWork(name); w.Task != "" && s.Task(w.Task) == nil {
			s.jobs[name] = Job{Epoch: job.Epoch}
		}
	}
	s.Digest = contractDigest(s.Contract)
	s.measure()
	s.Sealed, s.halt = nil, nil
	s.Paused = !s.AwaitsPlan() // One that awaits approval is sealed again, on the new contract.
}

func describeEdit(from, to contracts.Plan) string {
	changes := map[string][]string{}
	for _, t := range from.Tasks {
		if i := slices.IndexFunc(to.Tasks, func(now contracts.Task) bool { return now.ID == t.ID }); i < 0 {
			title := text.Line(text.FirstLine(t.Goal.Preview), 60)
			changes["dropped"] = append(changes["dropped"], fmt.Sprintf("%s (%s)", t.ID, title))
		} else if !reflect.DeepEqual(t, to.Tasks[i]) {
			changes["changed"] = append(changes["changed"], t.ID)
		}
	}
	for _, t := range to.Tasks {
		if !slices.ContainsFunc(from.Tasks, func(was contracts.Task) bool { return was.ID == t.ID }) {
			changes["added"] = append(changes["added"], t.ID)
		}
	}
	if !slices.Equal(from.Checks, to.Checks) || !slices.Equal(from.Setup, to.Setup) {
		changes["changed"] = append(changes["changed"], "its own checks or setup")
	}
	said := []string{"it was edited"}
	for _, how := range []string{"dropped", "changed", "added"} {
		if changes[how] != nil {
			said = append(said, how+" "+text.Some(changes[how], 20))
		}
	}
	return strings.Join(said, "; ")
}
