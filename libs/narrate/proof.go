package narrate

import (
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
)

// RestsOn returns the line that says what a mission's result rests on, or "" if there is no result to speak of.
func RestsOn(m contracts.Mission) string {
	if m.Proof == nil || m.Tree == "" || m.AwaitsPlan {
		return ""
	}
	return m.Proof.Summary
}

// Caveats returns a labelled row for each thing that the executor admits it did not do or check.
func Caveats(proof *contracts.Proof) (rows [][2]string) {
	if proof == nil {
		return nil
	}
	for _, caveat := range proof.Caveats {
		rows = append(rows, [2]string{"caveat", caveat})
	}
	return rows
}

// LeftOut returns a labelled row for each thing that the executor made or changed, and the result lacks.
func LeftOut(proof *contracts.Proof) (rows [][2]string) {
	if proof == nil {
		return nil
	}
	for _, left := range proof.LeftOut {
		rows = append(rows, [2]string{"left out", mission.DescribeLeftOut(left)})
	}
	return rows
}

// Remedy says how a result that needs review for missing evidence could be verified instead, or returns "".
func Remedy(m contracts.Mission) string {
	if m.Status != contracts.NeedsReview || m.Proof == nil || !slices.ContainsFunc(m.Findings, mission.IsGap) {
		return ""
	}
	const otherwise = " You can also approve it as it is."
	switch {
	case m.Proof.Goal != contracts.GoalNotShown:
		return "For it to verify, add tests that run those lines, or give a --check that does." + otherwise
	case mission.Untestable(m.Proof.Shown):
		return "The change is only to files that are not code. For it to verify, give a test or a --check that " +
			"fails without it, or pass --refactor if behaviour should not change." + otherwise
	}
	remedy := "For it to verify, add a test that fails without the change, give a --check that does, " +
		"or pass --refactor if behaviour should not change."
	if len(m.Proof.NotRun) > 0 {
		remedy += " In each case, tests must run the changed lines."
	}
	return remedy + otherwise
}
