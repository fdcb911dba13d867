package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var errInterrupted = fmt.Errorf("interrupted: %w", context.Canceled)

// untilSignal returns a context that the first signal ends. A second ends the process at once.
func untilSignal() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		defer signal.Stop(signals)
		select {
		case s := <-signals:
			go exitIfNobodyReads()
			if s == os.Interrupt {
				cancel(errInterrupted)
			}
			cancel(fmt.Errorf("%v: %w", s, context.Canceled))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(errors.New("the program has ended")) }
}

// lastWords is how long r1 waits for another machine once it has been told to stop.
const lastWords = 2 * time.Second

// exitIfNobodyReads ends a process that was told to stop, if its output stays full for lastWords. No context can end a
// write to a pipe, as to a pager that is waiting, and the log already has every step.
func exitIfNobodyReads() {
	for {
		for _, out := range []int{unix.Stdout, unix.Stderr} {
			writable := []unix.PollFd{{Fd: int32(out), Events: unix.POLLOUT}}
			if ready, err := unix.Poll(writable, int(lastWords.Milliseconds())); ready == 0 && err == nil {
				os.Exit(exitFailed)
			}
		}
		time.Sleep(lastWords / 4)
	}
}

// lingering returns a context for tidying up with another machine. It outlasts a signal, but not for long.
func (a *app) lingering(ctx context.Context) context.Context {
	lingering, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	context.AfterFunc(a.signalled, func() {
		time.Sleep(lastWords)
		cancel(context.Cause(a.signalled))
	})
	return lingering
}
