// Package prove proves a deterministic skill in eight stages, and reports
// everything that is wrong with it. It performs no effect, and its proof depends only on its inputs.
package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/graph/formula"
	"github.com/r1/r1/libs/skill/run"
)

// Source is a skill's file.
type Source struct {
	// Path is for messages, and says whether it is HCL.
	Path string
	Text []byte
	// Read returns a file in the skill's folder.
	Read func(name string) ([]byte, error)
	// Manifest, if set, holds the skill when another calls it.
	Manifest run.Manifest
}

// Analyzer proves skills under one policy.
type Analyzer struct {
	Constitution Constitution
	// Find returns the skill with an ID, for a skill_call.
	Find func(id string) (Source, error)
}

// Diagnostic is something wrong with a skill, or doubtful.
type Diagnostic struct {
	// Level is error or warning, and Location a dotted path in the IR.
	Level    string `json:"level"`
	Code     string `json:"code"`
	Message  string `json:"message"`
	Location string `json:"location"`
	Hint     string `json:"hint"`
}

// Placed is a diagnostic with its stage and its place in a file, which a proof leaves out so that layout does not
// change it.
type Placed struct {
	Diagnostic
	Stage  string `json:"stage"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

func (d Placed) String() string {
	place := fmt.Sprintf("%s:%d:%d", d.File, d.Line, d.Column)
	message := strings.TrimPrefix(d.Location+": "+d.Message, ": ")
	return fmt.Sprintf("%s: %s %s/%s: %s\n  hint: %s", place, d.Level, d.Stage, d.Code, message, d.Hint)
}

// Result is what the analyzer made of a skill.
type Result struct {
	// Program is nil if there is any error.
	Program     *run.Program
	Proof       Proof
	Diagnostics []Placed
	Document    *graph.Document

	most     effort
	manifest run.Manifest
}

// Err returns the errors, or nil.
func (r *Result) Err() error {
	var all []error
	for _, d := range r.Diagnostics {
		if d.Level == "error" {
			all = append(all, errors.New(d.String()))
		}
	}
	return errors.Join(all...)
}

// Compile analyzes a skill.
func (a Analyzer) Compile(ctx context.Context, source Source) *Result {
	return (&session{Analyzer: a, callees: map[string]*Result{}}).compile(ctx, source)
}

// session is the analysis of a skill and all that it calls.
type session struct {
	Analyzer
	callees map[string]*Result
	// calling holds the IDs of the skills under analysis.
	calling []string
}

// analysis is the state of one skill's.
type analysis struct {
	*session
	*run.Program
	source Source
	result *Result
	stage  string
	// nodes holds every node, inner ones too, in a fixed order.
	nodes []placed
	// recursive holds the calls that lead back to their caller.
	recursive map[*graph.Node]bool
	named     map[string]*graph.Type
}

// placed is a node and where it is.
type placed struct {
	*graph.Node
	// name is that of the outermost node, and outer the map that holds this one.
	name, path string
	outer      *placed
}

func (p placed) at(key string) string { return p.path + ".config." + key }

func (s *session) compile(ctx context.Context, source Source) *Result {
	doc := graph.Parse(source.Path, source.Text)
	a := &analysis{
		session: s, source: source, result: &Result{Document: doc, manifest: source.Manifest}, stage: "schema",
		recursive: map[*graph.Node]bool{}, named: map[string]*graph.Type{},
	}
	for _, f := range doc.Faults {
		a.errorf(f.Code, f.Path, f.Hint, "%s", f.Message)
	}
	if doc.Skill == nil {
		return a.result
	}
	a.Program = &run.Program{
		Skill: doc.Skill, Hash: doc.Hash, Steps: map[*graph.Node]*run.Step{}, Uses: map[string]bool{},
		Types: map[*graph.Expr]*graph.Type{}, Formulas: map[*graph.Expr]*formula.Formula{},
	}
	proof := &a.result.Proof
	*proof = Proof{Skill: a.ID, Version: a.Version, IR: doc.Hash, Analyzer: Version, Constitution: s.Constitution.Hash()}
	proof.Depends = map[string]contracts.Digest{}
	s.calling = append(s.calling, a.ID)
	for _, stage := range []struct {
		name string
		run  func()
	}{
		{"schema", a.schema},
		{"type", func() { a.types(ctx) }},
		{"capability", a.capabilities},
		{"constitution", a.constitution},
		{"contract", func() { a.contracts(ctx) }},
		{"termination", a.termination},
		{"replay", a.replay},
		{"proof", func() { a.tests(ctx) }},
	} {
		a.stage = stage.name
		stage.run()
		proof.Checks = append(proof.Checks, a.check())
	}
	s.calling = s.calling[:len(s.calling)-1]
	if a.sound() {
		a.markUnread()
		a.result.Program = a.Program
	}
	return a.result
}

// check sorts the diagnostics of the stage that has just run, and sums them up.
func (a *analysis) check() Check {
	all := a.result.Diagnostics
	first := slices.IndexFunc(all, func(d Placed) bool { return d.Stage == a.stage })
	c := Check{Stage: a.stage, Passed: true}
	if first < 0 {
		return c
	}
	slices.SortStableFunc(all[first:], func(x, y Placed) int {
		return cmp.Or(cmp.Compare(x.Location, y.Location), cmp.Compare(x.Code, y.Code), cmp.Compare(x.Message, y.Message))
	})
	for _, d := range all[first:] {
		c.Passed, c.Diagnostics = c.Passed && d.Level != "error", append(c.Diagnostics, d.Diagnostic)
	}
	return c
}

func (a *analysis) sound() bool {
	return !slices.ContainsFunc(a.result.Diagnostics, func(d Placed) bool { return d.Level == "error" })
}

func (a *analysis) report(level, code, path, hint, message string) {
	at := a.result.Document.Where(path)
	d := Placed{Diagnostic{level, code, message, path, hint}, a.stage, a.source.Path, at.Line, at.Column}
	a.result.Diagnostics = append(a.result.Diagnostics, d)
}

func (a *analysis) errorf(code, path, hint, format string, args ...any) {
	a.report("error", code, path, hint, fmt.Sprintf(format, args...))
}

func (a *analysis) warnf(code, path, hint, format string, args ...any) {
	a.report("warning", code, path, hint, fmt.Sprintf(format, args...))
}

// oneOf returns a hint that lists some choices.
func oneOf(choices []string) string {
	if len(choices) > 40 {
		choices = append(choices[:40:40], "...")
	}
	return "use one of " + strings.Join(choices, ", ")
}
