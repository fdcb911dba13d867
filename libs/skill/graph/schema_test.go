package graph

import (
	"bytes"
	"os"
	"reflect"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

// definitions holds the schemas of the named types in a skill's file.
type definitions map[string]*jsonschema.Schema

var scalarTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number",
}

func (defs definitions) of(t reflect.Type) *jsonschema.Schema {
	switch {
	case t == rawType:
		return &jsonschema.Schema{}
	case t.Kind() == reflect.Pointer:
		return defs.of(t.Elem())
	case t.Kind() == reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: defs.of(t.Elem())}
	case t.Kind() == reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: defs.of(t.Elem())}
	case t.Kind() != reflect.Struct:
		return &jsonschema.Schema{Type: scalarTypes[t.Kind()]}
	case t.Name() == "":
		return defs.object(t, &jsonschema.Schema{})
	case defs[t.Name()] == nil:
		defs[t.Name()] = &jsonschema.Schema{}
		defs.object(t, defs[t.Name()])
	}
	return &jsonschema.Schema{Ref: "#/$defs/" + t.Name()}
}

func (defs definitions) object(t reflect.Type, s *jsonschema.Schema) *jsonschema.Schema {
	s.Type, s.Properties = "object", map[string]*jsonschema.Schema{}
	s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	fields := fieldsOf(t)
	for _, name := range Names(fields) {
		s.Properties[name] = defs.of(fields[name].Type)
		if fields[name].required {
			s.Required = append(s.Required, name)
		}
	}
	return s
}

// fileSchema returns the JSON Schema of a skill's file.
func fileSchema() *jsonschema.Schema {
	defs := definitions{}
	root := defs.of(reflect.TypeFor[Skill]())
	oneOf := func(def, key string, values []string) {
		for _, v := range values {
			defs[def].Properties[key].Enum = append(defs[def].Properties[key].Enum, v)
		}
	}
	for _, def := range []string{"Expr", "Formula"} {
		oneOf(def, "kind", Names(exprKeys))
		defs[def].Type, defs[def].Types = "", []string{"object", "array", "string", "number", "boolean"}
		defs[def].Items = &jsonschema.Schema{Ref: "#/$defs/Expr"}
	}
	oneOf("Node", "kind", Names(Kinds))
	oneOf("Type", "type", TypeKinds)
	root.Schema = "https://json-schema.org/draft/2020-12/schema"
	root.Title, root.Defs = "An r1 deterministic skill, schema version 1", defs
	return root
}

func TestPublishedSchemaIsCurrent(t *testing.T) {
	const path = "../../../contracts/schemas/skill.json"
	want := append(Encode(fileSchema()), '\n')
	if os.Getenv("R1_UPDATE") != "" {
		_ = os.WriteFile(path, want, 0o644)
	}
	if published, _ := os.ReadFile(path); !bytes.Equal(published, want) {
		t.Fatalf("%s is stale; run this test with R1_UPDATE=1", path)
	}
}

func FuzzValue(f *testing.F) {
	f.Add([]byte(`{"fetch": {"status": 200, "body": [1, 2.5, null]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if value, err := Decode(data); err == nil {
			if again, err := Decode(Encode(value)); err != nil || !bytes.Equal(Encode(again), Encode(value)) {
				t.Errorf("%s does not survive being written: %v", data, err)
			}
		}
	})
}
