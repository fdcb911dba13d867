package cli

import (
	"context"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/toolchain"
	"github.com/r1/r1/tools/internal/operator"
)

// attendFlags say how a mission that a command sets going is seen through.
type attendFlags struct {
	sandbox, notify string
	detach          bool
}

func (f *attendFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.detach, "detach", false, "leave the mission running in the background, and print its ID")
	cmd.Flags().StringVar(&f.notify, "notify", "",
		"shell `command` to run on every ending or question, with the mission as JSON on its input (default: $R1_NOTIFY)")
}

// start submits a request, and sees its mission through.
func (a *app) start(ctx context.Context, req operator.Request) error {
	toolchains := sync.OnceValue(func() *toolchain.Host { return toolchain.Discover(a.env) })
	if a.serverURL == "" { // Start-up meets its target only if these two go on while the bus starts.
		var early sync.WaitGroup
		defer early.Wait()
		early.Go(func() { toolchains() })
		early.Go(func() { _, _ = a.machine().Sandbox(ctx, req.Sandbox) }) // The result is kept for whoever asks next.
	}
	if err := a.connect(ctx); err != nil {
		return err
	}
	if a.home != nil {
		a.home.Toolchains = toolchains
	}
	id, err := a.operator.Submit(ctx, req)
	if err != nil {
		return err
	}
	if a.attend.detach && req.Notify != "" && a.operator.Home == nil {
		a.warn("nothing here will see the mission end, so --notify does nothing; the server has its own webhook")
	}
	return a.seeThrough(ctx, id, 0)
}

// seeThrough shows a mission from after an event until it ends, and reports it. With --detach it only reports it.
func (a *app) seeThrough(ctx context.Context, id string, after int) error {
	if a.attend.detach {
		if err := a.operator.Detach(ctx, id); err != nil {
			return err
		}
		return a.detached(ctx, id)
	}
	s, err := a.follow(ctx, id, after)
	if err != nil {
		return err
	}
	if a.wantsPlan(ctx, s) {
		return a.approve(ctx, s, "")
	}
	return a.finish(ctx, s)
}

// follow shows a mission's progress from after an event, until it is no longer running.
func (a *app) follow(ctx context.Context, id string, after int) (*mission.State, error) {
	view := a.startProgress(after)
	defer view.stop()
	return a.operator.Follow(ctx, id, a.attend.sandbox, view.saw)
}

// finish concludes a mission that this command was seeing through. One that was paused did not get to run.
func (a *app) finish(ctx context.Context, s *mission.State) error {
	err := a.conclude(ctx, s)
	if s.Status() == contracts.Paused {
		a.exit = exitFailed
	}
	return err
}

// conclude delivers a mission's branches, shows it, and gives notice of its ending.
func (a *app) conclude(ctx context.Context, s *mission.State) error {
	return a.operator.Conclude(ctx, s, func(r operator.Report) error {
		return a.showReport(a.operator.Lingering(ctx), s, report(r))
	})
}

// detached reports a mission that goes on without this command.
func (a *app) detached(ctx context.Context, id string) error {
	const format = "Mission %s is running. Follow it with r1 attach %[1]s, or end it with r1 cancel %[1]s."
	if !a.json {
		return a.say(fmt.Sprintf(format, id))
	}
	s, err := a.operator.State(ctx, id)
	if err != nil {
		return err
	}
	return a.confirmed(ctx, s, format, id)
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

// attendCommand is the background half of --detach.
func (a *app) attendCommand() *cobra.Command {
	cmd := &cobra.Command{Use: operator.AttendCommand + " ID SANDBOX", Hidden: true, Args: exactly(2)}
	cmd.RunE = a.withHome(func(ctx context.Context, args []string) error {
		s, err := a.operator.Follow(ctx, args[0], args[1], nil)
		if err != nil {
			return err
		}
		return a.conclude(ctx, s)
	})
	return cmd
}
