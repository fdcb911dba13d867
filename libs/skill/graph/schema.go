package graph

import (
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
