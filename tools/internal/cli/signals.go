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

	"github.com/r1/r1/tools/internal/operator"
)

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
				cancel(operator.ErrInterrupted)
			}
			cancel(fmt.Errorf("%v: %w", s, context.Canceled))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(errors.New("the program has ended")) }
}

// exitIfNobodyReads ends a process that was told to stop, if its output stays full for long. No context can end a
// write to a pipe, as to a pager that is waiting, and the log already has every step.
func exitIfNobodyReads() {
	for {
		for _, out := range []int{unix.Stdout, unix.Stderr} {
			writable := []unix.PollFd{{Fd: int32(out), Events: unix.POLLOUT}}
			if ready, err := unix.Poll(writable, int(operator.LastWords.Milliseconds())); ready == 0 && err == nil {
				os.Exit(exitFailed)
			}
		}
		time.Sleep(operator.LastWords / 4)
	}
}
