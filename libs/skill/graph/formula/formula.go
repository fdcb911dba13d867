// Package formula checks and evaluates CEL over a skill's own types. An optional is a CEL optional, so it cannot be
// used unopened.
package formula

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"

	"github.com/r1/r1/libs/skill/graph"
)

var base = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.OptionalTypes(), cel.ASTValidators(cel.ValidateRegexLiterals()),
		cel.HomogeneousAggregateLiterals(), cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Math(), ext.Lists())
})

// Formula is an expression that has been parsed, and can then be checked once.
type Formula struct {
	// Refs are the dotted paths that it reads. Until it is checked, they include the names of CEL's own types.
	Refs []string
	Type *graph.Type

	tree      *cel.Ast
	variables graph.Fields
	program   func() (cel.Program, error)
}

// Parse reads an expression.
func Parse(source string) (*Formula, error) {
	env, err := base()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Parse(source)
	if issues.Err() != nil {
		return nil, errors.New(issues.Errors()[0].Message)
	}
	f := &Formula{tree: tree}
	return f, f.collect(ast.NavigateAST(tree.NativeRep()), nil)
}

// collect finds the references that no comprehension binds.
func (f *Formula) collect(e ast.NavigableExpr, bound []string) (err error) {
	path, root := "", ast.Expr(e)
	for root.Kind() == ast.SelectKind {
		path, root = "."+root.AsSelect().FieldName()+path, root.AsSelect().Operand()
	}
	switch {
	case root.Kind() == ast.IdentKind:
		if !slices.Contains(bound, root.AsIdent()) {
			f.Refs = append(f.Refs, root.AsIdent()+path)
		}
		return nil
	case e.Kind() == ast.CallKind && e.AsCall().FunctionName() == "dyn":
		return errors.New("dyn would hide a type from the analyzer")
	}
	for _, child := range e.Children() {
		if isNamespace(child, e) {
			continue
		}
		inner := bound
		if e.Kind() == ast.ComprehensionKind && child.ID() != e.AsComprehension().IterRange().ID() {
			inner = append(slices.Clip(bound), e.AsComprehension().IterVar(), e.AsComprehension().AccuVar())
		}
		err = errors.Join(err, f.collect(child, inner))
	}
	return err
}

// isNamespace reports whether a part of a call is the start of its function's name, as math is in math.abs(x).
func isNamespace(part, call ast.Expr) bool {
	isMethod := call.Kind() == ast.CallKind && call.AsCall().IsMemberFunction()
	if !isMethod || part.Kind() != ast.IdentKind || call.AsCall().Target().ID() != part.ID() {
		return false
	}
	env, _ := base() // Parse has made it.
	return env.HasFunction(part.AsIdent() + "." + call.AsCall().FunctionName())
}

// maxCost stops a formula that would compute for more than a few seconds.
const maxCost = 20_000_000

// Check finds the formula's type. Lookup gives the type of a variable, or nil.
func (f *Formula) Check(lookup func(name string) *graph.Type) error {
	env, _ := base() // Parse has made it.
	records := &records{Provider: env.CELTypeProvider(), byName: map[string]*graph.Type{}}
	options := []cel.EnvOption{cel.CustomTypeProvider(records)}
	f.variables, f.Type = graph.Fields{}, graph.Unknown
	f.Refs = slices.DeleteFunc(f.Refs, func(ref string) bool {
		name, _, _ := strings.Cut(ref, ".")
		return lookup(name) == nil
	})
	for _, ref := range f.Refs {
		name, _, _ := strings.Cut(ref, ".")
		if t := lookup(name); t == graph.Unknown {
			return nil
		} else if f.variables[name] == nil {
			f.variables[name], options = t, append(options, cel.Variable(name, records.toCEL(t)))
		}
	}
	env, err := env.Extend(options...)
	if err != nil {
		return err
	}
	checked, issues := env.Check(f.tree)
	if issues.Err() != nil {
		return errors.New(issues.Errors()[0].Message)
	}
	if err := vet(checked.NativeRep()); err != nil {
		return err
	}
	f.Type = records.fromCEL(checked.OutputType())
	if f.Type == nil {
		f.Type = graph.Unknown
		return fmt.Errorf("its result is %s, which is not a type that a skill has", checked.OutputType())
	}
	f.program = sync.OnceValues(func() (cel.Program, error) {
		return env.Program(checked, cel.CostLimit(maxCost), cel.InterruptCheckFrequency(100))
	})
	return nil
}

// vet refuses what CEL allows, and could fail on a type, mislead, or differ in a replay.
func vet(tree *ast.AST) (err error) {
	makesMap, loopsOverMap := false, false
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		kindOf := func(e ast.Expr) types.Kind { return tree.GetType(e.ID()).Kind() }
		isHas := e.Kind() == ast.SelectKind && e.AsSelect().IsTestOnly()
		switch kind := kindOf(e); {
		case kind == types.NullTypeKind, isHas && kindOf(e.AsSelect().Operand()) != types.MapKind:
			err = errors.New("has() and null say nothing about an optional; use .hasValue()")
		case kind == types.DynKind:
			err = errors.New("a part of it has no one type; convert the values to the same")
		case e.Kind() == ast.MapKind:
			makesMap = makesMap || e.AsMap().Size() > 1
		case e.Kind() == ast.ComprehensionKind:
			loopsOverMap = loopsOverMap || kindOf(e.AsComprehension().IterRange()) == types.MapKind
		}
	}))
	if makesMap && loopsOverMap { // A skill's own maps are sorted.
		return errors.New("the keys of a map that is written out have no order, " +
			"so going through them could not be replayed; use a list")
	}
	return err
}

// Eval computes the formula. Lookup gives a variable's value.
func (f *Formula) Eval(ctx context.Context, lookup func(name string) (graph.Value, error)) (graph.Value, error) {
	variables := graph.Record{}
	for _, name := range graph.Names(f.variables) {
		v, err := lookup(name)
		if err != nil {
			return nil, err
		}
		variables[name] = valueToCEL(f.variables[name], v)
	}
	program, err := f.program()
	if err != nil {
		return nil, err
	}
	result, _, err := program.ContextEval(ctx, variables)
	if err != nil {
		return nil, err
	}
	if n, ok := result.(types.Double); ok && (math.IsInf(float64(n), 0) || math.IsNaN(float64(n))) {
		return nil, errors.New("the result is not a finite number")
	}
	return valueFromCEL(result), nil
}
