package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

// misfit finds an argument that decoding into A would drop. The call would then do something that the model did not ask
// for, so it is refused in words that say how to mend it.
func misfit[A any](tool string, schema *jsonschema.Schema, arguments string) string {
	err := json.Unmarshal([]byte(arguments), new(A), json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true))
	if unknown, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		at := unknown.JSONPointer
		known := strings.Join(namesAt(schema, at.Parent()), ", ")
		const format = "Not run: %s has no argument %.100q. It takes %s. Call it again with only those."
		return fmt.Sprintf(format, tool, strings.TrimPrefix(string(at), "/"), known)
	}
	if twice, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Sprintf("Not run: %.100q is given twice. Make one call for each.", twice.JSONPointer.LastToken())
	}
	return ""
}

// namesAt lists the members that an object among the arguments may have.
func namesAt(schema *jsonschema.Schema, at jsontext.Pointer) []string {
	for token := range at.Tokens() {
		if schema.Items != nil {
			schema = schema.Items
		} else if member := schema.Properties[token]; member != nil {
			schema = member
		}
	}
	return slices.Sorted(maps.Keys(schema.Properties))
}

// misfit says why a call cannot be run as it was written, or returns "".
func (a *Agent) misfit(tool Tool, arguments string) string {
	ranOnce := a.Recorded != nil && a.State().Format1() // Format 1 dropped such arguments, and so does its replay.
	if tool.misfit == nil || ranOnce {
		return ""
	}
	return tool.misfit(arguments)
}
