package planner_test

import (
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/services/host/hosttest"
)

func submitPlan(plan string) scripted.Reply { return scripted.CallJSON("submit_plan", plan) }

func TestBadDraftsAreSentBack(t *testing.T) {
	t.Parallel()
	planner := scripted.Turns(
		scripted.Call("read_file", "path", "check.sh"),
		submitPlan(`{"tasks": [{"id": "a", "goal": "x", "after": ["b"]}, {"id": "b", "goal": "y", "after": ["a"]}]}`),
		submitPlan(`{"tasks": [{"id": "a", "goal": "x", "after": ["ghost"], "checks": ["make test || true"]}]}`),
		submitPlan(`{"tasks": [
			{"id": "doc", "goal": "Document it", "after": ["fix"], "checks": ["test -s README"]},
			{"id": "fix", "goal": "Fix it"}]}`))
	executor := scripted.ByTask(tasks{"fix": scripted.Turns(fix, done), "doc": runs("cp answer.txt README")})
	h := hosttest.New(t, answerProject, executor.When("submit_plan", planner))
	m := h.Ends(contracts.Verified, fixAnswer, hosttest.Planned, hosttest.Reviewed)

	asked := h.Model.Requests()
	h.Contains(asked[1].Last(), "grep -qx 42")
	h.Contains(asked[2].Last(), "cycle")
	h.Contains(asked[3].Last(), "ghost", "cannot fail")
	h.Deliver(m)
	wantGit(h, "42", "show", m.Branch+":README")
	wantGit(h, "2", "rev-list", "--count", "HEAD.."+m.Branch)
	if check := frozen(h, m).Plan.Tasks[0].Checks[0]; check.Origin != contracts.FromPlanner {
		t.Errorf("the planner's check is recorded as %+v", check)
	}
}

func TestPlannerCannotDefineDone(t *testing.T) {
	t.Parallel()
	planner := scripted.Turns(submitPlan(`{"tasks": [{"id": "a", "goal": "x", "checks": ["test -f a"]}]}`))
	h := hosttest.New(t, answerProject, scripted.ByTask(tasks{"a": runs("touch a")}).When("submit_plan", planner))
	h.Ends(contracts.NeedsReview, "goal: Fix it", hosttest.Planned, hosttest.Reviewed)
	h.Contains(hosttest.Why(h.Ends(contracts.Rejected, fixAnswer, hosttest.Planned, hosttest.Reviewed)), "sh check.sh")
}

func TestHopelessPlannerLeavesOneTask(t *testing.T) {
	t.Parallel()
	planner := scripted.Turns(scripted.Say("First we think."))
	h := hosttest.New(t, answerProject, scripted.Turns(fix, done).When("submit_plan", planner))
	m := h.Ends(contracts.Verified, fixAnswer, hosttest.Planned)
	h.Contains(frozen(h, m).Note, "the goal is one task", "no valid plan in 4 tries")
}

// from takes the mission's tasks from a document, and asks nobody to confirm them.
func from(document string) hosttest.Option {
	return func(s *contracts.Submission) {
		s.TasksFrom = &contracts.File{Path: "spec.md", Content: []byte(document)}
		s.NoPlan, s.ConfirmPlan = false, new(false)
	}
}

func TestHopelessPlannerLeavesTheOperatorsItems(t *testing.T) {
	t.Parallel()
	planner := scripted.Turns(scripted.CallJSON("submit_checks", `{"tasks": [{"id": "T9", "checks": ["ls x"]}]}`))
	h := hosttest.New(t, answerProject, scripted.Turns(fix, done).When("submit_checks", planner))
	m := h.Ends(contracts.Verified, "checks: [sh check.sh]", from("- [ ] T1 Correct `answer.txt`\n"))
	h.Contains(h.Told(), `there is no task "T9"`)
	plan := frozen(h, m)
	h.Contains(plan.Note, "no check was added")
	if got := plan.Plan.Tasks; len(got) != 1 || got[0].ID != "T1" || len(got[0].Checks) > 0 {
		t.Errorf("the tasks are %+v", got)
	}
}

const prose = "# Answers\n\nPeople ask us often. The answer must be 42.\n"

func TestATaskQuotesItsSentencesAndNoneIsLost(t *testing.T) {
	t.Parallel()
	items := func(sentences, background string) scripted.Reply {
		return scripted.CallJSON("submit_items", `{"background": "`+background+`", "items": [
			{"id": "a", "goal": "Look at it", "checks": ["sh check.sh"], "sentences": "`+sentences+`"}]}`)
	}
	planner := scripted.Turns(items("", "2-3"), items("9", "2"), items("3", "2"))
	h := hosttest.New(t, answerProject, scripted.Turns(fix, done).When("submit_items", planner))
	h.Ends(contracts.Verified, "checks: [sh check.sh]", from(prose))

	asked := h.Model.Requests()
	h.Contains(asked[1].Last(), "belong to no item", "[3] The answer must be 42.")
	h.Lacks(asked[1].Last(), "[2]")
	h.Contains(asked[2].Last(), "item a: ")
	h.Contains(asked[3].Text(), "Look at it\n\nThe specification says:\n> The answer must be 42.")
}

func TestProseThatNoPlannerCanReadIsNoPass(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, answerProject, scripted.Turns(scripted.Say("All done.")))
	m := h.Ends(contracts.Failed, "checks: [sh check.sh]", from(prose))
	h.Contains(hosttest.Why(m), "spec.md has no item that r1 recognises")
}

func TestATaskStaysRefusedWhenThePlannerSeesNoOtherWay(t *testing.T) {
	t.Parallel()
	plan := submitPlan(`{"tasks": [{"id": "hard", "goal": "Make it 42", "checks": ["sh check.sh"]}]}`)
	noSteps := scripted.CallJSON("submit_steps", `{"steps": [], "note": "Nothing smaller would help"}`)
	script := runs("echo 40 > answer.txt").
		When("submit_plan", scripted.Turns(plan)).
		When("submit_steps", scripted.Turns(noSteps))
	h := hosttest.New(t, answerProject, script)
	m := h.Ends(contracts.Rejected, fixAnswer, hosttest.Planned)
	h.Contains(h.Told(), "Task hard was given up.", "Why the last attempt was refused")
	revised := hosttest.Logged[contracts.PlanRevised](h, m.Mission)
	if len(revised) != 1 || revised[0].Note != "Nothing smaller would help" {
		t.Errorf("the revisions are %+v", revised)
	}
}
