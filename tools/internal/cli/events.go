package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
)

func (a *app) eventsCommand() *cobra.Command {
	var s client.Subscription
	var all bool
	cmd := command("events ID", anyNumber, "Print a mission's log, or every mission's, one CloudEvent per line")
	cmd.ValidArgsFunction = a.completeID
	cmd.Example = "  r1 events latest --follow\n  r1 events --all --type mission.sealed --from-now --follow"
	flags := cmd.Flags()
	flags.BoolVar(&s.Follow, "follow", false, "keep printing until the mission ends")
	flags.BoolVar(&all, "all", false, "print the events of every mission")
	flags.StringSliceVar(&s.Types, "type", nil, "event `type`, or its start, such as verdict; repeatable")
	flags.Uint64Var(&s.After, "after", 0, "start after the event with this `seq`")
	flags.BoolVar(&s.FromNow, "from-now", false, "with --all, leave out what has happened so far")
	cmd.RunE = a.withMissions(func(ctx context.Context, args []string) error {
		switch {
		case all == (len(args) == 1) || len(args) > 1:
			return errors.New("give one mission's ID, or latest, or --all")
		case all && s.After > 0:
			return errors.New("--after counts the events of one mission, so it cannot go with --all; see --from-now")
		case s.FromNow && !all:
			return errors.New("--from-now goes with --all; for one mission, use --after")
		case !all:
			state, err := a.findState(ctx, args[0])
			if err != nil {
				return err
			}
			s.Mission, s.After = state.ID, min(s.After, uint64(state.Seq))
			if s.Follow && state.Sealed == nil && a.operator.Standing(state).Status == contracts.Paused {
				a.warn("nothing is working on this mission, so no event will come before r1 resume " + state.ID)
			}
		}
		err := a.operator.Missions.Events(ctx, s, func(e client.Event) error {
			a.printed = true
			a.printEvent(e.Raw)
			return nil
		})
		if errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	})
	return cmd
}

func (a *app) printEvent(data []byte) { fmt.Fprintln(a.stdout, secret.Mask(text.JSONLine(data))) }
