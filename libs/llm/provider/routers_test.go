package provider

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/r1/r1/libs/llm"
)

// streaming returns a client whose server always sends the same events, and the last request that it got.
func streaming(t *testing.T, model string, events ...string) (llm.Client, *string) {
	var last string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		last = string(body)
		_, _ = io.WriteString(w, "data: "+strings.Join(events, "\n\ndata: ")+"\n\n")
	}))
	t.Cleanup(server.Close)
	c, err := Open(model, lookup([]string{"OPENAI_BASE_URL=" + server.URL, "ANTHROPIC_BASE_URL=" + server.URL}))
	if err != nil {
		t.Fatal(err)
	}
	return c, &last
}

func TestWhatAServerWantsBackGoesBack(t *testing.T) {
	delta := func(fields string) string { return `{"choices": [{"delta": {` + fields + `}}]}` }
	piece := func(fields string) string {
		return delta(`"reasoning": "h", "reasoning_details": [{"type": "reasoning.text", "index": 0, ` + fields + `}]`)
	}
	for model, c := range map[string]struct{ events, want []string }{
		"openai/anthropic/claude": {
			[]string{piece(`"text": "h"`), piece(`"text": "m", "signature": "s"`), delta(`"content": "hi"`), "[DONE]"},
			[]string{
				`"reasoning":"hh","reasoning_details":[{"type":"reasoning.text","index":0,"text":"hm","signature":"s"}]`,
				`"cache_control"`, `"reasoning_effort":"high"`,
			},
		},
		"openai/deepseek": {
			[]string{delta(`"reasoning_content": "hm", "content": "hi"`), "[DONE]"},
			[]string{`"content":"hi","reasoning_content":"hm"}`, `"content":"earlier","reasoning_content":" "}`},
		},
		"openai-responses/gpt": {
			[]string{`{"type": "response.completed", "response": ` +
				`{"output": [{"type": "message", "phase": "commentary", "content": [{"text": "hi"}]}]}}`},
			[]string{`"phase":"commentary"`, `"reasoning":{"effort":"high"}`},
		},
		"anthropic/claude": {
			[]string{
				`{"type": "content_block_start", "content_block": {"type": "text", "text": "hi"}}`,
				`{"type": "message_stop"}`,
			},
			[]string{`"thinking":{"type":"adaptive"},"output_config":{"effort":"high"}`},
		},
	} {
		client, sent := streaming(t, model, c.events...)
		got, err := client.Complete(t.Context(), prompt())
		if err != nil || strings.Contains(*sent, "effort") || strings.Contains(*sent, "thinking") {
			t.Fatalf("%s: %v, after %s", model, err, *sent)
		}
		req := prompt(llm.Message{FromModel: true, Parts: []llm.Part{{Kind: llm.Text, Text: "earlier"}}}, got.Message)
		req.Effort = "high"
		_, err = client.Complete(t.Context(), req)
		for _, want := range c.want {
			if err != nil || !strings.Contains(*sent, want) {
				t.Errorf("%s: %v, or no %s in %s", model, err, want, *sent)
			}
		}
	}
}

func TestAStreamThatFailsBeforeItsFirstWordCostsNothing(t *testing.T) {
	const (
		created = `{"type": "response.created"}`
		spoke   = `{"type": "response.output_text.delta", "delta": "h"}`
		failed  = `{"type": "error", "error": {"message": "Provider error", "metadata": {"raw": "overloaded"}}}`
	)
	for _, events := range [][]string{{created, failed}, {created, spoke, failed}} {
		client, _ := streaming(t, "openai-responses/gpt", events...)
		_, err := client.Complete(t.Context(), prompt())
		e, ok := errors.AsType[*llm.Error](err)
		if !ok || e.Usage.Prompt() > 0 != (len(events) == 3) || !strings.Contains(e.Message, "Provider error: overloaded") {
			t.Errorf("after %d events: %#v", len(events), err)
		}
	}
}
