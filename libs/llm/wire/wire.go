// Package wire reads the providers' protocols: the replies to r1's own requests,
// and as much of another program's as it takes to meter a call, and to record it.
package wire

import (
	"encoding/json"
	"strings"
)

// Protocol is one API, named by its path.
type Protocol string

// The protocols.
const (
	Messages  Protocol = "/v1/messages"
	Chat      Protocol = "/v1/chat/completions"
	Responses Protocol = "/v1/responses"
)

// Provider returns whose protocol it is, or "" if it is none of them.
func (p Protocol) Provider() string {
	return map[Protocol]string{Messages: "anthropic", Chat: "openai", Responses: "openai"}[p]
}

// Block is a piece of a message in any of them.
type Block struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Refusal string `json:"refusal,omitempty"`

	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Content   Blocks          `json:"content,omitempty"`
}

// Blocks is a list, for which a string may stand.
type Blocks []Block

// UnmarshalJSON takes what is neither for nothing.
func (b *Blocks) UnmarshalJSON(data []byte) error {
	var text string
	*b = nil
	if json.Unmarshal(data, &text) == nil {
		*b = Blocks{{Type: "text", Text: text}}
	} else {
		_ = json.Unmarshal(data, (*[]Block)(b))
	}
	return nil
}

func (b Blocks) String() string {
	var all strings.Builder
	for _, block := range b {
		all.WriteString(block.Text + block.Refusal)
	}
	return all.String()
}

// Item is an entry of a conversation: a message, or in Responses also a call, its output or some reasoning.
type Item struct {
	Type    string `json:"type,omitempty"`
	Role    string `json:"role,omitempty"`
	Content Blocks `json:"content,omitempty"`

	// Phase tells a model's commentary from its final answer.
	Phase      string          `json:"phase,omitempty"`
	ID         string          `json:"id,omitempty"`
	CallID     string          `json:"call_id,omitempty"`
	ToolCallID string          `json:"tool_call_id,omitempty"`
	Name       string          `json:"name,omitempty"`
	Arguments  string          `json:"arguments,omitempty"`
	Input      json.RawMessage `json:"input,omitempty"`
	Output     json.RawMessage `json:"output,omitempty"`
	Encrypted  string          `json:"encrypted_content,omitempty"`
	Summary    json.RawMessage `json:"summary,omitempty"`
}
