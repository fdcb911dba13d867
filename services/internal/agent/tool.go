package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/text"
)

// Tool is something that a model can call.
type Tool struct {
	llm.Tool
	// Final tools may end the conversation.
	Final bool
	// Effects is true if restoring the files may not undo a call.
	Effects bool
	// misfit says why a call's arguments cannot all be honoured, or returns "". It is nil if run sees to that.
	misfit func(arguments string) string
	run    func(context.Context, llm.Part) (Output, error)
}

// Output is a call's result.
type Output struct {
	// Text is what the model is shown, and Raw the original bytes if they differ.
	Text, Raw string
	IsError   bool
	Snapshot  *contracts.Snapshot
	History   contracts.Digest
	// LeftOut is as in the event.
	LeftOut []contracts.LeftOut
}

// MaxOutput is the most of a result, in bytes, that a model is shown.
const MaxOutput = 24 << 10

// Failure returns a result that tells the model what it did wrong.
func Failure(format string, args ...any) Output {
	return Output{Text: text.Ends(text.Plain(fmt.Sprintf(format, args...)), MaxOutput), IsError: true}
}

// NewTool returns a tool whose arguments are the JSON form of the struct A. An
// error from run is r1's own fault, and never reaches the model.
func NewTool[A any](name, description string, run func(ctx context.Context, call string, args A) (Output, error)) Tool {
	schema, err := jsonschema.For[A](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
	}})
	if err != nil {
		panic(err)
	}
	plainArrays(schema)
	encoded, _ := json.Marshal(schema) // A generated schema encodes.
	tool := Tool{Tool: llm.Tool{Name: name, Description: description, Schema: encoded}}
	tool.misfit = func(arguments string) string { return misfit[A](name, schema, arguments) }
	tool.run = func(ctx context.Context, call llm.Part) (Output, error) {
		var args A
		var given map[string]json.RawMessage
		err := json.Unmarshal([]byte(call.Text), &given)
		if err == nil {
			err = json.Unmarshal([]byte(call.Text), &args)
		}
		if err != nil {
			return Failure("The arguments do not fit the schema of %s: %v", name, err), nil
		}
		for _, key := range schema.Required {
			if value := given[key]; value == nil || string(value) == "null" {
				return Failure("%s needs the argument %q.", name, key), nil
			}
		}
		return run(ctx, call.ID, args)
	}
	return tool
}

// RawTool returns a tool that reads its own arguments.
func RawTool(tool llm.Tool, run func(context.Context, llm.Part) (Output, error)) Tool {
	return Tool{Tool: tool, run: run}
}

// plainArrays drops the null that Go's slices allow, which some servers cannot parse.
func plainArrays(s *jsonschema.Schema) {
	if slices.Contains(s.Types, "array") {
		s.Type, s.Types = "array", nil
		plainArrays(s.Items)
	}
	for _, property := range s.Properties {
		plainArrays(property)
	}
}

// Ending marks a tool as final.
func Ending(t Tool) Tool {
	t.Final = true
	return t
}

func (a *Agent) tool(name string) Tool {
	if i := slices.IndexFunc(a.Tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return a.Tools[i]
	}
	return Tool{}
}

func (a *Agent) toolNames() string {
	var names []string
	for _, t := range a.Tools {
		names = append(names, t.Name)
	}
	return strings.Join(names, ", ")
}

// preview returns the argument that best says what a call is about.
func (a *Agent) preview(call llm.Part) string {
	if a.Private {
		return ""
	}
	var args struct {
		Command, Cmd, Pattern, Path, FilePath, Summary, Reason, Capability, Name, Query string
		File                                                                            string `json:"file_path"`
	}
	_ = json.Unmarshal([]byte(call.Text), &args) // A malformed call has no preview.
	subject := cmp.Or(args.Command, args.Cmd, args.Pattern, args.Path, args.File, args.FilePath)
	return text.Line(cmp.Or(subject, args.Summary, args.Reason, args.Capability, args.Name, args.Query), 120)
}
