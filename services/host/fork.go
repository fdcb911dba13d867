package host

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/host/replay"
	"github.com/r1/r1/services/internal/agent"
)

// ComposeFork returns a new mission with another's contract, and its files and conversations as they were after a step.
func (h *Home) ComposeFork(ctx context.Context, id string, step int, hint string, skillDirs []string) (*Draft, error) {
	log, latest, err := h.Log(ctx, id)
	if err = cmp.Or(err, latest.Kept()); err != nil {
		return nil, err
	}
	if latest.Spec.Agent != nil {
		return nil, errOwnAgentOnly
	}
	if latest.Spec.Change != nil {
		return nil, errors.New("that mission only judged a change, so it has no step to go on from")
	}
	if latest.Spec.Models.Implementer == nil {
		return nil, errors.New("skills did all of that mission's tasks, so there is no conversation to go on from; run it again")
	}
	s, last, err := replay.At(log, step)
	if err != nil {
		return nil, err
	}
	hint = strings.TrimSpace(text.Plain(hint))
	hasNews := hint != "" || len(latest.Rejections()) > len(s.Rejections())
	finished := !slices.ContainsFunc(s.Tasks, func(t mission.Task) bool { return !t.Accepted })
	if hasNews && finished && step > 0 { // The last implementer is to hear it, with its conversation.
		s, last = replay.Unanswered(log, step)
	}
	if slices.ContainsFunc(s.Tasks, func(t mission.Task) bool { return t.Step }) {
		return nil, errors.New("the planner had revised the plan by then; fork from an earlier step")
	}
	d := &Draft{MissionSubmitted: contracts.MissionSubmitted{By: h.Env.Operator(), Spec: s.Fork(), Checkout: s.Checkout, SkillDirs: append(s.SkillDirs, skillDirs...)}}
	fork, commits := d.Spec.Fork, []string{s.Head.Commit}
	h.Blobs.Held = Held(h.Env, s.Spec, s.Checkout)
	d.Spec.Budget, fork.Overrides = latest.Budget, s.Overrides()
	fork.Step, fork.Event, fork.Hint = step, contracts.DigestOf(last.Data), HeldIn(h.Env, s, hint).Scrub(hint)
	fork.Rejections = latest.Rejections()
	for i, t := range fork.Tasks {
		if t.Start.Commit != "" {
			commits = append(commits, t.Start.Commit, t.Latest.Commit)
		}
		if !t.Accepted && s.Task(t.ID).Skill.Name == "" {
			thread := s.Job(mission.Work{Kind: mission.Implement, Task: t.ID}).Thread
			if fork.Tasks[i].Conversation, err = agent.SaveConversation(ctx, h.Blobs, t.Conversation, thread); err != nil {
				return nil, err
			}
		}
	}
	return d, h.Files(id).WithMirror(ctx, s, func(m *git.Mirror) (err error) {
		if fork.Head.Pack, err = m.Export(ctx, commits); err != nil {
			return err
		}
		base, err := m.Tree(ctx, s.Spec.Base.Tree)
		if err != nil {
			return err
		}
		library, err := h.missionLibrary(ctx, d.Spec.Packs, base, d.SkillDirs)
		if err != nil {
			return err
		}
		return h.pinSkills(ctx, d, library, base)
	})
}
