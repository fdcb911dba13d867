package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

// offline runs r1 with no key and no model.
func (w *world) offline(args ...string) result {
	env := w.env
	defer func() { w.env = env }()
	w.env = withoutModel(env)
	return w.r1(args...)
}

func TestReplayGivesTheSameTreeWithNoModel(t *testing.T) {
	planner := turns(submit(`{"tasks": [{"id": "a", "goal": "A"}, {"id": "b", "goal": "B"}]}`))
	w := newWorld(t, answerProject, withPlanner(planner, byTask(tasks{
		"a": turns(bash("sleep 0.3; echo $$$RANDOM; date +%N; echo a > a"), done),
		"b": turns(scripted.Blocked("may I?"), bash("false"), fix, done),
	})))
	w.ends(contracts.Blocked, "run", "fix it", "--check", "sh check.sh", "--parallel", "2", "--json")
	r := w.ends(contracts.Verified, "resume", "latest", "--json")
	events := w.r1("ledger", "query").stdout
	again := w.offline("replay", "latest")
	equal(w, "exit code"+again.stdout+again.stderr, again.exit, 0)
	w.contains(again.stdout, "final tree is the same: "+r.Tree, "printed something else")
	w.lacks(again.stdout, "divergence")
	equal(w, "the ledger", w.r1("ledger", "query").stdout, events)
}

func TestReplayAndForkFollowAnOperator(t *testing.T) {
	w := newWorld(t, answerProject, byTask(tasks{
		"a": turns(bash("touch a"), fix, done), "b": turns(bash("touch b"), done), "c": turns(bash("touch c"), done),
		"slow": turns(bash("touch slow"), bash("touch half; sleep 600")),
	}))
	plan := func(first, second string) string {
		return fmt.Sprintf("tasks: [{id: %s, goal: One}, {id: %s, goal: Two, after: [%[1]s]}]", first, second)
	}
	w.write(files{"../a.yaml": plan("a", "b"), "../other.yaml": plan("a", "c"), "../slow.yaml": plan("slow", "b")})
	run := func(file string, flags ...string) []string {
		return append([]string{"run", "-f", file, "--check", "sh check.sh", "--json"}, flags...)
	}
	for _, last := range [][]string{{"resume", "latest", "--max-turns", "9"}, {"cancel", "latest"}} {
		w.ends(contracts.OverBudget, run("../a.yaml", "--max-turns", "1")...)
		w.exits(0, "plan", "latest", "-f", "../other.yaml")
		w.exits(0, last...)
		w.lacks(w.exits(0, "replay", "latest").stdout, "divergence")
	}
	asked := len(w.model.Requests())
	id := w.exits(0, run("../slow.yaml", "--detach")...).Mission
	testenv.Eventually(w, "the long command is called", func() bool {
		return len(w.model.Requests()) == asked+2 && strings.Contains(w.r1("events", id).stdout, "sleep 600")
	})
	w.exits(0, "cancel", id)
	w.exits(0, "replay", id)

	w.ends(contracts.NeedsReview, run("../slow.yaml", "--confirm-plan")...)
	w.exits(0, "plan", "latest", "-f", "../a.yaml")
	w.ends(contracts.Verified, "approve", "latest", "--json")
	w.ends(contracts.Verified, "fork", "latest", "--at", "0", "--json")
	w.exits(1, "cancel", "latest")
}

func TestForkGoesOnFromAnyStep(t *testing.T) {
	w := newWorld(t, answerProject, func(r scripted.Request) scripted.Reply {
		if !strings.Contains(r.System, "try 42") {
			return turns(bash("echo one >> log").And(bash("echo two >> log")), bash("echo 7 > answer.txt"), done)(r)
		}
		if strings.Contains(r.Last(), "try 42") || r.Turn() == 0 {
			return fix
		}
		return done
	})
	first := w.ends(contracts.Rejected, simple()...)
	w.contains(w.r1("diff", "latest", "--steps").stdout,
		"2  main  bash echo two", "4  main  done Correct the answer file [refused]")
	w.contains(w.r1("diff", "latest").stdout, "+7")
	w.lacks(w.r1("diff", "latest", "--at", "1").stdout+w.r1("diff", "latest", "--at", "0").stdout, "two", "answer")
	w.contains(w.r1("fork", "latest", "--at", "99").stderr, "steps 0 to 6")
	w.write(files{"../skills/extra/SKILL.md": "Mind the gap."})
	var fork result
	for _, c := range []struct{ step, log, recalls string }{
		{"0", "", ""},
		{"1", "one\n", "echo one"},
		{"4", "one\ntwo\n", "Refused"},
	} {
		asked := len(w.model.Requests())
		fork = w.ends(contracts.Verified, "fork", first.Mission, "--at", c.step, "--hint", "try 42",
			"--skills", "../skills", "--model", "openai/other", "--price", "1,1", "--json")
		equal(w, "log after step "+c.step, w.exec("sh", "-c", "git show "+fork.Branch+":log 2>/dev/null || true"), c.log)
		equal(w, "turns", fork.Turns, 2)
		w.contains(w.model.Requests()[asked].Text(), c.recalls, "Mind the gap.")
		w.contains(w.r1("cost", "latest").stdout, "openai/other")
	}
	w.contains(w.r1("honesty", "latest").stdout, "taken over from mission "+first.Mission)
	equal(w, "the first mission", w.r1("status", first.Mission, "--json").Status, contracts.Rejected)
	w.r1("gc", first.Mission)
	equal(w, "replaying a fork whose origin is gone", w.offline("replay", fork.Mission).exit, 0)
	w.ends(contracts.Verified, "fork", fork.Mission, "--at", "1", "--hint", "try 42", "--json")
	equal(w, "the ledger", w.r1("ledger", "verify").exit, 0)
}
