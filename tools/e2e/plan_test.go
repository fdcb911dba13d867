package e2e

import (
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
)

func withPlanner(planner, rest scripted.Script) scripted.Script {
	return func(r scripted.Request) scripted.Reply {
		if r.Offers("submit_plan") {
			return planner(r)
		}
		return rest(r)
	}
}

func submit(plan string) scripted.Reply { return scripted.CallJSON("submit_plan", plan) }

func TestBadDraftsAreSentBack(t *testing.T) {
	planner := turns(
		call("read_file", "path", "check.sh"),
		submit(`{"tasks": [{"id": "a", "goal": "x", "after": ["b"]}, {"id": "b", "goal": "y", "after": ["a"]}]}`),
		submit(`{"tasks": [{"id": "a", "goal": "x", "after": ["ghost"], "checks": ["make test || true"]}]}`),
		submit(`{"tasks": [{"id": "doc", "goal": "Document it", "after": ["fix"], "checks": ["test -s README"]}, {"id": "fix", "goal": "Fix it"}]}`))
	w := newWorld(t, answerProject, withPlanner(planner, byTask(map[string]scripted.Script{
		"fix": turns(fix, done), "doc": turns(bash("cp answer.txt README"), done),
	})))
	r := w.ends(contracts.Verified, "run", "fix and document", "--check", "sh check.sh", "--json")
	asked := w.model.Requests()
	w.contains(asked[1].Last(), "grep -qx 42")
	w.contains(asked[2].Last(), "cycle")
	w.contains(asked[3].Last(), "ghost", "cannot fail")
	equal(w, "order", w.file(r, "README"), "42\n")
	equal(w, "commits", w.git("rev-list", "--count", "main.."+r.Branch), "2")
	w.contains(r.stderr, "test -s README (added by the planner)")
}

func TestPlannerCannotDefineDone(t *testing.T) {
	plan := submit(`{"tasks": [{"id": "a", "goal": "x", "checks": ["test -f a"]}]}`)
	w := newWorld(t, answerProject, withPlanner(turns(plan), byTask(map[string]scripted.Script{"a": turns(bash("touch a"), done)})))
	w.ends(contracts.NeedsReview, "run", "fix it", "--json")
	w.contains(w.ends(contracts.Rejected, "run", "fix it", "--check", "sh check.sh", "--json").why(), "sh check.sh")
}

func TestHopelessPlannerLeavesOneTask(t *testing.T) {
	w := newWorld(t, answerProject, withPlanner(turns(scripted.Say("First we think.")), turns(fix, done)))
	r := w.ends(contracts.Verified, "run", "fix it", "--check", "sh check.sh", "--critic", "rules", "--json")
	w.contains(r.stderr, "the goal is one task")
}

func tasksMission(w *world, yaml string, more ...string) []string {
	w.write(files{"../mission.yaml": yaml})
	return append([]string{"run", "-f", "../mission.yaml", "--critic", "rules", "--json"}, more...)
}

const twoTasks = "goal: Edit the list\nchecks: [test -f list]\ntasks: [{id: a, goal: Do a}, {id: b, goal: Do b}]\n"

// together holds each task's first reply until both have started, so that they share a starting tree.
func together(scripts map[string]scripted.Script) scripted.Script {
	meet := make(chan struct{})
	inner := byTask(scripts)
	return func(r scripted.Request) scripted.Reply {
		if opening := r.Messages[0].Parts[0].Text; r.Turn() == 0 && strings.Contains(opening, "Your task is a.") {
			meet <- struct{}{}
		} else if r.Turn() == 0 && strings.Contains(opening, "Your task is b.") {
			<-meet
		}
		return inner(r)
	}
}

func TestParallelEditsToOneFileMerge(t *testing.T) {
	w := newWorld(t, files{"list": "1\n2\n3\n4\n5\n"}, together(map[string]scripted.Script{
		"a": turns(call("edit_file", "path", "list", "old", "1", "new", "one"), done),
		"b": turns(call("edit_file", "path", "list", "old", "5", "new", "five"), done),
	}))
	r := w.ends(contracts.Verified, tasksMission(w, twoTasks, "--parallel", "2", "--price", "0,0", "--check", "grep -q five list")...)
	equal(w, "merge", w.file(r, "list"), "one\n2\n3\n4\nfive\n")
	w.git("fsck", "--strict")
}

func TestConflictGoesBackToItsTask(t *testing.T) {
	resolve := bash("grep -q '^<<<<<<<' list && printf 'a\\nb\\n' > list")
	w := newWorld(t, files{"list": "old\n"}, together(map[string]scripted.Script{
		"a": turns(bash("echo a > list"), done, done, resolve, done), "b": turns(bash("echo b > list"), done, done, resolve, done),
	}))
	r := w.ends(contracts.Verified, tasksMission(w, twoTasks, "--parallel", "2", "--price", "0,0", "--check", "grep -qx b list")...)
	equal(w, "merge", w.file(r, "list"), "a\nb\n")
	w.contains(w.heard(2), "conflicts")
	w.contains(w.heard(3), "unresolved")
}

func TestTasksThatFailTogetherAreRepaired(t *testing.T) {
	w := newWorld(t, files{"list": ""}, together(map[string]scripted.Script{
		"a": turns(bash("touch a"), done), "b": turns(bash("touch b"), done), "repair": turns(bash("touch glue"), done),
	}))
	r := w.ends(contracts.Verified, tasksMission(w, twoTasks, "--parallel", "2", "--price", "0,0", "--refactor", "--check", "test -f glue -o ! -f a -o ! -f b")...)
	equal(w, "files", w.git("ls-tree", "--name-only", r.Branch), "a\nb\nglue\nlist")
}

func TestEarlyEndingDeliversAcceptedTasks(t *testing.T) {
	w := newWorld(t, files{"list": ""}, byTask(map[string]scripted.Script{
		"a": turns(bash("touch a"), done), "b": turns(bash("touch half"), call("blocked", "reason", "no access")),
	}))
	r := w.ends(contracts.Blocked, tasksMission(w, twoTasks)...)
	equal(w, "accepted", w.git("ls-tree", "--name-only", r.Branch), "a\nlist")
	equal(w, "attempt", w.git("ls-tree", "--name-only", r.AttemptBranches[0]), "a\nhalf\nlist")
	w.contains(r.why(), "no access", "task b is not done")
}

func TestTaskWithNoEvidenceNeedsReview(t *testing.T) {
	w := newWorld(t, files{"list": ""}, byTask(map[string]scripted.Script{"a": turns(bash("touch a"), done), "b": turns(done)}))
	w.contains(w.ends(contracts.NeedsReview, tasksMission(w, twoTasks)...).why(), "task b", "changed nothing")
}

func TestEveryUnfinishedTaskIsDelivered(t *testing.T) {
	stuck := func(file string) scripted.Script {
		return turns(bash("touch "+file), call("blocked", "reason", "no key"))
	}
	w := newWorld(t, answerProject, byTask(map[string]scripted.Script{"a": stuck("a"), "b": stuck("b"), "c": stuck("c")}))
	w.write(files{"../m.yaml": "checks: [sh check.sh]\ntasks: [{id: a, goal: A}, {id: b, goal: B}, {id: c, goal: C}]\n"})
	r := w.ends(contracts.Blocked, "run", "-f", "../m.yaml", "--json")
	var held []string
	for _, branch := range append([]string{r.Branch}, r.AttemptBranches...) {
		held = append(held, w.git("diff", "--name-only", "main", branch))
	}
	equal(w, "work on the branches", strings.Join(held, " "), "a b c")
}
