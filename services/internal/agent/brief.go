package agent

import (
	"context"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/worker"
)

// Section returns a part of a prompt under a heading, or nothing if it has no body.
func Section(heading, body string) string {
	if strings.TrimSpace(body) == "" {
		return ""
	}
	return "\n\n# " + heading + "\n\n" + strings.TrimRight(body, "\n")
}

// Bullets returns a Markdown list.
func Bullets(items []string) (list string) {
	for _, item := range items {
		list += "- " + item + "\n"
	}
	return list
}

// CheckList describes checks as a Markdown list.
func CheckList(checks []contracts.Check) string {
	var items []string
	for _, c := range checks {
		item := "`" + mission.DescribeCheck(c) + "`"
		switch {
		case c.Kind == contracts.HiddenCheck:
			item = mission.DescribeCheck(c) + ", which you cannot see or run"
		case c.Kind == contracts.CompareCheck:
			item = comparison(c)
		case c.Advisory:
			item += " (advisory)"
		case c.Kind == contracts.LintCheck:
			item += " (a linter: it must pass, unless it fails without your change too)"
		case c.NoWorse:
			item += " (it must only not get worse)"
		}
		items = append(items, item)
	}
	return Bullets(items)
}

// comparison describes a compare check, whose command succeeds whether or not the check does.
func comparison(c contracts.Check) string {
	item := "the last number that `" + text.Visible(strings.TrimSpace(c.Command)) + "` prints must be " +
		mission.RequiredRatio(c) + " than before the change"
	if c.Advisory {
		item += " (advisory)"
	}
	return item
}

// Goal returns the section that states a mission's goal.
func Goal(ctx context.Context, j *worker.Job) (string, error) {
	spec := j.State().Spec
	goal, err := j.Blobs.GetText(ctx, spec.Goal)
	if said := j.State().Said(j.Work, 0); said != nil {
		goal += "\n\nSince then the operator has said:\n" + Bullets(said)
	}
	if err != nil || !mission.FromProse(spec) || j.Kind == mission.Plan {
		return Section("Goal of the mission", goal), err
	}
	prose, err := j.Blobs.Get(ctx, spec.PlanFile.Prose)
	shown := text.Head(string(prose), spec.Models.Implementer.Window/2)
	return Section("Goal of the mission", goal) + Section("The specification, "+spec.PlanFile.Name, shown), err
}

// Base returns the section that says what setup did, and how the checks came out before any change.
func Base(s *mission.State) string {
	var facts []string
	if setup := s.Spec.Setup; len(setup.Commands) > 0 {
		facts = append(facts, "Setup runs before you and before the checks: `"+strings.Join(setup.Commands, "`, `")+"`")
	}
	if borrowed := s.Spec.Setup.Borrowed; borrowed != nil {
		facts = append(facts, "These are copied from the operator's checkout: "+text.Some(borrowed, 10))
	}
	return Section("Before any change", Bullets(append(facts, s.BaseFaults()...)))
}
