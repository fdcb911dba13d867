// Package provider speaks Anthropic Messages, also on Bedrock and Vertex, and OpenAI's
// Responses and Chat Completions, through the official SDKs. No other package imports them: they are slow to build.
package provider

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
)

// pooled keeps a connection for each of many missions, where Go's default keeps two.
var pooled = func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 1024, 1024
	return &http.Client{Transport: transport}
}()

// protocol sends a request through an SDK. The reply is left to wire, which takes the odd ones of compatible servers
// too.
type protocol struct {
	wire.Protocol
	send func(context.Context, llm.Request) (*http.Response, error)
}

type client struct {
	protocol
	model string
	// credentials and address name what to check when the provider refuses, or is not there.
	credentials, address string
	key                  string
}

// endpoint is where a provider is, and the key for it.
type endpoint struct{ Base, Key string }

// findEndpoint reads the variables for anthropic or openai.
func findEndpoint(provider string, getenv func(string) string) (endpoint, error) {
	prefix := strings.ToUpper(provider)
	e := endpoint{getenv(prefix + "_BASE_URL"), strings.TrimSpace(getenv(prefix + "_API_KEY"))}
	if u, err := url.Parse(e.Base); e.Base != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return e, fmt.Errorf("%s_BASE_URL is not a URL: write it like http://localhost:8080", prefix)
	}
	if e == (endpoint{}) {
		return e, fmt.Errorf("needs a key: set %s_API_KEY", prefix)
	}
	e.Base = cmp.Or(e.Base, map[string]string{"anthropic": anthropicBase, "openai": openAIBase}[provider])
	return e, nil
}

// anthropicBase is Anthropic's own address.
const anthropicBase = "https://api.anthropic.com"

// Open returns a client for a model named PROVIDER/NAME. It asks no model.
func Open(model string, getenv func(string) string) (llm.Client, error) {
	if err := llm.ValidName(model); err != nil {
		return nil, err
	}
	provider, name, _ := strings.Cut(model, "/")
	switch provider {
	case "bedrock":
		with, err := onBedrock()
		if base := getenv("ANTHROPIC_BEDROCK_BASE_URL"); base != "" {
			with = option.Join(with, option.WithBaseURL(base))
		}
		return &client{protocol: anthropicMessages(name, with), model: model, credentials: "your AWS credentials, and their access to the model", address: "AWS_REGION"}, err
	case "vertex":
		with, err := onVertex(getenv)
		return &client{protocol: anthropicMessages(name, with), model: model, credentials: "your Google credentials, and their access to the model", address: "CLOUD_ML_REGION"}, err
	}
	owner := llm.Owner(model)
	e, err := findEndpoint(owner, getenv)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", model, err)
	}
	c := &client{model: model, key: e.Key, credentials: strings.ToUpper(owner) + "_API_KEY", address: strings.ToUpper(owner) + "_BASE_URL"}
	switch key := cmp.Or(e.Key, "none"); { // Local servers need no key, but the SDKs do.
	case provider == "anthropic":
		c.protocol = anthropicMessages(name, option.Join(option.WithBaseURL(e.Base), option.WithAPIKey(key)))
	case provider != owner || strings.TrimSuffix(e.Base, "/") == openAIBase:
		c.protocol = openAIResponses(name, e.Base, key)
	default:
		c.protocol = chatCompletions(name, e.Base, key)
	}
	return c, nil
}

var (
	errIdle    = fmt.Errorf("the reply stalled for %v", wire.IdleLimit)
	errTooLong = fmt.Errorf("the reply ran past %d MiB", wire.MaxReply>>20)
)

func (c *client) Complete(parent context.Context, req llm.Request) (llm.Reply, error) {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	idle := clock.AfterFunc(wire.IdleLimit, func() { cancel(errIdle) })
	defer idle.Stop()
	reader, size := c.Reader(), 0
	resp, err := c.send(ctx, req) //nolint:bodyclose // Gather closes it.
	if err == nil {
		err = reader.Gather(resp.Body, func(bytes int) {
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

// arguments returns a call's arguments in a form that a provider takes back.
func arguments(call llm.Part) string {
	if strings.HasPrefix(call.Text, "{") && json.Valid([]byte(call.Text)) {
		return call.Text
	}
	return "{}"
}
