// Package planner freezes a mission's contract, merges the tasks that pass the
// gate, and opens a repair when their merge does not, or lacks tests.
package planner

import (
	"context"
	"fmt"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/worker"
)

// Service returns the planner's work.
func Service() worker.Service {
	return worker.Service{Role: contracts.Planner, Handlers: map[mission.Kind]worker.Handler{
		mission.Plan: settle, mission.Merge: merge, mission.Repair: repair, mission.Replan: replan,
	}}
}

func settle(ctx context.Context, j *worker.Job) error {
	if spec := j.State().Spec; !mission.Planned(spec) {
		return j.Emit(ctx, contracts.PlanFrozen{Plan: contracts.Plan{Tasks: spec.Tasks}})
	}
	return draft(ctx, j)
}

func merge(ctx context.Context, j *worker.Job) error {
	s := j.State()
	t := s.Task(j.Task)
	switch {
	case t.Latest.Tree == t.Start.Tree:
		return j.Emit(ctx, contracts.TaskAccepted{Onto: s.Head.Commit, Head: s.Head})
	case t.Start == s.Head:
		return j.Emit(ctx, contracts.TaskAccepted{Onto: s.Head.Commit, Head: t.Latest})
	}
	mirror, err := j.Mirror(ctx)
	if err != nil {
		return err
	}
	summary, err := j.Blobs.GetText(ctx, t.Summary)
	if err != nil {
		return err
	}
	commit := git.Commit{Parent: s.Head.Commit, Author: s.Spec.Author, Time: time.Now()}
	commit.Message = s.CommitMessage(t.Task, summary)
	merged, conflicts, err := mirror.Merge(ctx, t.Start.Tree, t.Latest.Tree, s.Head.Tree, commit)
	if err != nil {
		return err
	}
	if conflicts == nil {
		return j.Emit(ctx, contracts.TaskAccepted{Onto: s.Head.Commit, Head: merged})
	}
	const advice = "Your work passed, but conflicts with tasks accepted meanwhile, in %s. HEAD now holds those tasks, " +
		"and your change lies on top, with conflict markers or your own version of each file. " +
		"Resolve the conflicts, keeping the intent of both sides, and call done again."
	message, err := j.Blobs.PutText(ctx, fmt.Sprintf(advice, text.Some(conflicts, 30)))
	if err != nil {
		return err
	}
	return j.Emit(ctx, contracts.TaskRebased{Onto: s.Head.Commit, Snapshot: merged, Message: message})
}

func repair(ctx context.Context, j *worker.Job) error {
	s := j.State()
	goal, err := repairGoal(ctx, j, s)
	if err != nil {
		return err
	}
	task := contracts.Task{ID: "repair"}
	for n := 2; s.Task(task.ID) != nil; n++ {
		task.ID = fmt.Sprint("repair-", n)
	}
	if task.Goal, err = j.Blobs.PutText(ctx, goal); err != nil {
		return err
	}
	return j.Emit(ctx, contracts.TaskOpened{Task: task})
}

// repairGoal says what the merged work was refused for, or which tests it lacks.
func repairGoal(ctx context.Context, j *worker.Job, s *mission.State) (string, error) {
	gate := s.Gate("")
	judgment := s.Judge(gate)
	if judgment.Interrupted {
		return mission.HearingGoal + "\n\nEach task was accepted, but nobody has acted on the operator's latest word.", nil
	}
	if judgment.Gaps {
		const opening = "Add the tests that the merged work lacks\n\n" +
			"Each task was accepted and the checks pass, but the tests do not yet show the mission's work:\n\n"
		gaps, err := j.ExplainGaps(ctx, gate)
		return opening + gaps, err
	}
	const opening = "Repair the merged work\n\nEach task was accepted, but the mission as a whole was refused:\n\n"
	reasons, err := j.Explain(ctx, judgment.Findings)
	return opening + reasons, err
}
