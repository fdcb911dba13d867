package steps

import (
	"context"
	"fmt"
	"slices"

	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/verifier/rules"
)

// describe names a witness in a sentence.
func (t *trial) describe(w witness) string {
	tests := rules.Outermost(w.tests)
	switch len(tests) {
	case 0:
		return "check " + t.Cases[w.index].Name()
	case 1:
		return "test " + tests[0].String()
	}
	return "each of " + rules.SomeNames(tests)
}

// whyNoTestCould explains a change that leaves what the product does as it was.
func (t *trial) whyNoTestCould() string {
	if files := t.changedProduct().unmeasured; len(files) > 0 {
		return fmt.Sprintf("no test can show a change to %s, so a person must look at it", text.Some(files, 3))
	}
	return "the change alters only comments, layout or tests, and nothing that the product does"
}

// whyNoWitness explains a change in which no test tells the old code from the new.
func (t *trial) whyNoWitness(ctx context.Context) (string, error) {
	own, err := t.ownRuns(ctx)
	if err != nil {
		return "", err
	}
	var passing, skipped []runner.Test
	for i, c := range t.Cases {
		passing = slices.Concat(passing, c.Added(own[i]), t.editedTests(c, own[i]))
		skipped = append(skipped, c.NewlySkipped(own[i])...)
	}
	switch files := t.changedTests().files; {
	case len(passing) > 0:
		return "the change's tests pass without it too: " + rules.SomeNames(rules.Outermost(passing)), nil
	case len(skipped) > 0:
		return "the change's tests are skipped: " + rules.SomeNames(skipped), nil
	case !slices.ContainsFunc(own, func(run *rules.Run) bool { return run.Has(runner.Pass) }):
		return "no check reports a test, and none that you gave fails without the change", nil
	case len(files) > 0:
		return "no check runs a test in " + text.Some(files, 3) + " that fails without the change", nil
	}
	return "no test fails without the change", nil
}
