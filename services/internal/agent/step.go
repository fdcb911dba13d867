package agent

import (
	"context"
	"fmt"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/text/lazy"
	"github.com/r1/r1/services/internal/worker"
)

// nextCall returns the call to answer next. A final call waits for all the others.
func (a *Agent) nextCall(t *turn) (llm.Part, bool) {
	open := t.open()
	for _, call := range open {
		if !a.tool(call.Name).Final {
			return call, true
		}
	}
	if len(open) == 0 {
		return llm.Part{}, false
	}
	return open[len(open)-1], true
}

// step runs a call, and commits its result together with the workspace.
func (a *Agent) step(ctx context.Context, t *turn, call llm.Part, resumed bool) error {
	repeats := a.thread.repeats(call)
	if repeats >= stuckLimit && t.stop == llm.StopLength {
		return worker.Stopf(contracts.Blocked, "%s's calls of %s keep reaching the limit on a reply's length; "+
			"start again with a higher --max-output", a.Model.Name, call.Name)
	}
	if repeats >= stuckLimit {
		return worker.Stopf(contracts.Blocked, "the model is stuck: it went on calling %s `%s` "+
			"with no progress after a warning", call.Name, a.preview(call))
	}
	out, err := a.tracedCall(ctx, t, call, resumed)
	if err != nil {
		return err
	}
	done := contracts.ToolFinished{Call: call.ID, IsError: out.IsError, Snapshot: out.Snapshot, History: out.History}
	done.LeftOut = out.LeftOut
	if resumed && a.Restarted != "" {
		out.Text = a.Restarted + "\n\n" + out.Text
	}
	if done.Output, err = a.putText(ctx, out.Text); err != nil {
		return err
	}
	if out.Raw != "" {
		if done.Raw, err = a.store().Put(ctx, []byte(out.Raw)); err != nil {
			return err
		}
	}
	if err := a.Emit(ctx, done); err != nil || repeats != stuckWarning || out.Snapshot != nil {
		return err
	}
	return a.advise(ctx, fmt.Sprintf("Warning: you keep repeating this %s call, and no file has changed. "+
		"Try something else; you will be stopped if you go on.", call.Name))
}

// gapInArguments is text.Ends's mark, in JSON. A model that sees it in its own earlier calls may copy it.
var gapInArguments = lazy.Regexp(`\\n\[\.\.\. \d+ bytes omitted \.\.\.\]\\n`)

func (a *Agent) call(ctx context.Context, t *turn, call llm.Part, resumed bool) (Output, error) {
	tool, calls := a.tool(call.Name), t.reply.Of(llm.Call)
	misfit := a.misfit(tool, call.Text)
	switch {
	case tool.run == nil:
		return Failure("There is no tool named %q. The tools are %s.", call.Name, a.toolNames()), nil
	case t.stop == llm.StopLength && call == calls[len(calls)-1]:
		return Failure("Your reply reached the length limit, so this call was not run. Do it in smaller pieces."), nil
	case misfit != "":
		return Failure("%s", misfit), nil
	case tool.Final && len(t.open()) > 1:
		return Failure("Not run: an earlier call in the same reply ends the turn."), nil
	case !tool.Final && a.Blobs.Held.Label(call.Text) != "":
		return Failure("Not run: %s stands for a credential, which r1 takes out of all that you read and write. "+
			"Have the code read it from the environment or the granted file, "+
			"and edit around it where a file has it already.", a.Blobs.Held.Label(call.Text)), nil
	case !tool.Final && gapInArguments.MatchString(call.Text):
		return Failure("Not run: r1 writes [... N bytes omitted ...] where it has shortened an earlier call " +
			"or an output, and a file would get those very words. Write the text out in full."), nil
	case !resumed || !tool.Effects:
		return tool.run(ctx, call)
	case a.State().Job(a.Work).Repeated == call.ID:
		return Failure("r1 was interrupted twice during this call, so it was not run again. " +
			"The files are as they were before it."), nil
	}
	if err := a.Emit(ctx, contracts.ToolRepeated{Call: call.ID}); err != nil {
		return Output{}, err
	}
	out, err := tool.run(ctx, call)
	out.Text = "This call was interrupted, so the files were restored and it was run again.\n" + out.Text
	return out, err
}
