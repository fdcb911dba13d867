package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/agent"
)

const annotateIntro = "You are the planner in r1. " +
	`The operator has fixed the tasks, and coding agents will work on them unattended.
Give each task the checks that show it is done, and call submit_checks. Leave out a task that no command can judge.
You can read the repository, but not change it, and you cannot add, drop or reword a task.`

type checksArgs struct {
	Tasks []taskChecks `json:"tasks"`
}

type taskChecks struct {
	ID     string   `json:"id"`
	Checks []string `json:"checks" jsonschema:"shell commands that fail until this task is done"`
}

// itemList shows the operator's tasks in about a quarter of a window.
func (d *drafter) itemList(ctx context.Context, spec contracts.Spec) (list string, err error) {
	for _, t := range spec.Tasks {
		goal, err := d.Blobs.GetText(ctx, t.Goal)
		if err != nil {
			return "", err
		}
		list += fmt.Sprintf("## %s\n%s\n\n", t.ID, text.Head(goal, max(200, spec.Models.Planner.Window/len(spec.Tasks))))
	}
	return list, nil
}

func (d *drafter) submitChecks(ctx context.Context, _ string, args checksArgs) (agent.Output, error) {
	plan := contracts.Plan{Tasks: slices.Clone(d.State().Spec.Tasks)}
	d.faults = nil
	for _, given := range args.Tasks {
		i := slices.IndexFunc(plan.Tasks, func(t contracts.Task) bool { return t.ID == strings.TrimSpace(given.ID) })
		if i < 0 {
			d.faults = append(d.faults, fmt.Errorf("there is no task %q", given.ID))
			continue
		}
		plan.Tasks[i].Checks = slices.Concat(plan.Tasks[i].Checks, d.checks(plan.Tasks[i].ID, given.Checks))
	}
	return d.freeze(ctx, plan)
}

// fallback is the plan when the model gives none.
func fallback(spec contracts.Spec, why string) contracts.PlanFrozen {
	tasks, note := spec.Tasks, "no check was added to the plan's items"
	if tasks == nil {
		tasks, note = mission.OneTask(spec.Goal), "the goal is one task"
	}
	return contracts.PlanFrozen{Plan: contracts.Plan{Tasks: tasks}, Note: note + ", because " + why}
}
