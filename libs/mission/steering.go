package mission

import (
	"errors"
	"fmt"
	"strings"

	"github.com/r1/r1/contracts"
)

// maxSteer limits an operator's word, in bytes, since the receipt holds it whole.
const maxSteer = 16 << 10

func (s *State) admitSteer(p contracts.AgentSteered) error {
	t := s.Task(p.Task)
	switch {
	case s.Spec.Models.Implementer == nil:
		return fmt.Errorf("mission %s has no agent to steer", s.ID)
	case p.Task != "" && (t == nil || t.Accepted):
		return fmt.Errorf("mission %s has no open task %.80q", s.ID, p.Task)
	}
	if err := CheckWords(p.Text); err != nil {
		return err
	}
	return s.pastHearing(p.Task)
}

// howToSpeak names the command that takes a word for a mission that has ended.
func howToSpeak(status contracts.Status) string {
	if status == contracts.NeedsReview {
		return "give your word with r1 reject --reason, and then run r1 resume"
	}
	return "give your word with r1 resume --answer"
}

// CheckWords returns an error unless an operator may say this to an agent.
func CheckWords(said string) error {
	return require(strings.TrimSpace(said) != "" && len(said) <= maxSteer,
		fmt.Sprintf("a word to the agent needs some text, and at most %d KiB", maxSteer>>10))
}

// CheckResumption returns an error if no mission could be resumed like this.
func CheckResumption(p contracts.MissionResumed) error {
	if p.Answer == "" {
		return checkBudget(p.Budget)
	}
	return errors.Join(checkBudget(p.Budget), CheckWords(p.Answer))
}
