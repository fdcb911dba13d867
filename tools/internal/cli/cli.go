// Package cli is r1's command line: flags in, text or JSON out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/project/shim"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/telemetry/export"
	"github.com/r1/r1/services/host"
	_ "github.com/r1/r1/tools/internal/coldstart" // For its effect on start-up.
	"github.com/r1/r1/tools/internal/remote"
	"github.com/r1/r1/tools/internal/terminal"
)

// The exit codes.
const (
	exitOK     = 0
	exitNo     = 1
	exitFailed = 2
	exitReview = 3
)

// clearNoes are the answers by which a server refuses what it has understood.
var clearNoes = []int{http.StatusPaymentRequired, http.StatusForbidden, http.StatusConflict}

// version is set by make dist. Otherwise Go's build information supplies it.
var version string

// app is one run of the program.
type app struct {
	// signalled ends when the process is told to stop.
	signalled context.Context

	// sandboxes holds the choice for each name, and probing waits for any that is made in advance.
	sandboxes sync.Map
	probing   sync.WaitGroup

	env            settings.Environ
	stdout, stderr io.Writer
	json           bool
	// printed is true once standard output has its one JSON value.
	printed bool
	// exports are the reports to write once a mission has ended.
	exports exportFlags
	// detach leaves a mission to run without this command.
	detach  bool
	notices notices
	exit    int
	home    *host.Home
	// site is the server if there is one, and else home.
	site      site
	server    *remote.Server
	serverURL string
}

// Main runs the command line, and returns the exit code.
func Main() int {
	shim.Main()
	bus.HandOverWhenSuspended()
	ctx, stop := untilSignal()
	defer stop()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	a := &app{signalled: ctx, env: os.Environ(), stdout: os.Stdout, stderr: os.Stderr}
	root := a.root()
	flush, err := export.Start(a.env.Get, buildVersion(), a.traceWarner())
	if err != nil {
		a.warn("no trace is sent: " + err.Error())
	}
	err = root.ExecuteContext(ctx)
	if a.home != nil {
		a.home.Close()
	}
	a.probing.Wait() // A probe clears up after itself.
	flush()
	if err == nil {
		return a.exit
	}
	fmt.Fprintln(a.stderr, "r1:", displayed(err.Error()))
	if (a.json || slices.Contains(os.Args, "--json")) && !a.printed {
		_ = a.printJSON(struct {
			Error string `json:"error"`
		}{err.Error()}) // Standard error has it too.
	}
	if denied, _ := errors.AsType[*client.Error](err); errors.As(err, &refusal{}) || isNo(err) || denied != nil && slices.Contains(clearNoes, denied.Status) {
		return exitNo
	}
	if errors.As(err, &undecided{}) {
		return exitReview
	}
	return exitFailed
}

// traceWarner returns how to report that spans were lost. A command says so once.
func (a *app) traceWarner() func(error) {
	var once sync.Once
	return func(err error) {
		if slog.Default().Enabled(context.Background(), slog.LevelError) {
			slog.Warn("spans were lost", "error", err)
		} else {
			once.Do(func() { a.warn("spans were lost: " + err.Error()) })
		}
	}
}

// refusal is an error that is a clear no, and not a failure to run.
type refusal struct{ error }

// undecided is an error that says what a person must review.
type undecided struct{ error }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "r1",
		Short: "Run a coding agent unattended, and get a verified branch or a plain account of why not",
		Long: "r1 runs a coding agent unattended. The model attempts the work, compiled code decides\n" +
			"whether it is done, and a signed receipt proves it.\n\n" +
			"Exit codes: 0 verified or success, 1 a clear no, 2 could not run, 3 needs review.",
		Example:       `  r1 run "fix the failing tests"`,
		Version:       buildVersion(),
		SilenceErrors: true, SilenceUsage: true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON value on standard output")
	root.PersistentFlags().StringVar(&a.serverURL, "server", a.env.Get("R1_SERVER"), "use the team's server at this `URL`, with the token in $R1_TOKEN (default: $R1_SERVER)")
	root.PersistentFlags().Lookup("server").DefValue = ""
	root.SetFlagErrorFunc(flagError)
	cobra.EnableCommandSorting = false
	root.AddCommand(a.runCommand(), a.verifyCommand(), a.resumeCommand(), a.attachCommand(), a.pauseCommand(), a.steerCommand(), a.planCommand(), a.statusCommand(), a.listCommand(), a.eventsCommand(),
		a.decideCommand(true), a.decideCommand(false), a.hiddenCommand(), a.cancelCommand(), a.fetchCommand(), a.applyCommand(), a.prCommand(), a.uiCommand(), a.reportCommand(),
		a.diffCommand(), a.replayCommand(), a.forkCommand(), a.honestyCommand(), a.costCommand(),
		a.receiptCommand(), a.ledgerCommand(), a.keysCommand(), a.gcCommand(), a.antitruncCommand(), a.skillsCommand(), a.trustCommand(),
		a.serveCommand(), a.tokenCommand(), a.provisionCommand(), a.mcpCommand(), a.attendCommand(), a.initCommand(), a.allowCommand(), a.doctorCommand())
	return root
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unknown command %q; see %s --help", args[0], cmd.CommandPath())
		}
		return cmd.Help()
	}}
	cmd.AddCommand(commands...)
	return cmd
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// openFor opens R1_HOME, and gives flags its price table.
func (a *app) openFor(ctx context.Context, models *modelFlags) (_ *host.Home, err error) {
	err = a.connect(ctx)
	if err == nil {
		models.table, err = a.home.Prices()
	}
	return a.home, err
}

func (a *app) repository(ctx context.Context) (*git.Repository, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return git.Open(ctx, dir, a.env)
}

func (a *app) printJSON(value any) error {
	a.printed = true
	return terminal.WriteJSON(a.stdout, value)
}

func (a *app) warn(warnings ...string) { terminal.Warn(a.stderr, a.env, warnings...) }
