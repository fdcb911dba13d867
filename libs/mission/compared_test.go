package mission

import (
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
)

func TestAComparisonShowsItsFigures(t *testing.T) {
	c := contracts.Check{Kind: contracts.CompareCheck, Command: "./bench", Ratio: 10}
	if got := DescribeCheck(c); got != "./bench (at least 10 times lower)" {
		t.Errorf("got %q", got)
	}
	got := DescribeCompared(c, contracts.Compared{Before: 1200000, After: 500000, Ratio: 2.4, Runs: 5})
	if got != "1200000 before and 500000 after, which is 2.40 times lower; 10 required (medians of 5 runs)" {
		t.Errorf("got %q", got)
	}
	if got := DescribeCompared(c, contracts.Compared{Ratio: 9.999}); !strings.Contains(got, "9.999 times") {
		t.Errorf("a near miss was rounded up: %q", got)
	}
}

func TestAPlannerCannotAddAComparison(t *testing.T) {
	s := begin(t)
	s.Spec.Tasks = nil
	for kind, allowed := range map[contracts.CheckKind]bool{contracts.ShellCheck: true, contracts.CompareCheck: false} {
		checks := []contracts.Check{{ID: "step:1", Kind: kind, Origin: contracts.FromPlanner}}
		tasks := []contracts.Task{{ID: "step", Goal: s.Spec.Goal, Checks: checks}}
		for _, err := range []error{CheckPlan(s.Spec, contracts.Plan{Tasks: tasks}), s.CheckSteps(tasks)} {
			if (err == nil) != allowed {
				t.Errorf("a %s check: %v", kind, err)
			}
		}
	}
}
