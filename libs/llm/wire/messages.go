package wire

import (
	"cmp"
	"encoding/json"

	"github.com/r1/r1/libs/llm"
)

var blockKinds = map[string]llm.Kind{
	"text": llm.Text, "thinking": llm.Thinking, "redacted_thinking": llm.Redacted, "tool_use": llm.Call,
}

// message reads Anthropic's Messages. It takes two blocks with one index, which compatible servers send.
func (r *Reader) message(data []byte) (size int) {
	type block struct {
		Type, ID, Name, Text, Thinking, Signature, Data string
		Input                                           json.RawMessage
	}
	var e struct {
		Type    string
		Index   int
		Message struct{ Usage usage }
		Block   block `json:"content_block"`
		Content []block
		Stop    string `json:"stop_reason"`
		Delta   struct {
			Text, Thinking, Signature string
			JSON                      string `json:"partial_json"`
			Stop                      string `json:"stop_reason"`
		}
	}
	_ = json.Unmarshal(data, &e)
	r.count(e.Message.Usage)
	for _, b := range append(e.Content, e.Block) {
		if b.Type != "" {
			p := r.start(e.Index, llm.Part{Kind: blockKinds[b.Type], ID: b.ID, Name: b.Name, Text: string(b.Input)})
			p.Signature = b.Signature + b.Data
			size += p.write(b.Text + b.Thinking)
		}
	}
	if p := r.open[e.Index]; p != nil {
		p.Signature += e.Delta.Signature
		size += p.write(e.Delta.Text+e.Delta.Thinking+e.Delta.JSON) + len(e.Delta.Signature)
	}
	r.stop(cmp.Or(e.Stop, e.Delta.Stop))
	if e.Type == "message_stop" {
		r.end()
	}
	return size
}
