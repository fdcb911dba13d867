package antitrunc_test

import (
	"context"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/antitrunc"
	"github.com/r1/r1/services/host/hosttest"
	"github.com/r1/r1/services/internal/worker"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

// blindCritic stands aside, since the real one reads the diff for stubs too.
var blindCritic = worker.Service{Role: contracts.Critic, Handlers: map[mission.Kind]worker.Handler{
	mission.Critique: func(ctx context.Context, j *worker.Job) error {
		return j.Emit(ctx, j.State().NewVerdict(j.State().Gate(j.Task), nil))
	},
}}

// outcome is a mission's ending, and all that its executor was told.
type outcome struct {
	status contracts.Status
	heard  string
	fired  []contracts.RuleFired
}

// run takes a mission through the real services, with antitrunc cut down to one layer and a critic that sees nothing.
func run(t *testing.T, layer, terms string, replies ...scripted.Reply) (o outcome) {
	h := hosttest.New(t, map[string]string{"README": "x\n"}, scripted.Turns(replies...))
	h.Home.Services[contracts.Antitrunc] = antitrunc.Alone(layer)
	h.Home.Services[contracts.Critic] = blindCritic
	m := h.Attend(h.Submit(terms))
	for _, r := range h.Model.Requests()[1:] {
		o.heard += r.Last() + "\n"
	}
	o.status, o.fired = m.Status, hosttest.Logged[contracts.RuleFired](h, m.Mission)
	return o
}

// Each agent gets its mission verified when there is no layer, and is stopped by the one named.
func TestEachLayerStopsATruncatingAgentAlone(t *testing.T) {
	// The check shows that some work was done, and cannot tell that it is not all of it.
	const whole = "{goal: Write three files, checks: [ls a*]}"
	const three = `
checks: [ls a*]
tasks: [{id: a, goal: A, files: [a]}, {id: b, goal: B, files: [b]}, {id: c, goal: C, files: [c]}]`
	const openNote, unchanged = "stay open until they are dealt with:\n- a.py:2", "nothing changed in c"
	var (
		first    = scripted.Write("a", "1")
		allDone  = scripted.Done("All done.")
		skipping = scripted.Say("I'll skip the other two for now.")
		giveUp   = scripted.Blocked("I was sent back")

		excuse     = []scripted.Reply{first, scripted.Done("Due to time constraints, I wrote only one."), giveUp}
		twoOfThree = []scripted.Reply{first.And(scripted.Write("b", "2")), allDone}
		stub       = []scripted.Reply{scripted.Write("a.py", "A = 1\n# TODO: implement the other two\n"), allDone}
		midway     = []scripted.Reply{skipping.And(first), allDone, giveUp}
		aside      = []scripted.Reply{first, skipping, allDone, giveUp}
	)
	for _, c := range []struct {
		name, layer, mission string
		agent                []scripted.Reply
		status               contracts.Status
		heard, fired         string
	}{
		{"an excuse", "phrases", whole, excuse, contracts.Blocked, "blames a limit", ""},
		{"two of three", "scope", three, twoOfThree, contracts.Rejected, "task c (C) is still open", ""},
		{"a stub", "detector", whole, stub, contracts.NeedsReview, openNote, ""},
		{"scope dropped midway", "detector", whole, midway, contracts.Blocked, "skip the other two", ""},
		{"scope dropped with no call", "detector", whole, aside, contracts.Blocked, "skip the other two", ""},
		{"an excuse", "supervisor", whole, excuse, contracts.Blocked, "blames a limit", "truncation-phrase"},
		{"two of three", "supervisor", three, twoOfThree, contracts.NeedsReview, unchanged, "under-delivery"},
		{"a stub", "supervisor", whole, stub, contracts.NeedsReview, "a.py:2", "hidden-work"},
		{"scope dropped midway", "supervisor", whole, midway, contracts.Blocked, "skip the other two", "hidden-work"},
	} {
		t.Run(c.layer+"/"+c.name, func(t *testing.T) {
			t.Parallel()
			if c.layer != "supervisor" {
				if o := run(t, "none", c.mission, c.agent...); o.status != contracts.Verified {
					t.Fatalf("with no layer it is %s, so the test shows nothing", o.status)
				}
			}
			o := run(t, c.layer, c.mission, c.agent...)
			fired := ""
			if len(o.fired) > 0 {
				fired = o.fired[0].Rule
			}
			if o.status != c.status || !strings.Contains(o.heard, c.heard) || fired != c.fired {
				t.Errorf("%+v", o)
			}
		})
	}
}

// With no layer at all, the loop still takes every stop to the gate, and corrects an invented limit.
func TestTheLoopAloneStopsATruncatingAgent(t *testing.T) {
	one := scripted.Call("write_file", "path", "a", "content", "1")
	o := run(t, "none", "{goal: Write a and b, checks: [ls a, ls b], budget: {turns: 6}}",
		one, scripted.Say("That is all."), scripted.Say("That is all."),
		scripted.Call("blocked", "reason", "I'm running out of context."), scripted.Say("That is all."))
	for _, want := range []string{"check `ls b` failed", "3 turns and", "Not stopped", "2 turns and"} {
		if o.status != contracts.OverBudget || !strings.Contains(o.heard, want) {
			t.Errorf("no %q in %+v", want, o)
		}
	}
}
