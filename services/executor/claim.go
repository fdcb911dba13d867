package executor

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/internal/agent"
	"github.com/r1/r1/internal/git"
	"github.com/r1/r1/internal/mission"
	"github.com/r1/r1/internal/service"
	"github.com/r1/r1/internal/text"
)

// commit describes a commit of the task's work.
func (a *assignment) commit(summary string) git.Commit {
	s := a.State()
	return git.Commit{Parent: a.task.Start.Commit, Author: s.Spec.Author, Time: time.Now(), Message: s.CommitMessage(a.task.Task, summary)}
}

// claim submits the workspace to the gate. Background processes die first, so that the tree holds still.
func (a *assignment) claim(ctx context.Context, call, summary string, caveats ...string) error {
	a.space.Quiet()
	if err := a.space.DropUntracked(); err != nil {
		return err
	}
	summary = strings.TrimSpace(text.Plain(summary))
	taken, err := a.snapshots.Take(ctx, a.commit(summary), true)
	if err != nil {
		return err
	}
	claim := contracts.TaskClaimed{Call: call, Snapshot: *taken.Snapshot}
	claim.Caveats = a.caveats(summary, caveats)
	if claim.Summary, err = a.Blobs.PutText(ctx, summary); err != nil {
		return err
	}
	return a.Emit(ctx, claim)
}

// withSnapshot adds the workspace to a result, if the step changed it.
func (a *assignment) withSnapshot(ctx context.Context, out agent.Output) (agent.Output, error) {
	taken, err := a.snapshots.Take(ctx, a.commit("Save unfinished work\n\nTask "+a.Task+" has not passed the gate."), false)
	if out.Snapshot = taken.Snapshot; taken.TooLarge != nil {
		out.Text += "\n[Too large to be part of the result: " + text.Some(taken.TooLarge, 3) + "]"
	}
	if a.withheld = taken.Withheld; a.withheld != nil {
		out.Text += "\n[" + a.whyWithheld() + "]"
	}
	if err != nil {
		return out, err
	}
	var whole bool
	if out.History, whole, err = a.space.SaveHistory(ctx); !whole && !a.warnedOfHistory {
		out.Text, a.warnedOfHistory = out.Text+"\n[r1 cannot keep your commits and stashes here, so a restart would leave only the files.]", true
	}
	return out, err
}

func (a *assignment) whyWithheld() string {
	return "Left out of the result for holding a credential: " + text.Some(a.withheld, 5) + ". Read it from the environment or the granted file, or have git ignore the copy."
}

// unready says why no claim can be made yet, if so.
func (a *assignment) unready() string {
	if a.State().Unheard(a.Work) != nil {
		return mission.Interrupted
	} else if a.withheld != nil {
		return "Not submitted. " + a.whyWithheld()
	}
	return ""
}

// block stops the task for a person, or returns a correction if the reason is a limit that the model made up.
func (a *assignment) block(call, reason string) (correction string, stop error) {
	reason = cmp.Or(strings.TrimSpace(text.Plain(reason)), "the implementer gave no reason")
	if correction = a.inventedLimit(reason); correction != "" {
		return correction, nil
	}
	return "", &service.Stop{Status: contracts.Blocked, Reason: reason, Call: call}
}
