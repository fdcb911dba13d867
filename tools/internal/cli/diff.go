package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/journal/history"
	"github.com/r1/r1/libs/text"
)

func (a *app) diffCommand() *cobra.Command {
	var step int
	var list, raw bool
	cmd := a.missionCommand("diff", "Show a mission's change, or its workspace at any step", func(ctx context.Context, id string) error {
		log, s, err := a.operator.Log(ctx, id)
		if err != nil {
			return err
		}
		steps := history.StepsOf(log).List
		if list {
			return a.showSteps(steps)
		}
		tree := s.Head.Tree
		if step < 0 && s.Sealed != nil {
			tree = s.Sealed.Result.Tree
		} else if at := cmp.Or(step+1, len(steps)+1) - 1; step >= 0 || at > 0 { // A mission under way is shown at its last step.
			then, _, err := history.At(log, at)
			if err != nil {
				return err
			}
			tree = then.Head.Tree
			if at > 0 {
				tree = then.Task(steps[at-1].Task).Latest.Tree
			}
		}
		patch, err := a.operator.Files(id).Diff(ctx, s, s.Spec.Base.Tree, tree)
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

func (a *app) showSteps(steps []history.Step) error {
	if a.json {
		return a.printJSON(append([]history.Step{}, steps...))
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
