package prove

import (
	"cmp"
	"context"
	"maps"
	"regexp"

	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
)

// types gives every node its type, and checks every edge.
func (a *analysis) types(ctx context.Context) {
	a.resolveCallees(ctx)
	for _, name := range graph.Names(a.Graph.Nodes) {
		a.global(name)
	}
	a.want(a.Graph.Return, a.Outputs, a.global, "graph.return")
}

// global is the scope of the graph.
func (a *analysis) global(name string) *graph.Type {
	n, exists := a.Graph.Nodes[name]
	switch step := a.Steps[n]; {
	case name == run.InputsName:
		return a.Inputs
	case !exists:
		return nil
	case step == nil:
		return graph.Unknown
	case step.Gives == nil:
		step.Gives = graph.Unknown // For a cycle, which a later stage reports.
		a.typeNode(placed{Node: n, name: name, path: "graph.nodes." + name}, a.global)
	}
	return a.Steps[n].Gives
}

func (a *analysis) typeNode(n placed, in scope) *graph.Type {
	step := a.Steps[n.Node]
	if step == nil {
		return graph.Unknown
	}
	for _, earlier := range n.Config.After {
		if _, exists := a.Graph.Nodes[earlier]; !exists {
			a.errorf("dangling-ref", n.at("after"), "name a node", "no node is named %q", earlier)
		}
	}
	a.typeOf(n.Config.CacheKey, in, n.at("cache_key"))
	gives := a.gives(n, in)
	if len(n.Outputs) > 0 && gives != graph.Unknown {
		if err := gives.Fits(graph.RecordOf(n.Outputs)); err != nil {
			a.errorf("type-mismatch", n.path+".outputs", "the node gives "+gives.String(), "%v", err)
			gives = graph.Unknown
		} else {
			gives = graph.RecordOf(maps.Clone(gives.Fields))
			maps.Copy(gives.Fields, n.Outputs)
		}
	}
	step.Gives = a.bounded(gives, n.path)
	return step.Gives
}

func valued(t *graph.Type) *graph.Type { return graph.RecordOf(graph.Fields{"value": t}) }

// fixedResults holds the kinds whose result always has the same type.
var fixedResults = map[string]*graph.Type{
	graph.HTTPGet:        response,
	graph.HTTPPost:       response,
	graph.ShellExec:      graph.RecordOf(graph.Fields{"exit_code": graph.Int, "stdout": str, "stderr": str}),
	graph.FSRead:         graph.RecordOf(graph.Fields{"content": str}),
	graph.FSWrite:        graph.RecordOf(graph.Fields{"path": str, "bytes": graph.Int}),
	graph.LedgerRead:     graph.RecordOf(graph.Fields{"records": graph.ListOf(ledgerRecord)}),
	graph.LedgerWrite:    graph.RecordOf(graph.Fields{"digest": str}),
	graph.Assert:         valued(graph.Bool),
	graph.EmitArtifact:   graph.RecordOf(graph.Fields{"name": str, "digest": str}),
	graph.EmitAnnotation: valued(str),
}

var (
	str          = graph.String
	response     = graph.RecordOf(graph.Fields{"status": graph.Int, "body": str})
	ledgerRecord = graph.RecordOf(graph.Fields{"id": str, "type": str, "time": str, "content": str})
)

// gives checks a node's operands, and returns the type of its result.
func (a *analysis) gives(n placed, in scope) *graph.Type {
	c, step := n.Config, a.Steps[n.Node]
	switch n.Kind {
	case graph.PureFn:
		return a.function(n, in)
	case graph.Map:
		return a.mapped(n, in)
	case graph.SkillCall:
		if step.Callee == nil {
			break
		}
		step.Takes = step.Callee.Inputs
		a.want(c.Input, step.Takes, in, n.at("input"))
		return step.Callee.Outputs
	case graph.Branch:
		a.want((*graph.Expr)(c.Predicate), graph.Bool, in, n.at("predicate"))
		then, otherwise := a.typeOf(c.Then, in, n.at("then")), a.typeOf(c.Else, in, n.at("else"))
		if both := graph.Join(then, otherwise); both != nil {
			return valued(both)
		}
		a.errorf("type-mismatch", n.at("else"), "give both arms the same type",
			"one arm is %s and the other %s", then, otherwise)
		return graph.Unknown
	}
	a.operands(n, in)
	switch {
	case n.Kind == graph.AskUser:
		return valued(cmp.Or(c.AnswerSchema, graph.String))
	case n.Kind == graph.LLMCall && len(n.Outputs) > 0:
		return graph.RecordOf(n.Outputs)
	case n.Kind == graph.LLMCall:
		return valued(graph.String)
	}
	return cmp.Or(fixedResults[n.Kind], graph.Unknown)
}

