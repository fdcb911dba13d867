// Package run runs a skill that the analyzer has accepted. It computes, and
// checks every capability again; a World performs the effects.
package run

import (
	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/graph/formula"
)

// Program is a skill with all that the analyzer worked out about it.
type Program struct {
	*graph.Skill
	Hash            contracts.Digest
	Inputs, Outputs *graph.Type
	Steps           map[*graph.Node]*Step
	// Roots are the nodes that nothing refers to, asserts first. They run before the result is computed.
	Roots []string
	// Types has the type of each list and formula, and Formulas the compiled CEL.
	Types    map[*graph.Expr]*graph.Type
	Formulas map[*graph.Expr]*formula.Formula
	// Before lists the contracts that need only the inputs, and After the rest, by index.
	Before, After []int
	// Uses has every kind of node that a run can reach, through callees too. A runtime function counts as a ledger_read.
	Uses map[string]bool
}

// Step is what is known of a node.
type Step struct {
	// Takes is the type of its input, if it has one.
	Takes, Gives *graph.Type
	Callee       *Program
	// Manifest is the callee's, or nil.
	Manifest Manifest
	// Unread has the fields of a response or a command's result that nothing uses.
	Unread map[string]bool
	// Words are a command's arguments, and Bound the most items in a map.
	Words []*graph.Expr
	Bound int
}

// Manifest is what a skill has promised outside its graph.
type Manifest interface {
	Allows(*Program) error
	CheckInput(graph.Value) error
	CheckOutput(graph.Value) error
}

// The names that a formula or a reference can start with, besides those of nodes and items.
const (
	InputsName  = "inputs"
	OutputsName = "outputs"
)
