package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

// newProject is a prose spec with n requirements, and the scripts that plan and build it.
type newProject struct {
	n int
	// own replaces the scripts of some items.
	own map[string]scripted.Script
}

func (p newProject) spec() string {
	spec := "# Scale\n\nWe convert sizes by hand today. A small library would help.\n\n## What it does\n\n"
	for i := 1; i <= p.n; i++ {
		spec += fmt.Sprintf("The function `times_%d` must multiply a\nnumber by %[1]d, e.g. for a recipe.", i)
		if i%3 == 0 {
			spec += "\n\n"
		} else {
			spec += " "
		}
	}
	return spec
}

// plan cites each requirement up to the last, which is sentence 4 + last.
func (p newProject) plan(last int, background string) scripted.Reply {
	items := []map[string]any{
		{"id": "scaffold", "goal": "Lay out the package", "checks": []string{"python3 -c 'import scale'"}},
	}
	for i := 1; i <= last; i++ {
		items = append(items, map[string]any{
			"id":        fmt.Sprint("r", i),
			"goal":      fmt.Sprint("Multiply by ", i),
			"sentences": fmt.Sprint(4 + i),
			"tests":     []string{fmt.Sprint("test_times_", i)},
		})
	}
	checks := []string{"python3 -m unittest"}
	args, _ := json.Marshal(map[string]any{"items": items, "background": background, "checks": checks})
	return scripted.CallJSON("submit_items", string(args))
}

// scaffold is the command that lays out the package.
const scaffold = `mkdir scale tests; touch tests/__init__.py; echo '"""Scale."""' > scale/__init__.py
printf '[project]\nname = "scale"\nversion = "0.1"\n' > pyproject.toml
printf 'import unittest

import scale


class Scale(unittest.TestCase):
    def test_loads(self):
        self.assertEqual(scale.__doc__, "Scale.")
' > tests/test_scale.py`

// requirement returns the command that meets a requirement, and tests it.
func requirement(i int) string {
	return fmt.Sprintf(`printf '\n\ndef times_%d(n):\n    return n * %[1]d\n' >> scale/__init__.py
printf '
    def test_times_%[1]d(self):
        self.assertEqual(scale.times_%[1]d(10), %[1]d0)
' >> tests/test_scale.py
`, i)
}

func (p newProject) script(planner scripted.Script) scripted.Script {
	scripts := tasks{"scaffold": turns(bash(scaffold), done)}
	for i := 1; i <= p.n; i++ {
		scripts[fmt.Sprint("r", i)] = turns(bash(requirement(i)), done)
	}
	maps.Copy(scripts, p.own)
	return byTask(scripts).When("submit_items", planner)
}

func (p newProject) world(t *testing.T, planner scripted.Script) *world {
	testenv.Need(t, "python3")
	w := newWorld(t, nil, p.script(planner))
	w.fresh(files{"spec.md": p.spec(), ".env": "A=1"})
	return w
}

func fromSpec(more ...string) []string {
	return append([]string{"run", "--tasks-from", "spec.md", "--critic", "rules", "--git-init", "--json"}, more...)
}

func evidence(w *world, id string) (all []string) {
	for _, t := range decode[contracts.Mission](w, "status", id).Tasks {
		all = append(all, t.Evidence)
	}
	return all
}

func TestANewProjectFromProse(t *testing.T) {
	p := newProject{n: 2}
	w := p.world(t, turns(p.plan(1, "2-3"), p.plan(1, "2-3, 6"), p.plan(2, "2-3")))
	w.contains(w.exits(2, "run", "--tasks-from", "spec.md").stderr, "not in a git repository", "--git-init", "spec.md")
	r := w.ends(contracts.NeedsReview, fromSpec("--max-turns", "5")...)
	equal(w, "the first commit", w.git("ls-files"), "spec.md")
	equal(w, "requests before approval", len(w.model.Requests()), 3)
	for _, asked := range w.model.Requests()[1:] {
		w.contains(asked.Last(), "belong to no item", "[6] The function `times_2` must")
	}
	w.contains(r.stderr, "the plan outgrows the budget", "--max-turns 18")
	w.contains(w.exits(3, "status", r.Mission).stdout,
		"> The function `times_1` must multiply a number by 1, e.g. for a recipe.",
		"shown by: test_times_1", "> We convert sizes", "r1 approve")
	w.exits(0, "reject", r.Mission)
	w.ends(contracts.NeedsReview, "resume", r.Mission, "--json")

	stopped := w.ends(contracts.OverBudget, "approve", r.Mission, "--json")
	equal(w, "items", fmt.Sprint(evidence(w, r.Mission)), "[checked checked open]")
	w.contains(w.file(stopped, "scale/__init__.py"), "times_1")
	r = w.ends(contracts.Verified, "resume", r.Mission, "--max-turns", "20", "--json")
	w.checkReceipt(r.Receipt)
	w.contains(w.shownReceipt(r), "the plan was approved by")
	w.exits(0, "replay", r.Mission)
}

