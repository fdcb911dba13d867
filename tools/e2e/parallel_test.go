package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/scripted"
)

// order lists when each task's implementer started, as +ID, and when it was accepted, as -ID.
func (w *world) order(id string) (said string) {
	for _, e := range w.events(id) {
		if task, ok := strings.CutPrefix(e.Work, "implement/"); ok && e.Type == "r1.work.started" {
			said += "+" + task
		} else if e.Type == "r1.task.accepted" {
			said += "-" + strings.Split(e.Work, "/")[1]
		}
	}
	return said
}

var taskName = regexp.MustCompile(`Your task is ([^.]+)\.`)

// eachTask has every task run a command, with $T for its ID.
func eachTask(command string) scripted.Script {
	return func(r scripted.Request) scripted.Reply {
		return turns(bash(strings.ReplaceAll(command, "$T", taskName.FindStringSubmatch(r.Text())[1])), done)(r)
	}
}

func TestThePlannerFindsAnotherWayAndDropsNothing(t *testing.T) {
	plan := scripted.CallJSON("submit_plan", `{"tasks": [{"id": "hard", "goal": "Make it 42", "checks": ["sh check.sh"]}, {"id": "next", "goal": "Go on", "after": ["hard"]}]}`)
	steps := turns(scripted.CallJSON("submit_steps", `{"steps": [{"id": "next", "goal": "A taken ID"}]}`), scripted.CallJSON("submit_steps", `{"steps": [{"id": "ground", "goal": "Prepare"}]}`))
	tasks := byTask(map[string]scripted.Script{"hard": turns(bash("echo 40 > answer.txt"), done), "ground": eachTask("touch $T"), "hard+again": turns(fix, done), "next": eachTask("touch $T")})
	w := newWorld(t, answerProject, func(r scripted.Request) scripted.Reply {
		if r.Offers("submit_plan") {
			return plan
		}
		if r.Offers("submit_steps") {
			return steps(r)
		}
		return tasks(r)
	})
	r := w.ends(contracts.Verified, "run", "make the answer 42", "--critic", "rules", "--check", "sh check.sh", "--json")
	w.contains(w.order(r.Mission), "+ground-ground+hard+again-hard+again+next-next")
	equal(w, "the contract's tasks", len(w.checkReceipt(r.Receipt).Contract.Plan.Tasks), 2)
	w.exits(0, "replay", r.Mission)
}

func TestTheNextModelTakesOverFromOneThatIsDown(t *testing.T) {
	w := newWorld(t, answerProject, func(r scripted.Request) scripted.Reply {
		if strings.HasPrefix(r.Model, "claude") && r.Turn() > 0 {
			return scripted.Reply{Status: 529, Error: "Overloaded", RetryAfter: "0.01"}
		}
		return turns(scripted.Reply{Parts: []llm.Part{{Kind: llm.Thinking, Text: "Hmm", Signature: "sig"}}}.And(fix), done)(r)
	})
	r := w.ends(contracts.Verified, simple("--fallback", "openai-responses/gpt-5.5")...)
	w.contains(r.stderr, "is down, so openai-responses/gpt-5.5 takes over")
	w.contains(w.exits(0, "receipt", "show", r.Receipt).stdout, "openai-responses/gpt-5.5 as executor main: 1 call", "it was down")
	w.exits(0, "replay", r.Mission)
	w.contains(w.exits(2, simple("--fallback", "openai/unpriced")...).Error, "--price")
}
