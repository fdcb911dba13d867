package steps

import (
	"context"
	"slices"

	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// newTestsRun questions a change whose new tests are all skipped.
func newTestsRun(ctx context.Context, t *trial) ([]rules.Finding, error) {
	own, err := t.ownRuns(ctx)
	if err != nil {
		return nil, err
	}
	var skipped []runner.Test
	for i, c := range t.Cases {
		if !decides(c) {
			continue
		}
		newlySkipped := c.NewlySkipped(own[i])
		if someRan(c.Added(own[i]), t.editedTests(c, own[i]), newlySkipped) {
			return nil, nil
		}
		skipped = append(skipped, newlySkipped...)
	}
	if skipped == nil || len(t.changedTests().files) == 0 && !t.changedTests().beyondFiles {
		return nil, nil
	}
	return []rules.Finding{rules.AllSkipped(skipped)}, nil
}

// someRan reports whether a test that the change wrote has passed. A test that holds a skipped case
// does not count, and nor do its older cases, since adding that case is what made them look edited.
func someRan(added, edited, skipped []runner.Test) bool {
	holders := map[runner.ID]bool{}
	for _, test := range skipped {
		holders[parentOf(test)] = test.Parent != ""
	}
	isNew := func(test runner.Test) bool { return !holders[test.ID] }
	isEdited := func(test runner.Test) bool { return !holders[test.ID] && !holders[parentOf(test)] }
	return slices.ContainsFunc(added, isNew) || slices.ContainsFunc(edited, isEdited)
}

func parentOf(test runner.Test) runner.ID { return runner.ID{Suite: test.Suite, Name: test.Parent} }
