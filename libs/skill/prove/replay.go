package prove

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
)

// replay demands of each keyed effect a key that changes whenever its request can.
func (a *analysis) replay() {
	for _, n := range a.nodes {
		if !graph.Kinds[n.Kind].Keyed {
			continue
		}
		if n.Config.CacheKey == nil {
			a.errorf("missing-cache-key", n.at("cache_key"), "add one that names all that the node reads",
				"%s needs a cache_key, so that it can be replayed", n.Kind)
			continue
		}
		key := coverage{a, a.refs(n.Config.CacheKey, true), map[string]bool{}}
		if missing := graph.Union(slices.DeleteFunc(a.reads(n.Node), key.covers)); len(missing) > 0 {
			a.errorf("cache-key-gap", n.at("cache_key"), "name that in the key itself, not inside a formula",
				"the key does not cover %s, so two different requests could share it", strings.Join(missing, ", "))
		}
	}
}

// coverage is what a key decides.
type coverage struct {
	*analysis
	keyed   []string
	decided map[string]bool
}

func (c coverage) covers(ref string) bool {
	holds := func(key string) bool { return ref == key || strings.HasPrefix(ref, key+".") }
	return slices.ContainsFunc(c.keyed, holds) || c.decides(root(ref))
}

// decides reports whether a node's value follows from what the key covers.
func (c coverage) decides(name string) bool {
	n := c.Graph.Nodes[name]
	if _, seen := c.decided[name]; !seen && n != nil {
		c.decided[name] = false // For a cycle.
		c.decided[name] = c.pure(n) && !slices.ContainsFunc(c.reads(n), func(ref string) bool { return !c.covers(ref) })
	}
	return c.decided[name]
}

func (c coverage) pure(n *graph.Node) bool {
	switch n.Kind {
	case graph.PureFn:
		return run.Functions[n.Config.Function].Call != nil
	case graph.Map:
		return n.Config.Node == nil || c.pure(n.Config.Node)
	}
	return n.Kind == graph.Branch || n.Kind == graph.Assert
}
