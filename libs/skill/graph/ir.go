// Package graph is the form of a deterministic skill: a typed graph with declared
// capabilities. It reads JSON and HCL, and a skill is known by the hash of its RFC 8785 form.
package graph

import (
	"cmp"
	"encoding/json"
)

// Skill is a whole skill.
type Skill struct {
	SchemaVersion int             `json:"schema_version"`
	ID            string          `json:"skill_id"`
	Version       int             `json:"skill_version"`
	Description   string          `json:"description,omitempty"`
	Authors       []string        `json:"authors,omitempty"`
	Lineage       Lineage         `json:"lineage"`
	Schemas       Schemas         `json:"schemas"`
	Capabilities  Capabilities    `json:"capabilities,omitzero"`
	Contracts     []Contract      `json:"contracts,omitempty"`
	Graph         Graph           `json:"graph"`
	Tests         []Test          `json:"tests,omitempty"`
	Extras        json.RawMessage `json:"extras,omitempty"`
}

// Lineage says where a skill came from.
type Lineage struct {
	Kind         string `json:"kind"`
	AuthoredAt   string `json:"authored_at"`
	Mission      string `json:"mission_id,omitempty"`
	Stance       string `json:"authoring_stance,omitempty"`
	Parent       string `json:"parent_skill_id,omitempty"`
	Constitution string `json:"constitution_hash,omitempty"`
	Analyzer     string `json:"analyzer_version,omitempty"`
}

// Schemas are a skill's types.
type Schemas struct {
	Inputs  *Type            `json:"inputs"`
	Outputs *Type            `json:"outputs"`
	Named   map[string]*Type `json:"named_types,omitempty"`
}

// Contract is a promise about every run.
type Contract struct {
	Kind      string   `json:"kind"`
	Binder    string   `json:"binder,omitempty"`
	Iter      *Formula `json:"iter,omitempty"`
	Predicate *Formula `json:"predicate,omitempty"`
	Seconds   float64  `json:"seconds,omitempty"`
	USD       float64  `json:"usd,omitempty"`
}

// The kinds of contract.
const (
	ForAll     = "forall"
	Exists     = "exists"
	Predicate  = "predicate"
	WallTime   = "wall_time_lt"
	ActualCost = "actual_cost_lt"
)

// Item returns the name that a forall or an exists gives each item.
func (c Contract) Item() string { return cmp.Or(c.Binder, "item") }

// Graph is the nodes, whose references are the edges.
type Graph struct {
	Nodes  map[string]*Node `json:"nodes"`
	Return *Expr            `json:"return"`
}

// Node is one step.
type Node struct {
	Kind    string           `json:"kind"`
	Config  Config           `json:"config"`
	Outputs map[string]*Type `json:"outputs,omitempty"`
}

// Config has the settings of every kind of node. Kinds says which go with which.
type Config struct {
	Function string `json:"registry_ref,omitempty"`
	Input    *Expr  `json:"input,omitempty"`
	CacheKey *Expr  `json:"cache_key,omitempty"`
	// After names nodes that must run first, though nothing of theirs is used.
	After []string `json:"after,omitempty"`

	Model        string  `json:"model,omitempty"`
	SystemPrompt *Expr   `json:"system_prompt,omitempty"`
	MaxCostUSD   float64 `json:"max_cost_usd,omitempty"`

	QuestionID   string `json:"question_id,omitempty"`
	Question     *Expr  `json:"question_text,omitempty"`
	AnswerSchema *Type  `json:"answer_schema,omitempty"`

	URL          *Expr `json:"url,omitempty"`
	Body         *Expr `json:"body,omitempty"`
	Command      *Expr `json:"command,omitempty"`
	Path         *Expr `json:"path,omitempty"`
	Content      *Expr `json:"content,omitempty"`
	AllowFailure bool  `json:"allow_failure,omitempty"`

	NodeType string `json:"node_type,omitempty"`
	Limit    int    `json:"limit,omitempty"`
	Skill    string `json:"skill,omitempty"`

	Predicate *Formula `json:"predicate,omitempty"`
	Then      *Expr    `json:"then,omitempty"`
	Else      *Expr    `json:"else,omitempty"`
	Message   *Expr    `json:"message,omitempty"`
	Name      *Expr    `json:"name,omitempty"`

	Over     *Expr    `json:"over,omitempty"`
	As       string   `json:"as,omitempty"`
	MaxItems int      `json:"max_items,omitempty"`
	Where    *Formula `json:"where,omitempty"`
	Each     *Expr    `json:"each,omitempty"`
	Node     *Node    `json:"node,omitempty"`
}