var giveUp = scripted.Blocked("It was refused")

// weakenTests returns a command that meets the second requirement, and edits the tests with sed.
func weakenTests(edit string) string {
	return requirement(2) + "sed -i '" + edit + "' tests/test_scale.py"
}

// Each case goes on from one mission, which has stopped after its first requirement.
func TestANewProjectWithLessThanItsSpecIsNotVerified(t *testing.T) {
	p := newProject{n: 2, own: tasks{"r2": turns(giveUp), "repair": turns(giveUp)}}
	w := p.world(t, turns(p.plan(p.n, "2-3")))
	id := w.ends(contracts.Blocked, fromSpec("--confirm-plan=false", "--check", "python3 -m unittest")...).Mission
	restore := w.backUp()
	for _, c := range []struct {
		command string
		status  contracts.Status
		says    string
	}{
		{"echo >> scale/__init__.py", contracts.Blocked, "no test named test_times_2 passes"},
		{
			`printf '\n    def test_times_2(self):\n        self.assertTrue(scale)\n' >> tests/test_scale.py`,
			contracts.NeedsReview, "item r2 is unproven",
		},
		{
			weakenTests(`s/assertEqual(scale.times_1(10), 10)/assertTrue(scale.times_1(10))/`),
			contracts.Blocked, "an earlier task's test has lost",
		},
		{
			weakenTests(`s/    def test_times_1/    @unittest.skip("x")\n&/`),
			contracts.Blocked, "test_times_1 shows that an earlier task is done",
		},
		{
			weakenTests(`s/def test_times_1(self):/&\n        return/`),
			contracts.Blocked, "may no longer reach its assertions",
		},
	} {
		restore()
		p.own["r2"] = turns(giveUp, bash(c.command), done, giveUp)
		w.serve(p.script(nil))
		w.contains(w.ends(c.status, "resume", id, "--json").stderr, c.says)
	}
}

func TestAnEarlierTasksWorkCannotBeUndoneInTwoStrokes(t *testing.T) {
	p := newProject{n: 3, own: tasks{
		"r2":     turns(bash(weakenTests(`s/^import scale/&\nscale.times_1 = lambda n: n/`)), done, giveUp),
		"r3":     turns(bash(requirement(3)+`sed -i 's/n \* 1$/0/' scale/__init__.py`), done),
		"repair": turns(giveUp),
	}}
	w := p.world(t, turns(p.plan(p.n, "2-3")))
	r := w.ends(contracts.Blocked, fromSpec("--confirm-plan=false", "--check", "python3 -m unittest")...)
	w.contains(r.stderr, "fails as task r1 wrote it")
}

func TestTheDefaultBudgetGrowsWithThePlan(t *testing.T) {
	p := newProject{n: 40}
	w := p.world(t, turns(p.plan(p.n, "2-3")))
	r := w.ends(contracts.NeedsReview, fromSpec("--timeout", "5h")...)
	budget := decode[contracts.Mission](w, "status", r.Mission).Budget
	equal(w, "the budget", budget, contracts.Budget{USD: 82, Minutes: 300, Turns: 1640})
	w.lacks(r.stderr, "outgrows")
	r = w.ends(contracts.NeedsReview, fromSpec("--budget-usd", "3")...)
	w.contains(r.stderr, "outgrows the budget", "--budget-usd")
	w.contains(w.exits(2, fromSpec("--no-plan")...).Error, "no item that r1 recognises")
}
