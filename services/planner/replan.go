package planner

import (
	"cmp"
	"context"
	"errors"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/agent"
	"github.com/r1/r1/services/internal/worker"
)

const replanIntro = "You are the planner in r1. " +
	"An agent has tried a task several times, and the gate refused every attempt.\n" +
	"Find another way: smaller steps, each for a fresh agent, after which the task is tried again from its start. " +
	"Call submit_steps.\nThe task and its checks stay as they are, and you cannot drop any of it. " +
	"If no steps would help, give none, and say why."

type stepsArgs struct {
	Steps []taskArgs `json:"steps"`
	Note  string     `json:"note,omitempty" jsonschema:"why there are no steps"`
}

// replan has a model look for another way to a task that was given up.
func replan(ctx context.Context, j *worker.Job) error {
	s, d := j.State(), &drafter{Job: j}
	t := s.Task(j.Task)
	tree, err := agent.Tree(ctx, j, s.Head.Tree)
	goal, noGoal := agent.Goal(ctx, j)
	task, noTask := j.Blobs.GetText(ctx, t.Goal)
	reasons, noReasons := j.Explain(ctx, t.Refused[len(t.Refused)-1].Findings)
	if err = errors.Join(err, noGoal, noTask, noReasons); err != nil {
		return err
	}
	var others []string
	for _, other := range s.Tasks {
		name := other.ID
		if other.Accepted {
			name += " (done)"
		}
		others = append(others, name+": "+text.Line(other.Goal.Preview, 100))
	}
	must, _ := s.Checks(s.Gate(t.ID))
	submit := agent.Ending(agent.NewTool("submit_steps", "Give the steps.", d.submitSteps))
	err = (&agent.Agent{
		Job: j, Model: *s.Spec.Models.Planner, MaxTurns: maxTurns, Tools: append(agent.Readers(tree), submit),
		Brief: replanIntro + goal + agent.Section("The plan", text.Head(agent.Bullets(others), outlineBytes)),
		Opening: "Task " + t.ID + " was given up." + agent.Section("The task", task) +
			agent.Section("Its checks", agent.CheckList(must)) +
			agent.Section("Why the last attempt was refused", reasons) +
			agent.Section("Files", agent.Outline(tree.Files, "", outlineBytes)),
		Said: func(context.Context, string) (string, error) { return "Answer by calling submit_steps.", d.miss() },
	}).Run(ctx)
	if reason, ok := agent.GaveUp(ctx, err); ok {
		return j.Emit(ctx, contracts.PlanRevised{Note: text.Line(reason, 400)})
	}
	return err
}

func (d *drafter) submitSteps(ctx context.Context, _ string, args stepsArgs) (agent.Output, error) {
	d.faults = nil
	p, err := d.plan(ctx, planArgs{Tasks: args.Steps})
	if err != nil {
		return agent.Output{}, err
	}
	if fault := errors.Join(append(d.faults, d.State().CheckSteps(p.Tasks))...); fault != nil {
		return agent.Failure("The steps were refused. Correct them and submit them again.\n%v", fault), d.miss()
	}
	revised := contracts.PlanRevised{Steps: p.Tasks, Note: text.Line(args.Note, 400)}
	return agent.Output{}, cmp.Or(d.Emit(ctx, revised), agent.ErrEnded)
}
