package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
)

func (a *app) pauseCommand() *cobra.Command {
	const short = "Stop a mission and its clock, until r1 resume"
	return a.missionCommand("pause", short, func(ctx context.Context, id string) error {
		s, err := a.operator.Pause(ctx, id)
		if err != nil {
			return err
		}
		through := ""
		if a.operator.Home != nil && !a.operator.RunsHere(s) {
			through = " --server URL"
		}
		return a.confirmed(ctx, s, "Mission %s is paused. Continue it with r1 resume %[1]s%s.", id, through)
	})
}

func (a *app) cancelCommand() *cobra.Command {
	const short = "End a mission for good, keeping its work on a branch"
	return a.missionCommand("cancel", short, func(ctx context.Context, id string) error {
		s, err := a.operator.Cancel(ctx, id)
		if err != nil {
			return err
		}
		return a.concludeDecided(ctx, s)
	})
}

func (a *app) steerCommand() *cobra.Command {
	var task string
	cmd := &cobra.Command{
		Use:   "steer ID TEXT",
		Short: "Tell a mission's agents something, from their next turn",
		Long: "Tell a mission's agents something, from their next turn.\n" +
			"The critic and the receipt have it too, and the checks stay as they are.",
		Example:           `  r1 steer latest "keep the public API as it is"`,
		Args:              exactly(2),
		ValidArgsFunction: a.completeID,
		RunE: action(func(ctx context.Context, args []string) error {
			s, err := a.findState(ctx, args[0])
			if err != nil {
				return err
			}
			s, err = a.operator.Order(ctx, s.ID, missions.Steer{Text: a.operator.Words(s, args[1]), Task: task})
			if err != nil {
				return fmt.Errorf("cannot steer: %w", err)
			}
			return a.confirmed(ctx, s, "The agent will hear that %s.", a.whenHeard(s, task))
		}),
	}
	cmd.Flags().StringVar(&task, "task", "", "tell only the agent of the task with this `ID`")
	return cmd
}

// whenHeard says when the agent of a task, or of any, will hear an operator's word.
func (a *app) whenHeard(s *mission.State, task string) string {
	atWork := func(t mission.Task) bool { return !t.Accepted && t.Claim == nil && cmp.Or(task, t.ID) == t.ID }
	switch {
	case s.AwaitsPlan():
		return "after r1 approve " + s.ID
	case s.Status() != contracts.Running || a.operator.Stranded(s):
		return "after r1 resume " + s.ID
	case s.Tasks != nil && !slices.ContainsFunc(s.Tasks, atWork):
		return "once the checks have run; its work then comes back from the gate"
	}
	return "on its next turn"
}
