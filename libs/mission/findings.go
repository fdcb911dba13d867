package mission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
)

// Limits that keep a verdict small enough for an event.
const (
	maxFindings = 40
	maxMessage  = 800
)

var severities = []contracts.Result{contracts.Refuse, contracts.Review, contracts.Pass}

func worst(findings []contracts.Finding) contracts.Result {
	for _, severity := range severities {
		if slices.ContainsFunc(findings, func(f contracts.Finding) bool { return f.Severity == severity }) {
			return severity
		}
	}
	return contracts.Pass
}

// shorten puts the worst findings first, and counts those that do not fit.
func shorten(findings []contracts.Finding) []contracts.Finding {
	findings = slices.Clone(findings)
	slices.SortStableFunc(findings, func(a, b contracts.Finding) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})
	if rest := len(findings) - maxFindings; rest > 0 {
		message := fmt.Sprintf("and %d more findings", rest)
		more := contracts.Finding{Rule: contracts.RuleMore, Severity: findings[maxFindings].Severity, Message: message}
		findings = append(findings[:maxFindings], more)
	}
	for i, f := range findings {
		findings[i].Message, findings[i].File = text.Head(f.Message, maxMessage), text.Head(f.File, 300)
	}
	return findings
}

// Describe puts a finding in one sentence.
func Describe(f contracts.Finding) string {
	switch {
	case f.File != "" && f.Line > 0:
		return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message)
	case f.File != "":
		return f.File + ": " + f.Message
	}
	return f.Message
}

// reasons describes the findings of one severity.
func reasons(findings []contracts.Finding, severity contracts.Result) (out []string) {
	for _, f := range findings {
		if f.Severity == severity {
			out = append(out, Describe(f))
		}
	}
	return out
}

// HiddenPrefix starts the ID of a hidden check.
const HiddenPrefix = "+hidden:"

// DescribeCheck names a check as its author wrote it.
func DescribeCheck(c contracts.Check) string {
	switch c.Kind {
	case contracts.FileCheck:
		return c.Path + " exists"
	case contracts.HiddenCheck:
		return "hidden check " + strings.TrimPrefix(c.ID, HiddenPrefix)
	case contracts.SkillCheck:
		return strings.TrimSuffix("skill "+c.Skill.Name+" "+c.Skill.Input, " {}")
	case contracts.ContentCheck:
		return c.Path + " matches " + c.Pattern
	case contracts.CompareCheck:
		return text.Visible(strings.TrimSpace(c.Command)) + " (" + RequiredRatio(c) + ")"
	default:
		return text.Visible(strings.TrimSpace(c.Command))
	}
}

// The rules of the findings that rest on an executor's own words. Phrase starts those of the catalog's patterns.
const (
	Phrase       = "phrase-"
	ScopeDropped = "scope-dropped"
)

// newNotes returns the notes that were not open before.
func newNotes(before, now []contracts.Finding) []contracts.Finding {
	return slices.DeleteFunc(slices.Clone(now), func(f contracts.Finding) bool {
		same := func(old contracts.Finding) bool { return old.File == f.File && old.Message == f.Message }
		return slices.ContainsFunc(before, same)
	})
}
