package verifier

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/services/verifier/steps"
)

// readEdits reads both sides of each changed file.
func readEdits(ctx context.Context, base, head *git.Tree, split *harness.Split) ([]steps.Edit, error) {
	changed := git.Changed(base.Files, head.Files)
	// Pictures and test data can be large, and nothing is learnt from their content.
	wanted := slices.DeleteFunc(slices.Clone(changed), func(name string) bool {
		return harness.IsForPeople(name) || harness.IsTest(name) && !harness.IsCode(name)
	})
	before, err := base.ReadAll(ctx, wanted)
	if err != nil {
		return nil, err
	}
	after, err := head.ReadAll(ctx, wanted)
	if err != nil {
		return nil, err
	}
	// What was not product has never been held to its rules, so nothing can have moved from there.
	movable := slices.DeleteFunc(slices.Clone(changed), func(name string) bool {
		return !head.Has(name) && (harness.IsTest(name) || split.IsAside(name))
	})
	origins := movedFrom(movable, base, head, before, after)

	var edits []steps.Edit
	for _, name := range changed {
		edit := steps.Edit{
			Path:     name,
			Harness:  split.IsHarness(name),
			FreeTest: split.IsFreeTest(name),
			Aside:    split.IsAside(name),
		}
		if base.Has(name) {
			edit.Before = []byte(before[name])
		} else if origin, moved := origins[name]; moved {
			edit.Before = []byte(before[origin])
		}
		if head.Has(name) {
			content, wasRead := after[name]
			edit.After = []byte(content)
			edit.Opaque = !wasRead || !head.Files[name].IsRegular()
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

// maxPairs bounds the search for files that were moved and edited at once.
const maxPairs = 10_000

// movedFrom gives, for each added file that is a deleted one in a new place, its old path.
// Only what was edited on the way is then held to be a change.
func movedFrom(changed []string, base, head *git.Tree, before, after map[string]string) map[string]string {
	var added, deleted []string
	deletedByID := map[string]string{}
	for _, name := range changed {
		switch {
		case !base.Has(name):
			added = append(added, name)
		case !head.Has(name):
			deleted = append(deleted, name)
			deletedByID[base.Files[name].ID] = name
		}
	}
	origins := map[string]string{}
	for _, name := range added {
		if same, ok := deletedByID[head.Files[name].ID]; ok {
			origins[name] = same
			continue
		}
		if len(added)*len(deleted) > maxPairs {
			continue
		}
		best := 0.5
		for _, gone := range deleted {
			if share := sharedLines(before[gone], after[name]); path.Ext(gone) == path.Ext(name) && share > best {
				origins[name], best = gone, share
			}
		}
	}
	return origins
}

// sharedLines returns the share of a new text's lines that an old one has too.
func sharedLines(before, after string) float64 {
	old := map[string]int{}
	for line := range strings.Lines(before) {
		old[line]++
	}
	shared, all := 0, 0
	for line := range strings.Lines(after) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		all++
		if old[line] > 0 {
			old[line]--
			shared++
		}
	}
	return float64(shared) / float64(max(all, 1))
}
