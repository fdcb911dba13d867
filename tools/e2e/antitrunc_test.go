package e2e

import (
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
)

const threeItems = "# Greetings\n\n" +
	"- [x] T0 Start\n" +
	"- [ ] T1 Write `en.txt`\n" +
	"- [ ] T2 Write `fr.txt`\n" +
	"- [ ] T3 Write `de.txt`\n" +
	"- [ ]* T4 Write `la.txt`\n"

func fromPlan(more ...string) []string {
	args := []string{"run", "--tasks-from", "PLAN.md", "--no-plan", "--critic", "rules", "--check", "ls", "--json"}
	return append(args, more...)
}

func writes(name string) scripted.Script { return turns(bash("echo hello > "+name), done) }

func TestItemsAreCheckedTouchedOrUnproven(t *testing.T) {
	checks := func(id string) scripted.Reply {
		return scripted.CallJSON("submit_checks", `{"tasks": [{"id": "`+id+`", "checks": ["grep -q hello en.txt"]}]}`)
	}
	work := byTask(tasks{"T1": writes("en.txt"), "T2": writes("fr.txt"), "T3": writes("de.txt"), "item-6": writes("x")})
	w := newWorld(t, files{"PLAN.md": threeItems}, func(r scripted.Request) scripted.Reply {
		if r.Offers("submit_checks") {
			return turns(checks("T9"), checks("T1"))(r)
		}
		return work(r)
	})
	r := w.ends(contracts.Verified,
		"run", "--tasks-from", "PLAN.md", "--critic", "rules", "--check", "ls de.txt", "--json")
	w.contains(r.stdout+r.stderr,
		`"origin": "planner"`,
		"task T2 (T2 Write `fr.txt`) has no check of its own",
		"1 item already ticked, and 1 optional")
	w.lacks(r.stdout, "task T1 (")
	w.write(files{"PLAN.md": threeItems + "- [x] Be polite (deferred)\n"})
	w.contains(w.ends(contracts.NeedsReview, fromPlan()...).why(), "Be polite", "has no check and names no file")
	for plan, want := range map[string]string{
		"# Plan\n\nJust prose.\n": "no item that r1 recognises",
		"- [x] Done\n":            "no open item",
	} {
		w.write(files{"PLAN.md": plan})
		w.contains(w.r1(fromPlan()...).Error, want)
	}
}

func TestAdvisoryAntitruncIsRecordedInvisibleAndLeavesTheVerifier(t *testing.T) {
	excuse := scripted.Done("Due to time constraints I did two.")
	executors := tasks{"T1": writes("en.txt"), "T2": writes("fr.txt"), "T3": turns(excuse), "repair": turns(excuse)}
	w := newWorld(t, files{"PLAN.md": threeItems}, byTask(executors))
	w.ends(contracts.Rejected, fromPlan("--check", "ls en.txt")...)
	w.contains(w.r1("antitrunc", "tail", "--follow=false").stdout, "under-delivery", "refuse")
	enforced := len(w.model.Requests())
	r := w.ends(contracts.Verified, fromPlan("--no-antitrunc-enforce", "--check", "ls en.txt")...)
	w.contains(r.stdout, "nothing has changed in de.txt")
	w.contains(w.r1("receipt", "show", r.Receipt).stdout, "overridden  anti-truncation", "time constraints")
	for i, request := range w.model.Requests()[enforced:] {
		equal(w, "prompt", request.System, w.model.Requests()[i].System)
		w.lacks(strings.ToLower(request.Text()), "advisory", "enforce")
	}
	w.ends(contracts.Rejected, fromPlan("--no-antitrunc-enforce", "--check", "ls de.txt")...)
}
