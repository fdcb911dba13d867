package ci

import (
	"fmt"
	"maps"
	"slices"

	"github.com/goccy/go-yaml"

	"github.com/r1/r1/libs/text/safeyaml"
)

// decode reads what it can of a file. A pipeline that does not parse teaches nothing, and is no fault of r1's.
func decode(content string, into any) {
	_ = safeyaml.Unmarshal([]byte(content), into, yaml.AllowDuplicateMapKey())
}

// values is a scalar or a list of them, nested to any depth. It is empty for anything else.
type values []string

func (v *values) UnmarshalYAML(unmarshal func(any) error) error {
	var decoded any
	if err := unmarshal(&decoded); err != nil {
		return err
	}
	if _, isList := decoded.([]any); isList {
		*v = values{}
	}
	v.add(decoded)
	return nil
}

func (v *values) add(decoded any) {
	switch decoded := decoded.(type) {
	case nil, map[string]any:
	case []any:
		for _, item := range decoded {
			v.add(item)
		}
	default:
		*v = append(*v, fmt.Sprint(decoded))
	}
}

// one returns the first value, or "".
func (v values) one() string {
	if len(v) == 0 {
		return ""
	}
	return v[0]
}

// either holds a value that may be written short, as scalars, or in full. What fits neither leaves it empty.
type either[T any] struct {
	Short values
	Full  T
}

func (e *either[T]) UnmarshalYAML(unmarshal func(any) error) error {
	if unmarshal(&e.Full) != nil {
		_ = unmarshal(&e.Short) // It stays empty.
	}
	return nil
}

// variables is a table of them.
type variables = either[map[string]values]

// environ returns tables of variables as NAME=value. The last that sets a name counts.
func environ(tables ...variables) (env []string) {
	all := map[string]values{}
	for _, table := range tables {
		maps.Copy(all, table.Full)
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		env = append(env, name+"="+all[name].one())
	}
	return env
}
