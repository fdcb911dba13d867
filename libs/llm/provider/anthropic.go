package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
)

func anthropicMessages(model string, where option.RequestOption) protocol {
	sdk := anthropic.NewMessageService(option.WithHTTPClient(pooled), where, option.WithMaxRetries(0))
	return protocol{wire.Messages, func(ctx context.Context, req llm.Request) (resp *http.Response, err error) {
		body, err := json.Marshal(anthropicParams(model, req))
		if err != nil {
			return nil, err
		}
		err = sdk.NewStreaming(ctx, anthropic.MessageNewParams{Model: model}, option.WithRequestBody("application/json", body), option.WithResponseInto(&resp)).Err()
		if api, ok := errors.AsType[*anthropic.Error](err); ok && api.Response != nil {
			return nil, &apiError{api.StatusCode, api.Response.Header, api.RawJSON()}
		}
		return resp, err
	}}
}

// messagesRequest takes the place of the SDK's types, which encode a history once more at each level of nesting.
type messagesRequest struct {
	Model     string          `json:"model"`
	MaxTokens int             `json:"max_tokens"`
	Stream    bool            `json:"stream"`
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
		} else if n > 0 && i >= len(req.Messages)-3 { // The last turn writes the cache, and the one before it reads what the last request wrote.
			turn.Content[n-1].Cache = ephemeral
		}
		params.Messages = append(params.Messages, turn)
	}
	return params
}

func anthropicContent(m llm.Message) (blocks []contentBlock) {
	for i, p := range m.Parts {
		switch {
		case p.Kind == llm.Text && strings.TrimSpace(p.Text) != "":
			blocks = append(blocks, contentBlock{Type: "text", Text: p.Text})
		case p.Kind == llm.Thinking && p.Signature != "" && p.Name == "":
			blocks = append(blocks, contentBlock{Type: "thinking", Thinking: &m.Parts[i].Text, Signature: p.Signature})
		case p.Kind == llm.Redacted:
			blocks = append(blocks, contentBlock{Type: "redacted_thinking", Data: p.Signature})
		case p.Kind == llm.Call:
			blocks = append(blocks, contentBlock{Type: "tool_use", ID: p.ID, Name: p.Name, Input: json.RawMessage(arguments(p))})
		case p.Kind == llm.Result:
			blocks = append(blocks, contentBlock{Type: "tool_result", Answers: p.ID, Content: cmp.Or(p.Text, "(no output)"), IsError: p.IsError})
		}
	}
	return blocks
}
