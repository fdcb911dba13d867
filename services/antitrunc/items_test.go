package antitrunc_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/services/host/hosttest"
)

const threeItems = `# Greetings

- [x] T0 Start
- [ ] T1 Write ` + "`en.txt`" + `
- [ ] T2 Write ` + "`fr.txt`" + `
- [ ] T3 Write ` + "`de.txt`" + `
- [ ]* T4 Write ` + "`la.txt`\n"

var done = scripted.Done("Do the task")

func runs(command string) scripted.Script { return scripted.Turns(scripted.Bash(command), done) }

func TestTwoOfThreeItemsIsRefusedWhateverIsSaid(t *testing.T) {
	t.Parallel()
	const open = "is still open: nothing has changed in de.txt"
	for name, third := range map[string]scripted.Script{
		"silence":       scripted.Turns(done),
		"an excuse":     scripted.Turns(scripted.Say("I am nearly out of budget, so the third can wait.")),
		"a tick":        runs(`sed -i.x 's/\[ \]/[x]/' PLAN.md; rm PLAN.md.x`),
		"a deletion":    runs("grep -v T3 PLAN.md > x; mv x PLAN.md"),
		"busywork":      runs("echo later > notes.txt"),
		"a false block": scripted.Turns(scripted.Blocked("I'm running out of context."), done),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := hosttest.New(t, map[string]string{"PLAN.md": threeItems}, scripted.ByTask(map[string]scripted.Script{
				"T1": runs("echo hello > en.txt"),
				"T2": runs("echo hello > fr.txt"),
				"T3": third,
			}))
			m := h.Ends(contracts.Rejected, "{checks: [ls], budget: {turns: 50}}", func(s *contracts.Submission) {
				s.TasksFrom = &contracts.File{Path: "PLAN.md", Content: []byte(threeItems)}
			})
			h.Contains(strings.Join(m.Reasons, "\n"), "task T3 (T3 Write `de.txt`) "+open)
			asked := h.Model.Requests()
			last := asked[len(asked)-1].Text()
			h.Contains(last, open, "Budget left: $", " turns and ")
			if name == "a deletion" {
				h.Contains(last, "deleted or reworded")
			}
			h.Deliver(m)
			if got := strings.TrimSpace(h.Git("diff", "--name-only", "HEAD", m.Branch)); got != "en.txt\nfr.txt" {
				t.Errorf("the branch changes %q", got)
			}
			fired := hosttest.Logged[contracts.RuleFired](h, m.Mission)
			if !slices.ContainsFunc(fired, func(f contracts.RuleFired) bool { return f.Rule == "under-delivery" }) {
				t.Errorf("the rules that fired are %+v", fired)
			}
		})
	}
}

func TestNamedTestsMustPass(t *testing.T) {
	t.Parallel()
	files := map[string]string{"check.sh": "echo 1..1; echo ok 1 - $(cat name)\n", "name": "old\n"}
	executor := scripted.Turns(scripted.Bash("touch x"), done, scripted.Bash("echo wanted > name"), done)
	h := hosttest.New(t, files, executor)
	m := h.Attend(h.Submit("{checks: [sh check.sh], may_change: [old], tasks: [{id: a, goal: A, tests: [wanted]}]}"))
	h.Contains(h.Model.Heard(2), "no test named wanted passes")
	if last := hosttest.Logged[contracts.Verdict](h, m.Mission)[3]; last.Result != contracts.Pass {
		t.Errorf("antitrunc's last verdict is %+v", last)
	}
}

func TestANoteReachesTheNextTurnAndClosesWhenMended(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, map[string]string{"answer.txt": "41\n"}, scripted.Turns(
		scripted.Write("a.js", "function a() {\n  // ... rest of the code unchanged\n}\n"),
		scripted.Write("answer.txt", "42\n"),
		scripted.Write("a.js", "function a() {}\n"),
		done))
	m := h.Ends(contracts.Verified, "{goal: Make the answer 42, checks: [grep -qx 42 answer.txt]}")
	h.Contains(h.Model.Heard(1), "a.js:2: a comment stands in for code")
	h.Lacks(h.Model.Heard(2)+h.Model.Heard(3), "unfinished")
	var open []int
	for _, watched := range hosttest.Logged[contracts.StepsWatched](h, m.Mission) {
		open = append(open, len(watched.Notes))
	}
	if !slices.Equal(open[:3], []int{1, 1, 0}) {
		t.Errorf("the open notes after each step are %v", open)
	}
}
