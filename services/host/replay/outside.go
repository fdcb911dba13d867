package replay

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/services/internal/outside"
)

// Effects returns what the skills of a piece of work got from the world.
func (r *Recording) Effects(ctx context.Context, w mission.Work) (run.World, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.players[w] == nil {
		var all run.Recording
		for _, d := range r.effects[w] {
			var one run.Recording
			if err := r.blobs.GetJSON(ctx, d, &one); err != nil {
				return nil, err
			}
			all.Effects = append(all.Effects, one.Effects...)
		}
		r.players[w] = all.Player()
	}
	return r.players[w], nil
}

// Outside returns stand-ins for the MCP tools that a piece of work called, which give the recorded answers and call no
// server.
func (r *Recording) Outside(ctx context.Context, w mission.Work) (tools []outside.Tool, err error) {
	for _, reply := range r.replies[w.String()] {
		var message llm.Message
		if err := r.blobs.GetJSON(ctx, reply.Message, &message); err != nil {
			return nil, err
		}
		for _, call := range message.Of(llm.Call) {
			known := slices.ContainsFunc(tools, func(t outside.Tool) bool { return t.Name == call.Name })
			if strings.HasPrefix(call.Name, outside.Prefix) && !known {
				tool := llm.Tool{Name: call.Name, Schema: json.RawMessage(`{"type":"object"}`)}
				tools = append(tools, outside.Tool{Tool: tool, Call: r.answer(w)})
			}
		}
	}
	return tools, nil
}

// result names the answer to a call. Some providers use one ID again and again, so a name can have several.
type result struct {
	work mission.Work
	call string
}

func (r *Recording) answer(w mission.Work) func(context.Context, llm.Part) (string, bool) {
	return func(ctx context.Context, call llm.Part) (string, bool) {
		r.mu.Lock()
		defer r.mu.Unlock()
		key := result{w, call.ID}
		if len(r.results[key]) == 0 {
			return "no answer was recorded", true
		}
		var was contracts.ToolFinished
		was, r.results[key] = r.results[key][0], r.results[key][1:]
		said, err := r.blobs.GetText(ctx, was.Output)
		return said, was.IsError || err != nil
	}
}
