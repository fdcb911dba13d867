package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

func TestAResumeFromTheConsoleSignsTheIsolationThatWasUsed(t *testing.T) {
	w := newWorld(t, answerProject, turns(giveUp, giveUp, giveUp, fix, done))
	first := w.ends(contracts.Blocked, simple()...)
	w.ends(contracts.Blocked, "resume", first.Mission, "--sandbox", "none", "--json")
	w.ends(contracts.Blocked, "resume", first.Mission, "--json")

	ui := w.start("ui")
	testenv.Eventually(w, "the console is served", func() bool { return strings.Contains(ui.stdout.String(), "\n") })
	address, token, _ := strings.Cut(strings.Fields(ui.stdout.String())[1], "/#token=")
	console, err := client.New(address, token)
	w.must(err)
	_, err = console.Resume(t.Context(), first.Mission, contracts.Limits{})
	w.must(err)

	r := w.ends(contracts.Verified, "attach", first.Mission, "--json")
	equal(w, "the sandbox", r.Isolation, first.Isolation)
	record := w.shownReceipt(r)
	w.contains(record, "commands ran with no isolation")
	w.lacks(record, "reach the host's loopback")
}

func TestAMissionEndsWhicheverBlobsAreLost(t *testing.T) {
	testenv.Need(t, "python3")
	const test = "import unittest\nclass T(unittest.TestCase):\n" +
		"    def test(self): self.assertEqual(open('answer.txt').read(), '42\\n')\n"
	doubt := scripted.CallJSON("submit_review", `{"findings": [{"severity": "review", "message": "I am unsure"}]}`)
	w := newWorld(t, files{"answer.txt": "41\n", "test_answer.py": test}, withReviewer(turns(doubt), turns(fix, done)))
	goal := strings.Repeat("Make the answer 42. ", 20)
	id := w.ends(contracts.NeedsReview, "run", goal, "--no-plan", "--check", "python3 -m unittest", "--json").Mission

	spec := logged[contracts.MissionSubmitted](w, id)[0].Spec
	var report contracts.Digest
	for _, verdict := range logged[contracts.Verdict](w, id) {
		if verdict.Checks != nil {
			report = verdict.Checks[0].Report
		}
	}
	w.must(filepath.WalkDir(w.home+"/objects", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
			return err
		case strings.HasSuffix(spec.Goal.Digest.Hex(), entry.Name()):
			return os.Remove(path)
		case strings.HasSuffix(report.Hex(), entry.Name()):
			w.must(os.Remove(path))
			return os.WriteFile(path, []byte("damaged"), 0o600)
		}
		return nil
	}))

	r := w.ends(contracts.Verified, "approve", id, "--json")
	equal(w, "blobs that the receipt names as lost", len(w.checkReceipt(r.Receipt).Lost), 2)
	w.contains(w.shownReceipt(r), "lost", string(report))
	w.contains(w.exits(1, "ledger", "verify").stdout, "is missing")
}

func TestAPlanBringsNoSetupThatThePolicyForbids(t *testing.T) {
	const tasks = `"tasks": [{"id": "a", "goal": "Start", "checks": ["test -f a"]}]`
	planner := turns(
		scripted.CallJSON("submit_plan", `{"setup": ["echo sway"], `+tasks+`}`),
		scripted.CallJSON("submit_plan", `{`+tasks+`}`))
	w := newWorld(t, files{"README.md": "A new project.\n"}, withPlanner(planner, turns(done)))
	o := newOffice(w, "gate: {checks: ['test ! -f swayed']}")
	id := o.ends(contracts.NeedsReview, "run", "start it", "--confirm-plan", "--critic", "rules", "--json").Mission
	plan := o.exits(0, "plan", id).stdout
	o.lacks(plan, "echo sway")
	o.write(files{"../plan.yaml": "setup: [echo sway]\n" + plan})
	o.contains(o.r1("plan", id, "-f", "../plan.yaml").stderr, "gate.own_setup")
	equal(w, "edits", len(logged[contracts.PlanEdited](o.world, id)), 0)
}
