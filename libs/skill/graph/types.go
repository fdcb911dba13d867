package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Type is the type of a value. Once resolved, it holds no named type.
type Type struct {
	Kind       string           `json:"type"`
	Fields     map[string]*Type `json:"fields,omitempty"`
	Element    *Type            `json:"element_type,omitempty"`
	Key        *Type            `json:"key_type,omitempty"`
	Value      *Type            `json:"value_type,omitempty"`
	Values     []string         `json:"values,omitempty"`
	Named      string           `json:"named_ref,omitempty"`
	Validators []Validator      `json:"validators,omitempty"`
}

// Validator narrows a type. It is checked on values, at run time.
type Validator struct {
	Kind    string   `json:"kind"`
	Pattern string   `json:"pattern,omitempty"`
	Min     *float64 `json:"min,omitempty"`
	Max     *float64 `json:"max,omitempty"`
}

// The kinds of type that have parts.
const (
	RecordKind   = "record"
	ListKind     = "list"
	MapKind      = "map"
	EnumKind     = "enum"
	OptionalKind = "optional"
	NamedKind    = "named"
)

// Scalars lists the other kinds. Bytes, times and durations are written as base64, RFC 3339 and Go writes them.
var Scalars = []string{"bool", "int", "int64", "float", "string", "bytes", "time", "duration"}

// TypeKinds lists every kind of type.
var TypeKinds = append([]string{RecordKind, ListKind, MapKind, EnumKind, OptionalKind, NamedKind}, Scalars...)

// The common types. Never has no value, as the items of an empty list. Unknown stands for a type that has been reported
// as wrong, and fits any.
var (
	Bool    = &Type{Kind: "bool"}
	Int     = &Type{Kind: "int"}
	Float   = &Type{Kind: "float"}
	String  = &Type{Kind: "string"}
	Never   = &Type{Kind: "nothing"}
	Unknown = &Type{Kind: "unknown"}
)

// Fields are the fields of a record.
type Fields = map[string]*Type

// RecordOf returns a record type.
func RecordOf(fields Fields) *Type { return &Type{Kind: RecordKind, Fields: fields} }

// ListOf returns a list type.
func ListOf(element *Type) *Type { return &Type{Kind: ListKind, Element: element} }

// OptionalOf returns the type that also has null.
func OptionalOf(t *Type) *Type {
	if t.Kind == OptionalKind {
		return t
	}
	return &Type{Kind: OptionalKind, Element: t}
}

// IsInt reports whether a type holds whole numbers.
func (t *Type) IsInt() bool { return t.Kind == "int" || t.Kind == "int64" }

// IsScalar reports whether a value of the type can be put in text.
func (t *Type) IsScalar() bool {
	return slices.Contains(Scalars, t.Kind) || t.Kind == EnumKind || t == Unknown
}

func (t *Type) String() string { return t.describe(3) }

func (t *Type) describe(depth int) string {
	switch {
	case depth == 0:
		return t.Kind
	case t.Kind == RecordKind:
		var fields []string
		for _, name := range Names(t.Fields) {
			fields = append(fields, name+": "+t.Fields[name].describe(min(1, depth-1)))
		}
		return "{" + strings.Join(fields, ", ") + "}"
	case t.Kind == ListKind || t.Kind == OptionalKind:
		return t.Kind + "(" + t.Element.describe(depth-1) + ")"
	case t.Kind == MapKind:
		return "map(" + t.Value.describe(depth-1) + ")"
	case t.Kind == EnumKind:
		return "enum(" + strings.Join(t.Values, ", ") + ")"
	}
	return t.Kind
}

// Fits returns nil if every value of a type can stand where another is wanted. A record may have more fields than are
// wanted, and can stand for a map. Constant text can stand for the time, duration or bytes that it spells.
func (t *Type) Fits(want *Type) error {
	switch {
	case t == want || t == Unknown || want == Unknown || t == Never:
		return nil
	case want.Kind == OptionalKind && t.Kind == OptionalKind, want.Kind == ListKind && t.Kind == ListKind:
		return t.Element.Fits(want.Element)
	case want.Kind == OptionalKind:
		return t.Fits(want.Element)
	case want.Kind == RecordKind && t.Kind == RecordKind:
		return t.fieldsFit(want)
	case want.Kind == MapKind && t.Kind == RecordKind:
		return t.entriesFit(want)
	case want.Kind == MapKind && t.Kind == MapKind:
		if want.Key != nil && want.Key.Kind != "string" && (t.Key == nil || t.Key.Fits(want.Key) != nil) {
			break
		}
		return t.Value.Fits(want.Value)
	case t.scalarFits(want):
		return nil
	}
	return fmt.Errorf("%s is given where %s is wanted", t, want)
}

