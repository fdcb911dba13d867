package prove

import (
	"math"
	"regexp"
	"slices"

	"github.com/r1/r1/libs/skill/graph"
)

// resolve checks a type as it was written, and returns it with no named type left. One that is wrong is Unknown.
func (a *analysis) resolve(t *graph.Type, path string) *graph.Type {
	if t == nil {
		return graph.Unknown // Parsing has reported it.
	}
	part := func(inner *graph.Type, key string) *graph.Type {
		if inner == nil {
			a.errorf("missing-field", path+"."+key, "add it", "a %s needs %s", t.Kind, key)
		}
		return a.resolve(inner, path+"."+key)
	}
	r := &graph.Type{Kind: t.Kind}
	switch t.Kind {
	case graph.RecordKind:
		r.Fields = graph.Fields{}
		for _, name := range graph.Names(t.Fields) {
			r.Fields[name] = a.resolve(t.Fields[name], path+".fields."+name)
		}
	case graph.ListKind:
		r.Element = part(t.Element, "element_type")
	case graph.OptionalKind:
		*r = *graph.OptionalOf(part(t.Element, "element_type"))
	case graph.MapKind:
		r.Value = part(t.Value, "value_type")
		if t.Key != nil {
			r.Key = a.resolve(t.Key, path+".key_type")
			if r.Key.Fits(graph.String) != nil {
				a.errorf("bad-type", path+".key_type", "use string or an enum", "a key in JSON is text")
			}
		}
	case graph.EnumKind:
		r.Values = t.Values
		if len(t.Values) == 0 {
			a.errorf("missing-field", path+".values", "list them", "an enum needs values")
		}
	case graph.NamedKind:
		named := a.resolveName(t.Named, path)
		if named == graph.Unknown {
			return named
		}
		*r = *named
	default:
		if !slices.Contains(graph.Scalars, t.Kind) {
			a.errorf("unknown-type", path+".type", oneOf(graph.TypeKinds), "%q is not a type", t.Kind)
			return graph.Unknown
		}
	}
	a.strayParts(t, path)
	for i, v := range t.Validators {
		a.validator(v, r, graph.Below(path+".validators", i))
	}
	r.Validators = slices.Concat(r.Validators, t.Validators)
	if t.Validators != nil && !inhabited(r) {
		a.errorf("bad-validator", path+".validators", "lower the min, or raise the max", "no value is within these limits")
	}
	return a.bounded(r, path)
}

func (a *analysis) strayParts(t *graph.Type, path string) {
	for key, stray := range map[string]bool{
		"fields":       t.Fields != nil && t.Kind != graph.RecordKind,
		"element_type": t.Element != nil && t.Kind != graph.ListKind && t.Kind != graph.OptionalKind,
		"key_type":     t.Key != nil && t.Kind != graph.MapKind, "value_type": t.Value != nil && t.Kind != graph.MapKind,
		"values": t.Values != nil && t.Kind != graph.EnumKind, "named_ref": t.Named != "" && t.Kind != graph.NamedKind,
	} {
		if stray {
			a.errorf("unknown-field", path+"."+key, "remove it", "a %s has no %s", t.Kind, key)
		}
	}
}

func (a *analysis) bounded(t *graph.Type, path string) *graph.Type {
	if t.Size(maxTypeParts) > maxTypeParts {
		a.errorf("too-large", path, "pass on only the fields that are needed",
			"the type has more than %d parts", maxTypeParts)
		return graph.Unknown
	}
	return t
}

func (a *analysis) resolveName(name, usedAt string) *graph.Type {
	written, declared := a.Schemas.Named[name]
	switch known, seen := a.named[name]; {
	case !declared:
		a.errorf("unknown-type", usedAt, "declare it in schemas.named_types", "no type is named %q", name)
	case seen && known == nil:
		a.errorf("recursive-type", usedAt, "a type cannot hold itself", "the type %s is defined by itself", name)
	case seen:
		return known
	default:
		a.named[name] = nil
		a.named[name] = a.resolve(written, "schemas.named_types."+name)
		return a.named[name]
	}
	return graph.Unknown
}

func (a *analysis) validator(v graph.Validator, t *graph.Type, path string) {
	if t.Kind == graph.OptionalKind {
		t = t.Element
	}
	isText := t.Fits(graph.String) == nil
	sized := isText || t.Kind == graph.ListKind || t.Kind == graph.MapKind || t.Kind == "bytes"
	rule, known := map[string]struct{ suits, whole bool }{
		"regex": {isText, v.Pattern != ""}, "range": {t.Fits(graph.Float) == nil, v.Min != nil || v.Max != nil},
		"min_len": {sized, v.Min != nil}, "max_len": {sized, v.Max != nil}, "non_empty": {sized, true},
	}[v.Kind]
	switch _, err := regexp.Compile(v.Pattern); {
	case !known:
		a.errorf("bad-validator", path, "use regex, range, min_len, max_len or non_empty",
			"%q is not a kind of validator", v.Kind)
	case !rule.suits:
		a.errorf("bad-validator", path, "remove it, or change the type", "%s does not apply to %s", v.Kind, t)
	case !rule.whole:
		a.errorf("bad-validator", path, "give it a pattern, a min or a max", "this %s checks nothing", v.Kind)
	case err != nil:
		a.errorf("bad-validator", path, "write it in RE2 syntax", "%v", err)
	case v.Kind == "regex" && (v.Min != nil || v.Max != nil), v.Kind != "regex" && v.Pattern != "":
		a.errorf("bad-validator", path, "give the pattern and the limits a validator each",
			"this %s would ignore a part of what it says", v.Kind)
	case v.Kind != "range" && (!isLength(v.Min) || !isLength(v.Max)):
		a.errorf("bad-validator", path, "write a whole number from zero up", "that is not a length")
	}
}

func isLength(limit *float64) bool {
	return limit == nil || *limit >= 0 && *limit == math.Trunc(*limit)
}

// inhabited reports whether some number or length is within all of a type's limits.
func inhabited(t *graph.Type) bool {
	rules := t.Validators
	if t.Kind == graph.OptionalKind {
		rules, t = slices.Concat(rules, t.Element.Validators), t.Element
	}
	low, high := math.Inf(-1), math.Inf(1)
	for _, v := range rules {
		if v.Kind == "non_empty" {
			low = max(low, 1)
		}
		if v.Min != nil {
			low = max(low, *v.Min)
		}
		if v.Max != nil {
			high = min(high, *v.Max)
		}
	}
	return low <= high && (t.Kind == "float" || math.Ceil(low) <= high)
}
