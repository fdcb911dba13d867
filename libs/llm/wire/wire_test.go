package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
)

func TestARequestIsHeldToTheMissionsModelAndTheSandbox(t *testing.T) {
	r, _ := Messages.Parse([]byte(`{"model": "dear", "max_tokens": 9000, "thinking": {"budget_tokens": 4000},
		"mcp_servers": [{}], "system": "Work.", "novel": 1,
		"tools": [{"name": "Bash"}, {"type": "web_fetch_20260101"}]}`))
	r.Confine("cheap")
	r.Limit(1000)
	r.Instruct("Stop.")
	const want = `{"max_tokens":1000,"model":"cheap","novel":1,` +
		`"system":[{"type":"text","text":"Work."},{"type":"text","text":"Stop."}],"tools":[{"name":"Bash"}]}`
	if got := string(r.Body()); got != want {
		t.Error(got)
	}
}

func gather(p Protocol, body io.Reader) (llm.Reply, error) {
	r := p.Reader()
	err := r.Gather(io.NopCloser(body), func(int) {})
	return r.Reply(), err
}

const (
	chatHi    = `data: {"error": null, "choices": [{"delta": {"content": "hi"}}]}` + "\n\n"
	messageHi = `data: {"type": "content_block_start", "content_block": {"type": "text", "text": "h"}}` + "\n" +
		`data: {"type": "content_block_delta", "delta": {"text": "i"}}` + "\n"
)

func TestOddRepliesOfCompatibleServers(t *testing.T) {
	call := func(arguments string) string {
		call := `{"id": "1", "function": {"name": "ls", "arguments": ` + arguments + "}}"
		return `data: {"choices": [{"delta": {"tool_calls": [` + call + "]}}]}\n\ndata: [DONE]"
	}
	for name, c := range map[string]struct {
		Protocol
		body, want string
	}{
		"no reason": {Chat, ": ping\n\n" + chatHi + "data: [DONE]\n\n", "hi " + string(llm.StopEnd)},
		"cut":       {Chat, chatHi, "ended before"},
		"garbled":   {Chat, chatHi + "data: {\"choi\n\ndata: [DONE]\n\n", `{"choi`},
		"lines of one event": {
			Chat, "\uFEFFdata: {\"choices\": [{\r\ndata: \"delta\": {\"content\": [{\"text\": \"hi\"}]}}]}\r\n\r\ndata:[DONE]",
			"hi " + string(llm.StopEnd),
		},
		"arguments as JSON":   {Chat, call(`{"a": 1}`), `{"a": 1} ` + string(llm.StopEnd)},
		"half a call":         {Chat, call(`"{\"a"`), "ended before"},
		"a page":              {Chat, "\n<html>Sign in", "<html>Sign in"},
		"an error with a 200": {Chat, `{"error": {"message": "no model"}}`, "no model"},
		"a named error":       {Messages, messageHi + "event: error\ndata: {\"message\": \"busy\"}\n\n", "busy"},
		"a null reason": {
			Messages, messageHi + `data: {"type": "message_delta", "delta": {"stop_reason": null}}`, "ended before",
		},
		"a reason stands": {
			Messages,
			messageHi + `data: {"delta": {"stop_reason": "max_tokens"}}` + "\n" + `data: {"delta": {"stop_reason": null}}`,
			"hi " + string(llm.StopLength),
		},
	} {
		reply, err := gather(c.Protocol, strings.NewReader(c.body))
		got := fmt.Sprint(err)
		if err == nil {
			got = reply.Message.Parts[0].Text + " " + string(reply.Stop)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAFinishedReplyDoesNotWaitForItsConnection(t *testing.T) {
	body, server := io.Pipe()
	go func() { _, _ = io.WriteString(server, messageHi+`data: {"type": "message_stop"}`+"\n") }()
	r := Messages.Reader()
	if err := r.Gather(body, func(int) {}); err != nil || r.Reply().Message.Join(llm.Text) != "hi" {
		t.Error(r.Reply(), err)
	}
}

func TestWholeBodiesAreMetered(t *testing.T) {
	for p, body := range map[Protocol]string{
		Messages: `{"content": [{"type": "text", "text": "hi"}], "stop_reason": "end_turn",
			"usage": {"input_tokens": 7, "output_tokens": 2, "cache_read_input_tokens": 3}}`,
		Chat: `{"choices": [{"message": {"content": "hi"}, "finish_reason": "stop"}],
			"usage": {"prompt_tokens": 10, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 3}}}`,
		Responses: `{"object": "response", "output": [{"type": "message", "content": [{"text": "hi"}]}],
			"usage": {"input_tokens": 10, "output_tokens": 2, "input_tokens_details": {"cached_tokens": 3}}}`,
	} {
		got, err := gather(p, strings.NewReader(body))
		want := contracts.Usage{Input: 7, Output: 2, CacheRead: 3}
		if err != nil || got.Usage != want || got.Message.Join(llm.Text) != "hi" || got.Stop != llm.StopEnd {
			t.Errorf("%s: %+v", p, got)
		}
	}
}

func FuzzWire(f *testing.F) {
	f.Add([]byte(`{"messages": [{"role": "tool", "content": "x"}],
		"choices": [{"delta": {"tool_calls": [{}]}}], "usage": {"input_tokens": -1}}`))
	f.Add([]byte("event: x\ndata: {\"choices\": [{\"delta\":\ndata: {}}]}\n\ndata: [DONE]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, p := range []Protocol{Messages, Chat, Responses} {
			reply, err := gather(p, bytes.NewReader(data))
			if min(reply.Usage.Input, reply.Usage.Output) < 0 || err == nil && reply.Stop == "" {
				t.Error(reply, err)
			}
			if r, err := p.Parse(data); err == nil {
				r.Results()
				r.Confine("m")
				r.Instruct("x")
				if !json.Valid(r.Body()) {
					t.Errorf("%s is not JSON", r.Body())
				}
			}
		}
	})
}
