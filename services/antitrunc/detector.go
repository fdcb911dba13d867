package antitrunc

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/checklist"
	"github.com/r1/r1/libs/git/diff"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
)

// detector watches a task's steps. A note on the files stays open until they are
// mended, and needs review if they never are. One on words stays until the gate has seen the evidence.
var detector = layer{
	watch: func(ctx context.Context, v *view, t mission.Task) ([]contracts.Finding, error) {
		notes, err := v.dropped(ctx, v.thread(t)[t.Watched.Entries:])
		if err != nil {
			return nil, err
		}
		if t.Latest.Tree == t.Watched.Tree {
			return slices.Concat(t.Watched.Notes, notes), nil
		}
		stubs, err := v.stubs(ctx, t.Start, t.Latest)
		if err != nil {
			return nil, err
		}
		edits, err := v.planEdits(ctx, t)
		return slices.Concat(stubs, edits, notesOf(t, mission.ScopeDropped), notes), err
	},
	screen: func(_ context.Context, _ *view, t mission.Task) ([]contracts.Finding, error) {
		return slices.Clone(t.Watched.Notes), nil
	},
	account: func(ctx context.Context, v *view, t mission.Task) ([]contracts.Finding, error) {
		stubs, err := v.stubsOf(ctx, t)
		return append(stubs, notesOf(t, planEdited)...), err
	},
}

const planEdited = "plan-edited"

// planEdits returns the items that a task deleted from the plan, reworded, or marked as put off.
func (v *view) planEdits(ctx context.Context, t mission.Task) (notes []contracts.Finding, err error) {
	file := v.state.Spec.PlanFile
	files, err := v.diff(ctx, t.Start, t.Latest)
	if err != nil || file == nil || !slices.Contains(diff.Paths(files), file.Path) {
		return nil, err
	}
	mirror, err := v.Mirror(ctx)
	if err != nil {
		return nil, err
	}
	var versions [2]checklist.Plan
	for i, id := range []string{t.Start.Tree, t.Latest.Tree} {
		tree, err := mirror.Tree(ctx, id)
		if err != nil {
			return nil, err
		}
		content, _ := tree.Read(ctx, file.Path) // A plan that is gone or unreadable has lost all its items.
		versions[i], _ = checklist.Parse(file.Path, []byte(content))
	}
	for _, lapse := range checklist.Lapses(versions[0], versions[1], nil) {
		if lapse.Dropped {
			notes = append(notes, contracts.Finding{
				Rule: planEdited, Severity: contracts.Pass, File: text.Line(file.Path, 300),
				Message: "the item " + text.Quote(lapse.String()) + " " + lapse.Why,
			})
		}
	}
	return notes, nil
}

func notesOf(t mission.Task, rule string) []contracts.Finding {
	return slices.DeleteFunc(slices.Clone(t.Watched.Notes), func(f contracts.Finding) bool { return f.Rule != rule })
}
