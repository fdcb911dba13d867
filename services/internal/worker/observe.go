package worker

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/telemetry"
)

func (j *Job) spanName() string { return strings.TrimSpace(string(j.Kind) + " " + j.Task) }

// observe starts an attempt's span, and returns how to log, count and end it.
//
// A worker that is killed cannot end its span, which would cut its steps off from the trace. So the span of
// a shift that the log shows as unfinished is always left to the worker that takes the next.
func (j *Job) observe(ctx context.Context) (_ context.Context, end func(error)) {
	role, start := string(j.Kind.Role()), time.Now()
	ctx, span := telemetry.Start(ctx, j.spanName(), trace.WithAttributes(attribute.String("r1.work", j.String())))
	telemetry.JobsRunning.WithLabelValues(role).Inc()
	slog.InfoContext(ctx, "work started", "work", j.String())
	return ctx, func(err error) {
		outcome := "done"
		s := j.State()
		keptLease := j.leased && s.Job(j.Work).Epoch == j.epoch && !s.Paused && s.Status() != contracts.Cancelled
		switch _, stopped := errors.AsType[*Stop](err); {
		case errors.Is(err, mission.ErrStale) && keptLease:
			err = nil // Its own last event ended it.
		case stopped:
			outcome = "stopped"
		case errors.Is(err, mission.ErrStale):
			outcome, err = "superseded", nil
		case errors.Is(err, ErrDrained):
			outcome = "handed over"
		case err != nil:
			outcome = "failed"
		}
		telemetry.JobsRunning.WithLabelValues(role).Dec()
		telemetry.Jobs.WithLabelValues(role, string(j.Kind), outcome).Inc()
		telemetry.JobSeconds.WithLabelValues(role, string(j.Kind)).Observe(time.Since(start).Seconds())
		if err != nil {
			slog.WarnContext(ctx, "work ended", "work", j.String(), "outcome", outcome, "error", err)
		} else {
			slog.InfoContext(ctx, "work ended", "work", j.String(), "outcome", outcome)
		}
		job, own := s.Job(j.Work), telemetry.Parent(ctx)
		if !j.leased || job.Open.TraceParent != own && job.Relieved != own {
			telemetry.End(span, err)
		}
	}
}
