package rules

import (
	"maps"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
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
