package compose

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/project/detect"
)

// readTasks takes the tasks from the submission's list, or from its plan.
func (b *builder) readTasks(ctx context.Context) (err error) {
	if b.asked.TasksFrom != nil {
		return b.importPlan(ctx)
	}
	b.tasks, err = missionfile.Tasks(b.asked.Tasks)
	return err
}

// setGoals stores the goal of the mission and of each task. A change to judge has no tasks, only their checks.
func (b *builder) setGoals(ctx context.Context) (err error) {
	spec := &b.Spec
	var goals []string
	for _, t := range b.tasks {
		goals = append(goals, t.Goal.Preview)
		if spec.Change != nil {
			continue
		}
		t.Checks = numbered(t.ID+":", t.Checks)
		if t.Goal, err = b.Blobs.PutText(ctx, b.scrub(t.Goal.Preview)); err != nil {
			return err
		}
		spec.Tasks = append(spec.Tasks, t)
	}
	goal := strings.TrimSpace(cmp.Or(b.asked.Goal, strings.Join(goals, "\n")))
	if goal == "" {
		return errors.New(`there is no goal; give one, as in r1 run "fix the failing tests", or a mission file with -f`)
	}
	if spec.Goal, err = b.Blobs.PutText(ctx, b.scrub(goal)); err != nil {
		return err
	}
	if b.asked.NoPlan && spec.Tasks == nil && spec.Change == nil {
		spec.Tasks = mission.OneTask(spec.Goal)
	}
	if spec.Tasks != nil && (b.asked.NoPlan || spec.PlanFile == nil) {
		spec.Models.Planner = nil
	}
	spec.Scaffold = detect.Bare(b.base.Files) && spec.Change == nil && len(spec.Tasks) != 1
	spec.ConfirmPlan = mission.FromProse(*spec)
	if b.asked.ConfirmPlan != nil {
		spec.ConfirmPlan = *b.asked.ConfirmPlan
	}
	return nil
}

// CredentialInGoal is the warning that goes with a goal from which a credential was taken.
const CredentialInGoal = "the goal holds what looks like a credential, " +
	"so that part is hidden from the model and the record; " +
	"if the work needs it, put it in a variable and grant that with --env"

// scrub makes a goal fit for the receipt, which shows it whole.
func (b *builder) scrub(goal string) string {
	goal = strings.ToValidUTF8(goal, "\uFFFD")
	clean := b.Blobs.Held.Scrub(goal)
	if clean != goal && !slices.Contains(b.Warnings, CredentialInGoal) {
		b.warn(CredentialInGoal)
	}
	return clean
}
