package planner_test

import (
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/services/host/hosttest"
)

func TestThePlannerFindsAnotherWayAndDropsNothing(t *testing.T) {
	t.Parallel()
	plan := scripted.Turns(submitPlan(`{"tasks": [
		{"id": "hard", "goal": "Make it 42", "checks": ["sh check.sh"]},
		{"id": "next", "goal": "Go on", "after": ["hard"]}]}`))
	steps := scripted.Turns(
		scripted.CallJSON("submit_steps", `{"steps": [{"id": "next", "goal": "A taken ID"}]}`),
		scripted.CallJSON("submit_steps", `{"steps": [{"id": "ground", "goal": "Prepare"}]}`))
	executors := scripted.ByTask(tasks{
		"hard":       runs("echo 40 > answer.txt"),
		"ground":     runs("touch ground"),
		"hard+again": scripted.Turns(fix, done),
		"next":       runs("touch next"),
	})
	h := hosttest.New(t, answerProject, executors.When("submit_plan", plan).When("submit_steps", steps))
	m := h.Ends(contracts.Verified, fixAnswer, hosttest.Planned)
	h.Contains(order(h, m), "+ground-ground+hard+again-hard+again+next-next")
	hosttest.Equal(t, "the contract's tasks", len(h.Receipt(m.Mission).Contract.Plan.Tasks), 2)
	h.Replays(m.Mission)
}
