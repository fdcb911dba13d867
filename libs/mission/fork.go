package mission

import (
	"cmp"
	"slices"

	"github.com/r1/r1/contracts"
)

// Fork returns a spec that continues from this state. The caller adds the fork's origin, pack and conversations.
func (s *State) Fork() contracts.Spec {
	spec := s.Spec
	spec.Aim = cmp.Or(spec.Aim, contracts.AimGoal) // A fork is a new mission, even if this one is of format 1.
	spec.Tasks, spec.Checks = s.Plan.Tasks, slices.Concat(spec.Checks, s.Plan.Checks)
	spec.Budget, spec.Models.Planner = s.Budget, nil
	spec.ConfirmPlan, spec.Growth = false, (contracts.Growth{})
	if s.Plan.Setup != nil {
		spec.Setup = contracts.Setup{Commands: s.Plan.Setup}
	}
	bare := func(snapshot contracts.Snapshot) contracts.Snapshot {
		if snapshot.Commit != spec.Base.Commit {
			snapshot.Pack = ""
		}
		return snapshot
	}
	spec.Fork = &contracts.Fork{Mission: s.ID, Head: bare(s.Head), Words: s.Words}
	for i, t := range s.Tasks {
		forked := contracts.ForkedTask{
			ID: t.ID, Start: bare(t.Start), Latest: bare(t.Latest),
			Accepted: t.Accepted, Summary: t.Summary, Conversation: t.Inherited,
		}
		forked.Caveats, forked.LeftOut = t.Caveats, t.LeftOut
		if t.Dropped {
			continue
		}
		if i >= len(s.Plan.Tasks) {
			forked.Repair = &t.Goal
		} else if t.Start.Commit == "" {
			continue
		}
		if t.Accepted {
			forked.Doubts, forked.Conversation = s.Doubts(t), ""
		}
		spec.Fork.Tasks = append(spec.Fork.Tasks, forked)
	}
	return spec
}

// Doubts returns what the verifier wanted reviewed when a task was judged by itself.
func (s *State) Doubts(t Task) []contracts.Finding {
	v, judged := s.Verdict(contracts.Verifier, s.Gate(t.ID))
	if !judged || t.Whole {
		return t.doubts
	}
	noDoubt := func(f contracts.Finding) bool { return f.Severity != contracts.Review }
	return slices.DeleteFunc(slices.Clone(v.Findings), noDoubt)
}

// inheritWords gives a fork what operators had said, the rejections that it must answer, and then its hint.
func (s *State) inheritWords(fork *contracts.Fork) {
	if fork == nil {
		return
	}
	for _, d := range fork.Rejections {
		s.noteDecision(d)
	}
	later := slices.DeleteFunc(s.Words, func(reason contracts.Word) bool {
		return slices.ContainsFunc(fork.Words, func(word contracts.Word) bool { return word.Text == reason.Text })
	})
	s.Words = slices.Concat(fork.Words, later)
	s.say(contracts.AgentSteered{By: s.By, Text: fork.Hint})
}

// inherit puts the tasks of a frozen plan where a fork left them.
func (s *State) inherit(fork *contracts.Fork) {
	if fork == nil {
		return
	}
	s.keep(fork.Head)
	if fork.Head.Commit != s.Spec.Base.Commit {
		s.Head = fork.Head
		s.Head.Pack = ""
	}
	for _, f := range fork.Tasks {
		if f.Repair != nil {
			s.Tasks = append(s.Tasks, Task{Task: contracts.Task{ID: f.ID, Goal: *f.Repair}, Whole: true})
		}
		if t := s.Task(f.ID); t != nil {
			t.Start, t.Latest = f.Start, f.Latest
			t.Accepted, t.Summary = f.Accepted, f.Summary
			t.Caveats, t.caveatsOn = f.Caveats, f.Latest.Tree
			t.doubts, t.LeftOut = f.Doubts, f.LeftOut
			t.Inherited = f.Conversation
		}
	}
}
