package graph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// translator turns HCL into the JSON that a person would have written.
type translator struct {
	*Document
	at map[string]Position
}

// maxHCL is lower than the limit on JSON, because the HCL parser recurses with no limit of its own.
const maxHCL = 256 << 10

// fromHCL returns nil if the syntax is wrong.
func (d *Document) fromHCL(name string, source []byte) []byte {
	if len(source) > maxHCL {
		const format = "the file is over the limit of %d KiB for HCL; split the skill, or write it as JSON"
		d.fail(Position{1, 1}, fmt.Sprintf(format, maxHCL>>10))
		return nil
	}
	file, problems := hclsyntax.ParseConfig(source, name, hcl.InitialPos)
	if problems.HasErrors() {
		at := Position{1, 1}
		if where := problems[0].Subject; where != nil {
			at = Position{where.Start.Line, where.Start.Column}
		}
		d.fail(at, problems[0].Summary+": "+problems[0].Detail)
		return nil
	}
	t := translator{d, map[string]Position{}}
	d.positions = func() map[string]Position { return t.at }
	return Encode(t.skill(file.Body.(*hclsyntax.Body)))
}

func (t translator) note(path string, r hcl.Range) {
	t.at[path] = Position{r.Start.Line, r.Start.Column}
}

func (t translator) fault(path, format string, args ...any) {
	t.Faults = append(t.Faults, Fault{"syntax", path, fmt.Sprintf(format, args...), "see the HCL section of the manual"})
}

func (t translator) skill(body *hclsyntax.Body) Record {
	schemas, nodes := Record{}, Record{}
	graph := Record{"nodes": nodes}
	skill := Record{"schema_version": 1, "schemas": schemas, "graph": graph}
	for _, name := range Names(body.Attributes) {
		switch e := body.Attributes[name].Expr; name {
		case "inputs", "outputs":
			schemas[name] = t.typeOf(e, "schemas."+name)
		case "named_types":
			schemas[name] = t.each(e, "schemas."+name, t.typeOf)
		case "return":
			graph[name] = t.expr(e, "graph.return")
		default:
			skill[name] = t.constant(e, name)
		}
	}
	for _, block := range body.Blocks {
		list, _ := skill[block.Type+"s"].(List)
		switch labels := block.Labels; {
		case block.Type == "node" && len(labels) == 2 && nodes[labels[1]] == nil:
			nodes[labels[1]] = t.node(block, "graph.nodes."+labels[1])
		case block.Type == "contract" && len(labels) == 1:
			skill["contracts"] = append(list, t.settings(block, Below("contracts", len(list)), Record{"kind": labels[0]}))
		case block.Type == "test" && len(labels) == 2:
			test := Record{"kind": labels[0], "name": labels[1]}
			skill["tests"] = append(list, t.settings(block, Below("tests", len(list)), test))
		default:
			path := Below("block", block.TypeRange.Start.Line)
			t.note(path, block.TypeRange)
			t.fault(path, `a block is node "KIND" "NAME" with a name of its own, contract "KIND", or test "KIND" "NAME"`)
		}
	}
	return skill
}

func (t translator) settings(block *hclsyntax.Block, path string, into Record) Record {
	t.note(path, block.TypeRange)
	if len(block.Body.Blocks) > 0 {
		t.fault(path, "a %s holds no block", block.Type)
	}
	for name, attribute := range block.Body.Attributes {
		into[name] = t.constant(attribute.Expr, path+"."+name)
	}
	return into
}

var (
	// alwaysExpr are the settings that are written out as expressions even when they are constant.
	alwaysExpr = []string{"input", "cache_key", "then", "else", "over", "each"}
	// mayCompute are those that stay plain when they are constant.
	mayCompute = []string{
		"system_prompt", "question_text", "url", "body", "command", "path", "content", "message", "name",
		"predicate", "where",
	}
)

func (t translator) node(block *hclsyntax.Block, path string) Record {
	t.note(path, block.TypeRange)
	config := Record{}
	node := Record{"kind": block.Labels[0], "config": config}
	for name, attribute := range block.Body.Attributes {
		e, at := attribute.Expr, path+".config."+name
		value, constant := constantOf(e)
		_, object := value.(Record)
		switch {
		case name == "outputs":
			node[name] = t.each(e, path+".outputs", t.typeOf)
		case name == "answer_schema":
			config[name] = t.typeOf(e, at)
		case slices.Contains(alwaysExpr, name), slices.Contains(mayCompute, name) && (!constant || object):
			config[name] = t.expr(e, at)
		default:
			config[name] = t.constant(e, at)
		}
	}
	for _, inner := range block.Body.Blocks {
		if inner.Type != "node" || len(inner.Labels) != 1 || config["node"] != nil {
			t.fault(path, `a node can hold one block, node "KIND"`)
			continue
		}
		config["node"] = t.node(inner, path+".config.node")
	}
	return node
}

func (t translator) constant(e hclsyntax.Expression, path string) Value {
	t.note(path, e.Range())
	v, ok := constantOf(e)
	if !ok {
		t.fault(path, "this must be a constant")
	}
	return v
}

