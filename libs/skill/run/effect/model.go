package effect

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/libs/text"
)

// DefaultModel is the name by which a skill asks for whichever model its caller has.
const DefaultModel = "default"

// Model is a model with its price.
type Model struct {
	contracts.Model
	llm.Client
}

// minReply is the shortest limit on a reply, in tokens, that is worth paying for.
const minReply = 16

// Ask gets a whole reply for at most some dollars, trying again as the provider's errors allow.
func (m Model) Ask(ctx context.Context, req llm.Request, usd float64) (said string, cost contracts.Cost, err error) {
	for tries := 1; ; tries++ {
		left := usd - cost.USD - float64(req.Tokens())*max(m.Price.Input, m.Price.CacheWrite)/1e6
		req.MaxTokens = m.MaxOutput
		if m.Price.Output > 0 {
			req.MaxTokens = int(min(float64(m.MaxOutput), left*1e6/m.Price.Output))
		}
		if left < 0 || req.MaxTokens < minReply {
			return "", cost, fmt.Errorf("a call of %s would cost more than the %s that is left for it",
				m.Name, text.Dollars(max(0, usd-cost.USD)))
		}
		reply, err := m.Complete(ctx, req)
		fault, failed := errors.AsType[*llm.Error](err)
		if failed {
			reply.Usage = fault.Usage
		}
		cost.USD, cost.Usage = cost.USD+m.Price.Cost(reply.Usage), cost.Add(reply.Usage)
		switch {
		case err == nil && reply.Stop != llm.StopEnd:
			return "", cost, fmt.Errorf("the reply of %s ended by %s, with a limit of %d tokens",
				m.Name, reply.Stop, req.MaxTokens)
		case !failed:
			return reply.Message.Join(llm.Text), cost, err
		}
		wait, again := fault.Backoff(tries, false)
		if !again {
			return "", cost, environment(err)
		}
		if err := clock.Pause(ctx, wait); err != nil {
			return "", cost, err
		}
	}
}

// consult puts the reply in a node's one text field, or else asks for JSON.
func (h Host) consult(ctx context.Context, e run.Effect) (r run.Result, err error) {
	model, err := h.Model(ctx, e.Name)
	if err != nil {
		return r, environment(err)
	}
	req := llm.Request{System: e.System, Messages: []llm.Message{{Parts: []llm.Part{{Kind: llm.Text, Text: e.Text}}}}}
	fields := graph.Names(e.Gives.Fields)
	plain := len(fields) == 1 && e.Gives.Fields[fields[0]].Kind == "string"
	if !plain {
		const demand = "\n\nAnswer with nothing but a JSON object that fits this schema: "
		req.System = strings.TrimSpace(req.System + demand + string(graph.Encode(e.Gives.JSONSchema())))
	}
	said, cost, err := model.Ask(ctx, req, e.MaxUSD)
	r.Cost = cost
	if err != nil {
		return r, err
	}
	if plain {
		r.Value = graph.Record{fields[0]: said}
	} else if r.Value, err = graph.Decode([]byte(Object(said))); err != nil {
		return r, fmt.Errorf("%s did not answer in JSON: %s", model.Name, text.Line(said, 200))
	}
	if _, err := e.Gives.Conform(r.Value, "the reply", false); err != nil { // It must not be cached.
		return r, fmt.Errorf("%s did not answer as the node declares: %s", model.Name, err.Error())
	}
	return r, nil
}

// Object returns the JSON object in a reply, without any fence or words around it.
func Object(reply string) string {
	start, end := strings.IndexByte(reply, '{'), strings.LastIndexByte(reply, '}')
	if start < 0 || end < start {
		return reply
	}
	return reply[start : end+1]
}
