package provider

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
)

// anthropicVersion is the version of the Messages API that r1 speaks.
const anthropicVersion = "2026-10-21"

// anthropicRoute is the way to Anthropic, or to a server that is compatible with it.
func anthropicRoute(model string, e endpoint) route {
	return route{
		protocol: wire.Messages,
		url:      e.url(wire.Messages),
		params:   func(req llm.Request) any { return anthropicParams(model, req) },
		authorize: func(req *http.Request, _ []byte) error {
			req.Header.Set("Anthropic-Version", anthropicVersion)
			req.Header.Set("X-Api-Key", e.keyOrNone())
			return nil
		},
	}
}

type messagesRequest struct {
	// A cloud takes the version here, and the model in the URL.
	Version   string          `json:"anthropic_version,omitempty"`
	Model     string          `json:"model,omitempty"`
	MaxTokens int             `json:"max_tokens"`
	Stream    bool            `json:"stream,omitempty"`
	Thinking  json.RawMessage `json:"thinking,omitempty"`
	Output    effort          `json:"output_config,omitzero"`
	System    []contentBlock  `json:"system,omitempty"`
	Tools     []messagesTool  `json:"tools,omitempty"`
	Messages  []messagesTurn  `json:"messages"`
}

type effort struct {
	Effort string `json:"effort"`
}

type messagesTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
}

type messagesTurn struct {
	Role    string         `json:"role"`
	Content []contentBlock `json:"content"`
}

type contentBlock struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"`
	Signature string          `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	Answers   string          `json:"tool_use_id,omitempty"`
	Content   string          `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Cache     json.RawMessage `json:"cache_control,omitempty"`
}

// ephemeral marks the end of what is to be cached.
var ephemeral = json.RawMessage(`{"type":"ephemeral"}`)

func anthropicParams(model string, req llm.Request) messagesRequest {
	params := messagesRequest{Model: model, MaxTokens: req.MaxTokens, Stream: true}
	params.Output.Effort = req.Effort
	if req.Effort != "" {
		params.Thinking = json.RawMessage(`{"type":"adaptive"}`)
	}
	if req.System != "" {
		params.System = []contentBlock{{Type: "text", Text: req.System, Cache: ephemeral}}
	}
	for _, t := range req.Tools {
		params.Tools = append(params.Tools, messagesTool(t))
	}
	for i, m := range req.Messages {
		turn := messagesTurn{Role: "user", Content: anthropicContent(m)}
		if n := len(turn.Content); m.FromModel {
			turn.Role = "assistant"
		} else if n > 0 && i >= len(req.Messages)-3 {
			// The last turn writes the cache, and the one before it reads what the last request wrote.
			turn.Content[n-1].Cache = ephemeral
		}
		params.Messages = append(params.Messages, turn)
	}
	return params
}

func anthropicContent(m llm.Message) (blocks []contentBlock) {
	for _, p := range m.Parts {
		var b contentBlock
		switch {
		case p.Kind == llm.Text && strings.TrimSpace(p.Text) != "":
			b = contentBlock{Type: "text", Text: p.Text}
		case p.Kind == llm.Thinking && p.Signature != "" && p.Name == "":
			b = contentBlock{Type: "thinking", Thinking: &p.Text, Signature: p.Signature}
		case p.Kind == llm.Redacted:
			b = contentBlock{Type: "redacted_thinking", Data: p.Signature}
		case p.Kind == llm.Call:
			b = contentBlock{Type: "tool_use", ID: p.ID, Name: p.Name, Input: json.RawMessage(arguments(p))}
		case p.Kind == llm.Result:
			b = contentBlock{Type: "tool_result", Answers: p.ID, Content: output(p), IsError: p.IsError}
		default:
			continue
		}
		blocks = append(blocks, b)
	}
	return blocks
}
