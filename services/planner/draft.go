package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/checklist"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/shell"
	"github.com/r1/r1/services/internal/agent"
	"github.com/r1/r1/services/internal/worker"
)

const intro = "You are the planner in r1. " +
	`Split the goal into tasks for coding agents that will work unattended, and call submit_plan.
You can read the repository, but not change it. The mission's own checks always apply; you can only add to them.`

const scaffolding = "The repository holds no project yet. Make the first task a scaffold, with a check of its own: " +
	"the manifest, the layout, and one test that the test command runs.\n" +
	"The other tasks come after it. Give that test command as a check on the whole mission, unless it has one. " +
	"Nothing needs to run before the scaffold exists.\n" +
	"r1 detects the setup of Go, Node, Python, Rust and Maven from their manifests."

// Limits on planning.
const (
	maxTurns     = 25
	maxBadDrafts = 4
	outlineBytes = 4000
)

type planArgs struct {
	Tasks  []taskArgs `json:"tasks"`
	Checks []string   `json:"checks,omitempty" jsonschema:"further shell checks on the whole mission"`
	Setup  []string   `json:"setup,omitempty" jsonschema:"for a new project: install commands that r1 would not detect"`
}

type taskArgs struct {
	ID     string   `json:"id" jsonschema:"a short name, such as parse-flags"`
	Goal   string   `json:"goal"`
	After  []string `json:"after,omitempty" jsonschema:"IDs of the tasks that must be done first"`
	Checks []string `json:"checks,omitempty" jsonschema:"shell commands that fail until this task is done"`
	Tests  []string `json:"tests,omitempty" jsonschema:"names of tests that the task must write or fix, run by the checks"`
	Files  []string `json:"files,omitempty" jsonschema:"files, folders or globs to edit; tasks that share any run in turn"`
}

type drafter struct {
	*worker.Job
	bad int
	// faults are those of the draft in hand.
	faults    []error
	sentences []checklist.Sentence
}

// draft has a model write the plan. If it cannot, the goal becomes one task, or the operator's items go without checks.
func draft(ctx context.Context, j *worker.Job) error {
	spec := j.State().Spec
	tree, err := agent.Tree(ctx, j, spec.Base.Tree)
	if err != nil {
		return err
	}
	goal, err := agent.Goal(ctx, j)
	if err != nil {
		return err
	}
	d := &drafter{Job: j}
	role, submit := intro, agent.NewTool("submit_plan", "Freeze the plan.", d.submit)
	if spec.Tasks != nil {
		items, err := d.itemList(ctx, spec)
		if err != nil {
			return err
		}
		goal += agent.Section("Tasks", items)
		role, submit = annotateIntro, agent.NewTool("submit_checks", "Freeze the plan with these checks.", d.submitChecks)
	}
	if spec.Tasks == nil && mission.FromProse(spec) {
		sentences, err := d.numbered(ctx, spec.PlanFile.Prose)
		if err != nil {
			return err
		}
		goal += agent.Section("The specification", sentences)
		role, submit = proseIntro, agent.NewTool("submit_items", "Freeze the plan.", d.submitItems)
	}
	if spec.Tasks == nil && spec.Scaffold {
		goal += agent.Section("A new project", scaffolding)
	} else if spec.Folder != "" {
		const atRoot = ". Commands still start at the repository's root."
		goal += agent.Section("Where", "The operator started this in "+spec.Folder+atRoot)
	}
	checks := cmp.Or(agent.CheckList(spec.Checks), "None was given or detected.")
	loop := &agent.Agent{
		Job: j, Model: *spec.Models.Planner, MaxTurns: maxTurns,
		Brief:   role + goal + agent.Section("Checks of the mission", checks) + agent.Base(j.State()),
		Opening: "Plan the mission." + agent.Section("Files", agent.Outline(tree.Files, "", outlineBytes)),
		Tools:   append(agent.Readers(tree), agent.Ending(submit)),
		Said: func(context.Context, string) (string, error) {
			return "Give the plan by calling " + submit.Name + ".", d.miss()
		},
	}
	err = loop.Run(ctx)
	if stop := (*worker.Stop)(nil); errors.As(err, &stop) && stop.Status == contracts.Blocked {
		if mission.FromProse(spec) { // As one task, nothing would show what was left out.
			return worker.Stopf(contracts.Failed, "%s has no item that r1 recognises, and %s; "+
				`list them as "- [ ] what to do", or try another --planner`, spec.PlanFile.Name, stop.Reason)
		}
		return j.Emit(ctx, fallback(spec, stop.Reason))
	}
	return err
}

func (d *drafter) miss() error {
	d.bad++
	if d.bad >= maxBadDrafts {
		return worker.Stopf(contracts.Blocked, "the planner gave no valid plan in %d tries", maxBadDrafts)
	}
	return nil
}

func (d *drafter) checks(owner string, commands []string) (list []contracts.Check) {
	for _, command := range commands {
		if err := shell.Vet(command); err != nil {
			d.faults = append(d.faults, fmt.Errorf("check `%s`: %w", command, err))
		}
		list = append(list, contracts.Check{
			ID: fmt.Sprintf("%s:%d", owner, len(list)+1), Kind: contracts.ShellCheck, Origin: contracts.FromPlanner,
			Command: strings.TrimSpace(command),
		})
	}
	return list
}

func (d *drafter) submit(ctx context.Context, _ string, args planArgs) (agent.Output, error) {
	d.faults = nil
	p, err := d.plan(ctx, args)
	if err != nil {
		return agent.Output{}, err
	}
	return d.freeze(ctx, p)
}

// plan turns a draft into a plan, and notes its faults.
func (d *drafter) plan(ctx context.Context, args planArgs) (p contracts.Plan, err error) {
	spec := d.State().Spec
	p.Checks = d.checks("+plan", slices.DeleteFunc(args.Checks, func(command string) bool {
		return slices.ContainsFunc(spec.Checks, func(c contracts.Check) bool {
			return c.Command == command && !c.Advisory && c.Kind != contracts.CompareCheck
		})
	}))
	if len(args.Setup) > 0 {
		p.Setup = args.Setup
	}
	for i, t := range args.Tasks {
		task := contracts.Task{ID: t.ID, After: t.After, Files: t.Files, Checks: d.checks(t.ID, t.Checks)}
		task.Tests = slices.DeleteFunc(t.Tests, func(name string) bool { return strings.Trim(name, " */") == "" })
		if spec.Scaffold && d.Kind == mission.Plan && i > 0 && len(t.After) == 0 {
			task.After = []string{args.Tasks[0].ID}
		}
		if task.Goal, err = d.Blobs.PutText(ctx, strings.TrimSpace(t.Goal)); err != nil {
			return p, err
		}
		p.Tasks = append(p.Tasks, task)
	}
	return p, nil
}

func (d *drafter) freeze(ctx context.Context, p contracts.Plan) (agent.Output, error) {
	if fault := errors.Join(append(d.faults, mission.CheckPlan(d.State().Spec, p))...); fault != nil {
		return agent.Failure("The plan was refused. Correct it and submit it again.\n%v", fault), d.miss()
	}
	return agent.Output{}, cmp.Or(d.Emit(ctx, contracts.PlanFrozen{Plan: p}), agent.ErrEnded)
}
