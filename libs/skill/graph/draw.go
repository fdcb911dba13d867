package graph

import (
	"math"
	"math/rand/v2"
)

var samples = map[string][]string{
	"string": {
		"", "a", "b", "Hello, world", " two  words ", "0", "-1", "line\nbreak", `"quoted" \ <tag>`,
		"é世界🙂", "a,b,,c", "$(x); y",
	},
	"bytes":    {"", "AA==", "aGVsbG8="},
	"time":     {"1970-01-01T00:00:00Z", "2024-02-29T23:59:59+02:00"},
	"duration": {"0s", "1h30m", "-5ms"},
}

// Draw returns a value of the type, small and often awkward. It may break a validator other than a range.
func (t *Type) Draw(random *rand.Rand) Value {
	switch t.Kind {
	case "bool":
		return random.IntN(2) == 0
	case "int", "int64":
		return int64(math.Round(t.number(random)))
	case "float":
		return t.number(random)
	case EnumKind:
		return t.Values[random.IntN(len(t.Values))]
	case OptionalKind:
		if random.IntN(3) == 0 || t.Element == Never {
			return nil
		}
		return t.Element.Draw(random)
	case ListKind:
		list := List{}
		for n := random.IntN(4); n > 0 && t.Element != Never; n-- {
			list = append(list, t.Element.Draw(random))
		}
		return list
	case RecordKind:
		record := Record{}
		for _, name := range Names(t.Fields) {
			record[name] = t.Fields[name].Draw(random)
		}
		return record
	case MapKind:
		record, keys := Record{}, String
		if t.Key != nil {
			keys = t.Key
		}
		for range random.IntN(3) {
			record[Show(keys.Draw(random))] = t.Value.Draw(random)
		}
		return record
	}
	return samples[t.Kind][random.IntN(len(samples[t.Kind]))]
}

// number favours the ends of its range, and zero.
func (t *Type) number(random *rand.Rand) float64 {
	low, high := -1000.0, 1000.0
	for _, v := range t.Validators {
		if v.Min != nil {
			low, high = *v.Min, max(high, *v.Min)
		}
		if v.Max != nil {
			low, high = min(low, *v.Max), *v.Max
		}
	}
	between := low + math.Floor(random.Float64()*4*(high-low))/4
	return []float64{low, high, min(max(0, low), high), between, between, between}[random.IntN(6)]
}
