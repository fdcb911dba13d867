package cli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/telemetry"
	"github.com/r1/r1/services/gateway/grants"
	"github.com/r1/r1/services/host/provision"
	"github.com/r1/r1/services/host/server"
)

func (a *app) serveCommand() *cobra.Command {
	var c server.Config
	cmd := a.serving(&c, "serve [SERVICE...]", "Run the services for a team: those named, or all")
	cmd.Long = "Run the services for a team. They are " + strings.Join(provision.Services, ", ") + ".\n" +
		"They keep their state in R1_HOME, or with R1_NATS_URL in NATS and a bucket. R1_TOKEN is the administrator's token."
	cmd.ValidArgs = provision.Services
	cmd.Flags().IntVar(&c.Slots, "slots", 0, "how many pieces of work each service takes at once "+
		"(default: 16 for the executor, one a processor for the verifier, else 64)")
	sandboxFlag(cmd, &c.Sandbox)
	return cmd
}

func (a *app) servePacksCommand() *cobra.Command {
	cmd := a.serving(&server.Config{Services: []string{string(contracts.PackRegistry)}}, "serve", "Run a pack registry")
	cmd.Args = exactly(0)
	return cmd
}

func (a *app) serving(c *server.Config, use, short string) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, PreRunE: notEmpty("listen", "policy", "tls-cert", "tls-key")}
	flags := cmd.Flags()
	flags.StringVar(&c.Listen, "listen", "127.0.0.1:7070", "the `address` to listen on")
	flags.StringVar(&c.TLSCert, "tls-cert", "", "serve HTTPS with the certificate in this `file`")
	flags.StringVar(&c.TLSKey, "tls-key", "", "the `file` of the certificate's key")
	flags.StringVar(&c.Policy, "policy", "",
		"the server's policy `file` (default: server.yaml in ~/.config/r1 or R1_HOME)")
	flags.BoolVar(&c.AnonymousRead, "anonymous-read", false,
		"let anyone search and install packs; publishing still needs a token")
	flags.DurationVar(&c.Drain, "drain", time.Minute, "how long work gets to reach a resting point after SIGTERM")
	cmd.RunE = func(cmd *cobra.Command, services []string) error {
		var level slog.Level
		if level.UnmarshalText([]byte(cmp.Or(a.env.Get("R1_LOG_LEVEL"), "info"))) != nil {
			return fmt.Errorf("R1_LOG_LEVEL is %q; use info, warn or error", a.env.Get("R1_LOG_LEVEL"))
		}
		if c.Slots < 0 || c.Drain < 0 {
			return errors.New("--slots and --drain cannot be negative")
		}
		slog.SetDefault(telemetry.Logger(a.stderr, level, grants.Credentials(a.env)))
		a.printed = true
		c.Env, c.Version = a.env, buildVersion()
		c.Services = append(c.Services, services...)
		return server.Run(cmd.Context(), *c)
	}
	return cmd
}
