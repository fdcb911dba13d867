package project

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Mixed is a kind of file that holds both product and harness.
type Mixed struct {
	// File is a glob.
	File  string
	Blend Blend
}

// A Blend returns the first text with the harness of the second. It returns it unchanged if their harnesses agree.
type Blend func(code, harness string) string

// table is a manifest, whose keys are not ours to know.
type table = map[string]any

// BlendTOML blends a document, given the dotted keys that belong to the harness.
func BlendTOML(keys ...string) Blend {
	return func(code, harness string) string {
		blended, changed := copyKeys(toml.Unmarshal, code, harness, keys)
		if !changed {
			return code
		}
		encoded, _ := toml.Marshal(blended) // What was decoded encodes.
		return string(encoded)
	}
}

// BlendJSON blends an object, given the keys that belong to the harness. It encodes only those anew,
// since the order inside the others can have a meaning.
func BlendJSON(keys ...string) Blend {
	return func(code, harness string) string {
		blended, changed := copyKeys(json.Unmarshal, code, harness, keys)
		if !changed {
			return code
		}
		var raw map[string]json.RawMessage
		_ = json.Unmarshal(withoutMark(code), &raw) // It was decoded once already.
		for _, key := range keys {
			delete(raw, key)
			if blended[key] != nil {
				raw[key], _ = json.Marshal(blended[key])
			}
		}
		spliced, _ := json.MarshalIndent(raw, "", "  ")
		return string(spliced) + "\n"
	}
}

func withoutMark(content string) []byte { return []byte(strings.TrimPrefix(content, "\uFEFF")) }

func copyKeys(decode func([]byte, any) error, code, harness string, keys []string) (ours table, changed bool) {
	var theirs table
	if decode(withoutMark(code), &ours) != nil || decode(withoutMark(harness), &theirs) != nil || ours == nil {
		return nil, false // The check will say what is wrong with it.
	}
	for _, key := range keys {
		changed = copyKey(ours, theirs, key) || changed
	}
	return ours, changed
}

// copyKey makes a dotted key of to what it is in from, and reports whether that changed it.
func copyKey(to, from table, key string) bool {
	name, rest, nested := strings.Cut(key, ".")
	if !nested {
		same := reflect.DeepEqual(to[name], from[name])
		to[name] = from[name]
		if to[name] == nil {
			delete(to, name)
		}
		return !same
	}
	inner, _ := to[name].(table)
	if inner == nil {
		inner = table{}
	}
	source, _ := from[name].(table)
	if !copyKey(inner, source, rest) {
		return false
	}
	to[name] = inner
	return true
}

// BlendSections gives code the sections of harness that a pattern matches. It also returns those that found no place.
func BlendSections(code, harness, pattern string) (blended string, left []string) {
	section := Patterns{pattern}.Regexp()
	left = section.FindAllString(harness+"\n", -1)
	same := func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
	if slices.EqualFunc(section.FindAllString(code+"\n", -1), left, same) {
		return code, nil
	}
	blended = section.ReplaceAllStringFunc(code+"\n", func(string) (theirs string) {
		if len(left) > 0 {
			theirs, left = left[0], left[1:]
		}
		return theirs
	})
	return blended, left
}
