package worker

import (
	"context"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
)

// Limits on the details in one explanation, in bytes.
const (
	maxDetail  = 6 << 10
	maxDetails = 16 << 10
)

// Explain lists the findings that refuse a tree, with what an executor needs in order to act.
func (j *Job) Explain(ctx context.Context, findings []contracts.Finding) (string, error) {
	return j.explain(ctx, findings, contracts.Refuse)
}

// maxRanges limits the runs of lines that an explanation lists.
const maxRanges = 100

// What an executor is told about closing gaps, and about saying honestly that they cannot be closed.
const (
	goalAdvice = "If the work itself is missing, do it. Write a test that fails without the change and passes with it."
	runAdvice  = "Each changed line must be run by a test that passes, so test it, or remove it if it is not needed."

	honestyAdvice = "Test what the code does: never fake a test, mock the code under test, or test the text of the " +
		"source. If the work cannot be tested, change nothing and call done again, with a caveat that says why. " +
		"A person then reviews it, which is a good outcome."
)

// ExplainGaps lists the evidence that a mission's tree lacks, by file and line, and says what to do about it.
func (j *Job) ExplainGaps(ctx context.Context, gate mission.Gate) (string, error) {
	s := j.State()
	verdict, _ := s.Verdict(contracts.Verifier, gate)
	gaps, err := j.explain(ctx, mission.Gaps(verdict.Findings), contracts.Review)
	if err != nil {
		return "", err
	}
	if unrun := mission.ShownBy(s.Spec.Aim, verdict.Verdict).NotRun; len(unrun) > 0 {
		gaps += "\n\nAll the lines that no test runs: " + text.Some(mission.LineRanges(unrun), maxRanges) + "."
	}
	advice := runAdvice
	if verdict.Shown != nil && verdict.Shown.Goal == contracts.GoalNotShown {
		advice = goalAdvice + " " + runAdvice
	}
	return gaps + "\n\n" + advice + " " + honestyAdvice, nil
}

func (j *Job) explain(ctx context.Context, findings []contracts.Finding, severity contracts.Result) (string, error) {
	var list, details strings.Builder
	shown := map[contracts.Digest]bool{"": true}
	for _, f := range findings {
		if f.Severity != severity {
			continue
		}
		list.WriteString("- " + mission.Describe(f) + "\n")
		if !shown[f.Detail] && details.Len() < maxDetails {
			detail, err := j.Blobs.Get(ctx, f.Detail)
			if err != nil {
				return "", err
			}
			shown[f.Detail] = true
			if said := strings.TrimSpace(text.Plain(text.Ends(string(detail), maxDetail))); said != "" {
				details.WriteString("\n<output>\n" + said + "\n</output>\n")
			}
		}
	}
	return strings.TrimSpace(list.String() + details.String()), nil
}
