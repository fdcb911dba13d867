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
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/narrate"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/tools/internal/terminal"
)

func (a *app) approveCommand() *cobra.Command {
	cmd := a.decisionCommand("approve", "Accept a mission that needs review, or its plan, on the record", a.approve)
	sandboxFlag(cmd, &a.attend.sandbox)
	a.attend.register(cmd)
	return cmd
}

func (a *app) rejectCommand() *cobra.Command {
	const short = "Turn down a mission that needs review; r1 resume then gives the agent your reason"
	return a.decisionCommand("reject", short, func(ctx context.Context, s *mission.State, reason string) error {
		decided, err := a.operator.Order(ctx, s.ID, missions.Reject(a.decision(s, reason)))
		if err != nil {
			return err
		}
		return a.concludeDecided(ctx, decided)
	})
}

func (a *app) decisionCommand(
	name, short string, decide func(ctx context.Context, s *mission.State, reason string) error,
) *cobra.Command {
	var by, reason string
	cmd := a.stateCommand(name, short, func(ctx context.Context, s *mission.State) error {
		if s.Status() != contracts.NeedsReview {
			const format = "mission %s is %s, and only one that needs review can be approved or rejected"
			return refusal{fmt.Errorf(format, s.ID, a.operator.Standing(s).Status)}
		}
		return decide(ctx, s, reason)
	})
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if by == "" {
			return nil
		}
		if a.serverURL != "" {
			return errors.New("a server takes the name from your token; leave out --by")
		}
		a.env = append(slices.Clip(a.env), "R1_OPERATOR="+by)
		return nil
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the receipt")
	cmd.Flags().StringVar(&by, "by", "", "`name` of who decided (default: $R1_OPERATOR, or your user name)")
	a.exports.register(cmd.Flags())
	return cmd
}

// decision names the plan or the result that was read, so that nothing else is decided on.
func (a *app) decision(s *mission.State, reason string) contracts.Decision {
	read := s.Decision("", false, "")
	return contracts.Decision{Reason: a.operator.Words(s, reason), Tree: read.Tree, Contract: read.Contract}
}

// approve accepts a result, or accepts a plan and sees its work through.
func (a *app) approve(ctx context.Context, s *mission.State, reason string) error {
	decided, err := a.operator.Approve(ctx, s, a.decision(s, reason), a.attend.sandbox)
	switch {
	case err != nil:
		return err
	case !s.AwaitsPlan():
		return a.concludeDecided(ctx, decided)
	case a.operator.RunsHere(s):
		return a.resume(ctx, decided, contracts.Resumption{})
	case a.operator.Home != nil:
		return a.confirmed(ctx, decided, "The server will now work on mission %s.", s.ID)
	}
	if err := a.operator.KeepNotice(s.ID, a.attend.notify); err != nil {
		return err
	}
	return a.seeThrough(ctx, s.ID, s.Seq) // The approval has set the server going.
}

// concludeDecided concludes a mission after an order that has ended it. The command has succeeded whatever the ending.
func (a *app) concludeDecided(ctx context.Context, s *mission.State) error {
	unkept := a.operator.KeepNotice(s.ID, a.attend.notify)
	err := errors.Join(a.conclude(ctx, s), unkept)
	a.exit = exitOK
	return err
}

// wantsPlan shows a plan that awaits approval to someone at a terminal, and reports whether they want it.
func (a *app) wantsPlan(ctx context.Context, s *mission.State) bool {
	if !s.AwaitsPlan() || s.Status() != contracts.NeedsReview || !a.interactive() {
		return false
	}
	fmt.Fprint(a.stderr, a.describePlan(ctx, s))
	return a.confirm(ctx, "\nStart on this plan?", false)
}

// describePlan shows all that an approval would cover.
func (a *app) describePlan(ctx context.Context, s *mission.State) string {
	var out strings.Builder
	whole := func(t contracts.Text, indent string) {
		said, err := a.operator.Files(s.ID).Blobs.GetText(ctx, t)
		if err != nil {
			said = t.Preview
		}
		for line := range strings.Lines(said) {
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
		fmt.Fprintf(&out, "\n  %s\n", a.paint(terminal.Yellow, text.Line(t.ID, 100)))
		whole(t.Goal, "    ")
		shownBy := cmp.Or(strings.Join(evidence, ", "), "nothing of its own, so it may end unproven")
		fmt.Fprintf(&out, "    shown by: %s\n", text.Line(shownBy, 2000))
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
	rows = append(rows, [2]string{"limits", narrate.Limits(s)}, [2]string{"warning", s.Outgrown()})
	return out.String() + "\n" + formatRows(rows)
}
