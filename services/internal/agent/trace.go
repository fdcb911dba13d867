package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/telemetry"
	"github.com/r1/r1/libs/text"
)

// complete calls the model within a span that follows OpenTelemetry's GenAI conventions, and counts the call.
// After an error too, the reply's usage is what the provider may bill for.
func (a *Agent) complete(ctx context.Context, client llm.Client, req llm.Request) (llm.Reply, error) {
	provider, model, _ := strings.Cut(a.Model.Name, "/")
	ctx, span := telemetry.Start(ctx, "chat "+model, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
		attribute.String("gen_ai.operation.name", "chat"), attribute.String("gen_ai.provider.name", provider),
		attribute.String("gen_ai.request.model", model), attribute.Int("gen_ai.request.max_tokens", req.MaxTokens),
		attribute.String("gen_ai.conversation.id", a.Journal.ID()+"/"+a.String()),
	))
	reply, err := client.Complete(ctx, req)
	used, outcome := reply.Usage, "replied"
	if fault, ok := errors.AsType[*llm.Error](err); ok {
		used, outcome = fault.Usage, "failed"
	} else if err != nil {
		used, outcome = cmp.Or(used, contracts.Usage{Input: req.Tokens()}), "interrupted"
	}
	reply.Usage = used
	if err != nil {
		span.SetAttributes(attribute.String("error.type", outcome))
	} else {
		span.SetAttributes(attribute.StringSlice("gen_ai.response.finish_reasons", []string{string(reply.Stop)}))
	}
	usd, role := a.cost(used).USD, string(a.Kind.Role())
	span.SetAttributes(
		attribute.Int("gen_ai.usage.input_tokens", used.Prompt()),
		attribute.Int("gen_ai.usage.output_tokens", used.Output),
		attribute.Int("gen_ai.usage.cache_read.input_tokens", used.CacheRead),
		attribute.Int("gen_ai.usage.cache_creation.input_tokens", used.CacheWrite),
		attribute.Float64("r1.cost.usd", usd),
	)
	telemetry.End(span, err)
	telemetry.ModelCalls.WithLabelValues(role, provider, outcome).Inc()
	telemetry.ModelTokens.WithLabelValues(role, provider, "input").Add(float64(max(0, used.Prompt())))
	telemetry.ModelTokens.WithLabelValues(role, provider, "output").Add(float64(max(0, used.Output)))
	telemetry.ModelUSD.WithLabelValues(role, provider).Add(max(0, usd))
	return reply, err
}

var errToolFailed = errors.New("the tool reported a failure")

// tracedCall is call within a span.
func (a *Agent) tracedCall(ctx context.Context, t *turn, call llm.Part, resumed bool) (Output, error) {
	name := a.tool(call.Name).Name // A model can make up any name.
	ctx, span := telemetry.Start(ctx, strings.TrimSpace("execute_tool "+name), trace.WithAttributes(
		attribute.String("gen_ai.operation.name", "execute_tool"), attribute.String("gen_ai.tool.name", name),
		attribute.String("gen_ai.tool.call.id", text.Head(call.ID, 100)),
	))
	out, err := a.call(ctx, t, call, resumed)
	failure := err
	if errors.Is(err, ErrEnded) {
		failure = nil
	} else if err == nil && out.IsError {
		failure = errToolFailed
	}
	if failure != nil {
		span.SetAttributes(attribute.String("error.type", "tool_error"))
	}
	telemetry.End(span, failure)
	return out, err
}
