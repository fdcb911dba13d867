package mission

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
)

// maxSteer limits an operator's word, in bytes, since the receipt holds it whole.
const maxSteer = 16 << 10

// Interrupted starts the answer to a claim that was made before the implementer had heard an operator.
const Interrupted = "Not submitted yet, since the operator has just spoken."

// Said returns what operators have said to a task, or to any if it is empty, from the nth word on.
func (s *State) Said(task string, n int) (lines []string) {
	if t := s.Task(task); t != nil && t.Redoes != "" {
		lines = s.Said(t.Redoes, n)
	}
	for _, word := range s.Steers[n:] {
		if (task == "" || word.Task == "" || word.Task == task) && !slices.Contains(lines, word.Text) {
			lines = append(lines, word.Text)
		}
	}
	return lines
}

// Unheard returns what operators have said since a task's implementer last heard from them.
func (s *State) Unheard(task string) []string { return s.Said(task, s.Task(task).heard) }

func (s *State) admitSteer(p contracts.AgentSteered) error {
	t := s.Task(p.Task)
	switch {
	case s.Spec.Models.Implementer == nil:
		return fmt.Errorf("mission %s has no agent to steer", s.ID)
	case p.Task != "" && (t == nil || t.Accepted):
		return fmt.Errorf("mission %s has no open task %.80q", s.ID, p.Task)
	}
	return CheckWords(p.Text)
}

// CheckWords returns an error unless an operator may say this to an agent.
func CheckWords(said string) error {
	return require(strings.TrimSpace(said) != "" && len(said) <= maxSteer, fmt.Sprintf("a word to the agent needs some text, and at most %d KiB", maxSteer>>10))
}

// CheckResumption returns an error if no mission could be resumed like this.
func CheckResumption(p contracts.MissionResumed) error {
	if p.Answer == "" {
		return checkBudget(p.Budget)
	}
	return errors.Join(checkBudget(p.Budget), CheckWords(p.Answer))
}
