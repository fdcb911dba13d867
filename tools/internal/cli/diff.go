package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/history"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/tools/internal/terminal"
)

func (a *app) diffCommand() *cobra.Command {
	var step int
	var list, raw bool
	const short = "Show a mission's change, or its workspace at any step"
	cmd := a.missionCommand("diff", short, func(ctx context.Context, id string) error {
		log, s, err := a.operator.Log(ctx, id)
		if err != nil {
			return err
		}
		if list {
			return a.showSteps(history.StepsOf(log).List)
		}
		tree, err := treeAfter(log, s, step)
		if err != nil {
			return err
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

// treeAfter returns the workspace's tree after a step. With no step it is the result, or else the last step's.
func treeAfter(log []journal.Entry, s *mission.State, step int) (string, error) {
	steps := history.StepsOf(log).List
	switch {
	case step >= 0:
	case s.Sealed != nil:
		return s.Sealed.Result.Tree, nil
	case len(steps) == 0:
		return s.Head.Tree, nil
	default:
		step = len(steps)
	}
	then, _, err := history.At(log, step)
	if err != nil {
		return "", err
	}
	if step == 0 {
		return then.Head.Tree, nil
	}
	return then.Task(steps[step-1].Task).Latest.Tree, nil
}
func (a *app) showSteps(steps []history.Step) error {
	if a.json {
		return a.printJSON(append([]history.Step{}, steps...))
	}
	trees := map[string]string{}
	for _, s := range steps {
		notes := ""
		if s.Tree != trees[s.Task] && s.Answer == "" {
			notes += " [changed files]"
		}
		if s.Failed {
			notes += " [failed]"
		}
		if s.Answer != "" {
			notes += " [" + s.Answer + "]"
		}
		trees[s.Task] = s.Tree
		a.printf("%4d  %s  %s%s\n", s.Number, s.Task, text.Line(s.Did, 100), a.paint(terminal.Dim, notes))
	}
	return nil
}
