package wire

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/r1/r1/libs/llm"
)

// response reads OpenAI's Responses.
func (r *Reader) response(data []byte) int {
	type response struct {
		Object  string
		Status  string
		Output  []Item
		Usage   usage
		Error   json.RawMessage
		Details struct{ Reason string } `json:"incomplete_details"`
	}
	var e struct {
		Type, Delta string
		Item        Item
		Response    response
	}
	_ = json.Unmarshal(data, &e)
	if e.Type == "" {
		_ = json.Unmarshal(data, &e.Response)
	}
	r.count(e.Response.Usage)
	switch {
	case e.Type == "response.output_item.done":
		r.item(e.Item)
	case e.Type == "response.failed":
		r.failure = cmp.Or(string(e.Response.Error), "the response failed")
	case e.Type == "response.completed" || e.Type == "response.incomplete",
		e.Type == "" && e.Response.Object == "response":
		if r.parts == nil {
			for _, item := range e.Response.Output {
				r.item(item)
			}
		}
		r.stop(cmp.Or(e.Response.Details.Reason, e.Response.Status, strings.TrimPrefix(e.Type, "response.")))
		r.end()
	}
	return len(e.Delta)
}

func (r *Reader) item(item Item) {
	switch {
	case item.Type == "message":
		r.start(0, llm.Part{Kind: llm.Text, Name: item.Phase, Text: item.Content.String()})
		if len(item.Content) > 0 && item.Content[0].Type == "refusal" {
			r.refused = true
		}
	case item.Type == "reasoning" && item.Encrypted != "":
		r.start(0, llm.Part{Kind: llm.Redacted, ID: item.ID, Signature: item.Encrypted})
	case item.CallID != "":
		arguments := item.Arguments + string(item.Input)
		r.start(0, llm.Part{Kind: llm.Call, ID: item.CallID, Name: cmp.Or(item.Name, item.Type), Text: arguments})
	}
}
