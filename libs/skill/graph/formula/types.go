package formula

import (
	"fmt"
	"maps"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/r1/r1/libs/skill/graph"
)

// records presents a skill's records to CEL as object types. At run time they are maps.
type records struct {
	types.Provider
	byName map[string]*graph.Type
}

func (r *records) FindStructType(name string) (*types.Type, bool) {
	if r.byName[name] != nil {
		return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
	}
	return r.Provider.FindStructType(name)
}

func (r *records) FindStructFieldNames(name string) ([]string, bool) {
	if t := r.byName[name]; t != nil {
		return graph.Names(t.Fields), true
	}
	return r.Provider.FindStructFieldNames(name)
}

func (r *records) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	if t := r.byName[name]; t != nil && t.Fields[field] != nil {
		return &types.FieldType{Type: r.toCEL(t.Fields[field])}, true
	}
	return r.Provider.FindStructFieldType(name, field)
}

func (r *records) toCEL(t *graph.Type) *types.Type {
	switch t.Kind {
	case "bool":
		return types.BoolType
	case "int", "int64":
		return types.IntType
	case "float":
		return types.DoubleType
	case graph.ListKind:
		return types.NewListType(r.toCEL(t.Element))
	case graph.OptionalKind:
		return types.NewOptionalType(r.toCEL(t.Element))
	case graph.MapKind:
		return types.NewMapType(types.StringType, r.toCEL(t.Value))
	case graph.RecordKind:
		for name, known := range r.byName {
			if alike(t, known) {
				return types.NewObjectType(name)
			}
		}
		name := fmt.Sprint("record#", len(r.byName)+1)
		r.byName[name] = t
		return types.NewObjectType(name)
	}
	return types.StringType
}

// alike reports whether two types have the same values.
func alike(a, b *graph.Type) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && slices.Equal(a.Values, b.Values) && alike(a.Element, b.Element) &&
		alike(a.Key, b.Key) && alike(a.Value, b.Value) && maps.EqualFunc(a.Fields, b.Fields, alike)
}

// fromCEL returns nil for a type that a skill does not have.
func (r *records) fromCEL(t *types.Type) *graph.Type {
	var last *graph.Type
	if n := len(t.Parameters()); n > 0 {
		last = r.fromCEL(t.Parameters()[n-1])
		if last == nil {
			return nil
		}
	}
	switch {
	case t.Kind() == types.ListKind:
		return graph.ListOf(last)
	case t.Kind() == types.MapKind && t.Parameters()[0].Kind() == types.StringKind:
		return &graph.Type{Kind: graph.MapKind, Value: last}
	case t.TypeName() == types.OptionalType.TypeName() && last != nil:
		return graph.OptionalOf(last)
	case t.Kind() == types.StructKind:
		return r.byName[t.TypeName()]
	}
	return scalars[t.Kind()]
}

func valueToCEL(t *graph.Type, v graph.Value) graph.Value {
	switch record, _ := v.(graph.Record); t.Kind {
	case graph.OptionalKind:
		if v == nil {
			return types.OptionalNone
		}
		return types.OptionalOf(types.DefaultTypeAdapter.NativeToValue(valueToCEL(t.Element, v)))
	case graph.ListKind:
		list := graph.List{}
		for _, item := range v.(graph.List) {
			list = append(list, valueToCEL(t.Element, item))
		}
		return list
	case graph.MapKind:
		out := graph.Record{}
		for key, item := range record {
			out[key] = valueToCEL(t.Value, item)
		}
		return sorted{types.DefaultTypeAdapter.NativeToValue(out).(traits.Mapper), graph.Names(out)}
	case graph.RecordKind:
		out := graph.Record{}
		for name, field := range t.Fields {
			out[name] = valueToCEL(field, record[name])
		}
		return out
	}
	return v
}

// sorted is a map whose keys come in order, so that a run can be repeated.
type sorted struct {
	traits.Mapper
	keys []string
}

func (m sorted) Iterator() traits.Iterator {
	return types.NewStringList(types.DefaultTypeAdapter, m.keys).Iterator()
}

func valueFromCEL(v ref.Val) graph.Value {
	switch v := v.(type) {
	case *types.Optional:
		if !v.HasValue() {
			return nil
		}
		return valueFromCEL(v.GetValue())
	case traits.Mapper:
		record := graph.Record{}
		for keys := v.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			record[fmt.Sprint(key.Value())] = valueFromCEL(v.Get(key))
		}
		return record
	case traits.Lister:
		list := graph.List{}
		for items := v.Iterator(); items.HasNext() == types.True; {
			list = append(list, valueFromCEL(items.Next()))
		}
		return list
	}
	return v.Value()
}

var scalars = map[types.Kind]*graph.Type{
	types.BoolKind: graph.Bool, types.IntKind: graph.Int, types.DoubleKind: graph.Float, types.StringKind: graph.String,
}
