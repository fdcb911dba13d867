package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/receipt/envelope"
	"github.com/r1/r1/libs/text"
)

func (a *app) honestyCommand() *cobra.Command {
	const short = "Show each claim beside what was verified, and all that was skipped or overridden"
	return a.missionCommand("honesty", short, func(ctx context.Context, id string) error {
		s, err := a.operator.State(ctx, id)
		if err != nil {
			return err
		}
		h := s.Honesty(s.Head)
		if s.Sealed != nil { // The account that was signed.
			data, err := a.sealedBy(ctx, s)
			if err != nil {
				return err
			}
			trust, err := a.operator.Missions.Trust(ctx)
			if err != nil {
				return err
			}
			r, err := envelope.Open(data, trust)
			h = r.Predicate.Honesty
			if err != nil {
				return err
			}
		}
		if a.json {
			return a.printJSON(struct {
				Mission string           `json:"mission"`
				Status  contracts.Status `json:"status"`
				contracts.Honesty
			}{id, s.Status(), h})
		}
		fmt.Fprintf(a.stdout, "Mission %s is %s.\n\n", id, s.Status())
		a.showHonesty(h)
		return nil
	})
}

func (a *app) showHonesty(h contracts.Honesty) {
	row := func(c colour, label, value string) {
		label = fmt.Sprintf("%-11s", text.Line(label, 20))
		fmt.Fprintf(a.stdout, "  %s %s\n", paint(a.stdout, a.env, c, label), text.Line(value, 1000))
	}
	if len(h.Claims) == 0 {
		fmt.Fprint(a.stdout, "Nothing was claimed.\n\n")
	}
	for i, c := range h.Claims {
		fmt.Fprintf(a.stdout, "Claim %d, on %s at tree %.8s\n", i+1, cell(cmp.Or(c.Task, "the change")), cell(c.Tree))
		row(plain, "said", cmp.Or(c.Said, "(nothing)"))
		for _, line := range c.Verified {
			row(plain, "verified", line)
		}
		for _, reason := range c.Reasons {
			row(plain, "objection", reason)
		}
		row(map[string]colour{"accepted": green, "refused": red}[c.Answer], "answer", c.Answer)
		fmt.Fprintln(a.stdout)
	}
	if len(h.WhyNot) == 0 {
		fmt.Fprintln(a.stdout, "Nothing was skipped, deferred, downgraded or overridden.")
		return
	}
	fmt.Fprintln(a.stdout, "Why not")
	for _, w := range h.WhyNot {
		row(yellow, string(w.Kind), fmt.Sprintf("%s: %s (allowed by %s)", w.What, w.Why, w.By))
	}
}
