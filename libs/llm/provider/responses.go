package provider

import (
	"encoding/json"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
)

type responsesRequest struct {
	Model        string          `json:"model"`
	Stream       bool            `json:"stream"`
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

func responsesParams(model string, req llm.Request) responsesRequest {
	params := responsesRequest{Model: model, Stream: true, Instructions: req.System, MaxTokens: max(16, req.MaxTokens)}
	params.Reasoning.Effort = req.Effort
	if reasoningModel.MatchString(model) {
		params.Include = []string{"reasoning.encrypted_content"}
	}
	for _, t := range req.Tools {
		tool := responsesTool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Schema}
		params.Tools = append(params.Tools, tool)
	}
	for _, m := range req.Messages {
		for _, p := range m.Parts {
			if p.Kind != llm.Thinking {
				params.Input = append(params.Input, responsesItem(p, m.FromModel))
			}
		}
	}
	return params
}

func responsesItem(p llm.Part, fromModel bool) wire.Item {
	switch p.Kind {
	case llm.Redacted:
		return wire.Item{Type: "reasoning", ID: p.ID, Encrypted: p.Signature, Summary: json.RawMessage("[]")}
	case llm.Call:
		return wire.Item{Type: "function_call", CallID: p.ID, Name: p.Name, Arguments: arguments(p)}
	case llm.Result:
		encoded, _ := json.Marshal(output(p)) // A string encodes.
		return wire.Item{Type: "function_call_output", CallID: p.ID, Output: encoded}
	default:
		role, kind := "user", "input_text"
		if fromModel {
			role, kind = "assistant", "output_text"
		}
		return wire.Item{Type: "message", Role: role, Phase: p.Name, Content: wire.Blocks{{Type: kind, Text: p.Text}}}
	}
}