func (a *analysis) operands(n placed, in scope) {
	operands := n.Config.Operands()
	for _, key := range graph.Names(operands) {
		switch e := operands[key]; key {
		case "url", "path", "name", "system_prompt", "question_text", "message":
			a.want(e, graph.String, in, n.at(key))
		case "predicate":
			a.want(e, graph.Bool, in, n.at(key))
		case "command":
			words, err := graph.Words(e)
			if err != nil {
				a.errorf("bad-command", n.at(key), `write ["sh", "-c", SCRIPT, "sh", ARGUMENT...] and allow that`, "%v", err)
			} else if len(words) == 0 {
				a.errorf("bad-command", n.at(key), "name a program", "the command is empty")
			}
			for _, word := range words {
				a.wantText(word, in, n.at(key))
			}
			a.Steps[n.Node].Words = words
		default:
			a.typeOf(e, in, n.at(key))
		}
	}
}

func (a *analysis) function(n placed, in scope) *graph.Type {
	c := n.Config
	input := a.typeOf(c.Input, in, n.at("input"))
	f, known := run.Functions[c.Function]
	if !known && c.Function != "" {
		a.errorf("unknown-function", n.at("registry_ref"), oneOf(graph.Names(run.Functions)),
			"there is no function %q", c.Function)
	}
	if !known || input == graph.Unknown {
		return graph.Unknown
	}
	takes, gives, err := f.Type(input, n.Outputs["value"])
	if err != nil {
		a.errorf("type-mismatch", n.at("input"), "see the function in the manual", "%s: %v", c.Function, err)
		return graph.Unknown
	}
	a.fits(c.Input, input, takes, n.at("input"))
	if pattern := input.Fields["pattern"]; takes.Fields["pattern"] == graph.String && takes != input && pattern != nil {
		for _, fixed := range pattern.Values {
			if _, err := regexp.Compile(fixed); err != nil {
				a.errorf("bad-pattern", n.at("input"), "write it in RE2 syntax", "%v", err)
			}
		}
	}
	a.Steps[n.Node].Takes, a.Uses[graph.LedgerRead] = takes, a.Uses[graph.LedgerRead] || f.Call == nil
	return gives
}

// itemOf returns the type of a list's items.
func (a *analysis) itemOf(list *graph.Type, path string) *graph.Type {
	if list.Kind == graph.ListKind && list.Element != graph.Never {
		return list.Element
	}
	if list != graph.Unknown {
		a.errorf("type-mismatch", path, "give a list whose items have a type", "%s has no items to go through", list)
	}
	return graph.Unknown
}

func (a *analysis) mapped(n placed, in scope) *graph.Type {
	c := n.Config
	over := a.typeOf(c.Over, in, n.at("over"))
	item := a.itemOf(over, n.at("over"))
	if in(c.Binder()) != nil {
		a.errorf("bad-name", n.at("as"), "give the item another name with as", "%s already names something", c.Binder())
	}
	a.Steps[n.Node].Bound = cmp.Or(c.MaxItems, longest(c.Over, over))
	in = in.with(c.Binder(), item)
	a.want((*graph.Expr)(c.Where), graph.Bool, in, n.at("where"))
	if c.Each != nil {
		item = a.typeOf(c.Each, in, n.at("each"))
	} else if c.Node != nil {
		item = a.typeNode(placed{c.Node, n.name, n.at("node"), &n}, in)
	}
	return valued(graph.ListOf(item))
}

// longest returns the most items that a list can have, or 0 if nothing says.
func longest(e *graph.Expr, t *graph.Type) int {
	for _, v := range t.Validators {
		if v.Kind == "max_len" && v.Max != nil {
			return int(min(max(*v.Max, 1), maxSteps+1))
		}
	}
	if e == nil {
		return 0
	}
	v, _ := graph.Decode(e.Value)
	list, _ := v.(graph.List)
	return len(list) + len(e.Items)
}
