package e2e

import (
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
)

func withPlanner(planner, rest scripted.Script) scripted.Script {
	return rest.When("submit_plan", planner)
}

func submit(plan string) scripted.Reply { return scripted.CallJSON("submit_plan", plan) }

func tasksMission(w *world, yaml string, more ...string) []string {
	w.write(files{"../mission.yaml": yaml})
	return append([]string{"run", "-f", "../mission.yaml", "--critic", "rules", "--json"}, more...)
}

const twoTasks = "goal: Edit the list\nchecks: [test -f list]\ntasks: [{id: a, goal: Do a}, {id: b, goal: Do b}]\n"

func TestWhatThePlannerDidIsShown(t *testing.T) {
	t.Parallel()
	for want, plan := range map[string]scripted.Reply{
		"the goal is one task": scripted.Say("First we think."),
		"test -s answer.txt (added by the planner)": submit(
			`{"tasks": [{"id": "fix", "goal": "Fix it", "checks": ["test -s answer.txt"]}]}`),
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, answerProject, withPlanner(turns(plan), turns(fix, done)))
			r := w.ends(contracts.Verified, "run", "fix it", "--check", "sh check.sh", "--critic", "rules", "--json")
			w.contains(r.stderr, want)
		})
	}
}

// everyRole adds a planner that makes one task, and a critic that has no objection, to an executor.
func everyRole(executor scripted.Script) scripted.Script {
	planner := turns(submit(`{"tasks": [{"id": "a", "goal": "Fix it"}]}`))
	return withPlanner(planner, withReviewer(turns(noObjection), executor))
}
