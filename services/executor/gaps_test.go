package executor_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/host/hosttest"
	"github.com/r1/r1/services/internal/worker"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

// findsGaps stands in for the verifier. It finds the same gaps in every tree of a whole mission.
var findsGaps = worker.Service{Role: contracts.Verifier, Handlers: map[mission.Kind]worker.Handler{
	mission.Baseline: func(ctx context.Context, j *worker.Job) error {
		return j.Emit(ctx, contracts.BaselineRecorded{})
	},
	mission.Probe: func(ctx context.Context, j *worker.Job) error {
		if err := j.Emit(ctx, contracts.ProbesWritten{}); err != nil {
			return err
		}
		return j.Emit(ctx, contracts.ProbesRun{})
	},
	mission.Verify: func(ctx context.Context, j *worker.Job) error {
		s := j.State()
		gate := s.Gate(j.Task)
		verdict := s.NewVerdict(gate, nil)
		if gate.Scope == contracts.MissionScope {
			verdict = s.NewVerdict(gate, []contracts.Finding{
				{Rule: contracts.RuleGoalNotShown, Severity: contracts.Review, Message: "no test fails without it"},
				{Rule: contracts.RuleNotRun, Severity: contracts.Review, File: "a.py", Line: 2, Message: "not run"},
			})
			unrun := []contracts.Place{{File: "a.py", Line: 2}, {File: "a.py", Line: 3}}
			verdict.Shown = &contracts.Shown{Goal: contracts.GoalNotShown, Measured: true, Statements: 2, NotRun: unrun}
		}
		verdict.Checks = []contracts.CheckResult{{Check: "1", Passed: true}}
		return j.Emit(ctx, verdict)
	},
}}

var noObjection = scripted.CallJSON("submit_review", `{"findings": []}`)

// run is runScript for an executor that gives these replies, and a critic with no objection.
func run(t *testing.T, terms string, replies ...scripted.Reply) (contracts.Mission, string) {
	return runScript(t, terms, scripted.Sequence(replies...).When("submit_review", scripted.Turns(noObjection)))
}

// runScript takes a mission through the real services but for the verifier. It returns all that any model was sent.
func runScript(t *testing.T, terms string, script scripted.Script) (contracts.Mission, string) {
	h := hosttest.New(t, map[string]string{"README": "x\n"}, script)
	h.Home.Services[contracts.Verifier] = findsGaps
	return h.Attend(h.Submit(terms, hosttest.Reviewed)), h.Told()
}

func write(path string) scripted.Reply {
	return scripted.Call("write_file", "path", path, "content", "X = 1\n")
}

func expect(t *testing.T, sent string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(sent, want) {
			t.Errorf("no model was told %q", want)
		}
	}
}

func TestGapsReachTheExecutorAndCaveatsTheCritic(t *testing.T) {
	report, sent := run(t, "{goal: Multiply, checks: [ls]}",
		write("a.py"),
		scripted.Call("done", "summary", "Add it\n\n"+strings.Repeat("It is fine. ", 200)+"Not checked visually."),
		scripted.Call("done", "summary", "Add it", "caveats", "It needs a printer"))
	expect(t, sent,
		"- a.py:2: not run", "a.py:2-3", "Write a test that fails without the change", "never fake a test",
		"# What the tests show\n\nno test shows the goal; tests run 0 of 2", `- "Not checked visually."`)
	caveats := []string{"Not checked visually.", "It needs a printer"}
	if report.Status != contracts.NeedsReview || !slices.Equal(report.Proof.Caveats, caveats) {
		t.Errorf("it is %s for %q, with the caveats %q", report.Status, report.Reasons, report.Proof.Caveats)
	}
}

func TestMergedWorkGetsARepairForItsGaps(t *testing.T) {
	done := scripted.Call("done", "summary", "Add it")
	report, sent := run(t, "{checks: [ls], tasks: [A, B]}",
		write("a.py"), done, write("b.py"), done,
		write("c.py"), scripted.Call("blocked", "reason", "It needs a printer"))
	expect(t, sent, "Add the tests that the merged work lacks", "- a.py:2: not run")
	reasons := strings.Join(report.Reasons, "\n")
	if report.Status != contracts.NeedsReview || !strings.Contains(reasons, "set aside: It needs a printer") {
		t.Errorf("it is %s for %s", report.Status, reasons)
	}
}

func TestARoundThatRunsOutOfTimeLeavesSomeForTheReview(t *testing.T) {
	t.Parallel()
	report, _ := run(t, "{goal: Multiply, checks: [ls], budget: {minutes: 0.25}}",
		write("a.py"), scripted.Call("done", "summary", "Add it"), scripted.Call("bash", "command", "sleep 100"))
	if report.Status != contracts.NeedsReview {
		t.Errorf("it is %s for %q", report.Status, report.Reasons)
	}
}
