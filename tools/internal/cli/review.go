package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/narrate"
	"github.com/r1/r1/libs/text"
)

// decideCommand returns r1 approve or r1 reject.
func (a *app) decideCommand(approve bool) *cobra.Command {
	var by, reason, sandboxName string
	name, short := "approve", "Accept a mission that needs review, or its plan, on the record"
	if !approve {
		name, short = "reject", "Turn down a mission that needs review; r1 resume then gives the agent your reason"
	}
	cmd := a.missionCommand(name, short, func(ctx context.Context, id string) error {
		view := newProgress(a.stderr, a.env)
		j, err := a.site.Read(ctx, id, view.saw)
		if err != nil {
			return err
		}
		s := j.State()
		if s.Status() != contracts.NeedsReview {
			return refusal{fmt.Errorf("mission %s is %s, and only one that needs review can be approved or rejected", id, s.Status())}
		}
		if by != "" && a.server != nil {
			return errors.New("a server takes the name from your token; leave out --by")
		}
		if err := a.site.Order(ctx, j, s.Decision(text.Line(cmp.Or(by, a.env.Operator()), 200), approve, text.Head(a.words(s, reason), 4000))); err != nil {
			return err
		}
		if approve && s.AwaitsPlan() {
			return a.resume(ctx, j, view, contracts.Resumption{}, sandboxName)
		}
		kept := a.notices.keep(a.env, id)
		err = cmp.Or(a.conclude(ctx, j.State()), kept)
		a.exit = exitOK
		return err
	})
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the receipt")
	cmd.Flags().StringVar(&by, "by", "", "`name` of who decided (default: $R1_OPERATOR, or your user name)")
	a.exports.register(cmd.Flags())
	if approve {
		sandboxFlag(cmd, &sandboxName)
		a.attendFlags(cmd.Flags())
	}
	return cmd
}

// offerPlan shows a plan that awaits approval to someone at a terminal, and reports whether they approved it.
func (a *app) offerPlan(ctx context.Context, j *journal.Journal) (bool, error) {
	s := j.State()
	if !s.AwaitsPlan() || s.Status() != contracts.NeedsReview || !a.interactive() {
		return false, nil
	}
	fmt.Fprint(a.stderr, a.describePlan(ctx, s))
	if !a.confirm(ctx, "\nStart on this plan?", false) {
		return false, nil
	}
	return true, a.site.Order(ctx, j, s.Decision(a.env.Operator(), true, ""))
}

// describePlan shows all that an approval would cover.
func (a *app) describePlan(ctx context.Context, s *mission.State) string {
	var out strings.Builder
	whole := func(t contracts.Text, indent string) {
		said, err := a.site.Files(s.ID).Blobs.GetText(ctx, t)
		for line := range strings.Lines(map[bool]string{true: said, false: t.Preview}[err == nil]) {
			line = text.Line(line, 2000)
			if line != "" && line != "The specification says:" {
				out.WriteString(indent + line + "\n")
			}
		}
	}
	for _, t := range s.Plan.Tasks {
		evidence := append([]string{}, t.Tests...)
		for _, c := range t.Checks {
			evidence = append(evidence, "`"+mission.DescribeCheck(c)+"`")
		}
		fmt.Fprintf(&out, "\n  %s\n", paint(a.stdout, a.env, yellow, text.Line(t.ID, 100)))
		whole(t.Goal, "    ")
		fmt.Fprintf(&out, "    shown by: %s\n", text.Line(cmp.Or(strings.Join(evidence, ", "), "nothing of its own, so it may end unproven"), 2000))
	}
	if s.Plan.Background.Preview != "" {
		out.WriteString("\n  Taken to ask for nothing:\n")
		whole(s.Plan.Background, "    ")
	}
	rows := [][2]string{}
	for _, c := range append(slices.Clone(s.Spec.Checks), s.Plan.Checks...) {
		rows = append(rows, [2]string{"check", mission.DescribeCheck(c)})
	}
	for _, command := range s.Plan.Setup {
		rows = append(rows, [2]string{"setup", text.Visible(command)})
	}
	return out.String() + "\n" + formatRows(append(rows, [2]string{"limits", narrate.Limits(s)}, [2]string{"warning", s.Outgrown()}))
}
