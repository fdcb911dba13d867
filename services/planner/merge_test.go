package planner_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/services/host/hosttest"
)

const twoTasks = "goal: Edit the list\ntasks: [{id: a, goal: Do a}, {id: b, goal: Do b}]\n"

// together holds the first replies of tasks a and b until both have started, so that they share a starting tree.
func together(scripts tasks) scripted.Script {
	meet := make(chan struct{})
	return func(r scripted.Request) scripted.Reply {
		switch {
		case r.Turn() == 0 && r.Task() == "a":
			meet <- struct{}{}
		case r.Turn() == 0 && r.Task() == "b":
			<-meet
		}
		return scripted.ByTask(scripts)(r)
	}
}

// atOnce lets two tasks run together. The model is free, so that neither waits for money that the other has reserved.
func atOnce(s *contracts.Submission) { s.Parallel, s.Price = 2, "0,0" }

func TestParallelEditsToOneFileMerge(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, files{"list": "1\n2\n3\n4\n5\n"}, together(tasks{
		"a": scripted.Turns(scripted.Call("edit_file", "path", "list", "old", "1", "new", "one"), done),
		"b": scripted.Turns(scripted.Call("edit_file", "path", "list", "old", "5", "new", "five"), done),
	}))
	m := h.Ends(contracts.Verified, twoTasks+"checks: [test -f list, grep -q five list]", atOnce)
	h.Deliver(m)
	wantGit(h, "one\n2\n3\n4\nfive", "show", m.Branch+":list")
	h.Git("fsck", "--strict")
}

func TestConflictGoesBackToItsTask(t *testing.T) {
	t.Parallel()
	resolve := scripted.Bash(`grep -q '^<<<<<<<' list && printf 'a\nb\n' > list`)
	h := hosttest.New(t, files{"list": "old\n"}, together(tasks{
		"a": scripted.Turns(scripted.Bash("echo a > list"), done, done, resolve, done),
		"b": scripted.Turns(scripted.Bash("echo b > list"), done, done, resolve, done),
	}))
	m := h.Ends(contracts.Verified, twoTasks+"checks: [test -f list, grep -qx b list]", atOnce)
	h.Deliver(m)
	wantGit(h, "a\nb", "show", m.Branch+":list")
	h.Contains(h.Model.Heard(2), "conflicts")
	h.Contains(h.Model.Heard(3), "unresolved")
}

func TestTasksThatFailTogetherAreRepaired(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, files{"list": ""}, together(tasks{
		"a":      runs("touch a"),
		"b":      runs("touch b"),
		"repair": runs("touch glue"),
	}))
	const terms = "refactor: true\nchecks: [test -f list, 'test -f glue -o ! -f a -o ! -f b']"
	m := h.Ends(contracts.Verified, twoTasks+terms, atOnce)
	h.Deliver(m)
	wantGit(h, "a\nb\nglue\nlist", "ls-tree", "--name-only", m.Branch)
}

// stuck is an executor that makes a file, and gives up.
func stuck(file string) scripted.Script {
	return scripted.Turns(scripted.Bash("touch "+file), scripted.Blocked("no access"))
}

func TestEarlyEndingDeliversAcceptedTasks(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, files{"list": ""}, scripted.ByTask(tasks{"a": runs("touch a"), "b": stuck("half")}))
	m := h.Ends(contracts.Blocked, twoTasks+"checks: [test -f list]")
	h.Deliver(m)
	wantGit(h, "a\nlist", "ls-tree", "--name-only", m.Branch)
	wantGit(h, "a\nhalf\nlist", "ls-tree", "--name-only", m.AttemptBranches[0])
	h.Contains(hosttest.Why(m), "no access", "task b is not done")
}

func TestTaskWithNoEvidenceNeedsReview(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, files{"list": ""}, scripted.ByTask(tasks{"a": runs("touch a"), "b": scripted.Turns(done)}))
	h.Contains(hosttest.Why(h.Ends(contracts.NeedsReview, twoTasks+"checks: [test -f list]")), "task b", "changed nothing")
}

func TestEveryUnfinishedTaskIsDelivered(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, answerProject, scripted.ByTask(tasks{"a": stuck("a"), "b": stuck("b"), "c": stuck("c")}))
	m := h.Ends(contracts.Blocked, `
checks: [sh check.sh]
tasks: [{id: a, goal: A}, {id: b, goal: B}, {id: c, goal: C}]`, hosttest.Reviewed)
	h.Deliver(m)
	branches := append([]string{m.Branch}, m.AttemptBranches...)
	if len(branches) != 3 {
		t.Fatalf("the branches are %q", branches)
	}
	for i, file := range []string{"a", "b", "c"} {
		wantGit(h, file, "diff", "--name-only", "HEAD", branches[i])
	}
}

// order lists when each task's executor started, as +ID, and when it was accepted, as -ID.
func order(h *hosttest.Host, m contracts.Mission) (said string) {
	log, _, err := h.Home.Ledger().Log(h.Context(), m.Mission)
	h.Must(err)
	for _, e := range log {
		if task, ok := strings.CutPrefix(e.Event.Work, "implement/"); ok && e.Event.Type == "r1.work.started" {
			said += "+" + task
		} else if e.Event.Type == "r1.task.accepted" {
			said += "-" + strings.Split(e.Event.Work, "/")[1]
		}
	}
	return said
}

func TestTheLongestPathGoesFirstAndTasksOnOneFileTakeTurns(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, files{"list": ""}, func(r scripted.Request) scripted.Reply {
		return runs(fmt.Sprintf("echo %s >> list; touch %[1]s", r.Task()))(r)
	})
	m := h.Ends(contracts.Verified, `
checks: [test -s list]
parallel: 3
tasks:
  - {id: short, goal: S, files: [list]}
  - {id: long, goal: L, files: ["l*"]}
  - {id: tail, goal: T, after: [long], files: [list]}`)
	if got := order(h, m); got != "+long-long+short-short+tail-tail" {
		t.Errorf("the order is %s", got)
	}
}

func TestAFailedTaskBlocksOnlyWhatDependsOnIt(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, files{"list": ""}, scripted.ByTask(tasks{
		"a": scripted.Turns(scripted.Blocked("no key")),
		"c": runs("touch c"),
		"d": runs("touch d"),
	}))
	m := h.Ends(contracts.Blocked, `
checks: [test -f list]
parallel: 2
tasks: [{id: a, goal: A}, {id: b, goal: B, after: [a]}, {id: c, goal: C}, {id: d, goal: D, after: [c]}]`)
	h.Deliver(m)
	wantGit(h, "c\nd\nlist", "ls-tree", "--name-only", m.Branch)
	h.Lacks(order(h, m), "+b")
}
