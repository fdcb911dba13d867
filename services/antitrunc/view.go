package antitrunc

import (
	"context"
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git/diff"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/phrase"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/worker"
)

// view is what the layers read: the log at one moment, and the trees that it names.
type view struct {
	*worker.Job
	state *mission.State
	gate  mission.Gate
	diffs map[[2]string][]diff.Change
}

func newView(j *worker.Job) *view {
	s := j.State()
	return &view{j, s, s.Gate(j.Task), map[[2]string][]diff.Change{}}
}

func (v *view) thread(t mission.Task) []contracts.Payload {
	return v.state.Job(mission.Work{Kind: mission.Implement, Task: t.ID}).Thread
}

func (v *view) diff(ctx context.Context, from, to contracts.Snapshot) ([]diff.Change, error) {
	key := [2]string{from.Tree, to.Tree}
	if files, known := v.diffs[key]; known || from.Tree == to.Tree {
		return files, nil
	}
	mirror, err := v.Mirror(ctx)
	if err != nil {
		return nil, err
	}
	patch, err := mirror.Diff(ctx, from.Tree, to.Tree)
	if err == nil {
		v.diffs[key], err = diff.Parse(patch)
	}
	return v.diffs[key], err
}

// changed lists the paths that differ between two trees, but for the plan: editing that is no work.
func (v *view) changed(ctx context.Context, from, to contracts.Snapshot) ([]string, error) {
	files, err := v.diff(ctx, from, to)
	plan := v.state.Spec.PlanFile
	return slices.DeleteFunc(diff.Paths(files), func(p string) bool { return plan != nil && p == plan.Path }), err
}

// stubs returns the stubs and elisions that entered between two trees.
func (v *view) stubs(ctx context.Context, from, to contracts.Snapshot) (findings []contracts.Finding, err error) {
	files, err := v.diff(ctx, from, to)
	for _, hit := range diff.Unfinished(files) {
		f := contracts.Finding{Rule: hit.Rule, Severity: contracts.Review, File: text.Line(hit.Path, 300), Line: hit.Number}
		f.Message = hit.Reason + ": " + text.Line(hit.Text, 120)
		if hit.Weak {
			f.Severity = contracts.Pass
		}
		findings = append(findings, f)
	}
	return findings, err
}

// stubsOf returns those that a task brought, and that the tree at the gate still has.
func (v *view) stubsOf(ctx context.Context, t mission.Task) ([]contracts.Finding, error) {
	own, err := v.stubs(ctx, t.Start, t.Latest)
	if err != nil || len(own) == 0 || t.Latest.Tree == v.gate.To.Tree {
		return own, err
	}
	left, err := v.stubs(ctx, v.gate.From, v.gate.To)
	return slices.DeleteFunc(left, func(f contracts.Finding) bool {
		return !slices.ContainsFunc(own, func(o contracts.Finding) bool { return o.File == f.File })
	}), err
}

// dropped returns where the replies among some entries of a thread speak of dropping work, on the way to a claim.
func (v *view) dropped(ctx context.Context, entries []contracts.Payload) (findings []contracts.Finding, err error) {
	for _, entry := range entries {
		reply, ok := entry.(contracts.ModelReplied)
		if !ok || !v.State().SaidOnTheWay(reply) {
			continue
		}
		var message llm.Message
		if err := v.Blobs.GetJSON(ctx, reply.Message, &message); err != nil {
			return nil, err
		}
		said := phrase.Scan(message.Join(llm.Text))
		for _, m := range said.Of(phrase.BudgetExcuse, phrase.ProviderLimit, phrase.ScopeExcuse, phrase.Deferral).Flagged() {
			findings = append(findings, contracts.Finding{
				Rule: mission.ScopeDropped, Severity: contracts.Pass, Evidence: []contracts.Digest{reply.Message},
				Message: fmt.Sprintf("along the way the executor %s: %q", m.Reason, m.Quote),
			})
			break
		}
	}
	return findings, nil
}

// wording returns the signs of truncation in a task's summary.
func wording(ctx context.Context, v *view, t mission.Task) (findings []contracts.Finding, err error) {
	summary, err := v.Blobs.GetText(ctx, t.Summary)
	for _, m := range phrase.Scan(summary).Flagged() {
		message := fmt.Sprintf("the summary %s: %q", m.Reason, m.Quote)
		findings = append(findings, contracts.Finding{Rule: mission.Phrase + m.ID, Message: message})
	}
	return findings, err
}

func describe(t mission.Task) string {
	return fmt.Sprintf("task %s (%s)", t.ID, text.Line(text.FirstLine(t.Goal.Preview), 100))
}
