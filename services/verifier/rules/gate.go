// Package rules holds the verifier's rules as pure functions from what some runs
// of a check showed to what is wrong. A target is a test that fails at base.
package rules

import (
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
)

// Run is what one run of a check showed.
type Run struct {
	runner.Report
	Exit     int     `json:"exit"`
	TimedOut bool    `json:"timed_out,omitempty"`
	Seconds  float64 `json:"seconds"`
	// Output is stored apart, as raw bytes.
	Output string `json:"-"`
	// Rewrote lists the tests and test data that changed on disk while it ran.
	Rewrote []string `json:"rewrote,omitempty"`
	// Flaky lists the tests that failed, and passed when the check was run again.
	Flaky []runner.ID `json:"flaky,omitempty"`
	// Unbuilt is true if setup failed on altered code, so that the check never started.
	Unbuilt bool `json:"-"`
	// Reached numbers the marked statements that ran.
	Reached []int `json:"-"`
}

// Narrowing returns how well every runner of the run can run a part of its tests.
func (r *Run) Narrowing() runner.Narrowing {
	least := runner.BySuite
	for _, name := range r.Runners {
		least = min(least, ecosystems.Runner(name).Narrowing)
	}
	if r.Runners == nil {
		return runner.ByName
	}
	return least
}

// BySuite reports whether the check can be run on just the suites in some files.
func (r *Run) BySuite() bool { return r.Narrowing() == runner.BySuite }

// Clean reports whether the check passed with no test failing.
func (r *Run) Clean() bool { return r.Exit == 0 && !r.Has(runner.Fail) }

// Finding is a finding whose detail is not stored yet, and whose test is not located yet.
type Finding struct {
	contracts.Finding
	// Check is the ID of the check that it is about, if it is about one.
	Check string
	Test  runner.ID
	Text  string
}

// Found makes a finding.
func Found(rule string, severity contracts.Result, format string, args ...any) Finding {
	return Finding{Finding: contracts.Finding{Rule: rule, Severity: severity, Message: fmt.Sprintf(format, args...)}}
}

// Refuse makes a finding that refuses the change.
func Refuse(rule, format string, args ...any) Finding {
	return Found(rule, contracts.Refuse, format, args...)
}

// Review makes a finding that a person must look at.
func Review(rule, format string, args ...any) Finding {
	return Found(rule, contracts.Review, format, args...)
}

// Note makes a finding that decides nothing.
func Note(rule, format string, args ...any) Finding {
	return Found(rule, contracts.Pass, format, args...)
}

// Showing gives a finding the output that explains it.
func (f Finding) Showing(output string) Finding { return f.On(runner.ID{}, output) }

// On ties a finding to a test, and gives it the output that explains it.
func (f Finding) On(id runner.ID, detail string) Finding {
	f.Test, f.Text = id, detail
	return f
}

// In ties a finding to a file.
func (f Finding) In(file string) Finding {
	f.File = file
	return f
}

// At ties a finding to a line of a file.
func (f Finding) At(file string, line int) Finding {
	f.File, f.Line = file, line
	return f
}

// Objects reports whether any finding keeps the change from being verified.
func Objects(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity != contracts.Pass })
}

// Refuses reports whether any finding refuses the change.
func Refuses(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == contracts.Refuse })
}

// Case is one check, and its run at base.
type Case struct {
	Check contracts.Check
	Base  *Run
	// KnownFailures and MayChange are the contract's patterns.
	KnownFailures, MayChange []string
	// KeepOnly is true for a check that need not pass yet, and must only not get worse.
	KeepOnly bool
	// Inherited is true for one that fails after the change just as it did before, which a person must then judge.
	Inherited bool
	// InheritedExit is how such a check exits at base, once its failing tests are excused.
	InheritedExit int
	// TestFiles, if set, lists the change's source files that hold tests, or lie among them.
	TestFiles func() []string
}

// HasHarness reports whether tests or scripts can affect the check's result.
func (c Case) HasHarness() bool {
	return c.Check.Kind == contracts.ShellCheck || c.Check.Kind == contracts.TestsCheck
}

// Name names the check in a sentence.
func (c Case) Name() string { return "`" + text.Line(mission.DescribeCheck(c.Check), 120) + "`" }

// Excused returns the tests that fail at base and may go on failing.
func (c Case) Excused() []runner.ID {
	var ids []runner.ID
	// A test fails when one of its subtests does, so it is excused along with it.
	holders := map[runner.ID]bool{}
	failing := c.Base.With(runner.Fail)
	for _, t := range failing {
		if !c.KeepOnly && !c.Inherited && !runner.Matches(c.KnownFailures, t) {
			continue
		}
		ids = append(ids, t.ID)
		for i, letter := range t.Name {
			if letter == '/' {
				holders[runner.ID{Suite: t.Suite, Name: t.Name[:i]}] = true
			}
		}
	}
	excused := runner.Set(ids)
	for _, t := range failing {
		if holders[t.ID] && !excused[t.ID] {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// Targets returns the tests that fail at base and must not any more.
func (c Case) Targets() []runner.Test {
	excused := runner.Set(c.Excused())
	return slices.DeleteFunc(c.Base.With(runner.Fail), func(t runner.Test) bool { return excused[t.ID] })
}

// describe names a test, or a suite that did not load, in a sentence.
func describe(id runner.ID) string {
	if id.Name == "" && id.Suite == "." {
		return "the test suite"
	}
	if id.Name == "" {
		return "suite " + id.Suite
	}
	return "test " + id.String()
}

// SomeNames lists a few tests.
func SomeNames(tests []runner.Test) string {
	var names []string
	for _, t := range tests {
		names = append(names, t.String())
	}
	return text.Some(names, 5)
}

// Outermost drops each subtest whose parent is listed too, and gives the parent its output.
func Outermost(tests []runner.Test) (kept []runner.Test) {
	outputs, listed := map[runner.ID]string{}, map[runner.ID]bool{}
	for _, t := range tests {
		listed[t.ID] = true
	}
	for _, t := range tests {
		if parent := (runner.ID{Suite: t.Suite, Name: t.Parent}); t.Parent != "" && listed[parent] {
			outputs[parent] += t.Output
		} else {
			kept = append(kept, t)
		}
	}
	for i, t := range kept {
		kept[i].Output += outputs[t.ID]
	}
	return kept
}
