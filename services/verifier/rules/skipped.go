package rules

import (
	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
)

// NewlySkipped returns the tests that a change adds and that are skipped. A note of a test to write is not one.
func (c Case) NewlySkipped(own *Run) []runner.Test {
	known := map[string]bool{}
	for _, t := range c.Base.With(runner.Skip) {
		known[runner.Leaf(t.Name)] = true
	}
	var skipped []runner.Test
	for _, t := range own.With(runner.Skip) {
		moved := t.Name != "" && t.Parent == "" && known[runner.Leaf(t.Name)]
		if !t.Todo && !moved && c.Base.Find(t.ID).Status == "" {
			skipped = append(skipped, t)
		}
	}
	return skipped
}

// AllSkipped is the finding that none of a change's new tests ran.
func AllSkipped(skipped []runner.Test) Finding {
	const message = "every test that the change adds is skipped, so none has been seen to pass: %s"
	return Review(contracts.RuleNewTestsSkipped, message, SomeNames(skipped)).On(skipped[0].ID, "")
}
