package graph

import (
	"encoding/json"
	"maps"
	"slices"
)

// The kinds of expression.
const (
	Literal    = "literal"
	Ref        = "ref"
	Field      = "field"
	Interp     = "interp"
	SHA256     = "sha256"
	RecordExpr = "record"
	ListExpr   = "list"
	CEL        = "cel"
)

// Expr computes a value. In JSON a plain scalar stands for a literal, and an array for a list.
type Expr struct {
	Kind   string           `json:"kind"`
	Value  json.RawMessage  `json:"value,omitempty"`
	Ref    string           `json:"ref,omitempty"`
	Parts  []*Expr          `json:"parts,omitempty"`
	Input  *Expr            `json:"input,omitempty"`
	Fields map[string]*Expr `json:"fields,omitempty"`
	Items  []*Expr          `json:"items,omitempty"`
	CEL    string           `json:"cel,omitempty"`
}

// exprKeys gives the one key that each kind of expression has besides its kind.
var exprKeys = map[string]string{
	Literal: "value", Ref: "ref", Field: "ref", Interp: "parts",
	SHA256: "input", RecordExpr: "fields", ListExpr: "items", CEL: "cel",
}

// Formula is an expression for which a plain string is CEL.
type Formula Expr

// Walk visits an expression and all those inside it, in a fixed order.
func (e *Expr) Walk(visit func(*Expr)) {
	if e == nil {
		return
	}
	visit(e)
	e.Input.Walk(visit)
	for _, inner := range slices.Concat(e.Parts, e.Items) {
		inner.Walk(visit)
	}
	for _, name := range Names(e.Fields) {
		e.Fields[name].Walk(visit)
	}
}

// Text returns a literal as text, and whether the expression is one.
func (e *Expr) Text() (string, bool) {
	if e == nil || e.Kind != Literal {
		return "", false
	}
	v, _ := Decode(e.Value)
	return Show(v), true
}

// Start returns the text that an expression is sure to start with, and whether that is all of it.
func (e *Expr) Start() (start string, whole bool) {
	if e == nil || e.Kind != Interp {
		return e.Text()
	}
	for _, part := range e.Parts {
		more, whole := part.Start()
		start += more
		if !whole {
			return start, false
		}
	}
	return start, true
}

// Names returns a map's keys in order.
func Names[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

// Union returns the texts of some lists in order, each once.
func Union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
