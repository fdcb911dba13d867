package executor

import (
	"cmp"
	"context"
	"slices"

	"github.com/r1/r1/services/internal/agent"
)

// byModel is r1's own way to do a task: a model with six tools, the skills, and the tools of any MCP servers.
func (a *assignment) byModel(ctx context.Context) (err error) {
	bash := agent.NewTool("bash", "Run a command in a new shell at the repository's root, with no terminal or input. "+
		"Background processes keep running.", a.bash)
	bash.Effects = true
	loop := &agent.Agent{
		Job: a.Job, Model: *a.State().Spec.Models.Implementer, Inherited: a.task.Inherited,
		Notes: a.notes, Ready: a.ready,
		Tools: []agent.Tool{
			bash,
			agent.NewTool("read_file", agent.ReadDescription, a.readFile),
			agent.NewTool("write_file", "Create or replace a file.", a.writeFile),
			agent.NewTool("edit_file", "Replace the one occurrence of old in a file with new.", a.editFile),
			agent.Ending(agent.NewTool("done", "Submit the finished task to be checked.", a.done)),
			agent.Ending(agent.NewTool("blocked", "Stop, because the task cannot be done without a person.", a.blocked)),
		},
		Said: a.claimByText, Reminder: reminder,
	}
	if !a.refused && !a.task.Rebased {
		loop.Restarted = "r1 was restarted. " + freshWorkspace
	}
	if loop.Brief, err = a.brief(ctx, nativeIntro); err != nil {
		return err
	}
	outside, err := a.outsideTools(ctx)
	if err != nil {
		return err
	}
	loop.Tools = slices.Concat(loop.Tools, a.skillTools(), outside)
	if loop.Opening, err = a.opening(ctx); err != nil {
		return err
	}
	return loop.Run(ctx)
}

const reminder = "Your reply called no tool, so nothing has happened. " +
	"If there is more to do, do it now with a tool. If the task is finished, call done."

// claimByText takes a model that has been reminded, and still calls no tool, to have finished. It meets the same gate.
func (a *assignment) claimByText(ctx context.Context, said string) (string, error) {
	if why := a.unready(); why != "" {
		return why, nil
	}
	return "", cmp.Or(a.claim(ctx, "", said), agent.ErrEnded)
}

type doneArgs struct {
	Summary string     `json:"summary" jsonschema:"what you changed and why"`
	Caveats caveatList `json:"caveats,omitempty" jsonschema:"anything that you did not do or check"`
}

func (a *assignment) done(ctx context.Context, call string, args doneArgs) (agent.Output, error) {
	if why := a.unready(); why != "" {
		return agent.Failure("%s", why), nil
	}
	return agent.Output{}, cmp.Or(a.claim(ctx, call, args.Summary, args.Caveats...), agent.ErrEnded)
}

type blockedArgs struct {
	Reason string `json:"reason" jsonschema:"what a person must supply or decide"`
}

func (a *assignment) blocked(_ context.Context, call string, args blockedArgs) (agent.Output, error) {
	correction, stop := a.block(call, args.Reason)
	if stop != nil {
		return agent.Output{}, stop
	}
	return agent.Failure("%s", correction), nil
}
