package prove

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/text"
)

// Limits on a run.
const (
	maxSteps = 10_000_000
	maxDepth = 16
)

// resolveCallees proves each skill that this one calls.
func (a *analysis) resolveCallees(ctx context.Context) {
	for _, n := range a.nodes {
		id := n.Config.Skill
		if n.Kind != graph.SkillCall || id == "" {
			continue
		}
		if slices.Contains(a.calling, id) || len(a.calling) > maxDepth {
			a.recursive[n.Node] = true
			continue
		}
		if a.callees[id] == nil {
			source, err := a.Find(id)
			if err != nil {
				a.errorf("unknown-skill", n.at("skill"), "put it beside this skill, or in a library", "%v", err)
				continue
			}
			a.callees[id] = a.compile(ctx, source)
		}
		switch callee := a.callees[id]; {
		case slices.ContainsFunc(callee.Diagnostics, func(d Placed) bool { return d.Code == "recursion" }):
			a.recursive[n.Node] = true
		case callee.Program == nil:
			a.errorf("broken-callee", n.at("skill"), "compile it to see all that is wrong",
				"%s does not compile: %s", id, text.FirstLine(callee.Err().Error()))
		case callee.Program.ID != id:
			a.errorf("unknown-skill", n.at("skill"), "call it by its skill_id",
				"the skill found as %s is %s", id, callee.Program.ID)
		default:
			a.Steps[n.Node].Callee = callee.Program
			a.result.Proof.Depends[CalleePrefix+id] = contracts.DigestOf(callee.Proof.essence())
			maps.Copy(a.Uses, callee.Program.Uses)
			a.Steps[n.Node].Manifest = callee.manifest
			if callee.manifest == nil {
				continue
			}
			if err := callee.manifest.Allows(callee.Program); err != nil {
				a.errorf("broken-callee", n.at("skill"), "change that skill, or its manifest", "%s cannot run: %v", id, err)
			}
		}
	}
}

// effort is the most that a run can take. The counts are floats because nested maps multiply them.
type effort struct {
	steps, calls, usd float64
	// unpriced is true if some call is limited only by the budget.
	unpriced bool
}

func (a *analysis) effort() (sum effort) {
	for _, n := range a.nodes {
		times, step := 1.0, a.Steps[n.Node]
		for outer := n.outer; outer != nil; outer = outer.outer {
			times *= float64(a.Steps[outer.Node].Bound)
		}
		one := effort{steps: float64(1 + step.Bound)}
		if step.Callee != nil {
			one = a.callees[n.Config.Skill].most
			one.steps++
		} else if n.Kind == graph.LLMCall {
			one.calls, one.usd, one.unpriced = 1, n.Config.MaxCostUSD, n.Config.MaxCostUSD == 0
		}
		sum.steps += times * one.steps
		sum.calls += times * one.calls
		sum.usd += times * one.usd
		sum.unpriced = sum.unpriced || one.unpriced
	}
	return sum
}

// termination proves that a run ends: no node needs itself, no skill calls itself, and every map has a bound.
func (a *analysis) termination() {
	for _, n := range a.nodes {
		if a.recursive[n.Node] {
			a.errorf("recursion", n.at("skill"), "use map to repeat work",
				"calling %s leads back to a skill that is already running, or more than %d calls deep",
				n.Config.Skill, maxDepth)
		} else if n.Kind == graph.Map && a.Steps[n.Node].Bound == 0 && n.Config.Over != nil {
			a.errorf("unbounded-map", n.at("over"), "set max_items, or give the list a max_len",
				"nothing limits how many items the map goes through")
		}
	}
	if steps := a.result.most.steps; steps > maxSteps {
		a.errorf("too-many-steps", "graph", "lower max_items",
			"a run can take %.3g steps, over the limit of %d", steps, maxSteps)
	}
	used := a.order()
	for _, ref := range a.refs(a.Graph.Return, false) {
		used[root(ref)] = true
	}
	read := map[string]bool{}
	for _, n := range a.nodes {
		for _, ref := range a.reads(n.Node) {
			read[root(ref)] = true
		}
	}
	for _, n := range a.nodes {
		if n.outer == nil && n.Kind == graph.Assert && (!used[n.name] || !read[n.name]) {
			a.Roots = append(a.Roots, n.name)
		}
	}
	for _, n := range a.nodes {
		if n.outer == nil && n.Kind != graph.Assert && !used[n.name] {
			a.Roots = append(a.Roots, n.name)
		}
	}
}

// order reports each cycle, and returns the names that some node needs.
func (a *analysis) order() (used map[string]bool) {
	used = map[string]bool{}
	open, closed := map[string]int{}, map[string]bool{}
	var trail []string
	var visit func(name string)
	visit = func(name string) {
		if start, again := open[name]; again {
			a.errorf("cycle", "graph.nodes."+name, "a node can use only what comes before it",
				"the nodes need each other in a cycle: %.500s", strings.Join(append(slices.Clone(trail[start:]), name), " → "))
			return
		}
		if closed[name] || a.Graph.Nodes[name] == nil {
			return
		}
		open[name], trail = len(trail), append(trail, name)
		var needed []string
		for _, ref := range a.needs(a.Graph.Nodes[name]) {
			needed = append(needed, root(ref))
		}
		for _, next := range graph.Union(needed) {
			used[next] = true
			visit(next)
		}
		delete(open, name)
		closed[name], trail = true, trail[:len(trail)-1]
	}
	for _, n := range a.nodes {
		visit(n.name)
	}
	return used
}
