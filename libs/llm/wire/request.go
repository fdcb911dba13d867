package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/r1/r1/libs/llm"
)

// Request is a request's body. What r1 does not know in it passes unchanged.
type Request struct {
	Protocol
	fields map[string]json.RawMessage
}

// Parse reads a body.
func (p Protocol) Parse(body []byte) (*Request, error) {
	r := &Request{Protocol: p}
	if json.Unmarshal(body, &r.fields) != nil || r.fields == nil {
		return nil, errors.New("the request is not a JSON object")
	}
	return r, nil
}

func get[T any](r *Request, key string) (value T) {
	_ = json.Unmarshal(r.fields[key], &value) // The provider objects to what is malformed.
	return value
}

func (r *Request) set(key string, value any) {
	r.fields[key], _ = json.Marshal(value) // It is plain data.
}

// Body returns the request as it now is.
func (r *Request) Body() []byte {
	body, _ := json.Marshal(r.fields) // They were JSON.
	return body
}

// HasTools is false for an errand such as making up a title.
func (r *Request) HasTools() bool { return len(get[[]json.RawMessage](r, "tools")) > 0 }

// Results returns the results of calls that the conversation holds.
func (r *Request) Results() (results []llm.Part) {
	for _, item := range append(get[[]Item](r, "messages"), get[[]Item](r, "input")...) {
		var output Blocks
		if id := cmp.Or(item.ToolCallID, item.CallID); item.Role == "tool" || strings.HasSuffix(item.Type, "_output") {
			_ = output.UnmarshalJSON(item.Output)
			results = append(results, llm.Part{Kind: llm.Result, ID: id, Text: item.Content.String() + output.String()})
		}
		for _, b := range item.Content {
			if b.Type == "tool_result" {
				results = append(results, llm.Part{Kind: llm.Result, ID: b.ToolUseID, Text: b.Content.String(), IsError: b.IsError})
			}
		}
	}
	return results
}

var limitKeys = map[Protocol]string{
	Messages: "max_tokens", Chat: "max_completion_tokens", Responses: "max_output_tokens",
}

// MaxTokens returns the limit on the reply, or 0.
func (r *Request) MaxTokens() (limit int) {
	for _, key := range limitKeys {
		limit = max(limit, get[int](r, key))
	}
	return limit
}

// Limit sets the limit on the reply.
func (r *Request) Limit(tokens int) {
	key := limitKeys[r.Protocol]
	if r.Protocol == Chat && r.fields["max_tokens"] != nil {
		key = "max_tokens"
	}
	for _, other := range limitKeys {
		delete(r.fields, other)
	}
	r.set(key, tokens)
	type thinking struct {
		Budget int `json:"budget_tokens"`
	}
	if get[thinking](r, "thinking").Budget >= tokens {
		delete(r.fields, "thinking")
	}
}

// hosted are the tools that run at the provider, where they cost more than tokens and reach what the sandbox may not.
var hosted = []string{"web_", "code_execution", "code_interpreter", "mcp", "image_generation", "file_search", "advisor"}

// forbiddenKeys ask for hosted tools, another price, several replies, or state that the provider keeps.
var forbiddenKeys = []string{
	"mcp_servers", "container", "web_search_options", "service_tier", "speed", "n",
	"background", "previous_response_id", "conversation",
}

// Confine holds a request to one model, at its usual price, with one reply that reports its usage and no hosted tool.
func (r *Request) Confine(model string) {
	r.set("model", model)
	for _, key := range forbiddenKeys {
		delete(r.fields, key)
	}
	if r.Protocol == Chat && get[bool](r, "stream") {
		r.fields["stream_options"] = json.RawMessage(`{"include_usage":true}`)
	}
	if r.HasTools() {
		r.set("tools", slices.DeleteFunc(get[[]json.RawMessage](r, "tools"), func(raw json.RawMessage) bool {
			var tool struct{ Type string }
			_ = json.Unmarshal(raw, &tool)
			return slices.ContainsFunc(hosted, func(prefix string) bool { return strings.HasPrefix(tool.Type, prefix) })
		}))
	}
}

// Instruct adds to the system prompt.
func (r *Request) Instruct(text string) {
	encode := func(value any) json.RawMessage { raw, _ := json.Marshal(value); return raw }
	switch r.Protocol {
	case Responses:
		r.set("instructions", get[string](r, "instructions")+"\n\n"+text)
	case Chat:
		messages := get[[]json.RawMessage](r, "messages")
		system := encode(Item{Role: "system", Content: Blocks{{Type: "text", Text: text}}})
		r.set("messages", slices.Insert(messages, min(1, len(messages)), system))
	case Messages:
		blocks := get[[]json.RawMessage](r, "system")
		if plain := get[string](r, "system"); plain != "" {
			blocks = append(blocks, encode(Block{Type: "text", Text: plain}))
		}
		r.set("system", append(blocks, encode(Block{Type: "text", Text: text})))
	}
}
