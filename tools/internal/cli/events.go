package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
)

func (a *app) eventsCommand() *cobra.Command {
	var s client.Subscription
	var all bool
	cmd := &cobra.Command{Use: "events ID", Short: "Print a mission's log, or every mission's, one CloudEvent per line", ValidArgsFunction: a.completeID}
	cmd.Example = "  r1 events latest --follow\n  r1 events --all --type mission.sealed --from-now --follow"
	flags := cmd.Flags()
	flags.BoolVar(&s.Follow, "follow", false, "keep printing until the mission ends")
	flags.BoolVar(&all, "all", false, "print the events of every mission")
	flags.StringSliceVar(&s.Types, "type", nil, "event `type`, or its start, such as verdict; repeatable")
	flags.Uint64Var(&s.After, "after", 0, "start after the event with this `seq`")
	flags.BoolVar(&s.FromNow, "from-now", false, "with --all, leave out what has happened so far")
	cmd.RunE = a.withSite(func(ctx context.Context, args []string) (err error) {
		switch {
		case all == (len(args) == 1) || len(args) > 1:
			return errors.New("give one mission's ID, or latest, or --all")
		case all && s.After > 0:
			return errors.New("--after counts the events of one mission, so it cannot go with --all; see --from-now")
		case s.FromNow && !all:
			return errors.New("--from-now goes with --all; for one mission, use --after")
		case mission.Types(s.Types).Vet() != nil:
			return mission.Types(s.Types).Vet()
		case all:
			err = a.printAll(ctx, s)
		default:
			s.Mission, err = a.find(ctx, args[0])
			if err == nil {
				err = a.printLog(ctx, s)
			}
		}
		if errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	})
	return cmd
}

func (a *app) printLog(ctx context.Context, s client.Subscription) error {
	a.printed = true
	j, err := a.site.Read(ctx, s.Mission, func(e journal.Entry, _ *mission.State) {
		if uint64(e.Event.Seq) > s.After && mission.Types(s.Types).Has(e.Event.Type) {
			a.printEvent(e.Data)
		}
	})
	if err != nil || !s.Follow || j.State().Sealed != nil {
		return err
	}
	if !a.attended(j.State()) {
		a.warn("nothing is working on this mission, so no event will come before r1 resume " + s.Mission)
	}
	return await(ctx, j, func(s *mission.State) bool { return s.Sealed != nil })
}

func (a *app) printAll(ctx context.Context, s client.Subscription) error {
	a.printed = true
	if a.server != nil {
		return a.server.Events(ctx, s, func(e client.Event) error { a.printEvent(e.Raw); return nil })
	}
	visit := func(r bus.Record) error {
		if e, err := journal.Decode(r); err == nil && mission.Types(s.Types).Has(e.Event.Type) {
			a.printEvent(r.Data)
		}
		s.After = r.Position
		return nil
	}
	if s.FromNow {
		extent, err := a.home.Bus.Extent(ctx)
		s.After = extent.Last
		if err != nil {
			return err
		}
	}
	if s.Follow {
		return a.home.Bus.Follow(ctx, "*", func() uint64 { return s.After }, visit)
	}
	return a.home.Bus.Read(ctx, "*", s.After, visit)
}

func (a *app) printEvent(data []byte) { fmt.Fprintln(a.stdout, secret.Mask(text.JSONLine(data))) }
