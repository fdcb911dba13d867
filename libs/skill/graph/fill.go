package graph

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// field is a struct's field as JSON has it.
type field struct {
	reflect.Type
	index    int
	required bool
}

var fieldCache sync.Map

func fieldsOf(t reflect.Type) map[string]field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(map[string]field)
	}
	fields := map[string]field{}
	for i := range t.NumField() {
		name, options, _ := strings.Cut(t.Field(i).Tag.Get("json"), ",")
		fields[name] = field{t.Field(i).Type, i, options == ""}
	}
	fieldCache.Store(t, fields)
	return fields
}

var (
	exprType    = reflect.TypeFor[Expr]()
	formulaType = reflect.TypeFor[Formula]()
	rawType     = reflect.TypeFor[json.RawMessage]()
)

// trail is a path, which is joined only for a fault.
type trail []string

func (d *Document) fault(code string, path trail, hint, format string, args ...any) {
	d.Faults = append(d.Faults, Fault{code, strings.Join(path, "."), fmt.Sprintf(format, args...), hint})
}

// fill sets a Go value from JSON, and reports every way in which the two differ.
func (d *Document) fill(into reflect.Value, v Value, path trail) {
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	record, isRecord := v.(Record)
	list, isList := v.(List)
	switch t := into.Type(); {
	case t == rawType:
		d.exact(v, path)
		into.SetBytes(Encode(v))
	case (t == exprType || t == formulaType) && v != nil:
		d.expr(into, v, path)
	case isList && t.Kind() == reflect.Slice:
		into.Set(reflect.MakeSlice(t, len(list), len(list)))
		for i, item := range list {
			d.fill(into.Index(i), item, append(path, strconv.Itoa(i)))
		}
	case isRecord && t.Kind() == reflect.Map:
		into.Set(reflect.MakeMapWithSize(t, len(record)))
		for key, item := range record {
			value := reflect.New(t.Elem()).Elem()
			d.fill(value, item, append(path, key))
			into.SetMapIndex(reflect.ValueOf(key), value)
		}
	case isRecord && t.Kind() == reflect.Struct:
		d.object(into, record, fieldsOf(t), path)
	case scalarIs(v, t.Kind()):
		into.Set(reflect.ValueOf(v).Convert(t))
	default:
		wanted := map[reflect.Kind]string{
			reflect.Struct: "an object", reflect.Map: "an object", reflect.Slice: "an array", reflect.Int: "a whole number",
			reflect.Float64: "a number", reflect.Bool: "true or false", reflect.String: "a string",
		}[t.Kind()]
		d.fault("wrong-shape", path, "write "+wanted+" here", "%.40s is not %s", Encode(v), wanted)
	}
}

func scalarIs(v Value, kind reflect.Kind) bool {
	switch v := v.(type) {
	case string:
		return kind == reflect.String
	case bool:
		return kind == reflect.Bool
	case int64:
		return kind == reflect.Float64 || kind == reflect.Int && v < 1<<31 && v > -1<<31
	case float64:
		return kind == reflect.Float64
	}
	return false
}

// exprFields holds the two fields of each kind of expression.
var exprFields = func() map[string]map[string]field {
	all, byKind := fieldsOf(exprType), map[string]map[string]field{}
	for kind, key := range exprKeys {
		byKind[kind] = map[string]field{"kind": all["kind"], key: {all[key].Type, all[key].index, true}}
	}
	return byKind
}()

// expr also takes the short forms: a scalar, an array, and for a formula a string.
func (d *Document) expr(into reflect.Value, v Value, path trail) {
	e := into.Addr().Convert(reflect.TypeFor[*Expr]()).Interface().(*Expr)
	source, isText := v.(string)
	switch v := v.(type) {
	case Record:
		if kind, _ := v["kind"].(string); exprFields[kind] != nil {
			d.object(into, v, exprFields[kind], path)
		} else {
			hint := "give it a kind: " + strings.Join(Names(exprKeys), ", ")
			d.fault("unknown-expression", path, hint, "%q is not a kind of expression", kind)
		}
	case List:
		e.Kind = ListExpr
		d.fill(reflect.ValueOf(&e.Items).Elem(), v, path)
	default:
		if isText && into.Type() == formulaType {
			e.Kind, e.CEL = CEL, source
		} else {
			e.Kind, e.Value = Literal, Encode(v)
			d.exact(v, path)
		}
	}
}

func (d *Document) object(into reflect.Value, record Record, fields map[string]field, path trail) {
	for key, v := range record {
		if f, known := fields[key]; !known {
			hint := "the fields are " + strings.Join(Names(fields), ", ")
			d.fault("unknown-field", append(path, key), hint, "%q is not a field here", key)
		} else if v != nil || f.required {
			d.fill(into.Field(f.index), v, append(path, key))
		}
	}
	for key, f := range fields {
		if _, given := record[key]; f.required && !given {
			d.fault("missing-field", append(path, key), "add it", "%s is missing", key)
		}
	}
}

// exact reports a number that RFC 8785 would round, since two skills could then have one hash.
func (d *Document) exact(v Value, path trail) {
	size := 0.0
	switch v := v.(type) {
	case int64:
		size = float64(v)
	case float64:
		size = v
	case List:
		for _, item := range v {
			d.exact(item, path)
		}
	case Record:
		for _, item := range v {
			d.exact(item, path)
		}
	}
	if math.Abs(size) >= 1<<53 {
		d.fault("number-too-large", path, "write it as a string, or pass it as an input",
			"a number in a skill must be less than 2^53")
	}
}

// IsSetting reports whether some kind of node takes a key. Parse reports the other keys.
func IsSetting(key string) bool { return fieldsOf(reflect.TypeFor[Config]())[key].Type != nil }
