// Package telemetry makes r1's spans, logs and metrics. A mission is one trace, whose root its first event names, so
// any process can add to it at any time. Nothing here holds a prompt, a command or an output.
package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
)

// Tracer returns a service's tracer. A program that exports spans replaces it before it starts any.
var Tracer = func(string) trace.Tracer { return noop.Tracer{} }

type (
	serviceKey struct{}
	missionKey struct{}
	reuseKey   struct{}
)

// As returns a context whose spans and logs are a service's.
func As(ctx context.Context, service string) context.Context {
	return context.WithValue(ctx, serviceKey{}, service)
}

func value(ctx context.Context, key any) string {
	s, _ := ctx.Value(key).(string)
	return s
}

const header = "traceparent"

func spanOf(traceParent string) trace.SpanContext {
	carrier := propagation.MapCarrier{header: traceParent}
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), carrier))
}

// In returns a context whose spans and logs are a mission's, under the span that a traceparent names. With none they
// start a trace.
func In(ctx context.Context, mission, traceParent string) context.Context {
	return trace.ContextWithSpanContext(context.WithValue(ctx, missionKey{}, mission), spanOf(traceParent))
}

// Parent returns the traceparent of the current span, or "".
func Parent(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[header]
}

// Start starts a span.
func Start(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	mission := trace.WithAttributes(attribute.String("r1.mission.id", value(ctx, missionKey{})))
	return Tracer(value(ctx, serviceKey{})).Start(ctx, name, append(options, mission)...)
}

// End ends a span, as a failure if there was one.
func End(span trace.Span, err error) {
	if err != nil && span.IsRecording() {
		span.SetStatus(codes.Error, text.Line(err.Error(), 300))
	}
	span.End()
}

// Finish exports a span that another process started and never ended, so that its children stay in the trace.
func Finish(ctx context.Context, name, traceParent string, from, to time.Time) {
	_, span := Start(context.WithValue(ctx, reuseKey{}, spanOf(traceParent).SpanID()), name, trace.WithTimestamp(from))
	span.SetStatus(codes.Error, "the worker was stopped or lost, and another took over")
	span.End(trace.WithTimestamp(to))
}

// ReusedID returns the ID that a span about to start must have, which is valid only within Finish.
func ReusedID(ctx context.Context) trace.SpanID {
	id, _ := ctx.Value(reuseKey{}).(trace.SpanID)
	return id
}

// Link returns the page of a mission's trace in a Jaeger, or "" if there is none.
func Link(jaeger, traceParent string) string {
	if jaeger == "" {
		return ""
	}
	return jaeger + "/trace/" + contracts.TraceID(traceParent)
}
