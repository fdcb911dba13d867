package prove

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/graph/formula"
)

// scope gives the type of a name, or nil.
type scope func(name string) *graph.Type

func (s scope) with(item string, t *graph.Type) scope {
	return func(name string) *graph.Type {
		if name == item {
			return t
		}
		return s(name)
	}
}

// typeOf returns an expression's type. One that is wrong or missing is Unknown.
func (a *analysis) typeOf(e *graph.Expr, in scope, path string) *graph.Type {
	if e == nil {
		return graph.Unknown
	}
	t := graph.Unknown
	switch e.Kind {
	case graph.Ref, graph.Field:
		return a.follow(e.Ref, in, path)
	case graph.Interp:
		for i, part := range e.Parts {
			a.wantText(part, in, graph.Below(path+".parts", i))
		}
		return graph.String
	case graph.SHA256:
		a.typeOf(e.Input, in, path+".input")
		return graph.String
	case graph.Literal:
		v, _ := graph.Decode(e.Value)
		t = graph.TypeOf(v)
	case graph.RecordExpr:
		t = graph.RecordOf(graph.Fields{})
		for _, name := range graph.Names(e.Fields) {
			t.Fields[name] = a.typeOf(e.Fields[name], in, path+".fields."+name)
		}
	case graph.ListExpr:
		t = graph.ListOf(graph.Never)
		for i, item := range e.Items {
			if next := a.typeOf(item, in, graph.Below(path+".items", i)); t != nil {
				t = graph.Join(t, graph.ListOf(next))
			}
		}
	case graph.CEL:
		t = a.formula(e, in, path)
	}
	if t == nil {
		a.errorf("type-mismatch", path, "give every item the same type", "the list mixes types")
		return graph.Unknown
	}
	a.Types[e] = a.bounded(t, path).Loose()
	return a.Types[e]
}

func (a *analysis) formula(e *graph.Expr, in scope, path string) *graph.Type {
	f, err := formula.Parse(e.CEL)
	if err == nil {
		a.Formulas[e], err = f, f.Check(in)
	}
	if err != nil {
		const hint = "this is CEL; open an optional with .orValue(...), and convert with int, double or string"
		a.errorf("bad-formula", path, hint, "%v", err)
		return graph.Unknown
	}
	return f.Type
}

// follow returns the type at a dotted path. Through an optional, that is optional.
func (a *analysis) follow(ref string, in scope, path string) *graph.Type {
	steps := strings.Split(ref, ".")
	t := in(steps[0])
	if t == nil {
		a.errorf("dangling-ref", path, "start it with inputs, or the name of a node", "nothing here is named %q", steps[0])
		return graph.Unknown
	}
	for i, step := range steps[1:] {
		holder := graph.OptionalOf(t).Element
		switch field := holder.Fields[step]; {
		case holder == graph.Unknown:
			return holder
		case field == nil:
			a.errorf("dangling-ref", path, "it is "+t.String(), "%s has no field %q", strings.Join(steps[:i+1], "."), step)
			return graph.Unknown
		case t.Kind == graph.OptionalKind:
			t = graph.OptionalOf(field)
		default:
			t = field
		}
	}
	return t
}

// want reports an expression that does not fit a type.
func (a *analysis) want(e *graph.Expr, wanted *graph.Type, in scope, path string) {
	a.fits(e, a.typeOf(e, in, path), wanted, path)
}

func (a *analysis) fits(e *graph.Expr, t, wanted *graph.Type, path string) {
	if err := t.Fits(wanted); err != nil {
		a.errorf("type-mismatch", path, "give "+wanted.String()+", or change the type that is declared", "%v", err)
	} else if e != nil && e.Kind == graph.Literal && a.sound() {
		v, _ := graph.Decode(e.Value)
		if _, err := wanted.Conform(v, "the value", false); err != nil {
			a.errorf("type-mismatch", path, "change the value, or the validator", "%v", err)
		}
	}
}

func (a *analysis) wantText(e *graph.Expr, in scope, path string) {
	if t := a.typeOf(e, in, path); !t.IsScalar() {
		const hint = "name one of its fields, give it a default with cel, or use stdlib:json_encode or stdlib:join"
		a.errorf("type-mismatch", path, hint, "%s cannot be put in text", t)
	}
}

// refs lists the dotted paths that an expression reads. With exact, it leaves out those that a formula reads, and may
// lose.
func (a *analysis) refs(e *graph.Expr, exact bool) (refs []string) {
	e.Walk(func(e *graph.Expr) {
		if e.Kind == graph.Ref || e.Kind == graph.Field {
			refs = append(refs, e.Ref)
		} else if f := a.Formulas[e]; f != nil && !exact {
			refs = append(refs, f.Refs...)
		}
	})
	return refs
}

// reads lists what a node's operands read, with those of an inner node but not the items that it binds itself.
func (a *analysis) reads(n *graph.Node) (refs []string) {
	operands := n.Config.Operands()
	var inner []string
	for _, key := range graph.Names(operands) {
		if key == "where" || key == "each" {
			inner = append(inner, a.refs(operands[key], false)...)
		} else {
			refs = append(refs, a.refs(operands[key], false)...)
		}
	}
	if n.Config.Node != nil {
		inner = append(inner, a.needs(n.Config.Node)...)
	}
	return append(refs, slices.DeleteFunc(inner, func(ref string) bool { return root(ref) == n.Config.Binder() })...)
}

// needs is reads, and all else that must come before a node.
func (a *analysis) needs(n *graph.Node) []string {
	return slices.Concat(a.reads(n), a.refs(n.Config.CacheKey, false), n.Config.After)
}

// markUnread finds the parts of each response and each command's output that nothing uses. Those of an inner node are
// used if its map is.
func (a *analysis) markUnread() {
	if !a.Uses[graph.ShellExec] && !a.Uses[graph.HTTPGet] && !a.Uses[graph.HTTPPost] {
		return
	}
	refs := a.refs(a.Graph.Return, false)
	for _, n := range a.nodes {
		refs = append(append(refs, a.reads(n.Node)...), a.refs(n.Config.CacheKey, false)...)
	}
	used := map[[2]string]bool{}
	for _, ref := range refs {
		name, rest, _ := strings.Cut(ref, ".")
		used[[2]string{name, root(rest)}] = true
	}
	for _, n := range a.nodes {
		step := a.Steps[n.Node]
		if !graph.Kinds[n.Kind].Keyed || used[[2]string{n.name, ""}] || n.outer != nil && used[[2]string{n.name, "value"}] {
			continue
		}
		step.Unread = map[string]bool{}
		for field := range step.Gives.Fields {
			step.Unread[field] = !used[[2]string{n.name, field}]
		}
	}
}

func root(ref string) string {
	name, _, _ := strings.Cut(ref, ".")
	return name
}
