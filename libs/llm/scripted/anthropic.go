package scripted

import (
	"bytes"
	"cmp"
	"crypto/rand"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/r1/r1/libs/llm"
)

type anthropicBlock struct {
	Type, Text, Thinking, Signature, ID, Name string

	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	Input     jsontext.Value
	Content   anthropicBlocks
}

// anthropicBlocks is a list of blocks, for which a string may stand.
type anthropicBlocks []anthropicBlock

func (b *anthropicBlocks) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '"' {
		return json.UnmarshalDecode(in, (*[]anthropicBlock)(b))
	}
	*b = anthropicBlocks{{Type: "text"}}
	return json.UnmarshalDecode(in, &(*b)[0].Text)
}

func readAnthropic(body []byte) (req Request, err error) {
	var in struct {
		Model     string
		MaxTokens int `json:"max_tokens"`
		System    anthropicBlocks
		Tools     []struct {
			Name, Description string
			Schema            stdjson.RawMessage `json:"input_schema"`
		}
		Messages []struct {
			Role    string
			Content anthropicBlocks
		}
	}
	if err := json.Unmarshal(body, &in, json.MatchCaseInsensitiveNames(true)); err != nil {
		return req, err
	}
	if bytes.Count(body, []byte(`"cache_control":{`)) > 4 {
		return req, errors.New("at most 4 blocks may have cache_control")
	}
	req.Model, req.MaxTokens = in.Model, in.MaxTokens
	for _, b := range in.System {
		req.System += b.Text
	}
	for _, t := range in.Tools {
		req.Tools = append(req.Tools, llm.Tool(t))
	}
	kinds := map[string]llm.Kind{
		"text": llm.Text, "thinking": llm.Thinking, "tool_use": llm.Call, "tool_result": llm.Result,
	}
	for _, m := range in.Messages {
		req.add(m.Role == "assistant")
		for _, b := range m.Content {
			p := llm.Part{Kind: kinds[b.Type], ID: b.ID + b.ToolUseID, Name: b.Name, Signature: b.Signature, IsError: b.IsError}
			p.Text = b.Text + b.Thinking + string(b.Input)
			for _, inner := range b.Content {
				p.Text += inner.Text
			}
			req.add(m.Role == "assistant", p)
		}
	}
	return req, nil
}

func streamAnthropic(w io.Writer, r Reply) {
	send := func(event, fields string) {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", event, fields)
	}
	u := r.Usage
	const start = `,"message":{"id":"msg_%s","type":"message","role":"assistant","content":[],` +
		`"usage":{"input_tokens":%d,"output_tokens":1,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d}}`
	send("message_start", fmt.Sprintf(start, rand.Text(), u.Input, u.CacheRead, u.CacheWrite))
	stop := map[llm.Stop]string{llm.StopLength: "max_tokens", llm.StopRefusal: "refusal"}[r.Stop]
	for i, p := range r.Parts {
		index := fmt.Sprintf(`,"index":%d`, i)
		if r.SameIndex {
			index = `,"index":0`
		} else if r.NoIndex {
			index = ""
		}
		block, delta := `{"type":"text","text":""}`, `"text_delta","text"`
		switch p.Kind {
		case llm.Thinking:
			block, delta = `{"type":"thinking","thinking":"","signature":""}`, `"thinking_delta","thinking"`
		case llm.Call:
			block = fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, quote(p.ID), quote(p.Name))
			delta = `"input_json_delta","partial_json"`
			stop = cmp.Or(stop, "tool_use")
		default: // It is text.
		}
		send("content_block_start", index+`,"content_block":`+block)
		for _, half := range halves(p.Text) {
			send("content_block_delta", fmt.Sprintf(`%s,"delta":{"type":%s:%s}`, index, delta, quote(half)))
			if i == len(r.Parts)-1 && (r.Break || r.Cut) {
				if r.Break {
					send("error", `,"error":{"type":"overloaded_error","message":"Overloaded"}`)
				}
				return
			}
		}
		if p.Signature != "" {
			send("content_block_delta", index+`,"delta":{"type":"signature_delta","signature":`+quote(p.Signature)+"}")
		}
		send("content_block_stop", index)
	}
	stop = cmp.Or(stop, "end_turn")
	send("message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stop, u.Output))
	send("message_stop", "")
}
