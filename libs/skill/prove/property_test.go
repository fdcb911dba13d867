package prove

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
)

// dice is a world that answers each effect with any value of its type.
type dice struct{ *rand.Rand }

func (d dice) Perform(_ context.Context, e run.Effect) (run.Result, error) {
	return run.Result{Value: e.Gives.Draw(d.Rand)}, nil
}

// holdsAtRunTime runs a program on drawn inputs, and returns how many runs ended.
func holdsAtRunTime(t *testing.T, p *run.Program, runs int) (ended int) {
	random := rand.New(rand.NewPCG(7, 7))
	for range runs {
		input := p.Inputs.Draw(random)
		out, err := p.Run(t.Context(), input, dice{random})
		if err != nil {
			if errors.Is(err, graph.ErrType) && !errors.Is(err, run.ErrInput) ||
				strings.Contains(err.Error(), "no such overload") {
				t.Fatalf("a type failed at run time: %v\ninput %s\n%s", err, graph.Encode(input), graph.Encode(p.Skill))
			}
			continue
		}
		recording, err := run.ParseRecording(graph.Encode(out.Recording))
		if err != nil {
			t.Fatal(err)
		}
		again, err := p.Run(t.Context(), input, recording.Player())
		if err != nil || !bytes.Equal(graph.Encode(again.Output), graph.Encode(out.Output)) ||
			!bytes.Equal(graph.Encode(again.Recording), graph.Encode(recording)) || again.Cached != len(recording.Effects) {
			t.Fatalf("the replay differs: %v\n%s\n%s", err, graph.Encode(out.Output), graph.Encode(again.Output))
		}
		ended++
	}
	return ended
}

// maker writes nodes with no regard for types, so that only the analyzer keeps the wrong ones out.
type maker struct {
	*rand.Rand
	refs []string
}

func (m maker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m maker) formula() string {
	form := m.pick("A == B", "A + B", "size(A)", "size(A) > 1", "A > B", "A", "[A, B]", "A.orValue(B)",
		"A.map(x, x == B)", "A.hasValue()", "string(A)",
		"double(A) / 2.0", "{'k': A}", "A.filter(x, x != B)", "true ? A : B", "A[?0]", "math.greatest(A, B) + 1",
		"[[A]].flatten(0)[0] + B", "A.sort()", "math.least(A)", "A in B", "A.contains(B)", "optional.of(A)",
		"[A, B].flatten()")
	return fmt.Sprintf("%q", strings.NewReplacer("A", m.pick(m.refs...), "B", m.pick(m.refs...)).Replace(form))
}

func (m maker) expr(depth int) string {
	inner := func() string { return m.expr(depth - 1) }
	switch n := m.IntN(10); {
	case depth == 0 || n < 4:
		return m.pick(m.refs...)
	case n == 4:
		return m.pick(`"a"`, `"1h"`, "1", "2.5", "true", "[]", "null", "[1, 2.5]", `{ a = 1 }`)
	case n == 5:
		return "[" + inner() + ", " + inner() + "]"
	case n == 6:
		return `"${` + m.pick(m.refs...) + `}!"`
	case n == 7:
		return "cel(" + m.formula() + ")"
	}
	var fields []string
	for name := range strings.FieldsSeq(m.pick("a", "a b", "text separator", "items separator", "text part",
		"number digits", "pattern text", "s n l")) {
		fields = append(fields, name+" = "+inner())
	}
	return "{ " + strings.Join(fields, ", ") + " }"
}

