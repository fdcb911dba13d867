package scripted

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/r1/r1/libs/llm"
)

// readResponses reads as much of OpenAI's Responses API as Codex uses.
func readResponses(body []byte) (req Request, err error) {
	var in struct {
		Model, Instructions string
		Tools               []struct{ Name string }
		Input               []struct {
			Type, Role, Name, Arguments string
			CallID                      string `json:"call_id"`
			Content                     []struct{ Text string }
			Output                      json.RawMessage
		}
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return req, err
	}
	req.Model, req.System, req.MaxTokens = in.Model, in.Instructions, 1
	for _, t := range in.Tools {
		req.Tools = append(req.Tools, llm.Tool{Name: t.Name})
	}
	for _, item := range in.Input {
		switch item.Type {
		case "function_call":
			req.add(true, llm.Part{Kind: llm.Call, ID: item.CallID, Name: item.Name, Text: item.Arguments})
		case "function_call_output":
			req.add(false, llm.Part{Kind: llm.Result, ID: item.CallID, Text: string(item.Output)})
		}
		for _, part := range item.Content {
			req.add(item.Role == "assistant", llm.Part{Kind: llm.Text, Text: part.Text})
		}
	}
	return req, nil
}

func streamResponses(w io.Writer, r Reply) {
	send := func(event, fields string) { fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q,%s}\n\n", event, fields) }
	send("response.created", `"response":{"id":"response"}`)
	for _, p := range r.Parts {
		item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":` + quote(p.Text) + "}]}"
		if p.Kind == llm.Call {
			const call = `{"type":"function_call","call_id":%s,"name":%s,"arguments":%s}`
			item = fmt.Sprintf(call, quote(p.ID), quote(p.Name), quote(p.Text))
		}
		send("response.output_item.done", `"item":`+item)
	}
	const usage = `"response":{"id":"response","usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`
	send("response.completed", fmt.Sprintf(usage, r.Usage.Prompt(), r.Usage.Output, r.Usage.Prompt()+r.Usage.Output))
}
