package executor

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/executor/caveat"
	"github.com/r1/r1/services/internal/agent"
	"github.com/r1/r1/services/internal/worker"
)

// commit describes a commit of the task's work.
func (a *assignment) commit(summary string) git.Commit {
	s := a.State()
	message := s.CommitMessage(a.task.Task, summary)
	return git.Commit{Parent: a.task.Start.Commit, Author: s.Spec.Author, Time: time.Now(), Message: message}
}

// claim submits the workspace to the gate. Background processes die first, so that the tree holds still.
func (a *assignment) claim(ctx context.Context, call, summary string, caveats ...string) error {
	a.space.Quiet()
	a.space.DropUntracked()
	summary = strings.TrimSpace(text.Plain(summary))
	taken, err := a.space.Tracker.Take(ctx, a.commit(summary), true)
	if err != nil {
		return err
	}
	claim := contracts.TaskClaimed{Call: call, Snapshot: *taken.Snapshot}
	claim.LeftOut = a.allLeftOut(a.leftOut(true))
	claim.Caveats = a.caveats(summary, caveats)
	if claim.Summary, err = a.Blobs.PutText(ctx, summary); err != nil {
		return err
	}
	return a.Emit(ctx, claim)
}

// withSnapshot adds the workspace to a result, if the step changed it.
func (a *assignment) withSnapshot(ctx context.Context, out agent.Output) (agent.Output, error) {
	commit := a.commit("Save unfinished work\n\nTask " + a.Task + " has not passed the gate.")
	taken, err := a.space.Tracker.Take(ctx, commit, false)
	if err != nil {
		return out, err
	}
	news, leftOut := a.newsOfOmissions()
	out.Text += news
	out.Snapshot, out.LeftOut = taken.Snapshot, leftOut
	var whole bool
	out.History, whole, err = a.space.SaveHistory(ctx)
	if !whole && !a.warnedOfHistory {
		out.Text += "\n[r1 cannot keep your commits and stashes here, so a restart would leave only the files.]"
		a.warnedOfHistory = true
	}
	return out, err
}

// unready says why no claim can be made yet, if so.
func (a *assignment) unready() string {
	if a.State().Unheard(a.Work) != nil {
		return mission.Interrupted
	}
	return a.queryOmissions()
}

// block stops the task for a person, or returns a correction if the reason is a limit that the model made up.
func (a *assignment) block(call, reason string) (correction string, stop error) {
	reason = cmp.Or(strings.TrimSpace(text.Plain(reason)), "the executor gave no reason")
	correction = a.inventedLimit(reason)
	if correction != "" {
		return correction, nil
	}
	return "", &worker.Stop{Status: contracts.Blocked, Reason: reason, Call: call}
}

// caveatList is an argument of done. Models often give one string where a list is asked for, so that will do.
type caveatList []string

// UnmarshalJSON takes a string or a list of them.
func (list *caveatList) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*list = caveatList{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(list))
}

// caveats returns those that the executor gave, and those in its summary. They go into the log and the receipt
// whole, so credentials are taken out first.
func (a *assignment) caveats(summary string, given []string) []string {
	given = slices.Clone(given)
	for i, said := range given {
		given[i] = a.Blobs.Held.RedactText(said)
	}
	return caveat.Collect(given, a.Blobs.Held.RedactText(summary))
}
