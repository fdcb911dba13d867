package provider

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
)

// reasoningModel matches the OpenAI models that refuse max_tokens, which is
// the only spelling that some compatible servers know.
var reasoningModel = regexp.MustCompile(`^(o\d|gpt-[5-9])`)

// openAIRoute is the way to OpenAI, or to a server that is compatible with it.
func openAIRoute(p wire.Protocol, e endpoint, params func(llm.Request) any) route {
	return route{protocol: p, url: e.url(p), params: params, authorize: func(req *http.Request, _ []byte) error {
		req.Header.Set("Authorization", "Bearer "+e.keyOrNone())
		return nil
	}}
}

type chatRequest struct {
	Model               string          `json:"model"`
	Stream              bool            `json:"stream"`
	StreamOptions       json.RawMessage `json:"stream_options"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	Effort              string          `json:"reasoning_effort,omitempty"`
	Cache               json.RawMessage `json:"cache_control,omitempty"`
	Tools               []chatTool      `json:"tools,omitempty"`
	Messages            []chatTurn      `json:"messages"`
}

type chatTool struct {
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parameters"`
}

func chatParams(model string, req llm.Request) chatRequest {
	params := chatRequest{
		Model: model, Effort: req.Effort, Stream: true, StreamOptions: json.RawMessage(`{"include_usage":true}`),
		Messages: []chatTurn{{Role: "system", Content: req.System}},
	}
	if reasoningModel.MatchString(model) {
		params.MaxCompletionTokens = req.MaxTokens
	} else {
		params.MaxTokens = req.MaxTokens
	}
	if strings.HasPrefix(model, "anthropic/") { // Through a router, Claude caches only when it is asked to.
		params.Cache = ephemeral
	}
	thinks := slices.ContainsFunc(req.Messages, func(m llm.Message) bool {
		return slices.ContainsFunc(m.Parts, func(p llm.Part) bool { return p.Kind == llm.Thinking && p.Name == "" })
	})
	for _, t := range req.Tools {
		params.Tools = append(params.Tools, chatTool{"function", chatFunction(t)})
	}
	for _, m := range req.Messages {
		if m.FromModel {
			turn := assistantTurn(m)
			if thinks && turn.Thought == "" { // DeepSeek and Kimi then refuse a turn that has none.
				turn.Thought = " "
			}
			params.Messages = append(params.Messages, turn)
			continue
		}
		for _, p := range m.Of(llm.Result) {
			params.Messages = append(params.Messages, chatTurn{Role: "tool", Content: output(p), Answers: p.ID})
		}
		if text := m.Join(llm.Text); text != "" {
			params.Messages = append(params.Messages, chatTurn{Role: "user", Content: text})
		}
	}
	return params
}

// chatTurn is a message, with the extensions that servers send
// and want back: reasoning under each of its names, and Gemini's signature on a call.
type chatTurn struct {
	Role      string          `json:"role"`
	Content   string          `json:"content"`
	Answers   string          `json:"tool_call_id,omitempty"`
	Thought   string          `json:"reasoning_content,omitempty"`
	Reasoning string          `json:"reasoning,omitempty"`
	Details   json.RawMessage `json:"reasoning_details,omitempty"`
	Calls     []chatCall      `json:"tool_calls,omitempty"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

func assistantTurn(m llm.Message) chatTurn {
	turn := chatTurn{Role: "assistant", Content: m.Join(llm.Text)}
	for _, p := range m.Of(llm.Thinking) {
		if p.Name == wire.Reasoning {
			turn.Reasoning, turn.Details = p.Text, json.RawMessage(p.Signature)
		} else {
			turn.Thought += p.Text
		}
	}
	for _, p := range m.Of(llm.Call) {
		call := chatCall{ID: p.ID, Type: "function", Extra: json.RawMessage(p.Signature)}
		call.Function.Name, call.Function.Arguments = p.Name, arguments(p)
		turn.Calls = append(turn.Calls, call)
	}
	return turn
}
