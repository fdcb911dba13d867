package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text/lazy"
)

// notForTests matches the commands that say that they may run none.
var notForTests = lazy.Regexp(`(?i)` + strings.Join([]string{
	`-run[= ]['"]?(\^\$|\$\^|none|xxx)`,     // go test -run '^$'
	`(^|\s)-*bench(marks?)?([\s=-]|$)`,      // go test -bench=.
	`(^|\s)(test-)?compile(all)?(\s|$)`,     // mvn test-compile
	`--co\b|--collect-only|passWithNoTests`, // pytest --co
	`\bmvnw? (.* )?(package|install)\b`,     // mvn -q package
}, "|"))

const javaScript = ".js .mjs .cjs .jsx .ts .mts .cts .tsx"

// endings are those of the files that each runner takes its tests from.
var endings = map[string]string{
	"go test": ".go", "cargo test": ".rs", "maven": ".java .kt", "pytest": ".py", "unittest": ".py", "node --test": javaScript, "jest": javaScript, "vitest": javaScript,
}

// passedOver questions a person's plain command that starts a runner, which then finds none of the tests that are
// there.
func (c Case) passedOver(run *Run) []Finding {
	if c.Check.Kind != contracts.ShellCheck || c.Check.Origin == contracts.FromPlanner || c.KeepOnly || c.TestFiles == nil || run.Exit != 0 ||
		run.Count(runner.Pass)+run.Count(runner.Fail)+run.Count(runner.Skip) > 0 || notForTests().MatchString(c.Check.Command) {
		return nil
	}
	for _, name := range run.Runners {
		if i := slices.IndexFunc(c.TestFiles(), func(file string) bool { return slices.Contains(strings.Fields(endings[name]), path.Ext(file)) }); i >= 0 {
			return []Finding{Found(contracts.RuleNoTests, contracts.Review, "check %s started %s, which ran no test, not even those of %s; look at its filter and its folder", c.Name(), name, c.TestFiles()[i])}
		}
	}
	return nil
}
