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

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/project/shim"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/telemetry/export"
	"github.com/r1/r1/services/host"
	"github.com/r1/r1/tools/internal/operator"
	"github.com/r1/r1/tools/internal/terminal"
)

// The exit codes.
const (
	exitOK     = 0
	exitNo     = 1
	exitFailed = 2
	exitReview = 3
)

// version is set by make dist. Otherwise Go's build information supplies it.
var version string

// app is one run of the program.
type app struct {
	env            settings.Environ
	stdout, stderr io.Writer
	// stopping ends when the process is told to stop.
	stopping context.Context

	// These are flags that several commands share.
	json      bool
	serverURL string
	exports   exportFlags
	attend    attendFlags

	// home and operator are set once a command has opened or connected to them.
	home     *host.Home
	operator *operator.Operator

	// printed is true once standard output has its one JSON value.
	printed bool
	exit    int
}

// Main runs the command line, and returns the exit code.
func Main() int {
	shim.Main()
	bus.HandOverWhenSuspended()
	ctx, stop := untilSignal()
	defer stop()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	a := &app{stopping: ctx, env: os.Environ(), stdout: os.Stdout, stderr: os.Stderr}
	flush, err := export.Start(a.env.Get, buildVersion(), a.traceWarner())
	if err != nil {
		a.warn("no trace is sent: " + err.Error())
	}
	err = a.root().ExecuteContext(ctx)
	if a.home != nil {
		a.home.Close()
	}
	flush()
	if err == nil {
		return a.exit
	}
	fmt.Fprintln(a.stderr, "r1:", terminal.Displayed(err.Error()))
	if (a.json || slices.Contains(os.Args, "--json")) && !a.printed {
		_ = a.printJSON(contracts.Failure{Error: err.Error()}) // Standard error has it too.
	}
	return exitCodeFor(err)
}

// clearNoes are the answers by which a gateway refuses an order that it has understood.
var clearNoes = []int{http.StatusPaymentRequired, http.StatusForbidden, http.StatusConflict}

func exitCodeFor(err error) int {
	orderRefused := slices.Contains(clearNoes, missions.Status(err)) && !errors.As(err, &operator.NotRun{})
	switch {
	case orderRefused, isNo(err), errors.As(err, &refusal{}), errors.As(err, &operator.NoBranch{}):
		return exitNo
	case errors.As(err, &undecided{}):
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

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
