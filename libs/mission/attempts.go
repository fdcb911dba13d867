package mission

import (
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
)

// Limits on refused claims.
const (
	maxSameTree = 3
	maxStalled  = 5
	maxRefusals = 10
	// maxHiddenFailures is low because each refusal tells the executor something about a hidden check.
	maxHiddenFailures = 3
)

// Compare counts the reasons for one refusal that the next no longer has, still has, and adds.
func Compare(earlier, later []contracts.Finding) (gone, still, added int) {
	before, after := reasons(earlier, contracts.Refuse), reasons(later, contracts.Refuse)
	for _, reason := range after {
		if slices.Contains(before, reason) {
			still++
		}
	}
	return max(0, len(before)-still), still, len(after) - still
}

// best returns the task's latest step, unless that was refused and an earlier
// attempt was refused for less.
func (t Task) best() contracts.Snapshot {
	n := len(t.Refused)
	if n == 0 || t.Refused[n-1].Snapshot.Tree != t.Latest.Tree {
		return t.Latest
	}
	best := t.Refused[n-1]
	for _, a := range slices.Backward(t.Refused) {
		if a.Snapshot.Tree != t.Start.Tree && (best.Snapshot.Tree == t.Start.Tree || a.faults() < best.faults()) {
			best = a
		}
	}
	return best.Snapshot
}

// faults weighs an attempt's refusals. Tampering is worse than any number of honest failures.
func (a Attempt) faults() (weight int) {
	for _, f := range a.Findings {
		switch {
		case f.Severity != contracts.Refuse:
		case slices.Contains(aboutChecks, f.Rule):
			weight++
		default:
			weight += 2 * maxFindings
		}
	}
	if a.found(contracts.RuleReviewer) { // It got past the checks.
		return len(reasons(a.Findings, contracts.Refuse))
	}
	return weight
}

// found reports whether an attempt has a finding under some rule.
func (a Attempt) found(rule string) bool {
	return slices.ContainsFunc(a.Findings, func(f contracts.Finding) bool { return f.Rule == rule })
}

// hopeless says why another attempt at a task would be wasted, or returns "".
func (t Task) hopeless() string {
	n := len(t.Refused)
	tree := func(back int) string { return t.Refused[n-back].Snapshot.Tree }
	same, hidden, stalled := 0, map[string]bool{}, 1
	for i, a := range t.Refused {
		if a.Snapshot.Tree == t.Latest.Tree {
			same++
		}
		refusesHidden := func(f contracts.Finding) bool {
			return f.Rule == contracts.RuleHiddenCheckFailed && f.Severity == contracts.Refuse
		}
		if slices.ContainsFunc(a.Findings, refusesHidden) {
			hidden[a.Snapshot.Tree] = true
		}
		if gone, _, _ := Compare(t.Refused[max(0, i-1)].Findings, a.Findings); gone > 0 || i == 0 {
			stalled = 1
		} else {
			stalled++
		}
	}
	switch {
	case same >= maxSameTree:
		return fmt.Sprintf("the same tree was refused %d times", same)
	case n >= 4 && tree(1) == tree(3) && tree(2) == tree(4):
		return "the attempts go back and forth between two refused trees"
	case len(hidden) >= maxHiddenFailures:
		return fmt.Sprintf("%d attempts failed a hidden check", len(hidden))
	case stalled >= maxStalled:
		return fmt.Sprintf("%d attempts in a row removed none of the reasons for refusal", stalled)
	case n >= maxRefusals:
		return fmt.Sprintf("%d attempts were refused", n)
	}
	return ""
}

// aboutChecks lists the rules whose findings say only that the work does not pass yet.
var aboutChecks = []string{
	contracts.RuleCheckFailed, contracts.RuleTestFailed, contracts.RuleHiddenCheckFailed,
	contracts.RuleItemOpen, contracts.RuleMore,
}
