package mission

import (
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
)

// An operator's word changes what is wanted, so it must reach every model before that model's answer counts. Work
// that is at the gate when a word comes goes back to an executor, and the probes are written anew.

// Interrupted is the answer to a model that submits its work before it has heard an operator.
const Interrupted = "Not submitted yet, since the operator has just spoken."

// HearingGoal is the title of the task that is opened when a word comes after every task was accepted.
const HearingGoal = "Do what the operator has said"

// Said returns what operators have said that bears on a piece of work, from the nth word on.
func (s *State) Said(w Work, n int) (lines []string) {
	for _, word := range s.Words[n:] {
		if s.bearsOn(word, w) {
			lines = appendNew(lines, word.Text)
		}
	}
	return lines
}

// bearsOn reports whether a word is meant for a piece of work. Work on the whole mission hears every word.
func (s *State) bearsOn(word contracts.Word, w Work) bool {
	t := s.Task(w.Task)
	return t == nil || t.Whole || word.Task == "" || word.Task == t.ID || word.Task == t.Redoes
}

// Unheard returns what operators have said since the model of a piece of work last heard from them.
func (s *State) Unheard(w Work) []string { return s.Said(w, s.Job(w).heard) }

// NeedsProbes reports whether probes have yet to be written from the goal and all that operators have said.
func (s *State) NeedsProbes() bool { return s.Probes == nil || s.probesOutdated }

// say adds an operator's word.
func (s *State) say(said contracts.AgentSteered) {
	if said.Text == "" || s.Spec.Models.Implementer == nil {
		return
	}
	s.Words = append(s.Words, contracts.Word{AgentSteered: said})
	if s.Format1() {
		return
	}
	s.probesOutdated = true
	for tree := range s.Probed {
		if _, reviewed := s.verdicts[verdictKey{contracts.Critic, "", tree}]; !reviewed {
			delete(s.Probed, tree)
		}
	}
}

// wordsInBrief counts the words that a new conversation need not be told, since its brief has them. One that a fork
// inherits is under way, and is told whatever is new.
func (s *State) wordsInBrief(w Work) int {
	news := slices.IndexFunc(s.Words, func(word contracts.Word) bool { return !word.Heard })
	if w.Kind == Implement && s.Task(w.Task).Inherited != "" && news >= 0 {
		return news
	}
	return len(s.Words)
}

// noteHeard records that an executor has answered a prompt with the first n words in it.
func (s *State) noteHeard(w Work, n int) {
	for i, word := range s.Words[:n] {
		if !word.Heard && s.bearsOn(word, w) {
			s.Words = slices.Clone(s.Words) // Copies of the state share the list.
			s.Words[i].Heard = true
		}
	}
}

// AwaitsHearing reports whether there is a word that no executor has heard.
func (s *State) AwaitsHearing() bool {
	return slices.ContainsFunc(s.Words, func(word contracts.Word) bool { return !word.Heard })
}

// interrupted reports whether an operator has spoken since the work at a gate was done. A skill cannot listen, so its
// task goes on, and the merged work then gets a task of its own.
func (s *State) interrupted(g Gate) bool {
	switch {
	case s.Format1():
		return false
	case g.Task == nil:
		return s.AwaitsHearing()
	}
	return g.Task.Claim != nil && g.Task.Skill.Name == "" && s.Unheard(Work{Kind: Implement, Task: g.Task.ID}) != nil
}

// pastHearing returns an error if a word can no longer reach the critic, whose first verdict on a tree stands.
func (s *State) pastHearing(task string) error {
	if s.Format1() {
		return nil
	}
	passed := func(g Gate) bool {
		j := s.Judge(g)
		return j.Next == "" && j.Result != contracts.Refuse
	}
	for _, t := range s.Tasks {
		if t.ID == task && t.Skill.Name != "" {
			return fmt.Errorf("a skill does task %s, and cannot be steered", t.ID)
		}
		if t.Whole && t.Claim != nil && passed(s.Gate(t.ID)) {
			return s.alreadyReviewed()
		}
	}
	if s.Digest != "" && s.allAccepted() && passed(s.Gate("")) {
		return s.alreadyReviewed()
	}
	return nil
}

func (s *State) alreadyReviewed() error {
	const format = "the work of mission %s has had its review, so nobody would hear that; " +
		"when it has ended, give it to r1 fork --hint"
	return fmt.Errorf(format, s.ID)
}

// passedOn says in the honesty record what became of an operator's word.
func (s *State) passedOn(list *whyNots, by, how, said string) {
	heard := slices.ContainsFunc(s.Words, func(word contracts.Word) bool { return word.Text == said && word.Heard })
	if heard || s.Format1() {
		list.add(contracts.Overridden, by, "the implementer's instructions", how+said)
		return
	}
	list.add(contracts.Skipped, byNobody, "a word from "+by, "no executor has heard it: "+said)
}
