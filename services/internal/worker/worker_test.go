package worker_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/services/host/hosttest"
	"github.com/r1/r1/services/internal/worker"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

const fixAnswer = "goal: make the answer 42\nchecks: [grep -qx 42 answer.txt]\n"

func newHost(t *testing.T, variables ...string) *hosttest.Host {
	t.Parallel()
	executor := scripted.Turns(scripted.Write("answer.txt", "42\n"), scripted.Done("Correct it"))
	return hosttest.New(t, map[string]string{"answer.txt": "41\n"}, executor, variables...)
}

// planWith has a handler make the first attempts at a mission's plan, and the real planner any after those.
func planWith(h *hosttest.Host, attempts int32, handler worker.Handler) {
	handlers := h.Home.Services[contracts.Planner].Handlers
	planner := handlers[mission.Plan]
	var made atomic.Int32
	handlers[mission.Plan] = func(ctx context.Context, j *worker.Job) error {
		if made.Add(1) > attempts {
			return planner(ctx, j)
		}
		return handler(ctx, j)
	}
}

func returns(err error) worker.Handler {
	return func(context.Context, *worker.Job) error { return err }
}

// waiter is a handler that does nothing until it is told to stop.
type waiter struct {
	started chan *worker.Job
	stopped chan error
}

func newWaiter() waiter { return waiter{make(chan *worker.Job, 1), make(chan error, 1)} }

func (w waiter) handle(ctx context.Context, j *worker.Job) error {
	w.started <- j
	<-ctx.Done()
	w.stopped <- context.Cause(ctx)
	return ctx.Err()
}

func failures(h *hosttest.Host, id string) []contracts.WorkFailed {
	return hosttest.Logged[contracts.WorkFailed](h, id)
}

func TestAFailureIsRecordedWithoutCredentialsAndTriedAgain(t *testing.T) {
	h := newHost(t, "DB_PASSWORD=correct-horse")
	planWith(h, 1, returns(errors.New("cannot log in with correct-horse")))
	failed := failures(h, h.Ends(contracts.Verified, fixAnswer, lend("DB_PASSWORD")).Mission)
	hosttest.Equal(t, "failures", len(failed), 1)
	hosttest.Equal(t, "the reason", failed[0].Reason, "plan failed: cannot log in with [redacted DB_PASSWORD]")
}

func lend(variable string) hosttest.Option {
	return func(s *contracts.Submission) { s.Env = []string{variable} }
}

func TestWorkThatKeepsFailingEndsTheMission(t *testing.T) {
	h := newHost(t)
	planWith(h, math.MaxInt32, func(context.Context, *worker.Job) error { panic("a slip") })
	h.Contains(hosttest.Why(h.Ends(contracts.Failed, fixAnswer)), "r1 has a bug", "a slip")
}

func TestAStopIsNotTriedAgainUntilTheMissionIsResumed(t *testing.T) {
	h := newHost(t)
	planWith(h, 1, returns(worker.Stopf(contracts.Blocked, "it needs a printer")))
	m := h.Ends(contracts.Blocked, fixAnswer)
	hosttest.Equal(t, "the reason", hosttest.Why(m), "it needs a printer")
	h.EndsAfter(contracts.Verified, m.Mission, missions.Resume{})
}

func TestAnOutageIsNoFailureOfTheMission(t *testing.T) {
	h := newHost(t)
	planWith(h, 1, returns(fmt.Errorf("write the plan: %w", syscall.ENOSPC)))
	id := h.Submit(fixAnswer)
	if _, err := h.TryAttend(id); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("got %v", err)
	}
	hosttest.Equal(t, "the status afterwards", h.Attend(id).Status, contracts.Verified)
	hosttest.Equal(t, "failures", len(failures(h, id)), 0)
}

// takeLease does what another worker would, to start on a mission's plan.
func takeLease(h *hosttest.Host, id string, epoch int) {
	h.Helper()
	j, err := h.Home.Ledger().Read(h.Context(), id, nil)
	h.Must(err)
	lease := journal.Lease{Work: string(mission.Plan), Epoch: epoch}
	h.Must(j.Append(h.Context(), h.Home.Keys[contracts.Planner], lease, contracts.WorkStarted{}))
}

func TestAJobEndsWhenAnotherWorkerTakesItsLease(t *testing.T) {
	h, w := newHost(t), newWaiter()
	planWith(h, 1, w.handle)
	id := h.Submit(fixAnswer)
	ends := h.Start(id)
	job := <-w.started
	takeLease(h, id, 2)
	hosttest.Equal(t, "why it stopped", <-w.stopped, mission.ErrStale)
	if err := job.Emit(t.Context(), contracts.ModelRequested{}); !errors.Is(err, mission.ErrStale) {
		t.Errorf("an event under the old lease: %v", err)
	}
	h.Order(id, missions.Cancel{})
	ends(contracts.Cancelled)
	hosttest.Equal(t, "failures", len(failures(h, id)), 0)
}

