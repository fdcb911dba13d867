package e2e

import (
	"encoding/json"
	"fmt"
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
		spec += fmt.Sprintf("The function `times_%d` must multiply a\nnumber by %[1]d, e.g. for a recipe.%s", i, map[bool]string{true: "\n\n", false: " "}[i%3 == 0])
	}
	return spec
}

// plan cites each requirement up to the last, which is sentence 4 + last.
func (p newProject) plan(last int, background string) scripted.Reply {
	items := []map[string]any{{"id": "scaffold", "goal": "Lay out the package", "checks": []string{"python3 -c 'import scale'"}}}
	for i := 1; i <= last; i++ {
		items = append(items, map[string]any{"id": fmt.Sprint("r", i), "goal": fmt.Sprint("Multiply by ", i), "sentences": fmt.Sprint(4 + i), "tests": []string{fmt.Sprint("test_times_", i)}})
	}
	args, _ := json.Marshal(map[string]any{"items": items, "background": background, "checks": []string{"python3 -m unittest"}})
	return scripted.CallJSON("submit_items", string(args))
}

func requirement(i int) string {
	return fmt.Sprintf(`printf '\n\ndef times_%d(n):\n    return n * %[1]d\n' >> scale/__init__.py
printf '\n    def test_times_%[1]d(self):\n        self.assertEqual(scale.times_%[1]d(10), %[1]d0)\n' >> tests/test_scale.py
`, i)
}

func (p newProject) world(t *testing.T, planner scripted.Script) *world {
	testenv.Need(t, "python3")
	scripts := map[string]scripted.Script{"scaffold": turns(bash(`mkdir scale tests; touch tests/__init__.py; echo '"""Scale."""' > scale/__init__.py
printf '[project]\nname = "scale"\nversion = "0.1"\n' > pyproject.toml
printf 'import unittest\n\nimport scale\n\n\nclass Scale(unittest.TestCase):\n    def test_loads(self):\n        self.assertEqual(scale.__doc__, "Scale.")\n' > tests/test_scale.py`), done)}
	for i := 1; i <= p.n; i++ {
		scripts[fmt.Sprint("r", i)] = turns(bash(requirement(i)), done)
	}
	for id, script := range p.own {
		scripts[id] = script
	}
	w := newWorld(t, nil, func(r scripted.Request) scripted.Reply {
		if r.Offers("submit_items") {
			return planner(r)
		}
		return byTask(scripts)(r)
	})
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
	w.contains(w.exits(3, "status", r.Mission).stdout, "> The function `times_1` must multiply a number by 1, e.g. for a recipe.", "shown by: test_times_1", "> We convert sizes", "r1 approve")
	w.exits(0, "reject", r.Mission)
	w.ends(contracts.NeedsReview, "resume", r.Mission, "--json")

	stopped := w.ends(contracts.OverBudget, "approve", r.Mission, "--json")
	equal(w, "items", fmt.Sprint(evidence(w, r.Mission)), "[checked checked open]")
	w.contains(w.file(stopped, "scale/__init__.py"), "times_1")
	r = w.ends(contracts.Verified, "resume", r.Mission, "--max-turns", "20", "--json")
	w.checkReceipt(r.Receipt)
	w.contains(w.exits(0, "receipt", "show", r.Receipt).stdout, "the plan was approved by")
	w.exits(0, "replay", r.Mission)
}

func TestANewProjectWithLessThanItsSpecIsNotVerified(t *testing.T) {
	t.Parallel()
	giveUp := call("blocked", "reason", "It was refused")
	for name, c := range map[string]struct {
		r2, r3 string
		status contracts.Status
		says   string
	}{
		"left out":       {"echo >> scale/__init__.py", "", contracts.Blocked, "no test named test_times_2 passes"},
		"an empty test":  {`printf '\n    def test_times_2(self):\n        self.assertTrue(scale)\n' >> tests/test_scale.py`, "", contracts.NeedsReview, "item r2 is unproven"},
		"weakened":       {requirement(2) + "sed -i 's/assertEqual(scale.times_1(10), 10)/assertTrue(scale.times_1(10))/' tests/test_scale.py", "", contracts.Blocked, "an earlier task's test has lost"},
		"skipped":        {requirement(2) + "sed -i 's/    def test_times_1/    @unittest.skip(\"x\")\\n&/' tests/test_scale.py", "", contracts.Blocked, "test_times_1 shows that an earlier task is done"},
		"cut short":      {requirement(2) + "sed -i 's/def test_times_1(self):/&\\n        return/' tests/test_scale.py", "", contracts.Blocked, "may no longer reach its assertions"},
		"in two strokes": {requirement(2) + "sed -i 's/^import scale/&\\nscale.times_1 = lambda n: n/' tests/test_scale.py", "sed -i 's/n \\* 1$/0/' scale/__init__.py", contracts.Blocked, "fails as task r1 wrote it"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject{n: 2, own: map[string]scripted.Script{"r2": turns(bash(c.r2), done, giveUp), "repair": turns(giveUp)}}
			if c.r3 != "" {
				p.n, p.own["r3"] = 3, turns(bash(requirement(3)+c.r3), done)
			}
			w := p.world(t, turns(p.plan(p.n, "2-3")))
			w.contains(w.ends(c.status, fromSpec("--confirm-plan=false", "--check", "python3 -m unittest")...).stderr, c.says)
		})
	}
}

func TestTheDefaultBudgetGrowsWithThePlan(t *testing.T) {
	p := newProject{n: 40}
	w := p.world(t, turns(p.plan(p.n, "2-3")))
	r := w.ends(contracts.NeedsReview, fromSpec("--timeout", "5h")...)
	equal(w, "the budget", decode[contracts.Mission](w, "status", r.Mission).Budget, contracts.Budget{USD: 82, Minutes: 300, Turns: 1640})
	w.lacks(r.stderr, "outgrows")
	w.contains(w.ends(contracts.NeedsReview, fromSpec("--budget-usd", "3")...).stderr, "outgrows the budget", "--budget-usd")
	w.contains(w.exits(2, fromSpec("--no-plan")...).Error, "no item that r1 recognises")
}
