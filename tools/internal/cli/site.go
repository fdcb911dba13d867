package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/result"
	"github.com/r1/r1/services/host"
	"github.com/r1/r1/services/host/provision"
	"github.com/r1/r1/tools/internal/remote"
)

// site is where missions are: in R1_HOME, or on a server.
type site interface {
	Read(ctx context.Context, id string, saw func(journal.Entry, *mission.State)) (*journal.Journal, error)
	Order(ctx context.Context, j *journal.Journal, p contracts.Payload) error
	Files(id string) result.Files
	PublicKeys(ctx context.Context) (attest.Trust, error)
}

var errNoServer = errors.New("say which server with --server URL, or R1_SERVER")

// open returns R1_HOME, which stays open until the program ends. Beside a gateway, it is the installation that the
// gateway serves.
func (a *app) open(ctx context.Context) (_ *host.Home, err error) {
	if a.home != nil {
		return a.home, nil
	}
	var home *host.Home
	if a.env.Shared() {
		home, err = host.OpenShared(ctx, a.env, provision.Gateway)
	} else {
		home, err = host.Open(a.env)
	}
	if err == nil {
		a.home = home
		a.warn(home.Warnings...)
	}
	return a.home, err
}

// connect chooses the site: the server if one is named, and else R1_HOME.
func (a *app) connect(ctx context.Context) error {
	if a.site != nil {
		return nil
	}
	if a.serverURL == "" {
		home, err := a.open(ctx)
		if err == nil {
			a.site = home
		}
		return err
	}
	c, err := client.New(a.serverURL, a.env.Token())
	if err != nil {
		return fmt.Errorf("--server: %w", err)
	}
	if a.env.Token() == "" {
		return errors.New("a server needs a token; set R1_TOKEN to one from r1 token issue")
	}
	dir, err := filepath.Abs(a.env.HomeDir())
	if a.env.HomeDir() == "" {
		err = errors.New("there is nowhere to keep receipts: set R1_HOME or HOME")
	}
	if u, _ := url.Parse(a.serverURL); u.Scheme == "http" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
		a.warn("your token and your code go to " + u.Host + " unencrypted; use https")
	}
	a.server = &remote.Server{Client: c, Dir: dir, Env: a.env}
	a.site = a.server
	return err
}

// withSite returns a command's action that works on R1_HOME or on a server.
func (a *app) withSite(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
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
		return a.withSite(run)(cmd, args)
	}
}

func (a *app) notOnServer(cmd *cobra.Command, _ []string) error {
	if a.serverURL == "" {
		return nil
	}
	return fmt.Errorf("%s does not work through a server; run it beside the gateway, or pass --server '' for this machine's own missions", cmd.CommandPath())
}

// find returns the mission that a name means, here.
func (a *app) find(ctx context.Context, name string) (string, error) {
	if err := a.connect(ctx); err != nil {
		return "", err
	}
	checkout, base := "", ""
	if repo, err := a.repository(ctx); err == nil {
		checkout, base = repo.Root, filepath.Base(repo.Root)
	}
	if a.server != nil {
		return a.server.Find(ctx, name, base)
	}
	a.warnOfLoss(ctx)
	return a.home.Find(ctx, name, checkout)
}

func (a *app) warnOfLoss(ctx context.Context) {
	if loss := a.home.Loss(ctx); loss != nil {
		a.warn(loss.Error() + ", so this may be out of date; see r1 ledger verify")
	}
}

func (a *app) read(ctx context.Context, id string) (*journal.Journal, error) {
	return a.site.Read(ctx, id, nil)
}

// log returns every event of a mission, and the state after them.
func (a *app) log(ctx context.Context, id string) (log []journal.Entry, s *mission.State, err error) {
	j, err := a.site.Read(ctx, id, func(e journal.Entry, _ *mission.State) { log = append(log, e) })
	return log, j.State(), err
}

// attended reports whether anything would work on a mission that is running.
func (a *app) attended(s *mission.State) bool {
	return s.Spec.Served() || a.server != nil || a.home.Attended(s.ID)
}
