package run

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/r1/r1/libs/skill/graph"
)

// Function is one that a pure_fn node can name. Each of the standard ones returns a record whose one field is value.
type Function struct {
	Type typing
	// Call gets a value of the type that is taken. It is nil for a runtime function, which is an effect.
	Call func(graph.Value) (graph.Value, error)
}

// typing returns what a function's input is taken as and what its result is, given the input's type and any that the
// node declares for value.
type typing func(input, declared *graph.Type) (takes, gives *graph.Type, err error)

// Functions holds every function by its registry name.
var Functions = map[string]Function{}

func define(name string, typed typing, call func(graph.Value) (graph.Value, error)) {
	Functions["stdlib:"+name] = Function{
		Type: func(input, declared *graph.Type) (*graph.Type, *graph.Type, error) {
			takes, value, err := typed(input, declared)
			return takes, graph.RecordOf(graph.Fields{"value": value}), err
		},
		Call: func(input graph.Value) (graph.Value, error) {
			value, err := call(input)
			return graph.Record{"value": value}, err
		},
	}
}

func fixed(takes, gives *graph.Type) typing {
	return func(_, _ *graph.Type) (*graph.Type, *graph.Type, error) { return takes, gives, nil }
}

// onText defines a function of one string.
func onText[T any](name string, gives *graph.Type, call func(string) T) {
	define(name, fixed(graph.String, gives), func(v graph.Value) (graph.Value, error) { return call(v.(string)), nil })
}

// onTexts defines a function of a record of strings, which it gets in the order of their names here.
func onTexts(name, fields string, gives *graph.Type, call func(args []string) (graph.Value, error)) {
	takes := graph.Fields{}
	for field := range strings.FieldsSeq(fields) {
		takes[field] = graph.String
	}
	define(name, fixed(graph.RecordOf(takes), gives), func(v graph.Value) (graph.Value, error) {
		var args []string
		for field := range strings.FieldsSeq(fields) {
			args = append(args, v.(graph.Record)[field].(string))
		}
		return call(args)
	})
}

func onRegex(name, fields string, gives *graph.Type, call func(*regexp.Regexp, []string) (graph.Value, error)) {
	onTexts(name, "pattern "+fields, gives, func(args []string) (graph.Value, error) {
		pattern, err := regexp.Compile(args[0])
		if err != nil {
			return nil, err
		}
		return call(pattern, args[1:])
	})
}

func listOf(texts []string) graph.List {
	list := graph.List{}
	for _, text := range texts {
		list = append(list, text)
	}
	return list
}

// DecodeJSON is the one function whose result's type is a claim about data.
const DecodeJSON = "stdlib:json_decode"

func init() {
	texts := graph.ListOf(graph.String)
	same := func(input, _ *graph.Type) (*graph.Type, *graph.Type, error) { return input, input, nil }
	define("echo", same, func(v graph.Value) (graph.Value, error) { return v, nil })
	onText("upper", graph.String, strings.ToUpper)
	onText("lower", graph.String, strings.ToLower)
	onText("trim", graph.String, strings.TrimSpace)
	onText("lines", texts, func(s string) graph.List {
		lines := graph.List{}
		for line := range strings.Lines(s) {
			lines = append(lines, strings.TrimRight(line, "\r\n"))
		}
		return lines
	})
	onText("sha256", graph.String, func(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) })
	onText("base64", &graph.Type{Kind: "bytes"}, func(s string) string {
		return base64.StdEncoding.EncodeToString([]byte(s))
	})
	onTexts("split", "text separator", texts, func(a []string) (graph.Value, error) {
		return listOf(strings.Split(a[0], a[1])), nil
	})
	onTexts("contains", "text part", graph.Bool, func(a []string) (graph.Value, error) {
		return strings.Contains(a[0], a[1]), nil
	})
	onTexts("replace", "text old new", graph.String, func(a []string) (graph.Value, error) {
		if strings.Count(a[0], a[1])*len(a[2]) > graph.MaxValue {
			return nil, graph.ErrTooLarge
		}
		return strings.ReplaceAll(a[0], a[1], a[2]), nil
	})
	pieces := graph.RecordOf(graph.Fields{"items": texts, "separator": graph.String})
	define("join", fixed(pieces, graph.String), func(v graph.Value) (graph.Value, error) {
		var items []string
		for _, item := range v.(graph.Record)["items"].(graph.List) {
			items = append(items, item.(string))
		}
		if separator := v.(graph.Record)["separator"].(string); len(items)*len(separator) <= graph.MaxValue {
			return strings.Join(items, separator), nil
		}
		return nil, graph.ErrTooLarge
	})
	onRegex("regex_match", "text", graph.Bool, func(p *regexp.Regexp, a []string) (graph.Value, error) {
		return p.MatchString(a[0]), nil
	})
	onRegex("regex_replace", "text new", graph.String, func(p *regexp.Regexp, a []string) (graph.Value, error) {
		if len(p.FindAllStringIndex(a[0], -1))*len(a[1])+strings.Count(a[1], "$")*len(a[0]) > graph.MaxValue {
			return nil, graph.ErrTooLarge
		}
		return p.ReplaceAllString(a[0], a[1]), nil
	})
	onRegex("regex_find_all", "text", graph.ListOf(texts), func(p *regexp.Regexp, a []string) (graph.Value, error) {
		matches := graph.List{}
		for _, groups := range p.FindAllStringSubmatch(a[0], -1) {
			matches = append(matches, listOf(groups))
		}
		return matches, nil
	})
	toText := func(input, _ *graph.Type) (*graph.Type, *graph.Type, error) { return input, graph.String, nil }
	define("json_encode", toText, func(v graph.Value) (graph.Value, error) { return string(graph.Encode(v)), nil })
	define("json_decode", func(_, declared *graph.Type) (*graph.Type, *graph.Type, error) {
		if declared == nil {
			return graph.String, graph.Unknown, errors.New("the node must declare the type of value in its outputs")
		}
		return graph.String, declared, nil
	}, func(v graph.Value) (graph.Value, error) {
		return graph.Decode([]byte(strings.TrimPrefix(v.(string), "\uFEFF")))
	})
	define("parse_number", fixed(graph.String, graph.Float), func(v graph.Value) (graph.Value, error) {
		n, err := strconv.ParseFloat(strings.TrimSpace(v.(string)), 64)
		return finite(n, err)
	})
	defineLists()
	defineArithmetic()
	defineRuntime()
}
