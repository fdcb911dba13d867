package contracts

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

var update = flag.Bool("update", false, "rewrite the schemas")

// open lets a later release add fields.
func open(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if s.Properties != nil {
		s.AdditionalProperties = nil
	}
	open(s.Items)
	for _, p := range s.Properties {
		open(p)
	}
}

func TestSchemasMatchTheTypes(t *testing.T) {
	types := map[string]reflect.Type{"event": reflect.TypeFor[Event]()}
	for _, kind := range EventKinds {
		types[kind.Data.EventType()] = reflect.TypeOf(kind.Data)
	}
	for _, body := range []any{
		Submission{}, Limits{}, Decision{}, TokenRequest{}, Mission{}, MissionPage{}, ReceiptPage{},
		ServerInfo{}, Token{}, Failure{},
		Resumption{}, Steering{}, PlanRequest{}, Notice{},
	} {
		types["api."+reflect.TypeOf(body).Name()] = reflect.TypeOf(body)
	}
	enum := func(values ...any) *jsonschema.Schema { return &jsonschema.Schema{Type: "string", Enum: values} }
	options := &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Type: "object", Description: "Follows the schema named after the event's type."},
		reflect.TypeFor[Digest]():          {Type: "string", Pattern: "^sha256:[0-9a-f]{64}$"},
		reflect.TypeFor[Result]():          enum(Pass, Review, Refuse),
		reflect.TypeFor[Scope]():           enum(TaskScope, MissionScope),
	}}
	api := &jsonschema.ForOptions{TypeSchemas: maps.Clone(options.TypeSchemas)}
	api.TypeSchemas[reflect.TypeFor[json.RawMessage]()] = &jsonschema.Schema{Description: "Any JSON value."}
	base64 := &jsonschema.Schema{Types: []string{"string", "null"}, ContentEncoding: "base64"}
	api.TypeSchemas[reflect.TypeFor[[]byte]()] = base64
	check, _ := jsonschema.For[CheckRequest](api)
	check.Type, check.Types = "", []string{"string", "object"}
	api.TypeSchemas[reflect.TypeFor[CheckRequest]()] = check
	for name, typ := range types {
		chosen := options
		if strings.HasPrefix(name, "api.") {
			chosen = api
		}
		schema, err := jsonschema.ForType(typ, chosen)
		if err != nil {
			t.Fatal(err)
		}
		open(schema)
		schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", name
		want, _ := json.Marshal(schema)
		matchFile(t, "schemas/"+name+".json", append(want, '\n'))
	}
}

func TestAsyncAPIListsEveryEventOfAMission(t *testing.T) {
	const listStart = "          - oneOf:\n"
	const row = "              - properties: {type: {const: %s}, data: {$ref: schemas/%[1]s.json}}\n"
	document, _ := Documents.ReadFile("asyncapi.yaml")
	head, _, _ := strings.Cut(string(document), listStart)
	want := []byte(head + listStart)
	for _, kind := range EventKinds {
		if kind.InMissions() {
			want = fmt.Appendf(want, row, kind.Data.EventType())
		}
	}
	matchFile(t, "asyncapi.yaml", want)
}

func TestEachEventTypeHasOneRow(t *testing.T) {
	types := slices.Sorted(slices.Values(EventTypes()))
	if len(slices.Compact(types)) != len(EventKinds) {
		t.Errorf("two rows share a type: %v", EventTypes())
	}
}

func matchFile(t *testing.T, path string, want []byte) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); !bytes.Equal(got, want) {
		t.Errorf("%s is stale; run go test ./contracts -update", path)
	}
}
