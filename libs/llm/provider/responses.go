package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
)

type responsesRequest struct {
	Model        string          `json:"model"`
	Instructions string          `json:"instructions,omitempty"`
	Input        []wire.Item     `json:"input"`
	Tools        []responsesTool `json:"tools,omitempty"`
	MaxTokens    int             `json:"max_output_tokens"`
	Reasoning    effort          `json:"reasoning,omitzero"`
	// Nothing is stored with the provider, so reasoning comes back encrypted, to be sent again.
	Store   bool     `json:"store"`
	Include []string `json:"include,omitempty"`
}

type responsesTool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      bool            `json:"strict"`
}

func openAIResponses(model, base, key string) protocol {
	sdk := responses.NewResponseService(option.WithBaseURL(base), option.WithAPIKey(key), option.WithHTTPClient(pooled), option.WithMaxRetries(0), option.WithMiddleware(keepErrorBody))
	return protocol{wire.Responses, func(ctx context.Context, req llm.Request) (resp *http.Response, err error) {
		err = sdk.NewStreaming(ctx, param.Override[responses.ResponseNewParams](responsesParams(model, req)), option.WithResponseInto(&resp)).Err()
		return resp, err
	}}
}

func responsesParams(model string, req llm.Request) responsesRequest {
	params := responsesRequest{Model: model, Instructions: req.System, MaxTokens: max(16, req.MaxTokens), Reasoning: effort{req.Effort}}
	if reasoningModel.MatchString(model) {
		params.Include = []string{"reasoning.encrypted_content"}
	}
	for _, t := range req.Tools {
		params.Tools = append(params.Tools, responsesTool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Schema})
	}
	for _, m := range req.Messages {
		for _, p := range m.Parts {
			switch p.Kind {
			case llm.Text:
				role, kind := "user", "input_text"
				if m.FromModel {
					role, kind = "assistant", "output_text"
				}
				params.Input = append(params.Input, wire.Item{Type: "message", Role: role, Phase: p.Name, Content: wire.Blocks{{Type: kind, Text: p.Text}}})
			case llm.Redacted:
				params.Input = append(params.Input, wire.Item{Type: "reasoning", ID: p.ID, Encrypted: p.Signature, Summary: json.RawMessage("[]")})
			case llm.Call:
				params.Input = append(params.Input, wire.Item{Type: "function_call", CallID: p.ID, Name: p.Name, Arguments: arguments(p)})
			case llm.Result:
				output, _ := json.Marshal(cmp.Or(p.Text, "(no output)")) // A string encodes.
				params.Input = append(params.Input, wire.Item{Type: "function_call_output", CallID: p.ID, Output: output})
			case llm.Thinking:
			}
		}
	}
	return params
}
