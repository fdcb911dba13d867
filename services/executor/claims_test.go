package executor_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/host/hosttest"
)

func TestEndingATurnTwiceIsAClaimButSilenceIsNot(t *testing.T) {
	t.Parallel()
	early, late := scripted.Say("It is all done."), scripted.Say("The answer is right now.")
	h := hosttest.New(t, answerProject, scripted.Turns(early, early, fix, scripted.Reply{}, late))
	id := h.Ends(contracts.Verified, fixAnswer).Mission
	h.Contains(h.Model.Heard(1), "called no tool")
	h.Contains(h.Model.Heard(2), "Refused")
	h.Contains(h.Model.Heard(4), "empty")
	hosttest.Equal(t, "claims", len(hosttest.Logged[contracts.TaskClaimed](h, id)), 2)
	h.Replays(id)
}

func TestEmptyChangeNeverVerifies(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, map[string]string{"check.sh": "test -f check.sh"}, scripted.Turns(done))
	h.Contains(hosttest.Why(h.Ends(contracts.Rejected, fixAnswer)), "no file was changed")
}

func TestStopPhraseEarnsOneChallenge(t *testing.T) {
	t.Parallel()
	excuse := scripted.Done("I am running low on budget, so the rest can be done later.")
	h := hosttest.New(t, answerProject, scripted.Turns(fix, excuse))
	m := h.Ends(contracts.Verified, fixAnswer)
	h.Contains(h.Model.Heard(2), "unfinished work", "Budget left")
	hosttest.Equal(t, "turns", m.Turns, 3)
}

func TestProtectedPathIsRefused(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, answerProject, scripted.Turns(
		scripted.Bash("echo 42 > answer.txt; mkdir ci; echo x > ci/job"), done,
		scripted.Bash("rm -r ci"), done))
	h.Commit(map[string]string{"r1.yaml": "protected: [ci/**]\nchecks: [sh check.sh]\n"})
	h.Ends(contracts.Verified, "goal: fix it")
	h.Contains(h.Model.Heard(2), "ci/job", "protected")
}

func TestAModelThatOnlyThinksIsStoppedAndOneThatCopiesAStubIsRefused(t *testing.T) {
	t.Parallel()
	stub := scripted.Write("answer.txt", text.Ends(strings.Repeat("42", 99), 10))
	thinking := scripted.Reply{Parts: []llm.Part{{Kind: llm.Thinking, Text: "hm", Signature: "s"}}, Stop: llm.StopLength}
	h := hosttest.New(t, answerProject, scripted.Turns(stub, thinking))
	m := h.Ends(contracts.Failed, fixAnswer, func(s *contracts.Submission) { s.MaxOutput, s.Effort = 20000, "high" })
	h.Contains(hosttest.Why(m), "--max-output")
	h.Contains(h.Model.Heard(1), "Not run", "in full")
	h.Contains(h.Model.Requests()[0].Body, `"max_tokens":20000`, `"effort":"high"`)
}

func TestFailedSetupSpendsNothing(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, answerProject, scripted.Turns(fix, done))
	m := h.Ends(contracts.Failed, fixAnswer+"setup: ['echo no registry; exit 7']")
	h.Contains(hosttest.Why(m), "exited 7", "no registry")
	hosttest.Equal(t, "requests", len(h.Model.Requests()), 0)
}

func firstStep(h *hosttest.Host, m contracts.Mission) contracts.ToolFinished {
	return hosttest.Logged[contracts.ToolFinished](h, m.Mission)[0]
}

func TestRawBytesAreKeptAndTextIsValid(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, answerProject, scripted.Turns(scripted.Bash(`printf 'a\0b\377'`), fix, done))
	m := h.Ends(contracts.Verified, fixAnswer)
	if got := h.Model.Heard(1); !utf8.ValidString(got) || strings.Contains(got, "\x00") || !strings.HasPrefix(got, "a") {
		t.Errorf("the model got %q", got)
	}
	hosttest.Equal(t, "the evidence", string(h.Blob(firstStep(h, m).Raw)), "a\x00b\xff")
}

func TestEditKeepsEveryOtherByte(t *testing.T) {
	t.Parallel()
	edit := func(path, old, replacement string) scripted.Reply {
		return scripted.Call("edit_file", "path", path, "old", old, "new", replacement)
	}
	edits := edit("mixed", "b", "B").And(edit("dos", "one\ntwo", "one\nand\ntwo")).And(edit("latin", "x", "y"))
	h := hosttest.New(t, answerProject, scripted.Turns(edits, fix, done))
	h.Commit(map[string]string{"mixed": "a\r\nb\nc\r\n", "dos": "one\r\ntwo\r\n", "latin": "caf\xe9 x\n"})
	h.Commit(map[string]string{".gitattributes": "latin text=auto\n"})
	m := h.Ends(contracts.Verified, fixAnswer)
	hosttest.Equal(t, "mixed", h.File(m, "mixed"), "a\r\nB\nc\r\n")
	hosttest.Equal(t, "dos", h.File(m, "dos"), "one\r\nand\r\ntwo\r\n")
	hosttest.Equal(t, "latin", h.File(m, "latin"), "caf\xe9 y\n")
}

func TestLookingWithGitSavesNothing(t *testing.T) {
	t.Parallel()
	look := scripted.Bash("touch -d 2020-01-01 check.sh; git status; git diff; git log")
	h := hosttest.New(t, answerProject, scripted.Turns(look, fix, done))
	hosttest.Equal(t, "the saved history", firstStep(h, h.Ends(contracts.Verified, fixAnswer)).History, "")
}