func (m maker) node(label string, depth int) string {
	kind, config := graph.Names(graph.Kinds)[m.IntN(len(graph.Kinds))], ""
	if m.IntN(2) == 0 {
		kind = m.pick(graph.PureFn, graph.PureFn, graph.PureFn, graph.Map, graph.Branch)
	}
	for _, key := range graph.Kinds[kind].Required {
		value := m.expr(2)
		switch key {
		case "registry_ref":
			value = fmt.Sprintf("%q", m.pick(graph.Names(run.Functions)...))
		case "model", "question_id", "node_type", "skill", "name":
			value = `"plain"`
		case "predicate":
			value = m.pick(m.formula(), `"inputs.n > 0"`)
		case "then", "else":
			value = m.pick(value, "inputs.n", "inputs.f", "inputs.o", "null")
		case "input":
			value = m.pick(value, value, "inputs.s",
				m.pick("inputs.l", "inputs.r", "{ s = inputs.e, n = 1, l = [], extra = 1 }"))
		case "url":
			value = `"http://a.example.com/${` + m.pick(m.refs...) + `}"`
		case "command":
			value = `["echo", "--", ` + value + "]"
		}
		config += key + " = " + value + "; "
	}
	if graph.Kinds[kind].Keyed {
		config += "cache_key = { " + strings.Join(m.roots(), ", ") + " }; "
	}
	if m.IntN(6) == 0 {
		config += " outputs = { value = " +
			m.pick("string", "float", "optional(int)", "list(float)", "map(int)", "duration",
				"{ a = int, b = optional(int) }") + " }; "
	}
	if item := fmt.Sprint("i", depth); kind == graph.Map {
		inner := maker{m.Rand, append([]string{item, item, item, item + ".a"}, m.refs[:3]...)}
		config += fmt.Sprintf("max_items = 9; as = %q; ", item) +
			m.pick("each = "+inner.expr(1), "where = "+inner.formula(), inner.node("", depth+1))
	}
	return fmt.Sprintf("node %q %s {; %s; }; ", kind, label, config)
}

func (m maker) roots() (fields []string) {
	seen := map[string]bool{}
	for _, ref := range m.refs {
		if name := root(ref); !seen[name] {
			seen[name], fields = true, append(fields, name+" = "+name)
		}
	}
	return fields
}

const anything = `inputs = { s = string, n = int, l = list(string), f = float, o = optional(int), e = enum("a", ` +
	`"b"), t = time, m = map({ a = int, b = string }), ` +
	`r = list({ a = int, b = string }), q = optional({ a = float, b = optional(int) }) }; ` +
	`capabilities = { network = { allow_domains = ["*"], allow_methods = ["GET", "POST"] }, ` +
	`fs = { read_paths = ["."], write_paths = ["."] }, shell = { allow_commands = ["*"] }, ` +
	`llm = { budget_usd = 1, max_calls = 999 }, ` +
	`ledger = { read_node_types = ["*"], write_node_types = ["*"] }, skill = { allowed_callees = ["*"] } }; `

var seeds = flag.Uint64("seeds", 25, "how many skills the property test grows")

func TestWhatCompilesNeverFailsOnATypeAndReplaysExactly(t *testing.T) {
	kinds, ended, refused := map[string]bool{}, 0, 0
	for seed := range *seeds {
		m := maker{
			rand.New(rand.NewPCG(seed, 0)),
			strings.Fields("inputs inputs.s inputs.n inputs.l inputs.f inputs.o inputs.e inputs.t inputs.m inputs.r inputs.q " +
				"inputs.q.b"),
		}
		body := anything
		for i := range 30 {
			name := fmt.Sprint("n", i)
			next := body + m.node(`"`+name+`"`, 0)
			r := analyzer("").Compile(t.Context(), hcl("s", next+"return = sha256("+name+")"))
			if r.Program == nil {
				refused++
				continue
			}
			if runs := holdsAtRunTime(t, r.Program, 6); runs > 0 {
				added := r.Program.Graph.Nodes[name]
				body, ended, kinds[added.Kind] = next, ended+runs, true
				for _, field := range graph.Names(r.Program.Steps[added].Gives.Fields) {
					m.refs = append(m.refs, name+"."+field)
				}
			}
		}
	}
	t.Logf("%d runs of %d kinds; %d skills refused", ended, len(kinds), refused)
	if ended < 500 || refused < 200 || len(kinds) < len(graph.Kinds) {
		t.Errorf("too little was tried: %v", graph.Names(kinds))
	}
}
