package wire

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/r1/r1/libs/llm"
)

// chatTurn is a message or a piece of one, with each server's name for reasoning, and Gemini's signature on a call.
type chatTurn struct {
	Content   Blocks
	Refusal   string
	Thought   string `json:"reasoning_content"`
	Reasoning string
	Details   []reasoningDetail `json:"reasoning_details"`
	Calls     []chatCall        `json:"tool_calls"`
}

// Reasoning is the Name of thinking that came under that key, and must go back under it. Its Signature holds any
// reasoning_details.
const Reasoning = "reasoning"

type reasoningDetail struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Index     int    `json:"index"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// detail joins the pieces in which a text is streamed. They are refused if they go back apart.
func (r *Reader) detail(d reasoningDetail) int {
	size := len(d.Text) + len(d.Summary) + len(d.Data)
	n := len(r.details) - 1
	if n < 0 || r.details[n].Type != d.Type || r.details[n].Index != d.Index || r.details[n].Signature+d.Data != "" {
		r.details = append(r.details, d)
		return size
	}
	last := &r.details[n]
	last.Text += d.Text
	last.Summary += d.Summary
	last.Signature = d.Signature
	last.ID, last.Format = cmp.Or(last.ID, d.ID), cmp.Or(last.Format, d.Format)
	return size
}

type chatCall struct {
	Index    int
	ID       string
	Function struct {
		Name      string
		Arguments arguments
	}
	Extra json.RawMessage `json:"extra_content"`
}

// arguments is JSON in a string, for which some servers send the JSON itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(a)) != nil {
		*a = arguments(data)
	}
	return nil
}

// chat reads OpenAI's Chat Completions.
func (r *Reader) chat(data []byte) (size int) {
	var e struct {
		Choices []struct {
			Delta, Message *chatTurn
			Finish         string `json:"finish_reason"`
			// Native is the provider's own reason, which a router may have passed on as "stop".
			Native string `json:"native_finish_reason"`
		}
	}
	_ = json.Unmarshal(data, &e)
	if len(e.Choices) == 0 {
		return 0
	}
	if r.parts == nil {
		r.parts = []*part{{Part: llm.Part{Kind: llm.Thinking}}, {Part: llm.Part{Kind: llm.Text}}}
	}
	choice := e.Choices[0]
	turn := cmp.Or(choice.Delta, choice.Message, &chatTurn{})
	size = r.parts[0].write(cmp.Or(turn.Thought, turn.Reasoning)) + r.parts[1].write(turn.Content.String()+turn.Refusal)
	if turn.Thought == "" && turn.Reasoning != "" {
		r.parts[0].Name = Reasoning
	}
	for _, d := range turn.Details {
		size += r.detail(d)
	}
	for _, call := range turn.Calls {
		p := r.callFor(call)
		p.Name = cmp.Or(p.Name, call.Function.Name)
		if string(call.Extra) != "null" {
			p.Signature = cmp.Or(p.Signature, string(call.Extra))
		}
		size += p.write(string(call.Function.Arguments))
	}
	r.refused = r.refused || turn.Refusal != ""
	r.stop(choice.Finish)
	if namesFailure(choice.Native) {
		r.stop(choice.Native)
	}
	return size
}

// callFor finds the call that a piece continues, or starts one. Servers repeat
// or omit the index, so a new ID starts a new call, as does a name that
// follows complete arguments.
func (r *Reader) callFor(call chatCall) *part {
	p := r.open[call.Index]
	if p != nil && call.ID != "" && call.ID != p.ID {
		p = nil
		if i := slices.IndexFunc(r.parts, func(p *part) bool { return p.ID == call.ID }); i >= 0 {
			p = r.parts[i]
		}
	}
	startsOver := call.Function.Name != "" && (call.ID == "" || strings.HasPrefix(string(call.Function.Arguments), "{"))
	if p == nil || startsOver && json.Valid([]byte(p.streamed.String())) {
		return r.start(call.Index, llm.Part{Kind: llm.Call, ID: call.ID})
	}
	r.open[call.Index] = p
	return p
}
