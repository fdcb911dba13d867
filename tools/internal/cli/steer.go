package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/host"
)

// words makes an operator's text fit for a mission's log.
func (a *app) words(s *mission.State, said string) string {
	said = strings.TrimSpace(text.Plain(said))
	return host.HeldIn(a.env, s, said).Scrub(said)
}

// order gives an order. One that the rules refuse is a clear no.
func (a *app) order(ctx context.Context, j *journal.Journal, p contracts.Payload) error {
	err := a.site.Order(ctx, j, p)
	if errors.As(err, new(journal.Refusal)) {
		return refusal{err}
	}
	return err
}

// confirmed reports an order that leaves a mission unfinished.
func (a *app) confirmed(ctx context.Context, s *mission.State, format string, args ...any) error {
	if !a.json {
		return a.say(fmt.Sprintf(format, args...))
	}
	err := a.show(ctx, s)
	a.exit = exitOK
	return err
}

func (a *app) pauseCommand() *cobra.Command {
	return a.missionCommand("pause", "Stop a mission and its clock, until r1 resume", func(ctx context.Context, id string) error {
		j, err := a.read(ctx, id)
		if err == nil && j.State().Status() != contracts.Paused {
			err = a.order(ctx, j, contracts.MissionPaused{By: a.env.Operator()})
		}
		if err != nil {
			return fmt.Errorf("cannot pause: %w", err)
		}
		a.awaitRelease(ctx, id)
		return a.confirmed(ctx, j.State(), "Mission %s is paused. Continue it with r1 resume %[1]s.", id)
	})
}

// awaitRelease waits for the process that ran a mission here to let go of it, by when its commands are gone.
func (a *app) awaitRelease(ctx context.Context, id string) {
	for began := time.Now(); a.server == nil && a.home.Attended(id) && ctx.Err() == nil && time.Since(began) < 30*time.Second; {
		time.Sleep(20 * time.Millisecond)
	}
}

func (a *app) steerCommand() *cobra.Command {
	var task string
	cmd := &cobra.Command{
		Use: "steer ID TEXT", Short: "Tell a mission's agents something, from their next turn", Args: exactly(2), ValidArgsFunction: a.completeID,
		Long:    "Tell a mission's agents something, from their next turn. The reviewer and the receipt have it too, and the checks stay as they are.",
		Example: `  r1 steer latest "keep the public API as it is"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			j, err := a.readNamed(ctx, args[0])
			if err != nil {
				return err
			}
			if err := a.order(ctx, j, contracts.AgentSteered{By: a.env.Operator(), Text: a.words(j.State(), args[1]), Task: task}); err != nil {
				return fmt.Errorf("cannot steer: %w", err)
			}
			s, when := j.State(), "on its next turn"
			atWork := func(t mission.Task) bool { return !t.Accepted && t.Claim == nil && cmp.Or(task, t.ID) == t.ID }
			switch {
			case s.AwaitsPlan():
				when = "after r1 approve " + s.ID
			case s.Status() != contracts.Running || !a.attended(s):
				when = "after r1 resume " + s.ID
			case s.Tasks != nil && !slices.ContainsFunc(s.Tasks, atWork):
				when = "once the checks have run; its work then comes back from the gate"
			}
			return a.confirmed(ctx, s, "The agent will hear that %s.", when)
		},
	}
	cmd.Flags().StringVar(&task, "task", "", "tell only the agent of the task with this `ID`")
	return cmd
}
