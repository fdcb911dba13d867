package worker

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/telemetry"
)

// Queues is what a replica needs of the bus.
type Queues interface {
	journal.Ledger
	Tickets(contracts.Role) func(context.Context) (*bus.Held, error)
	Waiting(context.Context, contracts.Role) (uint64, error)
}

// Replica is one of the processes that share a service's work on a server's missions.
type Replica struct {
	Service
	Bus Queues
	// Join returns a mission's Env, which is the caller's until it calls leave.
	Join func(ctx context.Context, id string) (env *Env, leave func(), err error)
	// Slots is how many pieces of work it takes at once. Drain is how long they get to reach a resting point when it
	// stops.
	Slots int
	Drain time.Duration
}

// ErrDrained is how a handler gives its work back, unfinished and with nothing under way.
var ErrDrained = errors.New("the service is stopping")

const (
	sweepEvery = 10 * time.Second
	retryAfter = 3 * time.Second
)

// Run takes tickets until ctx ends, and then drains. It outlasts any fault of the bus.
func (r Replica) Run(ctx context.Context) {
	ctx = telemetry.As(ctx, string(r.Role))
	jobs, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abort(nil)
	var running sync.WaitGroup
	running.Go(func() { r.sweep(ctx) })
	telemetry.JobSlots.WithLabelValues(string(r.Role)).Set(float64(r.Slots))
	slots, next := make(chan struct{}, r.Slots), r.Bus.Tickets(r.Role)
	for ctx.Err() == nil {
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
			continue
		}
		held, err := next(ctx)
		if held == nil {
			<-slots
			if err != nil {
				_ = clock.Pause(ctx, 200*time.Millisecond)
			}
			continue
		}
		running.Go(func() {
			defer func() { <-slots }()
			r.take(jobs, ctx.Done(), held)
		})
	}
	defer time.AfterFunc(r.Drain, func() { abort(ErrDrained) }).Stop()
	running.Wait()
}

// sweep has the ledger queue all due work again, in case a ticket or the whole queue was lost.
func (r Replica) sweep(ctx context.Context) {
	for ; ctx.Err() == nil; _ = clock.Pause(ctx, sweepEvery) {
		answer, err := r.Bus.Ask(ctx, bus.DispatchSubject, nil)
		if answer.Error != "" {
			err = errors.New(answer.Error)
		}
		if err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "the ledger has not queued the due work", "error", err)
		}
		if waiting, err := r.Bus.Waiting(ctx, r.Role); err == nil {
			telemetry.JobsWaiting.WithLabelValues(string(r.Role)).Set(float64(waiting))
		}
	}
}

func (r Replica) take(ctx context.Context, draining <-chan struct{}, held *bus.Held) {
	w := mission.ParseWork(held.Work)
	if r.Handlers[w.Kind] == nil {
		held.Done()
		return
	}
	delay := retryAfter
	env, leave, err := r.Join(ctx, held.Mission)
	if err == nil {
		defer leave()
		ctx = telemetry.In(ctx, held.Mission, env.Journal.State().TraceParent)
		due := func(s *mission.State) bool { return held.Round > 0 && s.Round(w) == held.Round }
		err = attend(ctx, Job{Env: env, Work: w, due: due, draining: draining}, r.Handlers[w.Kind])
		// A disk with some room, but too little, passes for healthy, and so uses up the starts.
		delay <<= min(max(env.Journal.State().Job(w).Starts-1, 0), maxStarts)
	}
	switch {
	case err == nil:
		held.Done()
	case errors.Is(err, errOvertaken): // The ticket is the other worker's now.
		held.Forget()
	case errors.Is(err, ErrDrained):
		held.Return(0)
	default:
		slog.ErrorContext(ctx, "the work goes back to the queue", "work", held.Work, "error", err)
		held.Return(delay)
	}
}
