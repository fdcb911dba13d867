package executor_test

import (
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
)

const anyGoal = "{goal: Multiply, checks: [ls]}"

func TestAnAnnouncementIsNoClaim(t *testing.T) {
	t.Parallel()
	giveUp := scripted.Call("blocked", "reason", "It needs a printer")
	report, sent := run(t, anyGoal, write("a.py"), scripted.Say("Je vais écrire NOTES.md."), giveUp)
	expect(t, sent, "called no tool")
	if report.Status != contracts.Blocked || strings.Contains(sent, "Not accepted") {
		t.Errorf("it is %s, and the model was sent:\n%s", report.Status, sent)
	}
}

func TestTextAfterAReminderIsAClaimWithAllThatWasSaid(t *testing.T) {
	t.Parallel()
	giveUp := scripted.Call("blocked", "reason", "It needs a printer")
	report, _ := run(t, anyGoal,
		write("a.py"), scripted.Say("Add it\n\nCaveat: not run on Windows"), scripted.Say("Yes, that is all."), giveUp)
	if report.Status != contracts.NeedsReview || len(report.Proof.Caveats) != 1 {
		t.Errorf("it is %s, with the caveats %q", report.Status, report.Proof.Caveats)
	}
}

func TestAnArgumentIsNeverDropped(t *testing.T) {
	t.Parallel()
	_, sent := run(t, anyGoal,
		scripted.Call("bash", "command", "rm README", "cwd", "sub"),
		scripted.CallJSON("bash", `{"command": "true", "command": "rm README"}`),
		scripted.Call("write_file", "path", "README", "content", "more\n", "append", "true"),
		scripted.Call("r1_invoke", "capability", "echo", "inputs", "x"),
		scripted.Call("bash", "command", "echo it holds $(cat README)."),
		scripted.Call("blocked", "reason", "It needs a printer"))
	expect(t, sent, `bash has no argument "cwd". It takes command, timeout_seconds`, `"command" is given twice`,
		`write_file has no argument "append"`, `r1_invoke has no argument "inputs"`, "it holds x.")
}

func TestAReviewOfAPromptThatWasCutShortCountsForNothing(t *testing.T) {
	t.Parallel()
	content := strings.Repeat("total = add(total, price * count)\n", 600)
	finish := scripted.Call("done", "summary", "Add it")
	executor := scripted.Sequence(scripted.Call("write_file", "path", "a.py", "content", content), finish)
	report, _ := runScript(t, anyGoal, func(r scripted.Request) scripted.Reply {
		if !r.Offers("submit_review") {
			return executor(r)
		}
		reply := noObjection
		reply.Usage = &contracts.Usage{Input: 2048, Output: 10}
		return reply
	})
	expect(t, strings.Join(report.Reasons, "\n"), "the model review was not completed", "cut the prompt short")
}
