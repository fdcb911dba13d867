package rules

import (
	"maps"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// maxPackages keeps a verdict small.
const maxPackages = 200

// ByPackage counts a run's tests for each package, or returns nil if they are all in one.
func ByPackage(run *Run, packageOf func(runner.ID) string) (tallies []contracts.PackageTally) {
	parts := map[string]*Run{}
	for _, t := range run.Tests {
		name := packageOf(t.ID)
		if parts[name] == nil {
			parts[name] = &Run{}
		}
		parts[name].Add(t)
	}
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		if len(parts) > 1 && len(tallies) < maxPackages {
			tallies = append(tallies, contracts.PackageTally{Package: name, Tests: Tally(parts[name])})
		}
	}
	return tallies
}

// replayed is how Turborepo, Nx, Lerna, Wireit, Lage, moon, Rush, Gradle, Bazel, Task and Go say that they did not run
// a task.
var replayed = lazy.Regexp(`(?m)^.*(cache hit(, (replaying|suppressing) \w+| \(outputs already on disk\))|>>> FULL TURBO|\[(local|remote) cache\]|\[existing outputs match the cache|` +
	`\] (Restored from cache|Already fresh)|» skip \S+ test|ok\s+\S+\s+\(cached\)|\S+:\S*test\S* \(cached(, \w+)?\)|was restored from the build cache|[Tt]est (FROM-CACHE|UP-TO-DATE)|\(cached\) PASSED|Task "\S*test\S*" is up to date).*$`)

// cached objects to a pass that a task runner only replayed. r1 turns such caches off, so the check has turned one back
// on.
func (c Case) cached(run *Run) []Finding {
	line := replayed().FindString(text.Plain(run.Output))
	if line == "" || run.Exit != 0 {
		return nil
	}
	f := Found(contracts.RuleCachedResult, contracts.Refuse, "check %s replayed a cached result, which shows nothing; turn its cache off: %s", c.Name(), text.Line(line, 160))
	if run.Shimmed() {
		f.Severity = contracts.Review // Tests did run, so it may have been some other task.
	}
	return []Finding{f}
}
