package mission

import (
	"slices"

	"github.com/r1/r1/contracts"
)

// IsGap reports whether a finding says that evidence is missing, which more tests could supply.
func IsGap(f contracts.Finding) bool {
	return f.Severity == contracts.Review && (f.Rule == contracts.RuleGoalNotShown || f.Rule == contracts.RuleNotRun)
}

// Gaps returns the findings that are gaps.
func Gaps(findings []contracts.Finding) []contracts.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f contracts.Finding) bool { return !IsGap(f) })
}

// Untestable reports whether a change is one that no test could show, such as one to prose or styles. A change to
// nothing but a comment is not, since the work that was asked for may simply be missing.
func Untestable(shown contracts.Shown) bool {
	hasCode := shown.CodeChanged || shown.Statements > 0
	return !hasCode && len(shown.Unknown) == 0 && max(shown.UnmeasuredCount, len(shown.Unmeasured)) > 0
}

// maxListedLines is the length at which the verifier cuts its list of the lines that no test runs.
const maxListedLines = 500

// standing is how much of the needed evidence a tree has.
type standing struct {
	goalShown bool
	unrun     int
	// doubts counts the other findings that need review.
	doubts int
}

// standingAt measures the tree at a gate. It returns false if the verifier has not measured it.
func (s *State) standingAt(g Gate) (standing, bool) {
	verdict, _ := s.Verdict(contracts.Verifier, g)
	shown := verdict.Shown
	if shown == nil {
		return standing{}, false
	}
	now := standing{goalShown: shown.Goal != contracts.GoalNotShown, unrun: len(shown.NotRun)}
	if now.unrun >= maxListedLines {
		now.unrun = max(now.unrun, shown.Statements-shown.Run)
	}
	for _, v := range s.Verdicts(g) {
		for _, f := range v.Findings {
			if f.Severity == contracts.Review && !IsGap(f) {
				now.doubts++
			}
		}
	}
	return now, true
}

// betterThan reports progress: the goal is newly shown, or else fewer lines are unrun.
func (now standing) betterThan(before standing) bool {
	if now.goalShown != before.goalShown {
		return now.goalShown
	}
	return now.unrun < before.unrun
}

// loss says how a tree is worse than an earlier one, or returns "".
func (now standing) loss(before standing) string {
	// A tree that shows nothing and leaves nothing unrun may hold no real work, so new code is no loss against it.
	heldWork := before.goalShown || before.unrun > 0
	switch {
	case now.betterThan(before):
		return ""
	case before.goalShown && !now.goalShown:
		return "it no longer showed the goal"
	case heldWork && now.unrun > before.unrun:
		return "it left more lines that no test runs"
	case heldWork && now.doubts > before.doubts:
		return "it closed no gap, and raised new doubts"
	}
	return ""
}
