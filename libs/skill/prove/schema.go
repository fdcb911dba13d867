package prove

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/libs/text/lazy"
)

var (
	validID   = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$`)
	validName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_-]*$`)
	lineages  = []string{"human", "llm-authored", "llm-amended", "imported"}
)

// Limits on a skill's size.
const (
	maxNodes     = 20_000
	maxTypeParts = 10_000
	maxNesting   = 8
)

// schema checks all that can be checked of each part alone. Parsing has reported unknown and missing fields.
func (a *analysis) schema() {
	given := func(keys ...string) bool { return a.result.Document.At(keys...) != nil }
	if a.SchemaVersion != 1 && given("schema_version") {
		a.errorf("unknown-version", "schema_version", "write 1, or upgrade r1",
			"this r1 does not read version %d", a.SchemaVersion)
	}
	if !validID.MatchString(a.ID) && given("skill_id") {
		a.errorf("bad-name", "skill_id", "use up to 128 letters, digits, dots, dashes and underscores",
			"%q cannot name a skill", a.ID)
	}
	if a.Version < 1 && given("skill_version") {
		a.errorf("bad-value", "skill_version", "count from 1", "%d is not a version", a.Version)
	}
	if !slices.Contains(lineages, a.Lineage.Kind) && given("lineage", "kind") {
		a.errorf("bad-value", "lineage.kind", oneOf(lineages), "%q is not a kind of lineage", a.Lineage.Kind)
	}
	if _, err := time.Parse(time.RFC3339, a.Lineage.AuthoredAt); err != nil && given("lineage", "authored_at") {
		a.errorf("bad-value", "lineage.authored_at", "write it as 2026-01-31T12:00:00Z",
			"%q is not a time", a.Lineage.AuthoredAt)
	}
	if llm := a.Capabilities.LLM; llm.BudgetUSD < 0 || llm.MaxCalls < 0 {
		a.errorf("bad-value", "capabilities.llm", "write a number above zero", "a limit is negative")
	}
	for _, glob := range slices.Concat(a.Capabilities.FS.Read, a.Capabilities.FS.Write) {
		if !doublestar.ValidatePattern(glob) || !filepath.IsAbs(glob) && !filepath.IsLocal(glob) {
			a.errorf("bad-value", "capabilities.fs", "name a file, a folder or a glob that does not climb out with ..",
				"%q is not a usable path", glob)
		}
	}
	for _, name := range graph.Names(a.Schemas.Named) {
		a.resolveName(name, "schemas.named_types")
	}
	a.Inputs, a.Outputs = a.resolve(a.Schemas.Inputs, "schemas.inputs"), a.resolve(a.Schemas.Outputs, "schemas.outputs")
	if len(a.Graph.Nodes) > maxNodes {
		a.errorf("too-large", "graph.nodes", "split the skill, and use skill_call", "there are more than %d nodes", maxNodes)
		a.Graph.Nodes = nil
	}
	for _, name := range graph.Names(a.Graph.Nodes) {
		a.nameIsFree(name, "graph.nodes."+name)
		tree, _ := a.result.Document.At("graph", "nodes", name).(graph.Record)
		a.node(placed{Node: a.Graph.Nodes[name], name: name, path: "graph.nodes." + name}, tree, 0)
	}
}

func (a *analysis) nameIsFree(name, path string) {
	if !validName.MatchString(name) || name == run.InputsName || name == run.OutputsName {
		a.errorf("bad-name", path, "use letters, digits and underscores, and neither inputs nor outputs",
			"%q cannot name a node or an item", name)
	}
}

func (a *analysis) node(n placed, tree graph.Record, depth int) {
	if n.Node == nil {
		return
	}
	a.nodes = append(a.nodes, n)
	a.Steps[n.Node] = &run.Step{}
	a.Uses[n.Kind] = true
	for _, name := range graph.Names(n.Outputs) {
		n.Outputs[name] = a.resolve(n.Outputs[name], n.path+".outputs."+name)
	}
	c := &n.Config
	if c.AnswerSchema != nil {
		c.AnswerSchema = a.resolve(c.AnswerSchema, n.at("answer_schema"))
	}
	kind, known := graph.Kinds[n.Kind]
	if !known {
		a.errorf("unknown-node-kind", n.path+".kind", oneOf(graph.Names(graph.Kinds)), "%q is not a kind of node", n.Kind)
		return
	}
	config, _ := tree["config"].(graph.Record)
	a.settings(n, kind, config)
	switch {
	case c.MaxCostUSD < 0 || c.Limit < 0 || c.MaxItems < 0:
		a.errorf("bad-value", n.path+".config", "write a number above zero", "a limit is negative")
	case c.Each != nil && c.Node != nil:
		a.errorf("bad-value", n.at("each"), "keep one of the two", "a map has each or node, not both")
	case c.Node != nil && depth == maxNesting:
		a.errorf("too-large", n.at("node"), "move the inner maps to another skill",
			"maps are nested more than %d deep", maxNesting)
		c.Node = nil
	}
	if n.Kind == graph.Map {
		a.nameIsFree(c.Binder(), n.at("as"))
		inner, _ := config["node"].(graph.Record)
		a.node(placed{c.Node, n.name, n.at("node"), &n}, inner, depth+1)
	}
}

// settings holds a node's configuration to its kind.
func (a *analysis) settings(n placed, kind graph.Kind, config graph.Record) {
	for _, key := range kind.Required {
		if v := config[key]; v == nil || v == "" && n.Config.Operands()[key] == nil {
			a.errorf("missing-field", n.at(key), "add it", "%s needs %s", n.Kind, key)
		}
	}
	for key := range config {
		taken := slices.Concat(kind.Required, kind.Optional, []string{"after", "cache_key"})
		if !slices.Contains(taken, key) && graph.IsSetting(key) {
			a.errorf("unknown-field", n.at(key), oneOf(slices.Concat(kind.Required, kind.Optional)),
				"%s does not take %s", n.Kind, key)
		}
	}
}
