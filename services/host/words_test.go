package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/services/host/hosttest"
)

// These tests follow an operator's words to every model that should hear them.

var (
	noObjection = scripted.CallJSON("submit_review", `{"findings": []}`)
	noProbes    = scripted.CallJSON("submit_probes", `{"probes": []}`)
)

// reviewed adds a reviewer that gives some replies, and a model that writes no probes.
func reviewed(executor scripted.Script, reviews ...scripted.Reply) scripted.Script {
	return executor.When("submit_review", scripted.Sequence(reviews...)).When("submit_probes", scripted.Turns(noProbes))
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

// lastPrompt returns the last prompt of the role that is offered a tool.
func lastPrompt(h *hosttest.Host, tool string) (prompt string) {
	for _, r := range h.Model.Requests() {
		if r.Offers(tool) {
			prompt = r.Text()
		}
	}
	return prompt
}

// everyRoleHeard requires a word in the last prompts of the executor, the writer of probes and the critic.
func everyRoleHeard(h *hosttest.Host, word string) {
	h.Helper()
	for _, tool := range []string{"done", "submit_probes", "submit_review"} {
		if !strings.Contains(lastPrompt(h, tool), word) {
			h.Errorf("the model with the tool %s never heard %q", tool, word)
		}
	}
}

// honesty returns what a mission's receipt says was skipped or overridden.
func honesty(h *hosttest.Host, id string) string { return fmt.Sprint(h.Receipt(id).Honesty.WhyNot) }

func TestARejectionReturnsToAPerson(t *testing.T) {
	t.Parallel()
	const reason = "say why in NOTES"
	doubt := scripted.CallJSON("submit_review", `{"findings": [{"severity": "review", "message": "I am unsure"}]}`)
	rejected := func(t *testing.T, repair string) (*hosttest.Host, string) {
		t.Parallel()
		h := hosttest.New(t, answerProject, reviewed(inRepair(runs(repair), fixes), doubt, noObjection))
		id := h.Ends(contracts.NeedsReview, fixAnswer, hosttest.Reviewed).Mission
		h.Order(id, missions.Reject{Reason: reason})
		return h, id
	}
	t.Run("when the agent does something else", func(t *testing.T) {
		h, id := rejected(t, "rm answer.txt; printf 42 > answer.txt")
		h.Contains(hosttest.Why(h.EndsAfter(contracts.NeedsReview, id, missions.Resume{})), reason)
		everyRoleHeard(h, reason)
		h.Replays(id)
		h.EndsAfter(contracts.Verified, id, missions.Approve{})
	})
	t.Run("in a fork", func(t *testing.T) {
		h, id := rejected(t, "true")
		h.Contains(hosttest.Why(fork(h, contracts.NeedsReview, id, 1, "")), reason)
		everyRoleHeard(h, reason)
	})
	t.Run("unless a new check shows that it was met", func(t *testing.T) {
		h, id := rejected(t, "echo because > NOTES")
		h.Order(id, missions.EditPlan{
			Checks: []contracts.CheckRequest{{Command: "test -s NOTES"}},
			Tasks:  []contracts.TaskRequest{{ID: "main", Goal: "make the answer 42"}},
		})
		h.EndsAfter(contracts.Verified, id, missions.Resume{})
	})
}

const addNotes = "add NOTES too"

func TestAHintAtTheLastStepIsHeard(t *testing.T) {
	t.Parallel()
	executor := func(r scripted.Request) scripted.Reply {
		if strings.Contains(r.Last(), addNotes) {
			return scripted.Bash("touch NOTES")
		}
		return fixes(r)
	}
	h := hosttest.New(t, answerProject, reviewed(executor, noObjection))
	first := h.Ends(contracts.Verified, fixAnswer, hosttest.Reviewed)
	hinted := fork(h, contracts.Verified, first.Mission, 2, addNotes)
	hosttest.Equal(t, "the change", h.Changed(hinted), "NOTES answer.txt")
	everyRoleHeard(h, addNotes)
	h.Contains(lastPrompt(h, "done"), "Wrote answer.txt")

	again := fork(h, contracts.Verified, hinted.Mission, 2, "")
	hosttest.Equal(t, "turns of a fork with nothing new to hear", again.Turns, 0)
	h.Contains(lastPrompt(h, "submit_review"), addNotes)
}

// steeredAt runs a mission that is given a word while the model with a tool is being asked. It must be verified, and
// must replay.
func steeredAt(
	t *testing.T, tool, word string, script scripted.Script, missionFile string, options ...hosttest.Option,
) (*hosttest.Host, contracts.Mission) {
	t.Parallel()
	held, reached, release := script.Hold(tool)
	h := hosttest.New(t, answerProject, held)
	id := h.Submit(missionFile, options...)
	ends := h.Start(id)
	<-reached
	h.Order(id, missions.Steer{Text: word})
	release()
	m := ends(contracts.Verified)
	h.Replays(id)
	return h, m
}

func TestAWordDuringTheReviewOfATaskSendsItBack(t *testing.T) {
	h, m := steeredAt(t, "submit_review", addNotes, reviewed(fixes, noObjection), fixAnswer, hosttest.Reviewed)
	everyRoleHeard(h, addNotes)
	h.Contains(honesty(h, m.Mission), "it was told: "+addNotes)
}

func TestAWordDuringTheReviewOfMergedTasksOpensARepair(t *testing.T) {
	executors := inRepair(runs("touch NOTES"), scripted.ByTask(tasks{"a": runs("touch a"), "b": fixes}))
	h, m := steeredAt(t, "submit_probes", addNotes, reviewed(executors, noObjection), twoTasks, hosttest.Reviewed)
	hosttest.Equal(t, "the change", h.Changed(m), "NOTES a answer.txt")
	everyRoleHeard(h, addNotes)
}

func TestAWordDuringPlanningReachesThePlanner(t *testing.T) {
	planner := scripted.Turns(scripted.CallJSON("submit_plan", `{"tasks": [{"id": "main", "goal": "Correct it"}]}`))
	h, _ := steeredAt(t, "submit_plan", "use one task", fixes.When("submit_plan", planner), fixAnswer, hosttest.Planned)
	h.Contains(lastPrompt(h, "submit_plan"), "use one task")
}

func TestTheRecordSaysWhenNobodyHeardAWord(t *testing.T) {
	t.Parallel()
	script, reached, _ := fixes.Hold("done")
	h := hosttest.New(t, answerProject, script)
	id := h.Submit(fixAnswer)
	ends := h.Start(id)
	<-reached
	h.Order(id, missions.Steer{Text: "be brief"})
	h.Order(id, missions.Cancel{})
	ends(contracts.Cancelled)
	h.Contains(honesty(h, id), "no executor has heard it: be brief")
	h.Lacks(honesty(h, id), "it was told")
}
