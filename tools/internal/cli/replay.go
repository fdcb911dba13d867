package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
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
	cmd := a.missionCommand("replay", "Run a mission again from its recorded replies; exit 1 if it comes out differently", func(ctx context.Context, id string) error {
		j, err := a.read(ctx, id)
		if err != nil {
			return err
		}
		was := j.State().Sealed
		if was == nil {
			return fmt.Errorf("mission %s has not ended; resume it, wait for it or cancel it", id)
		}
		box, err := a.prepare(ctx, contracts.Spec{Grants: j.State().Spec.Grants}, j.State().Checkout, sandboxName)
		if err != nil {
			return err
		}
		view := newProgress(a.stderr, a.env)
		view.replaying = true
		stop := view.start()
		r, err := a.home.Replay(ctx, id, box, view.saw)
		stop()
		if err != nil {
			return err
		}
		report := replayReport{id, r.Ending.Result.Tree == was.Result.Tree, r.Ending.Result.Tree, was.Result.Tree, r.Ending.Status, was.Status, r.Comparison, r.Diff}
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
		fmt.Fprintf(a.stdout, "The first divergence is at step %d of task %s (%s): %s.\n", d.Recorded.Number, d.Recorded.Task, text.Line(d.Recorded.Did, 200), d.What)
		if r.Outputs[0] != r.Outputs[1] {
			fmt.Fprintf(a.stdout, "  recorded  %s\n  replayed  %s\n", text.Line(r.Outputs[0], 400), text.Line(r.Outputs[1], 400))
		}
		fmt.Fprintln(a.stdout, displayedCode(text.Ends(r.Diff, 4000)))
	}
	if n := len(r.OtherOutput); n > 0 {
		fmt.Fprintf(a.stdout, "%s printed something else and left the same files, first step %d.\n", text.Count(n, "step"), r.OtherOutput[0])
	}
	if report.Status != report.RecordedStatus {
		fmt.Fprintf(a.stdout, "The replay is %s, and the mission was %s. %s\n", report.Status, report.RecordedStatus, text.Line(strings.Join(r.Ending.Reasons, "; "), 600))
	}
	if report.Same {
		fmt.Fprintf(a.stdout, "After %s, the final tree is the same: %s\n", text.Count(r.Steps, "step"), report.Tree)
	} else {
		fmt.Fprintf(a.stdout, "The final tree differs: it is %s, and was %s\n", report.Tree, report.RecordedTree)
	}
}

// displayedCode is displayed for text that a person must see all of.
func displayedCode(s string) string { return secret.Mask(text.Visible(s)) }

func (a *app) forkCommand() *cobra.Command {
	var c contractFlags
	var step int
	var hint string
	cmd := a.missionCommand("fork", "Start a new mission from a step of an earlier one, with another model, skill or hint", func(ctx context.Context, id string) error {
		if step < 0 {
			return fmt.Errorf("say which step to go on from with --at; r1 diff %s --steps lists them", id)
		}
		req, err := c.request("", a.warn)
		if err != nil {
			return err
		}
		draft, err := a.home.ComposeFork(ctx, id, step, hint, req.SkillDirs)
		if err != nil {
			return err
		}
		spec := &draft.Spec
		spec.Budget = req.Limits.Over(spec.Budget)
		if c.models.table, err = a.home.Prices(); err != nil {
			return err
		}
		if spec.Models, err = c.models.over(spec.Models); err != nil {
			return err
		}
		return a.start(ctx, draft, c.sandbox)
	})
	cmd.PreRunE = a.notOnServer
	cmd.Example = "  r1 fork latest --at 12 --hint 'the bug is in the parser' --model anthropic/claude-opus-5-5"
	flags := cmd.Flags()
	flags.IntVar(&step, "at", -1, "the last `step` to keep; 0 keeps only the plan")
	flags.Lookup("at").DefValue = "0" // So that help shows no default.
	flags.StringVar(&hint, "hint", "", "what to tell the implementer")
	flags.StringVar(&c.models.Model, "model", "", "the implementer, as `PROVIDER/NAME` (default: as before)")
	flags.StringArrayVar(&c.skillDirs, "skills", nil, "`folder` of NAME/SKILL.md files to add or override; repeatable")
	c.models.register(flags, "as before")
	c.limits.register(flags)
	sandboxFlag(cmd, &c.sandbox)
	return cmd
}

func (a *app) diffCommand() *cobra.Command {
	var step int
	var list, raw bool
	cmd := a.missionCommand("diff", "Show a mission's change, or its workspace at any step", func(ctx context.Context, id string) error {
		log, s, err := a.log(ctx, id)
		if err != nil {
			return err
		}
		steps := replay.StepsOf(log).List
		if list {
			return a.showSteps(steps)
		}
		tree := s.Head.Tree
		if step < 0 && s.Sealed != nil {
			tree = s.Sealed.Result.Tree
		} else if at := cmp.Or(step+1, len(steps)+1) - 1; step >= 0 || at > 0 { // A mission under way is shown at its last step.
			then, _, err := replay.At(log, at)
			if err != nil {
				return err
			}
			tree = then.Head.Tree
			if at > 0 {
				tree = then.Task(steps[at-1].Task).Latest.Tree
			}
		}
		patch, err := a.site.Files(id).Diff(ctx, s, s.Spec.Base.Tree, tree)
		switch {
		case err != nil:
			return err
		case a.json:
			return a.printJSON(struct {
				Mission string `json:"mission"`
				Tree    string `json:"tree"`
				Diff    string `json:"diff"`
			}{id, tree, patch})
		case !raw:
			patch = displayedCode(patch)
		}
		_, err = fmt.Fprint(a.stdout, patch)
		return err
	})
	cmd.Flags().IntVar(&step, "at", -1, "show the workspace after this `step`, against the base")
	cmd.Flags().Lookup("at").DefValue = "0"
	cmd.Flags().BoolVar(&list, "steps", false, "list the steps")
	cmd.Flags().BoolVar(&raw, "raw", false, "print the patch's exact bytes, with nothing masked")
	return cmd
}

func (a *app) showSteps(steps []replay.Step) error {
	if a.json {
		return a.printJSON(append([]replay.Step{}, steps...))
	}
	trees := map[string]string{}
	for _, s := range steps {
		notes := ""
		for _, note := range []string{map[bool]string{true: "changed files"}[s.Tree != trees[s.Task] && s.Answer == ""], map[bool]string{true: "failed"}[s.Failed], s.Answer} {
			if note != "" {
				notes += " [" + note + "]"
			}
		}
		trees[s.Task] = s.Tree
		fmt.Fprintf(a.stdout, "%4d  %s  %s%s\n", s.Number, s.Task, text.Line(s.Did, 100), paint(a.stdout, a.env, dim, notes))
	}
	return nil
}
