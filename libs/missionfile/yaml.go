package missionfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/r1/r1/libs/text"
)

// reader takes values from a YAML document, and collects each fault with its line.
type reader struct {
	path    string
	anchors map[string]ast.Node
	faults  []error
	// warnings are for what is valid, but seldom meant.
	warnings []string
}

// Limits on a file. The parser's time grows with the square of the depth, and of the number of keys.
const (
	maxBytes  = 4 << 20
	maxTokens = 50_000
	maxDepth  = 100
	maxFaults = 20
)

// tooDeep returns the first line that is nested past the limit, or 0.
func tooDeep(tokens token.Tokens) int {
	brackets, indents := 0, []int{}
	for _, t := range tokens {
		switch {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			brackets++
		case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
			brackets--
		case brackets == 0 && (t.Type == token.SequenceEntryType || t.NextType() == token.MappingValueType):
			closed := func(column int) bool { return column >= t.Position.Column }
			indents = append(slices.DeleteFunc(indents, closed), t.Position.Column)
		}
		if brackets+len(indents) > maxDepth {
			return t.Position.Line
		}
	}
	return 0
}

// err returns the first few faults.
func (r *reader) err() error {
	if more := len(r.faults) - maxFaults; more > 0 {
		return errors.Join(append(r.faults[:maxFaults:maxFaults], fmt.Errorf("%s: and %d more", r.path, more))...)
	}
	return errors.Join(r.faults...)
}

// remedy guesses why a text is not YAML.
func remedy(source, complaint string) string {
	switch {
	case strings.Contains(complaint, "already defined"):
		return "keep one of the two, or join their values"
	case strings.HasPrefix(strings.TrimSpace(source), "```"):
		return "remove the code fence around the file"
	case text.AsSeen(source) != source:
		return "it has no-break spaces or invisible marks, as text copied from a page does; " +
			"type plain spaces in their place"
	}
	return "indent with spaces and not tabs, and quote any text with a colon or brackets"
}

// open returns the document's root, which is nil if it is empty.
func open(path string, data []byte) (*reader, ast.Node, error) {
	refuse := func(line int, format string, args ...any) (*reader, ast.Node, error) {
		return nil, nil, fmt.Errorf("%s:%d: %s", path, line, fmt.Sprintf(format, args...))
	}
	if len(data) > maxBytes {
		const advice = "move long texts into the repository, and name them"
		return refuse(1, "the file is over the limit of %d MiB; %s", maxBytes>>20, advice)
	}
	source, err := text.DecodeWhole(path, data)
	if err != nil {
		return nil, nil, err
	}
	tokens := lexer.Tokenize(source)
	if line := tooDeep(tokens); line > 0 {
		return refuse(line, "the nesting is over the limit of %d levels; check for a bracket that is not closed", maxDepth)
	}
	if len(tokens) > maxTokens {
		const format = "the file is over the limit of %d keys, values and marks; name tests by a glob, or split the mission"
		return refuse(tokens[maxTokens].Position.Line, format, maxTokens)
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return refuse(syntax.GetToken().Position.Line, "%s; %s", syntax.GetMessage(), remedy(source, syntax.GetMessage()))
	}
	if err != nil {
		return refuse(1, "%v", err)
	}
	r := &reader{path: path, anchors: map[string]ast.Node{}}
	r.noteCutText(tokens)
	var root ast.Node
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); doc.Body == nil || directive {
			continue
		}
		if root != nil {
			r.fault(doc.Body, "a second YAML document starts here; a file holds one")
			break
		}
		root = doc.Body
		for _, n := range ast.Filter(ast.AnchorType, root) {
			r.anchors[n.(*ast.AnchorNode).Name.GetToken().Value] = n.(*ast.AnchorNode).Value
		}
	}
	return r, root, nil
}

func (r *reader) fault(at ast.Node, format string, args ...any) {
	fault := fmt.Errorf("%s:%d: %s", r.path, at.GetToken().Position.Line, fmt.Sprintf(format, args...))
	if n := len(r.faults); n == 0 || r.faults[n-1].Error() != fault.Error() { // A value may be read twice.
		r.faults = append(r.faults, fault)
	}
}

// noteCutText warns of a sentence whose end, such as "#12, and the rest", YAML takes for a comment.
func (r *reader) noteCutText(tokens token.Tokens) {
	for _, t := range tokens {
		said := t.Prev
		if t.Type != token.CommentType || t.Value == "" || said == nil {
			continue
		}
		if said.Type != token.StringType || said.Position.Line != t.Position.Line {
			continue
		}
		goal := said.Prev != nil && said.Prev.Prev != nil && said.Prev.Prev.Value == "goal"
		if first := rune(t.Value[0]); unicode.IsDigit(first) || goal && unicode.IsLetter(first) {
			const format = "%s:%d: YAML drops %.60q as a comment; to keep it, put the whole text in quotes"
			r.warnings = append(r.warnings, fmt.Sprintf(format, r.path, t.Position.Line, "#"+t.Value))
		}
	}
}