func (t *Type) scalarFits(want *Type) bool {
	if t.Kind == EnumKind {
		return want.IsScalar() && !slices.ContainsFunc(t.Values, func(v string) bool { return want.scalar(v) == nil })
	}
	return t.IsScalar() && t.Kind == want.Kind || t.IsInt() && (want.IsInt() || want.Kind == "float")
}

// entriesFit takes a record as a map. A field that is null is not in a record's value, so it makes no entry.
func (t *Type) entriesFit(want *Type) error {
	for _, name := range Names(t.Fields) {
		err := OptionalOf(t.Fields[name]).Element.Fits(want.Value)
		if err == nil && want.Key != nil {
			err = TypeOf(name).Fits(want.Key)
		}
		if err != nil {
			return fmt.Errorf("in the entry %s, %w", name, err)
		}
	}
	return nil
}

func (t *Type) fieldsFit(want *Type) error {
	for _, name := range Names(want.Fields) {
		if have := t.Fields[name]; have == nil && want.Fields[name].Kind != OptionalKind {
			return fmt.Errorf("the field %s is missing from %s", name, t)
		} else if have != nil {
			if err := have.Fits(want.Fields[name]); err != nil {
				return fmt.Errorf("in the field %s, %w", name, err)
			}
		}
	}
	return nil
}

// Join returns a type that two both fit, or nil.
func Join(a, b *Type) *Type {
	switch {
	case a == Never || b == Unknown:
		return b
	case b == Never || a == Unknown || a == b:
		return a
	case a.Kind == OptionalKind || b.Kind == OptionalKind:
		if inner := Join(OptionalOf(a).Element, OptionalOf(b).Element); inner != nil {
			return OptionalOf(inner)
		}
	case a.Kind == ListKind && b.Kind == ListKind:
		if element := Join(a.Element, b.Element); element != nil {
			return ListOf(element)
		}
	case a.Kind == RecordKind && b.Kind == RecordKind:
		return joinRecords(a, b)
	case a.Kind == EnumKind && b.Kind == EnumKind:
		return &Type{Kind: EnumKind, Values: Union(a.Values, b.Values)}
	case a.Fits(b) == nil:
		return b.Loose()
	case b.Fits(a) == nil:
		return a.Loose()
	}
	return nil
}

// joinRecords makes optional each field that only one of the two has.
func joinRecords(a, b *Type) *Type {
	fields, absent := Fields{}, OptionalOf(Never)
	for _, name := range Union(Names(a.Fields), Names(b.Fields)) {
		fields[name] = Join(cmp.Or(a.Fields[name], absent), cmp.Or(b.Fields[name], absent))
		if fields[name] == nil {
			return nil
		}
	}
	return RecordOf(fields)
}

// Loose returns a type without its validators, for a value that has already met them or need not.
func (t *Type) Loose() *Type {
	if t == nil || t == Never || t == Unknown {
		return t
	}
	loose := &Type{Kind: t.Kind, Element: t.Element.Loose(), Key: t.Key.Loose(), Value: t.Value.Loose(), Values: t.Values}
	if t.Kind == RecordKind {
		loose.Fields = Fields{}
		for name, field := range t.Fields {
			loose.Fields[name] = field.Loose()
		}
	}
	return loose
}

// Size counts a type's parts, up to just past a limit. A type that uses another twice can double with every step.
func (t *Type) Size(limit int) int {
	if t == nil {
		return 0
	}
	n := 1
	for _, inner := range []*Type{t.Element, t.Value} {
		n += inner.Size(limit - n)
	}
	for _, field := range t.Fields {
		if n <= limit {
			n += field.Size(limit - n)
		}
	}
	return n
}
