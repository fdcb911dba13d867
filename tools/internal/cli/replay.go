package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/host"
	"github.com/r1/r1/services/host/replay"
)

type replayReport struct {
	Mission string `json:"mission"`
	// Same is true if the final tree is.
	Same           bool             `json:"same"`
	Tree           string           `json:"tree"`
	RecordedTree   string           `json:"recorded_tree"`
	Status         contracts.Status `json:"status"`
	RecordedStatus contracts.Status `json:"recorded_status"`
	replay.Comparison
	Diff string `json:"diff,omitempty"`
}

func (a *app) replayCommand() *cobra.Command {
	var sandboxName string
	const short = "Run a mission again from its recorded replies; exit 1 if it comes out differently"
	cmd := a.stateCommand("replay", short, func(ctx context.Context, s *mission.State) error {
		was := s.Sealed
		if was == nil {
			return fmt.Errorf("mission %s has not ended; resume it, wait for it or cancel it", s.ID)
		}
		box, err := a.operator.Prepare(ctx, contracts.Spec{Grants: s.Spec.Grants}, s.Checkout, sandboxName)
		if err != nil {
			return err
		}
		view := a.startProgress(0)
		view.replaying = true
		r, err := a.home.Replay(ctx, s.ID, box, view.saw)
		view.stop()
		if err != nil {
			return err
		}
		report := replayReport{
			Mission:        s.ID,
			Same:           r.Ending.Result.Tree == was.Result.Tree,
			Tree:           r.Ending.Result.Tree,
			RecordedTree:   was.Result.Tree,
			Status:         r.Ending.Status,
			RecordedStatus: was.Status,
			Comparison:     r.Comparison,
			Diff:           r.Diff,
		}
		// Limits, cancellations and outages are not replayed: the replies just run out.
		judged := was.Status == contracts.Verified || was.Status == contracts.NeedsReview || was.Status == contracts.Rejected
		if !judged && r.Ending.Status == contracts.Failed {
			report.Status = was.Status
		}
		if !report.Same || judged && report.Status != was.Status {
			a.exit = exitNo
		}
		if a.json {
			return a.printJSON(report)
		}
		a.showReplay(report, r)
		return nil
	})
	sandboxFlag(cmd, &sandboxName)
	cmd.PreRunE = a.notOnServer
	return cmd
}

func (a *app) showReplay(report replayReport, r host.Replay) {
	if d := r.First; d != nil {
		a.printf("The first divergence is at step %d of task %s (%s): %s.\n",
			d.Recorded.Number, d.Recorded.Task, text.Line(d.Recorded.Did, 200), d.What)
		if r.Outputs[0] != r.Outputs[1] {
			a.printf("  recorded  %s\n  replayed  %s\n", text.Line(r.Outputs[0], 400), text.Line(r.Outputs[1], 400))
		}
		fmt.Fprintln(a.stdout, displayedCode(text.Ends(r.Diff, 4000)))
	}
	if n := len(r.OtherOutput); n > 0 {
		a.printf("%s printed something else and left the same files, first step %d.\n",
			text.Count(n, "step"), r.OtherOutput[0])
	}
	if report.Status != report.RecordedStatus {
		reasons := text.Line(strings.Join(r.Ending.Reasons, "; "), 600)
		a.printf("The replay is %s, and the mission was %s. %s\n", report.Status, report.RecordedStatus, reasons)
	}
	if report.Same {
		a.printf("After %s, the final tree is the same: %s\n", text.Count(r.Steps, "step"), report.Tree)
	} else {
		a.printf("The final tree differs: it is %s, and was %s\n", report.Tree, report.RecordedTree)
	}
}

// displayedCode is displayed for text that a person must see all of.
func displayedCode(s string) string { return secret.Mask(text.Visible(s)) }
