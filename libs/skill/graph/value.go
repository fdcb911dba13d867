package graph

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

// Value is what flows along an edge: nil, a bool, an int64, a float64, a string, a List or a Record. Its type is the
// skill's to say, not Go's.
type Value = any

// List is the value of a list.
type List = []Value

// Record is the value of a record or a map.
type Record = map[string]Value

// Decode reads JSON, and keeps whole numbers exact.
func Decode(data []byte) (v Value, err error) {
	in := json.NewDecoder(bytes.NewReader(data))
	in.UseNumber()
	if err := in.Decode(&v); err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(data[in.InputOffset():])) > 0 {
		return nil, errors.New("more follows the JSON value")
	}
	return numbers(v), nil
}

func numbers(v Value) Value {
	switch v := v.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
		f, _ := v.Float64() // One that is out of range is infinite, which no type takes.
		return f
	case List:
		for i := range v {
			v[i] = numbers(v[i])
		}
	case Record:
		for key := range v {
			v[key] = numbers(v[key])
		}
	}
	return v
}

// Encode returns a value's JSON, which is the same bytes each time.
func Encode(v Value) []byte {
	var out bytes.Buffer
	e := json.NewEncoder(&out)
	e.SetEscapeHTML(false)
	_ = e.Encode(v) // A value that conforms to a type encodes.
	return bytes.TrimSpace(out.Bytes())
}

// Show returns a string as it is, and any other value as JSON.
func Show(v Value) string {
	if s, ok := v.(string); ok {
		return s
	}
	return string(Encode(v))
}

// ErrType is the error for a value of the wrong type, as against one that breaks a validator.
var ErrType = errors.New("wrong type")

// Conform returns a value as a type has it, or says what is wrong. With strict, a record may not have other fields;
// without, they are dropped.
func (t *Type) Conform(v Value, at string, strict bool) (out Value, err error) {
	switch record, isRecord := v.(Record); {
	case t.Kind == OptionalKind && v == nil:
		return nil, nil
	case t.Kind == OptionalKind:
		out, err = t.Element.Conform(v, at, strict)
	case t.Kind == RecordKind && isRecord:
		out, err = t.conformRecord(record, at, strict)
	case t.Kind == MapKind && isRecord:
		out, err = t.conformMap(record, at, strict)
	case t.Kind == ListKind:
		out, err = t.conformList(v, at, strict)
	default:
		out = t.scalar(v)
	}
	if out == nil && err == nil {
		return nil, fmt.Errorf("%s: %w: %.80s is not %s", at, ErrType, Encode(v), t)
	}
	for _, validator := range t.Validators {
		if err == nil && !validator.accepts(out) {
			err = fmt.Errorf("%s: %.80s breaks the rule %s", at, Encode(v), Encode(validator))
		}
	}
	return out, err
}

func (t *Type) conformRecord(record Record, at string, strict bool) (Value, error) {
	out := make(Record, len(t.Fields))
	for _, name := range Names(record) {
		if strict && t.Fields[name] == nil {
			return nil, fmt.Errorf("%s: %w: there is no field %q; the fields are %v", at, ErrType, name, Names(t.Fields))
		}
	}
	for _, name := range Names(t.Fields) {
		if record[name] == nil && t.Fields[name].Kind != OptionalKind {
			return nil, fmt.Errorf("%s: %w: the field %s is missing", at, ErrType, name)
		}
		v, err := t.Fields[name].Conform(record[name], at+"."+name, strict)
		if err != nil {
			return nil, err
		}
		if v != nil {
			out[name] = v
		}
	}
	return out, nil
}

func (t *Type) conformMap(record Record, at string, strict bool) (_ Value, err error) {
	out := make(Record, len(record))
	for _, key := range Names(record) {
		if t.Key != nil {
			if _, err := t.Key.Conform(key, at, strict); err != nil {
				return nil, err
			}
		}
		if out[key], err = t.Value.Conform(record[key], at+"."+key, strict); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (t *Type) conformList(v Value, at string, strict bool) (_ Value, err error) {
	list, ok := v.(List)
	if !ok {
		return nil, nil
	}
	out := make(List, len(list))
	for i, item := range list {
		if out[i], err = t.Element.Conform(item, at+"."+strconv.Itoa(i), strict); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// scalar returns nil if the value is not of the type.
func (t *Type) scalar(v Value) Value {
	fits := false
	switch v := v.(type) {
	case bool:
		fits = t.Kind == "bool"
	case int64:
		fits = t.IsInt()
		if t.Kind == "float" {
			return float64(v)
		}
	case float64:
		fits = t.Kind == "float" && !math.IsInf(v, 0) && !math.IsNaN(v)
		if t.IsInt() && v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
			return int64(v)
		}
	case string:
		var err error
		switch t.Kind {
		case "bytes":
			_, err = base64.StdEncoding.DecodeString(v)
		case "time":
			_, err = time.Parse(time.RFC3339, v)
		case "duration":
			_, err = time.ParseDuration(v)
		}
		isText := slices.Contains([]string{"string", "bytes", "time", "duration"}, t.Kind)
		fits = err == nil && isText || slices.Contains(t.Values, v)
	}
	if !fits {
		return nil
	}
	return v
}

func (r Validator) accepts(v Value) bool {
	size := 0.0
	switch v := v.(type) {
	case string:
		size = float64(utf8.RuneCountInString(v))
		if r.Kind == "regex" {
			matched, _ := regexp.MatchString(r.Pattern, v) // The analyzer has compiled it.
			return matched
		}
	case List:
		size = float64(len(v))
	case Record:
		size = float64(len(v))
	case int64:
		size = float64(v)
	case float64:
		size = v
	}
	return (r.Min == nil || size >= *r.Min) && (r.Max == nil || size <= *r.Max) && (r.Kind != "non_empty" || size > 0)
}

// TypeOf returns the narrowest type of a literal, or nil if a list in it mixes types.
func TypeOf(v Value) *Type {
	switch v := v.(type) {
	case bool:
		return Bool
	case int64:
		return Int
	case float64:
		if v == math.Trunc(v) { // RFC 8785 writes 2.0 as 2, and one hash must mean one skill.
			return Int
		}
		return Float
	case string:
		return &Type{Kind: EnumKind, Values: []string{v}}
	case List:
		element := Never
		for _, item := range v {
			if t := TypeOf(item); t == nil {
				return nil
			} else if element = Join(element, t); element == nil {
				return nil
			}
		}
		return ListOf(element)
	case Record:
		fields := Fields{}
		for name, field := range v {
			fields[name] = TypeOf(field)
			if fields[name] == nil {
				return nil
			}
		}
		return RecordOf(fields)
	}
	return OptionalOf(Never)
}

// MaxValue limits a value, in bytes, since a graph can double one at every node.
const MaxValue = 64 << 20

// ErrTooLarge is the error for a value over MaxValue.
var ErrTooLarge = fmt.Errorf("the value is over the limit of %d MiB", MaxValue>>20)

// Weight returns about how many bytes a value takes, up to just past a limit.
func Weight(v Value, limit int) int {
	n := 16
	switch v := v.(type) {
	case string:
		n += len(v)
	case List:
		for i := 0; i < len(v) && n <= limit; i++ {
			n += Weight(v[i], limit-n)
		}
	case Record:
		for key, field := range v {
			n += len(key)
			if n <= limit {
				n += Weight(field, limit-n)
			}
		}
	}
	return n
}
