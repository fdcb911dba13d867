// Package provider speaks Anthropic's Messages, also on Bedrock and Vertex, and OpenAI's Responses and Chat
// Completions. A request is one HTTP POST, and the wire package reads the reply.
package provider

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
)

type client struct {
	route
	model, key string
	// credentials and address name what to check when the provider refuses, or is not there.
	credentials, address string
}

func newClient(model string, e endpoint) *client {
	prefix := strings.ToUpper(e.owner)
	return &client{model: model, key: e.key, credentials: prefix + "_API_KEY", address: prefix + "_BASE_URL"}
}

// Open returns a client for a model named PROVIDER/NAME. It asks no model.
func Open(model string, getenv func(string) string) (llm.Client, error) {
	if err := llm.ValidName(model); err != nil {
		return nil, err
	}
	const access = " credentials, and their access to the model"
	provider, name, _ := strings.Cut(model, "/")
	switch provider {
	case "bedrock":
		r, err := bedrockRoute(name, getenv)
		return &client{route: r, model: model, credentials: "your AWS" + access, address: "AWS_REGION"}, err
	case "vertex":
		r, err := vertexRoute(name, getenv)
		return &client{route: r, model: model, credentials: "your Google" + access, address: "CLOUD_ML_REGION"}, err
	}
	e, err := findEndpoint(llm.Owner(model), getenv)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", model, err)
	}
	c := newClient(model, e)
	switch {
	case provider == "anthropic":
		c.route = anthropicRoute(name, e)
	case provider == "openai-responses" || e.base == openAIBase:
		c.route = openAIRoute(wire.Responses, e, func(req llm.Request) any { return responsesParams(name, req) })
	default:
		c.route = openAIRoute(wire.Chat, e, func(req llm.Request) any { return chatParams(name, req) })
	}
	return c, nil
}

// output returns a result's text. Providers refuse one that is empty.
func output(result llm.Part) string { return cmp.Or(result.Text, "(no output)") }

var (
	errIdle    = fmt.Errorf("the reply stalled for %v", wire.IdleLimit)
	errTooLong = fmt.Errorf("the reply ran past %d MiB", wire.MaxReply>>20)
)

func (c *client) Complete(parent context.Context, req llm.Request) (llm.Reply, error) {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	idle := clock.AfterFunc(wire.IdleLimit, func() { cancel(errIdle) })
	defer idle.Stop()
	reader, size := c.protocol.Reader(), 0
	body, err := c.send(ctx, req)
	if err == nil {
		err = reader.Gather(body, func(bytes int) {
			idle.Reset(wire.IdleLimit)
			size += bytes
			if size > wire.MaxReply {
				cancel(errTooLong)
			}
		})
	}
	reply := reader.Reply()
	if size > 0 || err == nil {
		reply = reader.Metered(req, err == nil)
	}
	if failure, ok := errors.AsType[wire.Failure](err); ok {
		err = &apiError{status: http.StatusOK, body: string(failure)}
	}
	switch {
	case err == nil && req.CutShort(reply.Usage.Prompt()):
		return llm.Reply{}, c.cutShort(req, reply.Usage)
	case err == nil:
		nameCalls(reply.Message, req.Messages)
		return reply, nil
	case parent.Err() != nil:
		return llm.Reply{Usage: reply.Usage}, context.Cause(parent)
	}
	failure := c.classify(cmp.Or(context.Cause(ctx), err))
	failure.Usage = reply.Usage
	return llm.Reply{}, failure
}

// nameCalls gives each call an ID of its own. Some servers send none, or the same one every turn.
func nameCalls(reply llm.Message, history []llm.Message) {
	used := map[string]bool{"": true}
	for _, m := range history {
		for _, p := range m.Of(llm.Call) {
			used[p.ID] = true
		}
	}
	for i, p := range reply.Parts {
		if p.Kind != llm.Call {
			continue
		}
		if used[p.ID] {
			p.ID = "call_" + rand.Text()
		}
		used[p.ID] = true
		p.Name = cmp.Or(p.Name, "unnamed")
		p.Text = cmp.Or(strings.TrimSpace(p.Text), "{}")
		reply.Parts[i] = p
	}
}

// arguments returns a call's arguments in a form that any provider takes back: an object with no name twice.
func arguments(call llm.Part) string {
	if strings.HasPrefix(call.Text, "{") && jsontext.Value(call.Text).IsValid() {
		return call.Text
	}
	return "{}"
}
