package rules

import (
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
)

func TestARunnerThatFindsNoTest(t *testing.T) {
	for name, c := range map[string]struct {
		command, file string
		report        runner.Report
		want          string
	}{
		"a filter with a typo": {"go test -run Tpyo", "a_test.go", runner.Report{}, "no-tests"},
		"an early exit": {
			"go test", "a_test.go", runner.Report{Planted: map[string]runner.Plant{"a": runner.PlantLost}}, "planted-lost",
		},
		"meant to build":       {"go test -run=NONE", "a_test.go", runner.Report{}, ""},
		"a benchmark":          {"make bench", "a_test.go", runner.Report{}, ""},
		"none in its language": {"go test && sh tests/run.sh", "tests/run.sh", runner.Report{}, ""},
		"all skipped": {
			"go test -short", "a_test.go", runner.Report{Tests: []runner.Test{{Status: runner.Skip}}}, "",
		},
	} {
		c.report.Runners = []string{"go test"}
		check := contracts.Check{Kind: contracts.ShellCheck, Origin: contracts.FromUser, Command: c.command}
		findings := append(
			Case{
				Check: check, Base: &Run{}, TestFiles: func() []string { return []string{c.file} },
			}.Candidate(&Run{Report: c.report}),
			Finding{},
		)
		if findings[0].Rule != c.want {
			t.Errorf("%s: got %+v", name, findings)
		}
	}
}
