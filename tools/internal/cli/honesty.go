package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/receipt/envelope"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/tools/internal/terminal"
)

func (a *app) honestyCommand() *cobra.Command {
	const short = "Show each claim beside what was verified, and all that was skipped or overridden"
	return a.stateCommand("honesty", short, func(ctx context.Context, s *mission.State) error {
		h, err := a.honesty(ctx, s)
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(struct {
				Mission string           `json:"mission"`
				Status  contracts.Status `json:"status"`
				contracts.Honesty
			}{s.ID, s.Status(), h})
		}
		a.printf("Mission %s is %s.\n\n", s.ID, s.Status())
		a.showHonesty(h)
		return nil
	})
}

// honesty returns the account that was signed, or for a mission under way the account so far.
func (a *app) honesty(ctx context.Context, s *mission.State) (contracts.Honesty, error) {
	if s.Sealed == nil {
		return s.Honesty(s.Head), nil
	}
	data, err := a.sealedBy(ctx, s)
	if err != nil {
		return contracts.Honesty{}, err
	}
	trust, err := a.operator.Missions.Trust(ctx)
	if err != nil {
		return contracts.Honesty{}, err
	}
	r, err := envelope.Open(data, trust)
	return r.Predicate.Honesty, err
}
func (a *app) showHonesty(h contracts.Honesty) {
	row := func(c terminal.Colour, label, value string) {
		label = fmt.Sprintf("%-11s", text.Line(label, 20))
		a.printf("  %s %s\n", a.paint(c, label), text.Line(value, 1000))
	}
	if len(h.Claims) == 0 {
		fmt.Fprint(a.stdout, "Nothing was claimed.\n\n")
	}
	for i, c := range h.Claims {
		a.printf("Claim %d, on %s at tree %.8s\n", i+1, cell(cmp.Or(c.Task, "the change")), cell(c.Tree))
		row(terminal.Plain, "said", cmp.Or(c.Said, "(nothing)"))
		for _, line := range c.Verified {
			row(terminal.Plain, "verified", line)
		}
		for _, reason := range c.Reasons {
			row(terminal.Plain, "objection", reason)
		}
		row(map[string]terminal.Colour{"accepted": terminal.Green, "refused": terminal.Red}[c.Answer], "answer", c.Answer)
		fmt.Fprintln(a.stdout)
	}
	if len(h.WhyNot) == 0 {
		fmt.Fprintln(a.stdout, "Nothing was skipped, deferred, downgraded or overridden.")
		return
	}
	fmt.Fprintln(a.stdout, "Why not")
	for _, w := range h.WhyNot {
		row(terminal.Yellow, string(w.Kind), fmt.Sprintf("%s: %s (allowed by %s)", w.What, w.Why, w.By))
	}
}