func TestWorkThatLosesEveryWorkerIsGivenUp(t *testing.T) {
	h := newHost(t)
	id := h.Submit(fixAnswer)
	for epoch := range 8 {
		takeLease(h, id, epoch+1)
	}
	m := h.Attend(id)
	hosttest.Equal(t, "the status", m.Status, contracts.Failed)
	h.Contains(hosttest.Why(m), "8 workers in a row were lost")
}

func TestAJobEndsAtTheTimeLimit(t *testing.T) {
	h := newHost(t)
	planWith(h, 1, newWaiter().handle)
	m := h.Ends(contracts.OverBudget, fixAnswer, func(s *contracts.Submission) { s.Budget.Minutes = 0.01 })
	h.Contains(hosttest.Why(m), "the time limit of 600ms is used up")
}

func TestANewTimeLimitReachesTheRunningJob(t *testing.T) {
	h, w := newHost(t), newWaiter()
	planWith(h, 1, w.handle)
	h.Serve("")
	id := h.Submit(fixAnswer)
	ends := h.Start(id)
	<-w.started
	h.Order(id, missions.Resume{Resumption: contracts.Resumption{Limits: contracts.Limits{Minutes: 0.01}}})
	h.Contains(hosttest.Why(ends(contracts.OverBudget)), "time limit of 600ms")
}

// run starts a worker for the planner's queue. Stop returns once that has drained.
func run(h *hosttest.Host, w *worker.Worker) (stop func()) {
	w.Bus = h.Home.Bus
	w.Queue = bus.Queue{Role: contracts.Planner}
	w.Services = []worker.Service{h.Home.Services[contracts.Planner]}
	envs, closeEnvs, err := h.Home.ServedEnvs(nil)
	h.Must(err)
	w.Join = envs.Join
	ctx, cancel := context.WithCancel(h.Context())
	var running sync.WaitGroup
	running.Go(func() { w.Run(ctx) })
	stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		closeEnvs()
	})
	h.Cleanup(stop)
	return stop
}

func TestAWorkerTakesNoMoreTicketsThanItHasSlots(t *testing.T) {
	h, w := newHost(t), waiter{make(chan *worker.Job, 3), make(chan error, 3)}
	planWith(h, 3, w.handle)
	h.Serve("")
	for range 3 {
		h.Submit(fixAnswer)
	}
	run(h, &worker.Worker{Slots: 2})
	first := <-w.started
	<-w.started
	waiting, err := h.Home.Bus.Waiting(t.Context(), bus.Queue{Role: contracts.Planner})
	h.Must(err)
	hosttest.Equal(t, "tickets that wait", waiting, 1)

	h.Order(first.Journal.ID(), missions.Pause{})
	hosttest.Equal(t, "why the first job stopped", <-w.stopped, mission.ErrStale)
	<-w.started
}

func TestAWorkerThatStopsHandsItsWorkToAnother(t *testing.T) {
	h, w := newHost(t), newWaiter()
	planWith(h, 1, w.handle)
	h.Serve("")
	id := h.Submit(fixAnswer)
	stop := run(h, &worker.Worker{Slots: 1, Drain: 50 * time.Millisecond})
	job := <-w.started
	hosttest.Equal(t, "draining while at work", job.Draining(), false)
	stop()
	hosttest.Equal(t, "draining once stopped", job.Draining(), true)
	hosttest.Equal(t, "why the job stopped", <-w.stopped, worker.ErrDrained)

	hosttest.Equal(t, "the status under other workers", h.Attend(id).Status, contracts.Verified)
	hosttest.Equal(t, "failures", len(failures(h, id)), 0)
}

func TestJobsShareTheirMissionsEnv(t *testing.T) {
	h := newHost(t)
	var opened, released atomic.Int32
	envs := worker.NewEnvs(func(ctx context.Context, id string) (*worker.Env, func(), error) {
		if opened.Add(1) == 1 {
			return nil, nil, errors.New("the store is away")
		}
		j, err := h.Home.Ledger().Read(ctx, id, nil)
		return &worker.Env{Journal: j}, func() { released.Add(1) }, err
	})
	id := h.Submit(fixAnswer)
	_, _, err := envs.Join(t.Context(), "../"+id)
	h.Contains(fmt.Sprint(err), "not a mission ID")
	_, _, err = envs.Join(t.Context(), id)
	h.Contains(fmt.Sprint(err), "the store is away")

	first, leaveFirst, err := envs.Join(t.Context(), id)
	h.Must(err)
	leaveFirst()
	second, leaveSecond, err := envs.Join(t.Context(), id)
	h.Must(err)
	leaveSecond()
	hosttest.Equal(t, "the Env of a later job", second, first)

	h.Order(id, missions.Cancel{})
	testenv.Eventually(t, "the Env of the ended mission is released", func() bool { return released.Load() == 1 })
	envs.Close()
	hosttest.Equal(t, "releases", released.Load(), 1)
}
