// Package llm describes a conversation with a model in terms that hold for
// every provider. The provider package speaks the wire protocols.
package llm

import (
	"context"
	"encoding/json"
	"strings"
	"unicode"

	"github.com/r1/r1/contracts"
)

// Client asks a model for one reply.
type Client interface {
	// Complete makes one attempt, so that its caller can reserve and record each
	// one. Unless ctx ended, an error is an *Error. A partial reply is never returned.
	Complete(ctx context.Context, req Request) (Reply, error)
}

// Request is a whole prompt.
type Request struct {
	System    string
	Messages  []Message
	Tools     []Tool
	MaxTokens int
	// Effort is how hard the model is to think, or "" for its provider's default.
	Effort string
}

// Tool is a function offered to the model.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage
}

// ToolName returns a name that every provider takes for a tool. One that is too long ends in part of its digest.
func ToolName(name string) string {
	plain := strings.Map(func(r rune) rune {
		if r < 128 && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-') {
			return r
		}
		return '_'
	}, name)
	if len(plain) > 64 {
		return plain[:55] + "_" + string(contracts.DigestOf([]byte(name))[7:15])
	}
	return plain
}

// Message is one turn, by the model or by r1. Replies are stored in this form.
type Message struct {
	FromModel bool   `json:"from_model,omitempty"`
	Parts     []Part `json:"parts"`
}

// Kind tells the parts of a message apart.
type Kind string

// The kinds of part.
const (
	Text     Kind = "text"
	Thinking Kind = "thinking"
	// Redacted is thinking that the provider returns only in encrypted form.
	Redacted Kind = "redacted"
	Call     Kind = "call"
	Result   Kind = "result"
)

// Part is a block of a message.
type Part struct {
	Kind Kind `json:"kind"`
	// Text is the content. For a call it is the arguments as the model wrote them, which may not be JSON.
	Text string `json:"text"`
	// ID pairs a call with its result.
	ID string `json:"id,omitempty"`
	// Name is a call's tool. For text or thinking it is a label of the provider's, which goes back with it.
	Name string `json:"name,omitempty"`
	// Signature is opaque, and goes back to the provider unchanged.
	Signature string `json:"signature,omitempty"`
	IsError   bool   `json:"is_error,omitempty"`
}

// Of returns the parts of one kind.
func (m Message) Of(kind Kind) (parts []Part) {
	for _, p := range m.Parts {
		if p.Kind == kind {
			parts = append(parts, p)
		}
	}
	return parts
}

// Join returns the text of the parts of one kind.
func (m Message) Join(kind Kind) string {
	var texts []string
	for _, p := range m.Of(kind) {
		texts = append(texts, p.Text)
	}
	return strings.Join(texts, "\n\n")
}

// Stop is why a reply ended.
type Stop string

// The reasons for a reply to end.
const (
	StopEnd Stop = "end"
	// StopLength means the reply was cut, so its last call may be incomplete.
	StopLength  Stop = "length"
	StopRefusal Stop = "refusal"
)

// Reply is a model's whole answer.
type Reply struct {
	Message Message
	Stop    Stop
	Usage   contracts.Usage
}
