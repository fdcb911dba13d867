package e2e

import (
	"strings"
	"sync"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
)

var noFindings = scripted.CallJSON("submit_review", `{"findings": []}`)

// reviewed returns the arguments of a one-task mission that a model reviews.
func reviewed(more ...string) []string {
	return append([]string{"run", "make the answer 42", "--no-plan", "--check", "sh check.sh", "--json"}, more...)
}

// lastPrompt returns the last prompt of the role that is offered a tool.
func (w *world) lastPrompt(tool string) (prompt string) {
	for _, r := range w.model.Requests() {
		if r.Offers(tool) {
			prompt = r.Text()
		}
	}
	return prompt
}

// everyRoleHeard requires a word in the last prompts of the implementer, the prober and the reviewer.
func (w *world) everyRoleHeard(word string) {
	w.Helper()
	for _, tool := range []string{"done", "submit_probes", "submit_review"} {
		if !strings.Contains(w.lastPrompt(tool), word) {
			w.Errorf("the model with the tool %s never heard %q", tool, word)
		}
	}
}

// heldAt holds up the first request that offers a tool, and has the rest of the script go on when it is released.
func heldAt(tool string, inner scripted.Script) (script scripted.Script, reached <-chan struct{}, release func()) {
	arrived, open := make(chan struct{}), make(chan struct{})
	var first sync.Once
	return func(r scripted.Request) scripted.Reply {
		if r.Offers(tool) {
			first.Do(func() {
				close(arrived)
				<-open
			})
		}
		return inner(r)
	}, arrived, func() { close(open) }
}

// inRepair plays one script for a task that is opened after the plan's, and another for the rest.
func inRepair(repair, rest scripted.Script) scripted.Script {
	return func(r scripted.Request) scripted.Reply {
		if strings.Contains(r.Text(), "Your task is repair") {
			return repair(r)
		}
		return rest(r)
	}
}

func TestARejectionReturnsToAPerson(t *testing.T) {
	const reason = "say why in NOTES"
	doubt := scripted.CallJSON("submit_review", `{"findings": [{"severity": "review", "message": "I am unsure"}]}`)
	begin := func(t *testing.T, repair string) (*world, string) {
		w := newWorld(t, answerProject,
			withReviewer(scripted.Sequence(doubt, noFindings), inRepair(turns(bash(repair), done), turns(fix, done))))
		id := w.ends(contracts.NeedsReview, reviewed()...).Mission
		w.exits(0, "reject", id, "--reason", reason)
		return w, id
	}
	t.Parallel()
	t.Run("when the agent does something else", func(t *testing.T) {
		w, id := begin(t, "rm answer.txt; printf 42 > answer.txt")
		w.contains(w.ends(contracts.NeedsReview, "resume", id, "--json").why(), reason)
		w.everyRoleHeard(reason)
		w.exits(0, "replay", id)
		w.ends(contracts.Verified, "approve", id, "--json")
	})
	t.Run("in a fork", func(t *testing.T) {
		w, id := begin(t, "true")
		w.contains(w.ends(contracts.NeedsReview, "fork", id, "--at", "1", "--json").why(), reason)
		w.everyRoleHeard(reason)
	})
	t.Run("unless a new check shows that it was met", func(t *testing.T) {
		w, id := begin(t, "echo because > NOTES")
		w.write(files{"../plan.yaml": "checks: [test -s NOTES]\n" + w.exits(0, "plan", id).stdout})
		w.exits(0, "plan", id, "-f", "../plan.yaml")
		w.ends(contracts.Verified, "resume", id, "--json")
	})
}

