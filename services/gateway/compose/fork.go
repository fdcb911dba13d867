package compose

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/history"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/result"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/gateway/grants"
	"github.com/r1/r1/services/internal/agent"
)

// Fork asks for a new mission with another's contract, and its files and conversations as they were after a step.
type Fork struct {
	// Log is the other mission's, and Latest the state after it.
	Log    []journal.Entry
	Latest *mission.State
	Files  result.Files

	Step      int
	Hint      string
	SkillDirs []string
}

// Fork composes a fork.
func (c Composer) Fork(ctx context.Context, f Fork) (*Draft, error) {
	f.Hint = strings.TrimSpace(text.Plain(f.Hint))
	s, last, err := f.startingPoint()
	if err != nil {
		return nil, err
	}
	b := &builder{Composer: c}
	b.Blobs.Held = grants.Held(c.Env, s.Spec, s.Checkout)
	b.MissionSubmitted = contracts.MissionSubmitted{
		By:        c.Env.Operator(),
		Spec:      s.Fork(),
		Checkout:  s.Checkout,
		SkillDirs: slices.Concat(s.SkillDirs, f.SkillDirs),
		BaseFirst: true,
	}
	b.Spec.Budget = f.Latest.Budget
	fork := b.Spec.Fork
	fork.Step = f.Step
	fork.Event = contracts.DigestOf(last.Data)
	fork.Hint = grants.HeldIn(c.Env, s, f.Hint).Scrub(f.Hint)
	fork.Overrides = s.Overrides()
	fork.Rejections = f.Latest.Rejections()

	commits := []string{s.Head.Commit}
	for i, t := range fork.Tasks {
		if t.Start.Commit != "" {
			commits = append(commits, t.Start.Commit, t.Latest.Commit)
		}
		if t.Accepted || s.Task(t.ID).Skill.Name != "" {
			continue
		}
		thread := s.Job(mission.Work{Kind: mission.Implement, Task: t.ID}).Thread
		if fork.Tasks[i].Conversation, err = agent.SaveConversation(ctx, b.Blobs, t.Conversation, thread); err != nil {
			return nil, err
		}
	}
	return &b.Draft, f.Files.WithMirror(ctx, s, func(m *git.Mirror) (err error) {
		if fork.Head.Pack, err = m.Export(ctx, commits); err != nil {
			return err
		}
		if b.base, err = m.Tree(ctx, s.Spec.Base.Tree); err != nil {
			return err
		}
		library, err := b.library(ctx, b.Spec.Packs, b.base, b.SkillDirs)
		if err != nil {
			return err
		}
		return b.pinSkills(ctx, library)
	})
}

// startingPoint returns the state that a fork goes on from, and the event that led to it.
func (f Fork) startingPoint() (s *mission.State, last journal.Entry, err error) {
	if err := history.Repeatable(f.Latest); err != nil {
		return nil, last, err
	}
	switch spec := f.Latest.Spec; {
	case spec.Change != nil:
		return nil, last, errors.New("that mission only judged a change, so it has no step to go on from")
	case spec.Models.Implementer == nil:
		return nil, last, errors.New("skills did all of that mission's tasks, " +
			"so there is no conversation to go on from; run it again")
	}
	if s, last, err = history.At(f.Log, f.Step); err != nil {
		return nil, last, err
	}
	hasNews := f.Hint != "" || len(f.Latest.Rejections()) > len(s.Rejections())
	finished := !slices.ContainsFunc(s.Tasks, func(t mission.Task) bool { return !t.Accepted })
	if hasNews && finished && f.Step > 0 { // The agent of the last task is to hear it, with its conversation.
		s, last = history.Unanswered(f.Log, f.Step)
	}
	if slices.ContainsFunc(s.Tasks, func(t mission.Task) bool { return t.Step }) {
		return nil, last, errors.New("the planner had revised the plan by then; fork from an earlier step")
	}
	return s, last, nil
}
