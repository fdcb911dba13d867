package graph

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// JSONSchema returns the schema of a type's values.
func (t *Type) JSONSchema() *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string"}
	switch t.Kind {
	case "bool":
		s.Type = "boolean"
	case "int", "int64":
		s.Type = "integer"
	case "float":
		s.Type = "number"
	case "time":
		s.Format = "date-time"
	case EnumKind:
		for _, v := range t.Values {
			s.Enum = append(s.Enum, v)
		}
	case OptionalKind:
		return t.Element.JSONSchema()
	case ListKind:
		s.Type, s.Items = "array", t.Element.JSONSchema()
	case MapKind:
		s.Type, s.AdditionalProperties = "object", t.Value.JSONSchema()
	case RecordKind:
		s.Type, s.Properties = "object", map[string]*jsonschema.Schema{}
		for _, name := range Names(t.Fields) {
			s.Properties[name] = t.Fields[name].JSONSchema()
			if t.Fields[name].Kind != OptionalKind {
				s.Required = append(s.Required, name)
			}
		}
	}
	return s
}

// Schema returns the JSON Schema of a skill's file.
func Schema() *jsonschema.Schema {
	defs := map[string]*jsonschema.Schema{}
	var of func(t reflect.Type) *jsonschema.Schema
	of = func(t reflect.Type) *jsonschema.Schema {
		switch t.Kind() {
		case reflect.Pointer:
			return of(t.Elem())
		case reflect.Slice:
			if t == reflect.TypeFor[json.RawMessage]() {
				return &jsonschema.Schema{}
			}
			return &jsonschema.Schema{Type: "array", Items: of(t.Elem())}
		case reflect.Map:
			return &jsonschema.Schema{Type: "object", AdditionalProperties: of(t.Elem())}
		case reflect.Struct:
			s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
			if t.Name() == "" || defs[t.Name()] == nil {
				defs[t.Name()] = s
				for _, name := range Names(fieldsOf(t)) {
					s.Properties[name] = of(fieldsOf(t)[name].Type)
					if fieldsOf(t)[name].required {
						s.Required = append(s.Required, name)
					}
				}
			}
			if t.Name() == "" {
				return s
			}
			return &jsonschema.Schema{Ref: "#/$defs/" + t.Name()}
		}
		return &jsonschema.Schema{Type: map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number"}[t.Kind()]}
	}
	root := of(reflect.TypeFor[Skill]())
	delete(defs, "")
	oneOf := func(def, key string, values []string) {
		for _, v := range values {
			defs[def].Properties[key].Enum = append(defs[def].Properties[key].Enum, v)
		}
	}
	for _, def := range []string{"Expr", "Formula"} {
		oneOf(def, "kind", Names(exprKeys))
		defs[def].Type, defs[def].Types, defs[def].Items = "", []string{"object", "array", "string", "number", "boolean"}, &jsonschema.Schema{Ref: "#/$defs/Expr"}
	}
	oneOf("Node", "kind", Names(Kinds))
	oneOf("Type", "type", append([]string{RecordKind, ListKind, MapKind, EnumKind, OptionalKind, NamedKind}, Scalars...))
	root.Schema, root.Title, root.Defs = "https://json-schema.org/draft/2020-12/schema", "An r1 deterministic skill, schema version 1", defs
	return root
}
