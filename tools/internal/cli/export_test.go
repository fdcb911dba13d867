package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
)

func unprovenReport() report {
	var r report
	r.Status, r.Tree = contracts.NeedsReview, "tree"
	r.Proof = &contracts.Proof{
		Summary: "no test shows the goal; not run: `@all`.py:7-8",
		Shown: contracts.Shown{
			Goal:   contracts.GoalNotShown,
			NotRun: []contracts.Place{{File: "a b.py", Line: 7}, {File: "a b.py", Line: 8}},
		},
		Caveats: []string{"see <img src=x>\n# [this](https://example.com)"},
	}
	r.Findings = []contracts.Finding{
		{Rule: contracts.RuleGoalNotShown, Severity: contracts.Review},
		{Rule: contracts.RuleNotRun, Severity: contracts.Review, File: "a b.py", Line: 7},
	}
	r.Checks = []contracts.CheckState{{Result: &contracts.CheckResult{Passed: true, FixedCount: 1}}}
	return r
}

func TestMarkdownStatesTheProofAsText(t *testing.T) {
	data, _ := unprovenReport().markdown()
	for _, want := range []string{
		"**Rests on:** `` no test shows the goal; not run: `@all`.py:7-8 ``\n",
		"caveat:** ` see <img src=x> # [this](https://example.com) `\n",
		"add a test", "--check", "--refactor", "approve",
	} {
		if !strings.Contains(string(data), want) {
			t.Errorf("no %q in\n%s", want, data)
		}
	}
	if strings.Contains(string(data), "goal is met") || strings.Contains(string(data), "failing to passing") {
		t.Errorf("it claims more than is shown:\n%s", data)
	}
}

func TestSARIFMarksEachUnrunLineOnce(t *testing.T) {
	data, _ := unprovenReport().sarif()
	var log struct {
		Runs []struct{ Results []sarifResult }
	}
	if err := json.Unmarshal(data, &log); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, result := range log.Runs[0].Results {
		place := result.Locations[0].Physical
		got = append(got, fmt.Sprint(result.RuleID, " ", place.Artifact.URI, ":", place.Region.StartLine))
	}
	if want := []string{"goal-not-shown .:1", "not-run a%20b.py:7", "not-run a%20b.py:8"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
