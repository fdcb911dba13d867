package rules

import (
	"path"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/runner"
)

// mayRunNone reports whether a command says that it may run no test, as one for benchmarks does.
func mayRunNone(command string) bool {
	const benchmarks = `(^|\s)-*bench(marks?)?([\s=-]|$)`
	return project.Patterns{`(?i)` + ecosystems.All().Commands.RunsNone.With(benchmarks).Group()}.Match(command)
}

// Idle reports whether a command started a test runner that ran no test, and did not say that it meant to.
func Idle(command string, run *Run) bool {
	ran := run.Has(runner.Pass) || run.Has(runner.Fail)
	return run.Runners != nil && !ran && !mayRunNone(command)
}

// passedOver questions a user's command that starts a runner, if the runner finds none of the project's tests.
func (c Case) passedOver(run *Run) []Finding {
	isPersons := c.Check.Kind == contracts.ShellCheck && c.Check.Origin != contracts.FromPlanner
	passedWithNone := run.Exit == 0 && len(run.Tests) == 0
	if !isPersons || !passedWithNone || c.KeepOnly || c.TestFiles == nil || mayRunNone(c.Check.Command) {
		return nil
	}
	for _, name := range run.Runners {
		for _, file := range c.TestFiles() {
			if slices.Contains(ecosystems.Runner(name).Extensions, path.Ext(file)) {
				const message = "check %s started %s, which ran no test, not even those of %s; look at its filter and its folder"
				return []Finding{Review(contracts.RuleNoTests, message, c.Name(), name, file)}
			}
		}
	}
	return nil
}
