package verifier

import (
	"context"
	"slices"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/services/verifier/rules"
	"github.com/r1/r1/services/verifier/steps"
)

func (s *subject) earlierRules() rules.Earlier {
	return rules.Earlier{Named: s.State().KeptTests(), MayChange: s.State().Spec.MayChange}
}

// readEarlier reads the test files that a task has changed, as they were before it and before the mission.
func (s *subject) readEarlier(ctx context.Context) error {
	task, missionBase := s.gate.Task, s.State().Spec.Base.Tree
	if task == nil || task.Start.Tree == missionBase {
		return nil
	}
	base, err := s.mirror.Tree(ctx, missionBase)
	if err != nil {
		return err
	}
	start, err := s.mirror.Tree(ctx, task.Start.Tree)
	if err != nil {
		return err
	}
	paths := slices.DeleteFunc(git.Changed(start.Files, s.head.Files), func(path string) bool {
		return !harness.IsTest(path) || s.mayChange(path)
	})
	work := &steps.EarlierWork{Earlier: s.earlierRules()}
	if work.Base, err = base.ReadAll(ctx, paths); err != nil {
		return err
	}
	if work.Start, err = start.ReadAll(ctx, paths); err != nil {
		return err
	}
	work.Now, err = s.head.ReadAll(ctx, paths)
	s.change.Earlier = work
	return err
}

// readAccepted puts the mission's final code under the harness of each task, where later ones have touched that.
func (s *subject) readAccepted(ctx context.Context) error {
	for _, task := range s.State().Tasks {
		if !s.change.Whole || !task.Accepted || task.Latest.Tree == s.head.ID {
			continue
		}
		then, err := s.mirror.Tree(ctx, task.Latest.Tree)
		if err != nil {
			return err
		}
		split, err := harness.Sort(ctx, then, s.head, s.commands, s.mayChange)
		if err != nil {
			return err
		}
		_, onlySuites, err := split.Suites(ctx)
		if err != nil {
			return err
		}
		if onlySuites && !slices.ContainsFunc(split.Changed, then.Has) {
			// Later tasks only added tests of their own.
			continue
		}
		final, err := s.compose(ctx, split.NewCode(true))
		if err != nil {
			return err
		}
		s.change.Accepted = append(s.change.Accepted, steps.AcceptedTask{
			Earlier: s.earlierRules(),
			ID:      task.ID,
			Start:   task.Start.Tree,
			End:     task.Latest.Tree,
			Final:   final,
		})
	}
	return nil
}
