package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
)

const attendName = "__attend"

// self returns a command that runs this program again.
func (a *app) self(ctx context.Context, args ...string) (*exec.Cmd, error) {
	program, err := os.Executable()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Args[0], cmd.Env = "r1", a.env
	return cmd, err
}

// attendFlags adds the flags for a mission that nobody watches.
func (a *app) attendFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&a.detach, "detach", false, "leave the mission running in the background, and print its ID")
	flags.StringVar(&a.notices.command, "notify", "", "shell `command` to run on every ending or question, with the mission as JSON on its input (default: $R1_NOTIFY)")
}

// handOver returns once a process in the background is working on a mission.
func (a *app) handOver(ctx context.Context, j *journal.Journal, sandboxName string) error {
	id := j.ID()
	worker, err := a.self(context.WithoutCancel(ctx), attendName, id, sandboxName, "--server=")
	worker.SysProcAttr = (&syscall.SysProcAttr{Setsid: true})
	if err == nil {
		err = worker.Start()
	}
	if err != nil {
		return fmt.Errorf("%w; continue with r1 resume %s", err, id)
	}
	ended := make(chan error, 1)
	go func() { ended <- worker.Wait() }()
	for !a.home.Attended(id) && len(ended) == 0 && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	if err := j.Sync(ctx); err != nil {
		return err
	}
	if len(ended) > 0 && j.State().Status() == contracts.Running {
		return fmt.Errorf("the background process ended at once (%w); r1 resume %s shows why", <-ended, id)
	}
	return nil
}

// detached reports a mission that goes on without this command.
func (a *app) detached(ctx context.Context, id string) error {
	if !a.json {
		return a.say(fmt.Sprintf("Mission %s is running. Follow it with r1 attach %[1]s, or end it with r1 cancel %[1]s.", id))
	}
	j, err := a.read(ctx, id)
	if err == nil {
		err = a.show(ctx, j.State())
	}
	a.exit = exitOK
	return err
}

// attendCommand is the background half of --detach.
func (a *app) attendCommand() *cobra.Command {
	return &cobra.Command{Use: attendName + " ID SANDBOX", Hidden: true, Args: exactly(2), RunE: a.withHome(func(ctx context.Context, args []string) error {
		release, err := a.home.Attend(ctx, args[0])
		if err != nil {
			return err
		}
		defer release()
		j, err := a.read(ctx, args[0])
		if err != nil {
			return err
		}
		box, err := a.prepare(ctx, j.State().Spec, j.State().Checkout, args[1])
		if err == nil {
			err = a.home.Run(ctx, j, box)
		}
		if err != nil {
			return err
		}
		return a.conclude(context.WithoutCancel(ctx), j.State())
	})}
}
