package telemetry

import (
	"context"
	"io"
	"log/slog"

	"go.opentelemetry.io/otel/trace"

	"github.com/r1/r1/libs/secret"
)

// Logger returns a logger of JSON lines, each with its context's service, mission and trace, and with no credential.
func Logger(out io.Writer, level slog.Level, held secret.Held) *slog.Logger {
	return slog.New(withContext{slog.NewJSONHandler(redacting{out, held}, &slog.HandlerOptions{Level: level})})
}

type redacting struct {
	out  io.Writer
	held secret.Held
}

func (r redacting) Write(line []byte) (int, error) {
	_, err := io.WriteString(r.out, secret.Mask(string(r.held.Redact(line))))
	return len(line), err
}

type withContext struct{ slog.Handler }

func (h withContext) Handle(ctx context.Context, r slog.Record) error {
	if service := value(ctx, serviceKey{}); service != "" {
		r.Add("service", service)
	}
	if mission := value(ctx, missionKey{}); mission != "" {
		r.Add("mission", mission)
	}
	if span := trace.SpanContextFromContext(ctx); span.IsValid() {
		r.Add("trace_id", span.TraceID().String(), "span_id", span.SpanID().String())
	}
	return h.Handler.Handle(ctx, r)
}