func TestAHintAtTheLastStepIsHeard(t *testing.T) {
	const hint = "add NOTES too"
	w := newWorld(t, answerProject, withReviewer(turns(noFindings), func(r scripted.Request) scripted.Reply {
		if strings.Contains(r.Last(), hint) {
			return bash("touch NOTES")
		}
		return turns(fix, done)(r)
	}))
	id := w.ends(contracts.Verified, reviewed()...).Mission
	fork := w.ends(contracts.Verified, "fork", id, "--at", "2", "--hint", hint, "--json")
	w.file(fork, "NOTES")
	w.everyRoleHeard(hint)
	w.contains(w.lastPrompt("done"), "Wrote answer.txt")

	again := w.ends(contracts.Verified, "fork", fork.Mission, "--at", "2", "--json")
	equal(w, "turns of a fork with nothing new to hear", again.Turns, 0)
	w.contains(w.lastPrompt("submit_review"), hint)
}

func TestAWordDuringTheReviewSendsTheWorkBack(t *testing.T) {
	const word = "add NOTES too"
	notes := turns(bash("touch NOTES"), done)
	t.Parallel()
	t.Run("of one task", func(t *testing.T) {
		script, reached, release := heldAt("submit_review", withReviewer(turns(noFindings), turns(fix, done)))
		w := newWorld(t, answerProject, script)
		id := w.exits(0, reviewed("--detach")...).Mission
		<-reached
		w.exits(0, "steer", id, word)
		release()
		r := w.ends(contracts.Verified, "attach", id, "--json")
		w.everyRoleHeard(word)
		w.contains(w.exits(0, "receipt", "show", r.Receipt).stdout, "it was told: "+word)
		w.exits(0, "replay", id)
	})
	t.Run("of merged tasks", func(t *testing.T) {
		tasks := byTask(map[string]scripted.Script{"a": turns(bash("touch a"), done), "b": turns(fix, done)})
		script, reached, release := heldAt("submit_probes", withReviewer(turns(noFindings), inRepair(notes, tasks)))
		w := newWorld(t, answerProject, script)
		w.write(files{"../m.yaml": "checks: [sh check.sh]\ntasks: [{id: a, goal: A}, {id: b, goal: B, after: [a]}]\n"})
		id := w.exits(0, "run", "-f", "../m.yaml", "--detach", "--json").Mission
		<-reached
		w.exits(0, "steer", id, word)
		release()
		w.file(w.ends(contracts.Verified, "attach", id, "--json"), "NOTES")
		w.everyRoleHeard(word)
		w.exits(0, "replay", id)
	})
}

func TestAWordDuringPlanningReachesThePlanner(t *testing.T) {
	plan := scripted.CallJSON("submit_plan", `{"tasks": [{"id": "main", "goal": "Correct it"}]}`)
	script, reached, release := heldAt("submit_plan", withPlanner(turns(plan), turns(fix, done)))
	w := newWorld(t, answerProject, script)
	id := w.exits(0, "run", "make it 42", "--critic", "rules", "--check", "sh check.sh", "--detach", "--json").Mission
	<-reached
	w.exits(0, "steer", id, "use one task")
	release()
	w.ends(contracts.Verified, "attach", id, "--json")
	w.contains(w.lastPrompt("submit_plan"), "use one task")
	w.exits(0, "replay", id)
}

func TestTheRecordSaysWhenNobodyHeardAWord(t *testing.T) {
	script, _ := hold(0, turns(fix, done))
	w := newWorld(t, answerProject, script)
	id := w.exits(0, simple("--detach")...).Mission
	w.asked(1)
	w.exits(0, "steer", id, "be brief")
	w.r1("cancel", id)
	record := w.exits(0, "honesty", id).stdout
	w.contains(record, "no implementer has heard it: be brief")
	w.lacks(record, "it was told")
}

func TestAnotherAgentsBrokenReplyIsNoClaim(t *testing.T) {
	broken := scripted.Say("Now I will")
	broken.Cut = true
	w, run := withSmallAgent(t, scripted.Sequence(broken, bash("echo 42 > answer.txt"), scripted.Say("Correct it")))
	r := w.ends(contracts.Verified, run()...)
	equal(w, "claims", len(logged[contracts.TaskClaimed](w, r.Mission)), 1)
}
