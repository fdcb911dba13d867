package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/host"
	"github.com/r1/r1/services/host/provision"
	"github.com/r1/r1/tools/internal/operator"
)

func (a *app) machine() operator.Machine {
	dir, _ := os.Getwd() // Whatever needs the folder says that it has gone.
	return operator.Machine{Env: a.env, Dir: dir, Warn: a.warn, Pulling: a.newPullDisplay().show, Stopping: a.stopping}
}

func (a *app) repository(ctx context.Context) (*git.Repository, error) {
	return a.machine().Repository(ctx)
}

// open returns R1_HOME, which stays open until the program ends. Beside a gateway, it is the installation that the
// gateway serves.
func (a *app) open(ctx context.Context) (home *host.Home, err error) {
	if a.home != nil {
		return a.home, nil
	}
	if a.env.Shared() {
		home, err = host.OpenShared(ctx, a.env, provision.Gateway)
	} else {
		home, err = host.Open(a.env)
	}
	if err != nil {
		return nil, err
	}
	home.Version = buildVersion()
	a.home = home
	a.warn(home.Warnings...)
	return home, nil
}

// connect reaches the missions of the server if one is named, and else those of R1_HOME.
func (a *app) connect(ctx context.Context) (err error) {
	if a.operator != nil {
		return nil
	}
	if a.serverURL != "" {
		a.operator, err = operator.Connect(a.serverURL, a.machine())
		return err
	}
	home, err := a.open(ctx)
	if err == nil {
		a.operator = operator.Of(home, a.machine())
	}
	return err
}

// withMissions returns a command's action that works on R1_HOME or on a server.
func (a *app) withMissions(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := a.connect(cmd.Context()); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
}

// withHome returns a command's action that needs R1_HOME itself.
func (a *app) withHome(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := a.notOnServer(cmd, args); err != nil {
			return err
		}
		return a.withMissions(run)(cmd, args)
	}
}

func (a *app) notOnServer(cmd *cobra.Command, _ []string) error {
	if a.serverURL == "" {
		return nil
	}
	return fmt.Errorf("%s does not work through a server; run it beside the gateway, "+
		"or pass --server '' for this machine's own missions", cmd.CommandPath())
}

// find returns the mission that a name means, here.
func (a *app) find(ctx context.Context, name string) (string, error) {
	if err := a.connect(ctx); err != nil {
		return "", err
	}
	return a.operator.Find(ctx, name)
}

// findState is find, and then reads the mission.
func (a *app) findState(ctx context.Context, name string) (*mission.State, error) {
	id, err := a.find(ctx, name)
	if err != nil {
		return nil, err
	}
	return a.operator.State(ctx, id)
}
