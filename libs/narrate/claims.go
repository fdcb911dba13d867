package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
)

// Claims sets what a change claims, in words or just by being offered, beside what was verified.
func Claims(r contracts.Mission) (rows [][2]string) {
	for _, t := range r.Tasks {
		claim, verified := t.ID+": nothing", "not accepted"
		if t.State == "accepted" {
			verified = "accepted"
		}
		if t.Claim != "" {
			claim = t.ID + `: "` + text.FirstLine(t.Claim) + `"`
		}
		if len(r.Tasks) > 1 {
			evidence := strings.TrimSuffix(t.Evidence+": "+cmp.Or(t.Why, text.Some(t.Tests, 3)), ": ")
			rows = append(rows, [2]string{claim, verified + ", " + evidence})
		} else if t.Claim != "" {
			rows = append(rows, [2]string{claim, verified})
		}
	}
	var fixed []string
	count, judged, fixes := 0, false, false
	for _, c := range r.Checks {
		if c.Result == nil {
			continue
		}
		rows = append(rows, [2]string{mission.DescribeCheck(c.Check) + claimOf(c.Check), Verified(c)})
		for _, p := range c.Result.Packages[:min(len(c.Result.Packages), maxPackages)] {
			rows = append(rows, [2]string{"in " + p.Package, p.Tests.String()})
		}
		fixed, count = append(fixed, c.Result.Fixed...), max(count, c.Result.FixedCount)
		judged, fixes = true, fixes || c.Result.Shows == contracts.FailingToPassing
	}
	if !judged || r.Status != contracts.Verified && r.Status != contracts.NeedsReview {
		return rows
	}
	if r.Proof != nil && (r.Proof.Goal != contracts.GoalShown || count == 0 && !fixes) {
		return rows // A test can go from failing to passing and show nothing, so here the proof's own line must do.
	}
	shows := "no regression: nothing failed before the change"
	fixed = slices.Compact(slices.Sorted(slices.Values(fixed)))
	if count > 0 {
		names := strings.Join(fixed[:min(3, len(fixed))], ", ")
		if count > 3 {
			names += ", …"
		}
		shows = fmt.Sprintf("failing to passing: %s (%s)", text.Count(max(count, len(fixed)), "test"), names)
	} else if fixes {
		shows = "failing to passing"
	}
	return append(rows, [2]string{"what the checks show", shows})
}

const maxPackages = 20

func claimOf(c contracts.Check) string {
	if c.NoWorse {
		return " is no worse"
	}
	if c.Kind == contracts.FileCheck || c.Kind == contracts.ContentCheck {
		return ""
	}
	return " passes"
}

// Verified says what a check that ran has shown.
func Verified(c contracts.CheckState) string {
	result := c.Result
	var evidence []string
	switch {
	case result.Compared != nil:
		evidence = append(evidence, mission.DescribeCompared(c.Check, *result.Compared))
	case result.Runners != nil:
		evidence = append(evidence, result.Tests.String())
	case c.Command != "" && result.TimedOut:
		evidence = append(evidence, "timed out")
	case c.Command != "":
		evidence = append(evidence, fmt.Sprint("exit code ", result.Exit))
	}
	seemsToPass := result.Exit == 0 && result.Tests.Failed == 0 && result.Compared == nil
	if !result.Passed && seemsToPass && evidence != nil {
		evidence = append(evidence, "which the reasons above make worthless")
	} else if result.Planted {
		evidence = append(evidence, "and a planted test failed as it must")
	}
	answer := "no"
	if result.Inherited {
		answer = "no, as before"
	} else if result.Passed {
		answer = "yes"
	}
	if c.Advisory {
		answer += " (advisory)"
	}
	return strings.TrimSuffix(answer+": "+strings.Join(evidence, ", "), ": ")
}

// checkLine says how a run of a check ended.
func checkLine(c contracts.Check, r contracts.CheckResult) string {
	outcome := "failed"
	if r.Passed {
		outcome = "passed"
	} else if r.TimedOut {
		outcome = "timed out"
	}
	if r.Runners != nil {
		outcome = r.Tests.String()
	}
	if r.Compared != nil {
		outcome += ", with " + mission.DescribeCompared(c, *r.Compared)
	} else if c.Kind != contracts.HiddenCheck {
		outcome += fmt.Sprint(" in ", Seconds(r.Seconds))
	}
	return text.Line(mission.DescribeCheck(c), 100) + ": " + outcome
}

// Seconds rounds a duration for a person.
func Seconds(s float64) time.Duration {
	d := time.Duration(s * float64(time.Second))
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	if d < time.Minute {
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Second)
}

// Decision says who decided what.
func Decision(d contracts.ReviewDecided) string {
	said := "rejected"
	if d.Approved {
		said = "approved"
	}
	if d.Tree == "" {
		said = "the plan was " + said
	}
	return strings.TrimSuffix(said+" by "+d.By+": "+d.Reason, ": ")
}
