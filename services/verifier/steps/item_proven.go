package steps

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/verifier/rules"
)

// itemProven requires of an item from a prose specification that one of its tests fails without its change.
// A model named them and another wrote them, so that is all that ties them to it.
func itemProven(ctx context.Context, t *trial) ([]rules.Finding, error) {
	if t.Item == nil {
		return nil, nil
	}
	own, err := t.ownRuns(ctx)
	if err != nil {
		return nil, err
	}
	findings := t.whyNonePasses(own)
	for i := range t.Cases {
		turned, err := t.turnedGreen(ctx, i)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(turned, func(test runner.Test) bool { return runner.Matches(t.Item.Tests, test) }) {
			return findings, nil
		}
	}
	const message = "item %s is unproven: none of its tests fails without its change (%s)"
	unproven := rules.Review(contracts.RuleItemUnproven, message, t.Item.ID, text.Some(t.Item.Tests, 3))
	return append(findings, unproven), nil
}

// whyNonePasses shows the output of the checks if no test passes. They need not pass yet, so nothing else does.
func (t *trial) whyNonePasses(own []*rules.Run) []rules.Finding {
	if slices.ContainsFunc(own, func(run *rules.Run) bool { return run.Has(runner.Pass) }) {
		return nil
	}
	var findings []rules.Finding
	for i, run := range own {
		if run.Exit == 0 {
			continue
		}
		const message = "no test named %s passes, since %s passes none: %s"
		said := text.Line(text.Ends(run.Output, 200), 260)
		f := rules.Refuse(contracts.RuleNoTests, message, text.Some(t.Item.Tests, 3), t.Cases[i].Name(), said)
		findings = append(findings, f.Showing(run.Output))
	}
	return findings
}

// turnedGreen returns the tests of a case that fail on the base's code and pass on the change's, whoever wrote them.
func (t *trial) turnedGreen(ctx context.Context, index int) ([]runner.Test, error) {
	guarded, err := t.underBaseHarness(ctx)
	if err != nil {
		return nil, err
	}
	old, err := t.oldCodeRuns(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat(t.Cases[index].Fixed(guarded.runs[index].Run), old[index].proving), nil
}
