package workspace

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/text"
)

type watcherKey struct{}

// Watched returns a context under which a pool reports each slow step that it takes.
func Watched(ctx context.Context, report func(contracts.SetupProgressed)) context.Context {
	return context.WithValue(ctx, watcherKey{}, report)
}

// activity is a step under way. What is written to it is the step's output.
type activity struct {
	// end makes the last report.
	end func()

	mu   sync.Mutex
	tail []byte
}

const (
	maxLine = 200
	maxTail = 4096
	// Reports stay in the log, so the pause between two grows to a share of the time so far.
	leastPause = time.Second
	pauseShare = 20
)

// begin reports that a step has started, and from then on its latest line whenever that has changed.
func begin(ctx context.Context, step string) *activity {
	report, watched := ctx.Value(watcherKey{}).(func(contracts.SetupProgressed))
	if !watched {
		return &activity{end: func() {}}
	}
	a, started := &activity{}, time.Now()
	step = text.Line(step, maxLine)
	seconds := func() float64 { return time.Since(started).Round(time.Millisecond).Seconds() }
	report(contracts.SetupProgressed{Step: step})

	ctx, stop := context.WithCancel(ctx)
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for last := ""; clock.Pause(ctx, max(leastPause, time.Since(started)/pauseShare)) == nil; {
			if line := a.latestLine(); line != last {
				last = line
				report(contracts.SetupProgressed{Step: step, Seconds: seconds(), Line: line})
			}
		}
	})
	a.end = func() {
		stop()
		reporting.Wait()
		report(contracts.SetupProgressed{Step: step, Seconds: seconds(), Ended: true})
	}
	return a
}

func (a *activity) Write(p []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tail = append(a.tail, p[max(0, len(p)-maxTail):]...)
	a.tail = a.tail[max(0, len(a.tail)-maxTail):]
	return len(p), nil
}

func (a *activity) latestLine() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	said := strings.TrimSpace(text.Plain(strings.ReplaceAll(string(a.tail), "\r", "\n")))
	return text.Line(said[strings.LastIndexByte(said, '\n')+1:], maxLine)
}
