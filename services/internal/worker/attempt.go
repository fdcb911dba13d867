package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"syscall"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/telemetry"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/workspace"
)

const (
	maxReason = 1500
	// maxStarts bounds work that kills each worker that takes it, and so records no failure.
	maxStarts = 8
)

// run makes one attempt in a span of its own, and records why it failed, if it did. It returns an error only if the
// ticket should go back to the queue.
func (j *Job) run(outer context.Context, handler Handler) error {
	ctx, end := j.observe(outer)
	err := j.lease(outer, ctx)
	if err != nil {
		end(err)
		return err
	}
	err = j.attempt(ctx, handler)
	defer end(err)
	stop, stopped := errors.AsType[*Stop](err)
	switch {
	case err == nil || outer.Err() != nil:
		return context.Cause(outer)
	case errors.Is(err, mission.ErrStale), errors.Is(err, ErrDrained):
		return err
	case stopped:
		stop.Reason = text.Head(stop.Reason, maxReason)
		return j.Emit(ctx, contracts.WorkStopped(*stop))
	case IsOutage(err) || j.Outage() != nil:
		return err // An outage is no fault of the mission's, which waits for it to end.
	}
	return j.Emit(ctx, contracts.WorkFailed{Reason: text.Head(fmt.Sprintf("%s failed: %v", j.Kind, err), maxReason)})
}

// IsOutage reports whether an error comes of a full disk, or of the bus or the object store being away. It says nothing
// of the work that met it.
func IsOutage(err error) bool {
	diskFull := errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
	return diskFull || errors.Is(err, bus.ErrUnreachable) || errors.Is(err, blob.ErrUnreachable)
}

// lease takes the work, if it needs a lease. Outer is the context outside the attempt's span.
func (j *Job) lease(outer, ctx context.Context) error {
	if !j.Kind.Leased() {
		return nil
	}
	s := j.State()
	last := s.Job(j.Work)
	if err := j.fitToStart(ctx, last); err != nil {
		return err
	}
	var started contracts.WorkStarted
	if role := j.Kind.Role(); role == contracts.Executor || role == contracts.Verifier {
		started.Isolation = j.Isolation
	}
	j.epoch = last.Epoch + 1
	if err := j.Emit(ctx, started); err != nil {
		return err
	}
	j.leased = true
	if last.Open.TraceParent != "" && last.Open.TraceParent != s.TraceParent {
		telemetry.Finish(outer, j.spanName(), last.Open.TraceParent, last.Open.Started, last.Open.Last)
	}
	return nil
}

// fitToStart returns an error during an outage, which must use up neither the work's starts nor the one repeat of a
// call that was cut short.
func (j *Job) fitToStart(ctx context.Context, last mission.Job) error {
	if err := j.Outage(); err != nil {
		return err
	}
	if last.Open.Started.IsZero() {
		return nil
	}
	_, err := j.Blobs.Put(ctx, nil)
	return err
}

func (j *Job) attempt(ctx context.Context, handler Handler) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if j.State().Job(j.Work).Starts > maxStarts {
		return Stopf(contracts.Failed, "%d workers in a row were lost during %s; "+
			"see their logs, and whether they run out of memory or disk space", maxStarts, j.spanName())
	}
	if j.leased {
		go j.watch(ctx, cancel)
	}
	report := func(p contracts.SetupProgressed) { _ = j.Emit(ctx, p) } // The work goes on without it.
	err := j.handle(workspace.Watched(ctx, report), handler)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// handle keeps a bug that one mission meets from ending the others in the process.
func (j *Job) handle(ctx context.Context, handler Handler) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("r1 has a bug, so please report this: %v\n%s", cause, debug.Stack())
		}
	}()
	return handler(ctx, j)
}

// watch ends the job when it loses its lease, or the mission runs out of time.
func (j *Job) watch(ctx context.Context, end context.CancelCauseFunc) {
	lost := func(s *mission.State) bool { return !j.due(s) || s.Job(j.Work).Epoch != j.epoch }
	for s := j.State(); !lost(s); {
		limit := s.WorkLimit() // An operator may change it, and so may the plan or a round for missing tests.
		timed, cancel := clock.WithTimeout(ctx, j.Journal.TimeLeft(), outOfTime(s))
		var err error
		s, err = j.Journal.Wait(timed, func(s *mission.State) bool { return lost(s) || s.WorkLimit() != limit })
		cancel()
		if err != nil {
			end(err)
			return
		}
	}
	end(mission.ErrStale)
}

func outOfTime(s *mission.State) error {
	if s.WorkLimit() < s.TimeLimit() {
		return Stopf(contracts.OverBudget, "what is left of the time limit of %v is kept for the review", s.TimeLimit())
	}
	return Stopf(contracts.OverBudget, "the time limit of %v is used up", s.TimeLimit())
}