// constantOf evaluates only literals, so that reading a file takes no computing.
func constantOf(e hclsyntax.Expression) (Value, bool) {
	plain := true
	_ = hclsyntax.VisitAll(e, func(n hclsyntax.Node) hcl.Diagnostics {
		switch n.(type) {
		case *hclsyntax.ForExpr, *hclsyntax.BinaryOpExpr, *hclsyntax.FunctionCallExpr:
			plain = false
		}
		return nil
	})
	if !plain {
		return nil, false
	}
	value, problems := e.Value(nil)
	if problems.HasErrors() || value.IsNull() {
		return nil, !problems.HasErrors()
	}
	data, err := ctyjson.Marshal(value, value.Type())
	v, _ := Decode(data)
	return v, err == nil
}

// translation turns one expression, which lies at a path, into JSON.
type translation func(e hclsyntax.Expression, path string) Value

// each translates the values of an object.
func (t translator) each(e hclsyntax.Expression, path string, translate translation) Record {
	t.note(path, e.Range())
	fields := Record{}
	object, ok := e.(*hclsyntax.ObjectConsExpr)
	if !ok {
		t.fault(path, "expected { name = ... }")
		return fields
	}
	for _, item := range object.Items {
		key, _ := constantOf(item.KeyExpr)
		if name, ok := key.(string); ok && fields[name] == nil {
			fields[name] = translate(item.ValueExpr, path+"."+name)
		} else {
			t.fault(path, "each key must be a name, used once")
		}
	}
	return fields
}

func (t translator) list(items []hclsyntax.Expression, path string, translate translation) List {
	list := List{}
	for i, item := range items {
		list = append(list, translate(item, Below(path, i)))
	}
	return list
}

func (t translator) expr(e hclsyntax.Expression, path string) Value {
	t.note(path, e.Range())
	if v, ok := constantOf(e); ok {
		return Record{"kind": Literal, "value": v}
	}
	switch e := e.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		steps := []string{e.Traversal.RootName()}
		for _, step := range e.Traversal[1:] {
			attribute, ok := step.(hcl.TraverseAttr)
			steps = append(steps, attribute.Name)
			if !ok {
				t.fault(path, "a reference has only dots; index with cel(...)")
			}
		}
		return Record{"kind": Ref, "ref": strings.Join(steps, ".")}
	case *hclsyntax.TemplateExpr:
		return Record{"kind": Interp, "parts": t.list(e.Parts, path+".parts", t.expr)}
	case *hclsyntax.TemplateWrapExpr:
		return Record{"kind": Interp, "parts": List{t.expr(e.Wrapped, path+".parts.0")}}
	case *hclsyntax.TupleConsExpr:
		return Record{"kind": ListExpr, "items": t.list(e.Exprs, path+".items", t.expr)}
	case *hclsyntax.ObjectConsExpr:
		return Record{"kind": RecordExpr, "fields": t.each(e, path+".fields", t.expr)}
	case *hclsyntax.FunctionCallExpr:
		if e.Name == SHA256 && len(e.Args) == 1 {
			return Record{"kind": SHA256, "input": t.expr(e.Args[0], path+".input")}
		}
		if e.Name == CEL && len(e.Args) == 1 {
			return Record{"kind": CEL, "cel": t.constant(e.Args[0], path+".cel")}
		}
	}
	t.fault(path, `an expression is a constant, a reference, a template, a list, an object, sha256(...) or cel("...")`)
	return Record{"kind": Literal, "value": nil}
}

func (t translator) typeOf(e hclsyntax.Expression, path string) Value {
	t.note(path, e.Range())
	switch e := e.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return Record{"type": e.Traversal.RootName()}
	case *hclsyntax.ObjectConsExpr:
		return Record{"type": RecordKind, "fields": t.each(e, path+".fields", t.typeOf)}
	case *hclsyntax.FunctionCallExpr:
		switch n := len(e.Args); {
		case n == 1 && (e.Name == ListKind || e.Name == OptionalKind):
			return Record{"type": e.Name, "element_type": t.typeOf(e.Args[0], path+".element_type")}
		case n == 1 && e.Name == MapKind:
			values := t.typeOf(e.Args[0], path+".value_type")
			return Record{"type": MapKind, "key_type": Record{"type": "string"}, "value_type": values}
		case n == 1 && e.Name == NamedKind:
			return Record{"type": NamedKind, "named_ref": t.constant(e.Args[0], path)}
		case e.Name == EnumKind:
			return Record{"type": EnumKind, "values": t.list(e.Args, path+".values", t.constant)}
		case n > 1 && e.Name == "valid":
			inner := t.typeOf(e.Args[0], path).(Record)
			earlier, _ := inner["validators"].(List)
			for _, rule := range e.Args[1:] {
				earlier = append(earlier, t.constant(rule, Below(path+".validators", len(earlier))))
			}
			inner["validators"] = earlier
			return inner
		}
	}
	t.fault(path, `a type is a name such as string, { field = TYPE }, list(T), optional(T), map(T), `+
		`enum("a", ...), named("x") or valid(T, VALIDATOR, ...)`)
	return Record{"type": "string"}
}
