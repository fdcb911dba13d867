package run

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"unicode/utf8"

	"github.com/r1/r1/libs/skill/graph"
)

// onList defines a function of a list. Gives returns its result's type for the items' type, or nil if they do not suit
// it.
func onList(name, items string, gives func(*graph.Type) *graph.Type, call func(graph.List) (graph.Value, error)) {
	define(name, func(input, _ *graph.Type) (*graph.Type, *graph.Type, error) {
		if input.Kind != graph.ListKind || gives(input.Element) == nil {
			return input, graph.Unknown, fmt.Errorf("it takes a list of %s, and not %s", items, input)
		}
		return input, gives(input.Element), nil
	}, func(v graph.Value) (graph.Value, error) { return call(slices.Clone(v.(graph.List))) })
}

func when(ok bool, t *graph.Type) *graph.Type {
	if !ok {
		return nil
	}
	return t
}

func defineLists() {
	define("length", func(input, _ *graph.Type) (*graph.Type, *graph.Type, error) {
		if input.Kind != graph.ListKind && input.Kind != graph.MapKind {
			return graph.String, graph.Int, nil
		}
		return input, graph.Int, nil
	}, func(v graph.Value) (graph.Value, error) {
		list, _ := v.(graph.List)
		record, _ := v.(graph.Record)
		text, _ := v.(string)
		return int64(len(list) + len(record) + utf8.RuneCountInString(text)), nil
	})
	onList("reverse", "anything", graph.ListOf, func(l graph.List) (graph.Value, error) {
		slices.Reverse(l)
		return l, nil
	})
	onList("first", "anything", graph.OptionalOf, func(l graph.List) (graph.Value, error) {
		return append(l, nil)[0], nil
	})
	onList("unique", "anything", graph.ListOf, func(l graph.List) (graph.Value, error) {
		seen := map[string]bool{}
		return slices.DeleteFunc(l, func(v graph.Value) (again bool) {
			key := string(graph.Encode(v))
			again, seen[key] = seen[key], true
			return again
		}), nil
	})
	sorted := func(e *graph.Type) *graph.Type { return when(e.IsScalar() || e == graph.Never, graph.ListOf(e)) }
	onList("sort", "text or numbers", sorted, func(l graph.List) (graph.Value, error) {
		slices.SortStableFunc(l, func(a, b graph.Value) int {
			return cmp.Or(cmp.Compare(float(a), float(b)), cmp.Compare(graph.Show(a), graph.Show(b)))
		})
		return l, nil
	})
	flattened := func(e *graph.Type) *graph.Type { return when(e.Kind == graph.ListKind, e.Loose()) }
	onList("flatten", "lists", flattened, func(l graph.List) (graph.Value, error) {
		flat := graph.List{}
		for _, inner := range l {
			flat = append(flat, inner.(graph.List)...)
		}
		return flat, nil
	})
	summed := func(e *graph.Type) *graph.Type { return when(e.IsInt() || e.Kind == "float", e.Loose()) }
	onList("sum", "numbers", summed, func(l graph.List) (total graph.Value, err error) {
		total = int64(0)
		for _, n := range l {
			if total, err = compute("add", total, n); err != nil {
				break
			}
		}
		return total, err
	})
}

func float(v graph.Value) float64 {
	n, _ := v.(int64)
	f, _ := v.(float64)
	return float64(n) + f
}

func finite(n float64, err error) (graph.Value, error) {
	if err == nil && (math.IsInf(n, 0) || math.IsNaN(n)) {
		err = errors.New("the result is not a finite number")
	}
	return n, err
}

var exactly = map[string]func(z, x, y *big.Int) *big.Int{
	"add": (*big.Int).Add, "subtract": (*big.Int).Sub, "multiply": (*big.Int).Mul,
}

func compute(operation string, a, b graph.Value) (graph.Value, error) {
	x, whole := a.(int64)
	if y, both := b.(int64); whole && both && operation != "divide" {
		if z := exactly[operation](new(big.Int), big.NewInt(x), big.NewInt(y)); z.IsInt64() {
			return z.Int64(), nil
		}
		return nil, errors.New("the result does not fit 64 bits")
	}
	p, q := float(a), float(b)
	return finite(map[string]float64{"add": p + q, "subtract": p - q, "multiply": p * q, "divide": p / q}[operation], nil)
}

func defineArithmetic() {
	for _, name := range []string{"add", "subtract", "multiply", "divide"} {
		define(name, func(input, _ *graph.Type) (*graph.Type, *graph.Type, error) {
			whole := graph.RecordOf(graph.Fields{"a": graph.Int, "b": graph.Int})
			if name != "divide" && input.Fits(whole) == nil {
				return whole, graph.Int, nil
			}
			return graph.RecordOf(graph.Fields{"a": graph.Float, "b": graph.Float}), graph.Float, nil
		}, func(v graph.Value) (graph.Value, error) {
			return compute(name, v.(graph.Record)["a"], v.(graph.Record)["b"])
		})
	}
	rounding := graph.RecordOf(graph.Fields{"number": graph.Float, "digits": graph.Int})
	define("round", fixed(rounding, graph.Float), func(v graph.Value) (graph.Value, error) {
		scale := math.Pow(10, float(v.(graph.Record)["digits"]))
		return finite(math.Round(float(v.(graph.Record)["number"])*scale)/scale, nil)
	})
}
