package scripted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
)

func readChat(body []byte) (req Request, err error) {
	var in struct {
		Model               string
		Stream              bool
		MaxTokens           int `json:"max_tokens"`
		MaxCompletionTokens int `json:"max_completion_tokens"`
		Tools               []struct {
			Function struct {
				Name, Description string
				Schema            json.RawMessage `json:"parameters"`
			}
		}
		Messages []struct {
			Role      string
			Content   wire.Blocks
			Reasoning string `json:"reasoning_content"`
			CallID    string `json:"tool_call_id"`
			Calls     []struct {
				ID       string
				Function struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return req, err
	}
	req.Model, req.MaxTokens, req.whole = in.Model, in.MaxTokens+in.MaxCompletionTokens, !in.Stream
	for _, t := range in.Tools {
		req.Tools = append(req.Tools, llm.Tool(t.Function))
	}
	for _, m := range in.Messages {
		switch m.Role {
		case "system":
			req.System += m.Content.String()
		case "tool":
			req.add(false, llm.Part{Kind: llm.Result, ID: m.CallID, Text: m.Content.String()})
		case "user":
			req.add(false, llm.Part{Kind: llm.Text, Text: m.Content.String()})
		default:
			req.add(true)
			if m.Reasoning != "" {
				req.add(true, llm.Part{Kind: llm.Thinking, Text: m.Reasoning})
			}
			if m.Content.String() != "" {
				req.add(true, llm.Part{Kind: llm.Text, Text: m.Content.String()})
			}
			for _, c := range m.Calls {
				req.add(true, llm.Part{Kind: llm.Call, ID: c.ID, Name: c.Function.Name, Text: c.Function.Arguments})
			}
		}
	}
	return req, nil
}

func streamChat(w io.Writer, r Reply) {
	send := func(delta, finish string) {
		choice := fmt.Sprintf(`{"index":0,"delta":{%s},"finish_reason":%s}`, delta, finish)
		fmt.Fprintf(w, `data: {"id":"chat","object":"chat.completion.chunk","choices":[%s]}`+"\n\n", choice)
	}
	send(`"role":"assistant"`, "null")
	stop := map[llm.Stop]string{llm.StopLength: "length", llm.StopRefusal: "content_filter"}[r.Stop]
	calls := 0
	for i, p := range r.Parts {
		format := `"content":%s`
		switch p.Kind {
		case llm.Thinking:
			format = `"reasoning_content":%s`
		case llm.Call:
			index := fmt.Sprintf(`"index":%d,`, calls)
			if r.NoIndex {
				index = ""
			} else if !r.SameIndex {
				calls++
			}
			send(`"tool_calls":[{`+index+callFields(p, "")+"}]", "null")
			format = `"tool_calls":[{` + index + `"function":{"arguments":%s}}]`
			stop = cmp.Or(stop, "tool_calls")
		default: // It is text.
		}
		for _, half := range halves(p.Text) {
			send(fmt.Sprintf(format, quote(half)), "null")
			if i == len(r.Parts)-1 && (r.Break || r.Cut) {
				if r.Break {
					fmt.Fprint(w, `data: {"error":{"type":"server_error","message":"Overloaded"}}`+"\n\n")
				}
				return
			}
		}
	}
	send("", quote(cmp.Or(stop, "stop")))
	u := r.Usage
	const usage = `data: {"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,` +
		`"prompt_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d}}}`
	fmt.Fprintf(w, usage+"\n\ndata: [DONE]\n\n", u.Prompt(), u.Output, u.CacheRead, u.CacheWrite)
}

func wholeChat(w io.Writer, r Reply) {
	var calls []string
	message := llm.Message{Parts: r.Parts}
	for _, p := range message.Of(llm.Call) {
		calls = append(calls, "{"+callFields(p, p.Text)+"}")
	}
	const body = `{"id":"chat","object":"chat.completion","choices":[{"index":0,"finish_reason":"stop",` +
		`"message":{"role":"assistant","content":%s,"tool_calls":[%s]}}],` +
		`"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`
	fmt.Fprintf(w, body, quote(message.Join(llm.Text)), strings.Join(calls, ","), r.Usage.Prompt(), r.Usage.Output)
}

func callFields(call llm.Part, arguments string) string {
	const fields = `"id":%s,"type":"function","function":{"name":%s,"arguments":%s}`
	return fmt.Sprintf(fields, quote(call.ID), quote(call.Name), quote(arguments))
}
