package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/invoke"
	"github.com/r1/r1/libs/skill/run"
)

type invokeArgs struct {
	Capability string            `json:"capability"`
	Input      json.RawMessage   `json:"input"`
	Mission    string            `json:"mission_id"`
	Answers    map[string]string `json:"answers"`
	Fresh      bool              `json:"fresh"`
}

const invokeSchema = `{"type":"object","required":["capability"],"properties":{
"capability":{"type":"string","description":"a skill's name, or a function such as r1:metrics_collection_runtime"},
"input":{"type":"object","description":"the skill's input; for a Markdown skill, nothing or {\"file\": NAME}"},
"mission_id":{"type":"string","description":"file the call under this mission, and read the ledger of no other"},
"answers":{"type":"object","additionalProperties":{"type":"string"},"description":"a person's answers, by question ID"},
"fresh":{"type":"boolean","description":"perform the effects even if the cache has them"}}}`

type searchArgs struct {
	Query string `json:"query,omitempty" jsonschema:"what you want to do; empty lists them all"`
}

type found struct {
	Name          string `json:"name"`
	Description   string `json:"description"`
	Deterministic bool   `json:"deterministic"`
}

type searched struct {
	Skills []found `json:"skills"`
}

// Limits that keep answers, and the list of tools, within what clients take.
const (
	maxFound      = 50
	maxSkillTools = 100
)

func (s *Server) addInvoke() {
	add := func(name, description string) {
		tool := &sdk.Tool{Name: name, Description: description, InputSchema: json.RawMessage(invokeSchema)}
		s.sdk.AddTool(tool, s.invokeByName)
	}
	add("r1_invoke", "Run a deterministic skill, or read a Markdown one. "+
		"Returns the output, with the real cost and duration.")
	add("stoke_invoke", "The older name of r1_invoke.")
	addQuery(s, "r1_skills_search", "Find skills for r1_invoke, the best match first.", s.search)
}

func (s *Server) invokeByName(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	var args invokeArgs
	if err := json.Unmarshal(req.Params.Arguments, &args); err != nil {
		return failure(err)
	}
	report, err := s.invoke(ctx, args)
	if err != nil {
		return failure(err)
	}
	encoded := masked(report)
	return answer(encoded, encoded, report.Err != nil), nil
}

func (s *Server) search(ctx context.Context, args searchArgs) (searched, error) {
	all := searched{[]found{}}
	library, err := s.backend.Library(ctx, false)
	if err != nil {
		return all, err
	}
	for _, r := range skill.Rank(library.Usable(), args.Query, nil) {
		if len(all.Skills) < maxFound && (r.Score > 0 || args.Query == "") {
			all.Skills = append(all.Skills, found{r.Name, r.Description, r.Deterministic()})
		}
	}
	return all, nil
}

func masked(v graph.Value) json.RawMessage {
	return json.RawMessage(secret.Mask(string(graph.Encode(v))))
}

func (s *Server) invoke(ctx context.Context, args invokeArgs) (r invoke.Report, err error) {
	call := invoke.Call{Input: string(args.Input), Mission: args.Mission}
	if call.Input == "null" {
		call.Input = ""
	}
	for fresh := false; call.Skill == nil || call.Skill.Pack != "" && !fresh; {
		fresh = call.Skill != nil
		if call.Library, err = s.backend.Library(ctx, fresh); err != nil {
			return r, err
		}
		if call.Skill, err = call.Library.Find(args.Capability); err != nil {
			return r, err
		}
	}
	return s.backend.Invoke(ctx, call, args.Answers, args.Fresh)
}

// refresh makes a tool of each skill, the deterministic ones first, and a prompt of each Markdown one.
func (s *Server) refresh(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	library, err := s.backend.Library(ctx, false)
	if err != nil || library == s.library { // A call reports the error.
		return
	}
	var tools, prompts []string
	for _, deterministic := range []bool{true, false} {
		for _, sk := range library.Usable() {
			name := llm.ToolName(sk.Name)
			if sk.Deterministic() != deterministic || strings.HasPrefix(name, "r1_") || name == "stoke_invoke" {
				continue
			}
			if !deterministic {
				prompts = append(prompts, sk.Name)
				s.sdk.AddPrompt(&sdk.Prompt{Name: sk.Name, Description: sk.Description}, s.prompt)
			}
			wanted := (deterministic || sk.Origin != skill.BuiltIn) && !slices.Contains(tools, name)
			if wanted && len(tools) < maxSkillTools && s.addSkill(context.WithoutCancel(ctx), library, sk, name) {
				tools = append(tools, name)
			}
		}
	}
	s.sdk.RemoveTools(slices.DeleteFunc(s.tools, func(name string) bool { return slices.Contains(tools, name) })...)
	s.sdk.RemovePrompts(slices.DeleteFunc(s.prompts, func(name string) bool {
		_, err := library.Find(name)
		return err == nil
	})...)
	s.library = library
	s.tools, s.prompts = tools, prompts
}

func (s *Server) prompt(ctx context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
	report, err := s.invoke(ctx, invokeArgs{Capability: req.Params.Name})
	if err != nil {
		return nil, err
	}
	message := &sdk.PromptMessage{Role: "user", Content: &sdk.TextContent{Text: report.Shown()}}
	return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{message}}, report.Err
}

// asObject returns a type's schema. MCP's arguments and results are objects, so any other value goes in the field
// value.
func asObject(t *graph.Type) (schema *jsonschema.Schema, wrapped bool) {
	if t.Kind != graph.RecordKind {
		return graph.RecordOf(graph.Fields{"value": t}).JSONSchema(), true
	}
	return t.JSONSchema(), false
}

// reading is the type of a Markdown skill.
var reading = &run.Program{
	Skill:   &graph.Skill{},
	Inputs:  graph.RecordOf(graph.Fields{"file": graph.OptionalOf(graph.String)}),
	Outputs: graph.String,
}

// addSkill offers a skill as a typed tool, if it can run.
func (s *Server) addSkill(ctx context.Context, library *skill.Library, sk *skill.Skill, name string) bool {
	program, err := reading, error(nil)
	if sk.Deterministic() {
		if program, err = library.Program(ctx, sk); err != nil {
			return false
		}
	}
	input, inWrapped := asObject(program.Inputs)
	output, outWrapped := asObject(program.Outputs)
	hints := &sdk.ToolAnnotations{ReadOnlyHint: !skill.Mutates(program), OpenWorldHint: new(skill.Networked(program))}
	tool := &sdk.Tool{Name: name, Description: sk.Description, Annotations: hints}
	tool.InputSchema, tool.OutputSchema = input, output
	s.sdk.AddTool(tool, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		given := struct{ Value json.RawMessage }{req.Params.Arguments}
		if inWrapped {
			_ = json.Unmarshal(req.Params.Arguments, &given) // The skill refuses what is not its input.
		}
		report, err := s.invoke(ctx, invokeArgs{Capability: sk.Name, Input: given.Value})
		if err != nil {
			return failure(err)
		}
		result := answer([]byte(secret.Mask(report.Shown())), nil, report.Err != nil)
		result.Meta = (sdk.Meta{"r1/cost": report.Cost, "r1/seconds": report.Seconds})
		if report.Err == nil && outWrapped {
			result.StructuredContent = masked(graph.Record{"value": report.Output})
		} else if report.Err == nil {
			result.StructuredContent = masked(report.Output)
		}
		return result, nil
	})
	return true
}