// value looks through anchors, aliases and tags, and returns nil for null.
func (r *reader) value(n ast.Node) ast.Node {
	for range 20 {
		switch v := n.(type) {
		case *ast.AnchorNode:
			n = v.Value
		case *ast.TagNode:
			if !strings.HasPrefix(v.Start.Value, "!!") {
				r.fault(v, "YAML reads %q as a tag; put the text in quotes", v.Start.Value)
			}
			n = v.Value
		case *ast.AliasNode:
			n = r.anchors[v.Value.GetToken().Value]
			if n == nil {
				r.fault(v, "no anchor is named %q; put text that starts with * in quotes", v.Value.GetToken().Value)
			}
		case *ast.NullNode, nil:
			return nil
		default:
			return n
		}
	}
	return nil
}

// fields says what to do with the value of each key.
type fields map[string]func(ast.Node)

func (r *reader) mapping(n ast.Node, known fields) { r.merge(n, known, 0) }

func (r *reader) merge(n ast.Node, known fields, depth int) {
	keys := strings.Join(slices.Sorted(maps.Keys(known)), ", ")
	n = r.value(n)
	if n == nil {
		return
	}
	m, ok := n.(*ast.MappingNode)
	if !ok || depth > 20 {
		r.fault(n, "expected keys and values here; the keys are %s", keys)
		return
	}
	for _, pair := range m.Values {
		if pair.Key.IsMergeKey() {
			r.merge(pair.Value, known, depth+1)
		}
	}
	for _, pair := range m.Values {
		if take, ok := known[pair.Key.GetToken().Value]; ok {
			take(pair.Value)
		} else if !pair.Key.IsMergeKey() {
			r.fault(pair.Key, "unknown key %q; the keys here are %s", pair.Key.GetToken().Value, keys)
		}
	}
}

// items returns a list's items. A lone value is a list of one.
func (r *reader) items(n ast.Node) []ast.Node {
	switch v := r.value(n).(type) {
	case nil:
		return nil
	case *ast.SequenceNode:
		return v.Values
	default:
		return []ast.Node{v}
	}
}

// text returns a scalar as it was written, so that true and 1.10 stay text.
func (r *reader) text(n ast.Node) string {
	switch v := r.value(n).(type) {
	case nil:
		return ""
	case *ast.LiteralNode:
		return strings.TrimSpace(v.Value.Value)
	case *ast.StringNode:
		looksLikeItem := strings.HasPrefix(strings.TrimSpace(text.AsSeen(v.Value)), "- ")
		if looksLikeItem && v.Token.Type == token.StringType && !strings.HasPrefix(v.Value, "-") {
			r.fault(v, "this is not read as a list: %s", remedy(v.Value, ""))
		}
		return strings.TrimSpace(v.Value)
	case ast.ScalarNode:
		return v.GetToken().Value
	default:
		r.fault(v, "expected text here; put it in quotes if it has a colon or brackets")
		return "?"
	}
}

// texts returns a list, with each item vetted by valid if that is not nil. Only a key with no value at all gives nil.
func (r *reader) texts(n ast.Node, valid func(string) error) []string {
	if r.value(n) == nil {
		return nil
	}
	list := []string{}
	for _, item := range r.items(n) {
		text := r.text(item)
		if text == "" {
			r.fault(item, "this item is empty")
		} else if valid != nil && valid(text) != nil {
			r.fault(item, "%v", valid(text))
		}
		list = append(list, text)
	}
	return list
}

func (r *reader) number(n ast.Node, least float64) float64 {
	v, err := strconv.ParseFloat(r.text(n), 64)
	if err != nil || math.IsInf(v, 0) || math.IsNaN(v) || v < least {
		r.fault(n, "expected a number of at least %v, with no unit", least)
	}
	return v
}

func (r *reader) count(n ast.Node) int {
	v, err := strconv.Atoi(r.text(n))
	if err != nil || v < 1 {
		r.fault(n, "expected a whole number of at least 1")
	}
	return v
}

func (r *reader) truth(n ast.Node) bool {
	text := strings.ToLower(r.text(n))
	if !slices.Contains([]string{"true", "yes", "false", "no"}, text) {
		r.fault(n, "expected true or false")
	}
	return text == "true" || text == "yes"
}

// json returns any value as JSON.
func (r *reader) json(n ast.Node) string {
	n = r.value(n)
	if n == nil {
		return ""
	}
	var v any
	err := yaml.NodeToValue(n, &v)
	data, notJSON := json.Marshal(v)
	if err = cmp.Or(err, notJSON); err != nil {
		r.fault(n, "this cannot be a skill's input: %s", text.FirstLine(err.Error()))
	}
	return string(data)
}
