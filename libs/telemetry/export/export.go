// Package export sends spans over OTLP, as the standard OTEL_* variables say.
package export

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/r1/r1/libs/telemetry"
)

func endpoint(getenv func(string) string) (address string, on bool) {
	address = cmp.Or(getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), getenv("OTEL_EXPORTER_OTLP_ENDPOINT"))
	exporter := getenv("OTEL_TRACES_EXPORTER")
	on = exporter == "" && address != "" || strings.Contains(exporter, "otlp")
	return address, on && !strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true")
}

// Jaeger returns where traces are shown: at R1_JAEGER_URL, or else on Jaeger's usual port at the host that spans go to.
func Jaeger(getenv func(string) string) string {
	address, on := endpoint(getenv)
	u, err := url.Parse(cmp.Or(address, "http://localhost"))
	if given := getenv("R1_JAEGER_URL"); given != "" || !on || err != nil {
		return strings.TrimRight(given, "/")
	}
	return "http://" + net.JoinHostPort(u.Hostname(), "16686")
}

const (
	// batchDelay is short because a process that is killed loses what it has not sent.
	batchDelay = 200 * time.Millisecond
	flushLimit = 3 * time.Second
)

// Start exports spans until flush is called, if the variables name a collector. One that is slow or away costs only
// spans.
func Start(getenv func(string) string, version string, warn func(error)) (flush func(), err error) {
	if _, on := endpoint(getenv); !on {
		return func() {}, nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	var exporter sdk.SpanExporter
	protocol := cmp.Or(getenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), getenv("OTEL_EXPORTER_OTLP_PROTOCOL"))
	switch protocol {
	case "", "http/protobuf", "http/json":
		exporter, err = otlptracehttp.New(context.Background())
	case "grpc":
		exporter, err = otlptracegrpc.New(context.Background())
	default:
		err = fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q; use http/protobuf or grpc", protocol)
	}
	if err != nil {
		return func() {}, err
	}
	var options []sdk.BatchSpanProcessorOption
	if getenv("OTEL_BSP_SCHEDULE_DELAY") == "" {
		options = append(options, sdk.WithBatchTimeout(batchDelay))
	}
	batch := sdk.NewBatchSpanProcessor(exporter, options...)
	t := &tracers{batch: batch, version: version, made: map[string]trace.Tracer{}}
	telemetry.Tracer = t.of
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), flushLimit)
		defer cancel()
		if err := t.batch.Shutdown(ctx); err != nil {
			warn(err)
		}
	}, nil
}

// tracers gives each service a name of its own, though they share a process.
type tracers struct {
	batch   sdk.SpanProcessor
	version string

	mu   sync.Mutex
	made map[string]trace.Tracer
}

func (t *tracers) of(service string) trace.Tracer {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.made[service] == nil {
		name := attribute.String("service.name", strings.TrimSuffix("r1-"+service, "-"))
		// What it cannot read, it leaves out.
		about, _ := resource.New(context.Background(), resource.WithHost(), resource.WithTelemetrySDK(),
			resource.WithAttributes(name, attribute.String("service.version", t.version)), resource.WithFromEnv())
		provider := sdk.NewTracerProvider(sdk.WithSpanProcessor(t.batch), sdk.WithResource(about), sdk.WithIDGenerator(ids{}))
		t.made[service] = provider.Tracer("github.com/r1/r1")
	}
	return t.made[service]
}

type ids struct{}

func (g ids) NewIDs(ctx context.Context) (id trace.TraceID, _ trace.SpanID) {
	_, _ = rand.Read(id[:]) // It cannot fail.
	return id, g.NewSpanID(ctx, id)
}

func (ids) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	id := telemetry.ReusedID(ctx)
	if !id.IsValid() {
		_, _ = rand.Read(id[:])
	}
	return id
}
