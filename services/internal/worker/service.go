// Package worker runs a role's handlers on the work that its queue delivers.
// It takes the lease, ends the handler when the work is no longer its own or
// the time is up, and records failures, so that a handler holds only its job.
package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/libs/telemetry"
	"github.com/r1/r1/services/executor/outside"
	"github.com/r1/r1/services/internal/workspace"
)

// Env is what a process gives its services.
type Env struct {
	Bus    *bus.Conn
	Blobs  blob.Store
	Hidden hidden.Store
	Keys   attest.Keyring
	// Journal is the mission that the process works on. Someone must Follow it.
	Journal    *journal.Journal
	Workspaces *workspace.Pool
	// Isolation is what their sandbox enforces.
	Isolation contracts.Isolation
	// Outage returns an error while this machine is unfit for any work.
	Outage func() error
	// Model opens a job's client for a model named PROVIDER/NAME.
	Model func(j *Job, name string) (llm.Client, error)
	// Forward returns the way to a model for the mission's other agent program.
	Forward func(model string) (wire.Upstream, error)
	// Outside returns the tools of the mission's MCP servers.
	Outside func(context.Context, mission.Work) ([]outside.Tool, error)
	// Effects is the folder of the skills' replay cache. Recorded is set in a replay, and answers in its place.
	Effects  string
	Recorded func(context.Context, mission.Work) (run.World, error)
	// BeforeTurn lets the operator's edits into the log before each prompt is built.
	BeforeTurn func(context.Context) error
	// Reserving is held from deciding on a reservation until it is in the log.
	Reserving sync.Mutex
}

// Handler does a piece of work, and must append the event that ends it.
type Handler func(context.Context, *Job) error

// Service is the work of one role.
type Service struct {
	Role     contracts.Role
	Handlers map[mission.Kind]Handler
}

// Serve does the work of one mission until ctx ends, then waits for its handlers.
func (s Service) Serve(ctx context.Context, env *Env) error {
	ctx, fail := context.WithCancelCause(telemetry.In(telemetry.As(ctx, string(s.Role)), env.Journal.ID(), env.Journal.State().TraceParent))
	var running sync.WaitGroup
	defer running.Wait()
	defer fail(nil)
	var locks workLocks
	// The rules bound how much work is due at once, so every item has a free slot.
	for queue := env.Bus.Queue(s.Role, env.Journal.ID()); ; {
		item, err := queue.Next(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.Role, err)
		}
		w := mission.ParseWork(item.Work)
		running.Go(func() {
			defer item.Done()
			if handler := s.Handlers[w.Kind]; handler != nil {
				locks.once(w, func() {
					job := Job{Env: env, Work: w, due: func(s *mission.State) bool { return s.IsDue(w) }}
					if err := attend(ctx, job, handler); err != nil && !errors.Is(err, errOvertaken) {
						fail(fmt.Errorf("%s: %w", w, err))
					}
				})
			}
		})
	}
}

var errOvertaken = errors.New("another worker has the lease")

// attend makes attempts like the one given for as long as its work is due. Each failure is counted in the log, which
// ends the loop.
func attend(ctx context.Context, like Job, handler Handler) error {
	err := like.Journal.Sync(ctx)
	for err == nil && like.due(like.State()) {
		job := like
		if job.Draining() {
			return ErrDrained
		}
		err = job.run(ctx, handler)
		if !errors.Is(err, mission.ErrStale) {
			continue
		}
		err = job.Journal.Sync(ctx)
		if job.leased && job.due(job.State()) && job.State().Job(job.Work).Epoch > job.epoch {
			return errOvertaken
		}
	}
	return err
}

// workLocks keeps one process from doing a piece of work twice at once.
type workLocks struct {
	mu sync.Mutex
	// again holds the work under way, and whether it was asked for once more meanwhile.
	again map[mission.Work]bool
}

func (l *workLocks) once(w mission.Work, do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.again == nil {
		l.again = map[mission.Work]bool{}
	}
	_, busy := l.again[w]
	l.again[w] = true
	if busy {
		return
	}
	for l.again[w] {
		l.again[w] = false
		l.mu.Unlock()
		do()
		l.mu.Lock()
	}
	delete(l.again, w)
}
