package executor_test

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/project/shim"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/services/host"
	"github.com/r1/r1/services/internal/worker"
)

func TestMain(m *testing.M) {
	shim.Main()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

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

// run is runScript for an executor that gives these replies, and a reviewer with no objection.
func run(t *testing.T, terms string, replies ...scripted.Reply) (contracts.Mission, string) {
	implementer := scripted.Sequence(replies...)
	return runScript(t, terms, func(r scripted.Request) scripted.Reply {
		if r.Offers("submit_review") {
			return noObjection
		}
		return implementer(r)
	})
}

// runScript takes a mission through the real services but for the verifier. It returns all that any model was sent.
func runScript(t *testing.T, terms string, script scripted.Script) (contracts.Mission, string) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	server := scripted.Start(script)
	defer server.Close()
	env := append(server.Env(), "R1_HOME="+t.TempDir(), "HOME="+t.TempDir(), "PATH="+os.Getenv("PATH"))
	home, err := host.Open(env)
	must(err)
	defer home.Close()
	home.Services[contracts.Verifier] = findsGaps
	repo, err := git.Open(ctx, testenv.NewRepo(t, map[string]string{"README": "x\n"}).Dir, env)
	must(err)
	file, err := missionfile.Parse("m.yaml", []byte(terms))
	must(err)
	model := &contracts.Model{Name: "openai/scripted", Window: 100_000, MaxOutput: 1000}
	models := contracts.Models{Implementer: model, Critic: model}
	draft, err := home.Compose(ctx, repo, host.Request{File: file, NoPlan: true, Models: models})
	must(err)
	box, err := sandbox.Choose(ctx, "auto")
	if err != nil {
		testenv.Missing(t, "a working sandbox")
	}
	j, err := journal.Open(ctx, home.Bus, "gaps", nil)
	must(err)
	must(home.Order(ctx, j, draft.MissionSubmitted))
	must(home.Run(ctx, j, box))
	_, s, err := home.Log(ctx, "gaps")
	must(err)
	sent := ""
	for _, r := range server.Requests() {
		sent += r.System + "\n" + r.Last() + "\n"
	}
	return s.Report(), sent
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

func TestGapsReachTheImplementerAndCaveatsTheReviewer(t *testing.T) {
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