// The kinds of node.
const (
	PureFn         = "pure_fn"
	LLMCall        = "llm_call"
	AskUser        = "ask_user"
	HTTPGet        = "http_get"
	HTTPPost       = "http_post"
	ShellExec      = "shell_exec"
	FSRead         = "fs_read"
	FSWrite        = "fs_write"
	LedgerRead     = "ledger_read"
	LedgerWrite    = "ledger_write"
	SkillCall      = "skill_call"
	Branch         = "branch"
	Map            = "map"
	Assert         = "assert"
	EmitArtifact   = "emit_artifact"
	EmitAnnotation = "emit_annotation"
)

// Kind says what a kind of node takes.
type Kind struct {
	Required, Optional []string
	// Keyed effects need a cache key, and are performed once for each.
	Keyed bool
}

// Kinds holds every kind of node.
var Kinds = map[string]Kind{
	PureFn:         {Required: []string{"registry_ref", "input"}},
	LLMCall:        {[]string{"model", "input"}, []string{"system_prompt", "max_cost_usd"}, true},
	AskUser:        {[]string{"question_id", "question_text"}, []string{"answer_schema"}, true},
	HTTPGet:        {[]string{"url"}, []string{"allow_failure"}, true},
	HTTPPost:       {[]string{"url"}, []string{"body", "allow_failure"}, true},
	ShellExec:      {[]string{"command"}, []string{"allow_failure"}, true},
	FSRead:         {Required: []string{"path"}},
	FSWrite:        {Required: []string{"path", "content"}},
	LedgerRead:     {Required: []string{"node_type"}, Optional: []string{"limit"}},
	LedgerWrite:    {Required: []string{"node_type", "input"}},
	SkillCall:      {Required: []string{"skill", "input"}},
	Branch:         {Required: []string{"predicate", "then", "else"}},
	Map:            {Required: []string{"over"}, Optional: []string{"as", "max_items", "where", "each", "node"}},
	Assert:         {Required: []string{"predicate"}, Optional: []string{"message"}},
	EmitArtifact:   {Required: []string{"name", "content"}},
	EmitAnnotation: {Required: []string{"message"}, Optional: []string{"path"}},
}

// Operands returns a node's expressions by their keys, but for its cache key and those of an inner node.
func (c Config) Operands() map[string]*Expr {
	all := map[string]*Expr{}
	add := func(key string, e *Expr) {
		if e != nil {
			all[key] = e
		}
	}
	add("input", c.Input)
	add("system_prompt", c.SystemPrompt)
	add("question_text", c.Question)
	add("url", c.URL)
	add("body", c.Body)
	add("command", c.Command)
	add("path", c.Path)
	add("content", c.Content)
	add("predicate", (*Expr)(c.Predicate))
	add("then", c.Then)
	add("else", c.Else)
	add("message", c.Message)
	add("name", c.Name)
	add("over", c.Over)
	add("where", (*Expr)(c.Where))
	add("each", c.Each)
	return all
}

// Binder returns the name that a map gives each item.
func (c Config) Binder() string { return cmp.Or(c.As, "item") }

// Test is a test that the proof runs.
type Test struct {
	Kind  string          `json:"kind"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"fixture_input,omitempty"`
	// Generators lists the values to draw from, for some inputs of a property. The rest are drawn from their types.
	Generators map[string][]json.RawMessage `json:"generators,omitempty"`
	Expect     *Formula                     `json:"expect_predicate,omitempty"`
	Recording  string                       `json:"replay_recording_ref,omitempty"`
	Match      string                       `json:"expect_match_ref,omitempty"`
}
