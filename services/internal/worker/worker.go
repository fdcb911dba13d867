package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/telemetry"
)

// Queues is what a worker needs of the bus.
type Queues interface {
	journal.Ledger
	Tickets(bus.Queue) func(context.Context) (*bus.Held, error)
	Waiting(context.Context, bus.Queue) (uint64, error)
}

// Worker does the work in one queue. On a server that is a role's queue, which the service's replicas share. For a
// mission on a checkout it is the mission's own queue, and one worker has every service.
type Worker struct {
	Bus      Queues
	Queue    bus.Queue
	Services []Service
	Join     OpenEnv
	// Slots is how many pieces of work it takes at once.
	Slots int
	// Drain is how long that work gets to reach a resting point when the worker stops.
	Drain time.Duration
	// Stalled, if it is set, hears of each fault that holds work up. The worker itself keeps trying.
	Stalled func(error)

	// underWay joins a ticket that is delivered again to the attempt that already has it.
	underWay singleflight.Group
}

// ErrDrained is how a handler gives its work back, unfinished and with nothing under way.
var ErrDrained = errors.New("the service is stopping")

var (
	errOvertaken = errors.New("another worker has the lease")
	errAmended   = errors.New("the mission has been amended")
)

const (
	sweepEvery = 10 * time.Second
	retryAfter = 3 * time.Second
)

// Run takes tickets until ctx ends, and then drains. It outlasts any fault of the bus.
func (w *Worker) Run(ctx context.Context) {
	jobs, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abort(nil)
	var running sync.WaitGroup
	running.Go(func() { w.sweep(ctx) })

	telemetry.JobSlots.WithLabelValues(string(w.Queue.Role)).Set(float64(w.Slots))
	slots := semaphore.NewWeighted(int64(w.Slots))
	next := w.Bus.Tickets(w.Queue)
	for slots.Acquire(ctx, 1) == nil {
		held, err := next(ctx)
		if err != nil {
			_ = clock.Pause(ctx, 200*time.Millisecond) // The loop ends with ctx.
		}
		if held == nil {
			slots.Release(1)
			continue
		}
		running.Go(func() {
			defer slots.Release(1)
			w.take(jobs, ctx.Done(), held)
		})
	}

	deadline := time.AfterFunc(w.Drain, func() { abort(ErrDrained) })
	defer deadline.Stop()
	running.Wait()
}

// sweep keeps asking the ledger to queue the due work again, in case a ticket or the whole queue was lost.
func (w *Worker) sweep(ctx context.Context) {
	for {
		answer, err := w.Bus.Ask(ctx, bus.DispatchSubject, []byte(w.Queue.Mission))
		if answer.Error != "" {
			err = errors.New(answer.Error)
		}
		if err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "the ledger has not queued the due work", "error", err)
			w.stall(err)
		}
		if waiting, err := w.Bus.Waiting(ctx, w.Queue); err == nil {
			telemetry.JobsWaiting.WithLabelValues(string(w.Queue.Role)).Set(float64(waiting))
		}
		if clock.Pause(ctx, sweepEvery) != nil {
			return
		}
	}
}

func (w *Worker) stall(err error) {
	if w.Stalled != nil {
		w.Stalled(err)
	}
}

func (w *Worker) handler(kind mission.Kind) Handler {
	for _, s := range w.Services {
		if handler := s.Handlers[kind]; handler != nil {
			return handler
		}
	}
	return nil
}

// take does a ticket's work, and tells the queue what became of it.
func (w *Worker) take(ctx context.Context, draining <-chan struct{}, held *bus.Held) {
	work := mission.ParseWork(held.Work)
	handler := w.handler(work.Kind)
	if handler == nil {
		held.Done()
		return
	}
	ctx = telemetry.As(ctx, string(work.Kind.Role()))
	env, leave, err := w.Join(ctx, held.Mission)
	if err != nil {
		w.giveBack(ctx, held, retryAfter, err)
		return
	}
	defer leave()

	ctx = telemetry.In(ctx, held.Mission, env.Journal.State().TraceParent)
	_, err, _ = w.underWay.Do(fmt.Sprint(held.Ticket), func() (any, error) {
		return nil, attend(ctx, Job{Env: env, Work: work, round: held.Round, draining: draining}, handler)
	})
	switch {
	case err == nil:
		held.Done()
	case errors.Is(err, errOvertaken): // The ticket is the other worker's now.
		held.Forget()
	case errors.Is(err, errAmended): // Whoever takes the ticket next needs a new Env.
		held.Return(0)
		w.stall(err)
	default:
		// A disk with some room, but too little, passes for healthy. Waiting ever longer makes the starts last.
		fruitless := min(max(env.Journal.State().Job(work).Starts-1, 0), maxStarts)
		w.giveBack(ctx, held, retryAfter<<fruitless, err)
	}
}

func (w *Worker) giveBack(ctx context.Context, held *bus.Held, delay time.Duration, cause error) {
	if errors.Is(cause, ErrDrained) {
		held.Return(0)
		return
	}
	slog.ErrorContext(ctx, "the work goes back to the queue", "work", held.Work, "error", cause)
	held.Return(delay)
	w.stall(fmt.Errorf("%s: %w", held.Work, cause))
}

// attend makes attempts like the one given for as long as its work is due. Each failure is counted in the log, which
// ends the loop.
func attend(ctx context.Context, like Job, handler Handler) error {
	if err := like.Journal.Sync(ctx); err != nil {
		return err
	}
	for like.due(like.State()) {
		job := like
		if job.Draining() {
			return ErrDrained
		}
		if job.outdated() {
			return errAmended
		}
		err := job.run(ctx, handler)
		if errors.Is(err, mission.ErrStale) {
			err = job.afterRefusal(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// afterRefusal catches up with the log after the ledger has refused an event as stale. It returns errOvertaken if that
// was because another worker took the work over.
func (j *Job) afterRefusal(ctx context.Context) error {
	err := j.Journal.Sync(ctx)
	if s := j.State(); j.leased && j.due(s) && s.Job(j.Work).Epoch > j.epoch {
		return errOvertaken
	}
	return err
}
