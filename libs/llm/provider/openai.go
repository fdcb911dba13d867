package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
)

const openAIBase = "https://api.openai.com/v1"

// reasoningModel matches the OpenAI models that refuse max_tokens, which is
// the only spelling that some compatible servers know.
var reasoningModel = regexp.MustCompile(`^(o\d|gpt-[5-9])`)

func chatCompletions(model, base, key string) protocol {
	sdk := openai.NewChatCompletionService(option.WithBaseURL(base), option.WithAPIKey(key), option.WithHTTPClient(pooled), option.WithMaxRetries(0), option.WithMiddleware(keepErrorBody))
	return protocol{wire.Chat, func(ctx context.Context, req llm.Request) (resp *http.Response, err error) {
		body, err := json.Marshal(chatParams(model, req))
		if err == nil {
			err = sdk.NewStreaming(ctx, openai.ChatCompletionNewParams{}, option.WithRequestBody("application/json", body), option.WithResponseInto(&resp)).Err()
		}
		return resp, err
	}}
}

// keepErrorBody reports a failure in the server's own words. The SDK keeps
// them only when they have OpenAI's shape.
func keepErrorBody(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	res, err := next(req)
	if err != nil || res.StatusCode < 400 {
		return res, err
	}
	defer res.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(res.Body, 64<<10))
	return nil, &apiError{res.StatusCode, res.Header, string(body)}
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
	params := chatRequest{Model: model, Stream: true, StreamOptions: json.RawMessage(`{"include_usage":true}`), Messages: []chatTurn{{Role: "system", Content: req.System}}}
	if reasoningModel.MatchString(model) {
		params.MaxCompletionTokens = req.MaxTokens
	} else {
		params.MaxTokens = req.MaxTokens
	}
	params.Effort = req.Effort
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
			params.Messages = append(params.Messages, chatTurn{Role: "tool", Content: cmp.Or(p.Text, "(no output)"), Answers: p.ID})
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
