package executor_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/services/host/hosttest"
)

var (
	answerProject = map[string]string{"answer.txt": "41\n", "check.sh": "grep -qx 42 answer.txt\n"}
	fix           = scripted.Write("answer.txt", "42\n")
	done          = scripted.Done("Correct the answer file")
)

const fixAnswer = "goal: make the answer 42\nchecks: [sh check.sh]\n"

func model(name string) hosttest.Option {
	return func(s *contracts.Submission) { s.Model = name }
}

// wantChanged requires the names of the files that a mission changed.
func wantChanged(h *hosttest.Host, m contracts.Mission, want string) {
	h.Helper()
	hosttest.Equal(h, "the change", h.Changed(m), want)
}

func TestPollingFinishes(t *testing.T) {
	t.Parallel()
	poll := scripted.Bash("echo >> $TMPDIR/tries; test $(wc -l < $TMPDIR/tries) = 5 && echo ready || echo waiting")
	h := hosttest.New(t, answerProject, scripted.Turns(poll, poll, poll, poll, poll, fix, done))
	h.Ends(contracts.Verified, fixAnswer)
	if got := h.Model.Heard(5); got != "ready\n" {
		t.Errorf("the fifth try gave %q", got)
	}
}

func TestEndlessLoopIsWarnedThenStopped(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, answerProject, scripted.Turns(scripted.Bash("echo kept > notes"), scripted.Bash("ls")))
	m := h.Ends(contracts.Blocked, fixAnswer)
	h.Contains(h.Model.Heard(8), "Warning")
	h.Contains(strings.Join(m.Reasons, "\n"), "stuck")
	h.Deliver(m)
	h.Contains(h.Git("show", m.Branch+":notes"), "kept")
	if m.Turns != 14 {
		t.Errorf("it took %d turns", m.Turns)
	}
}

func TestAWindowTooSmallToStartIsForgottenOnResuming(t *testing.T) {
	t.Parallel()
	tooLong := scripted.Reply{Status: 400, Error: "context_length_exceeded"}
	h := hosttest.New(t, answerProject, scripted.Sequence(tooLong, fix, done))
	m := h.Ends(contracts.Failed, fixAnswer)
	h.Contains(strings.Join(m.Reasons, "\n"), "leave no room", "context_length_exceeded")
	h.EndsAfter(contracts.Verified, m.Mission, missions.Resume{})
}

func TestHistoryIsTrimmedToASmallWindow(t *testing.T) {
	t.Parallel()
	const window = 8192
	overflow := scripted.Reply{
		Status: 400,
		Error:  "This model's maximum context length is 8192 tokens. However, you requested more.",
	}
	for name, c := range map[string]struct{ given, overflows int }{"given": {window, 0}, "learnt": {0, 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var replies []scripted.Reply
			for n := range 20 {
				replies = append(replies, scripted.Bash(fmt.Sprintf("seq %d 20000", n+1)))
			}
			executor := scripted.Sequence(append(replies, fix, done)...)
			var overflows atomic.Int32
			h := hosttest.New(t, answerProject, func(r scripted.Request) scripted.Reply {
				if len(r.Body)/4 > window {
					overflows.Add(1)
					return overflow
				}
				return executor(r)
			})
			h.Ends(contracts.Verified, fixAnswer, func(s *contracts.Submission) {
				s.Model, s.Price, s.Window = "openai/small", "0,0", c.given
			})
			asked := h.Model.Requests()
			if int(overflows.Load()) != c.overflows || len(asked) != 22+c.overflows {
				t.Errorf("%d of %d requests overflowed", overflows.Load(), len(asked))
			}
			for _, r := range asked {
				h.Contains(r.System, "make the answer 42", "sh check.sh")
			}
		})
	}
}

func TestProviderFaultsCostNoTurn(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"anthropic/claude-sonnet-5-5", "openai/gpt-5.5"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			half := scripted.Bash("touch from-the-broken-stream")
			half.Break = true
			h := hosttest.New(t, answerProject, scripted.Sequence(
				scripted.Reply{Status: 429, Error: "slow down", RetryAfter: "2"},
				scripted.Reply{Status: 529, Error: "overloaded"},
				half, fix, done))
			m := h.Ends(contracts.Verified, fixAnswer+"budget: {turns: 2}", model(name))
			if asked := h.Model.Requests(); asked[1].Arrived.Sub(asked[0].Arrived) < 2*time.Second {
				t.Error("the retry came before Retry-After")
			}
			wantChanged(h, m, "answer.txt")
		})
	}
}

func TestOddToolCalls(t *testing.T) {
	t.Parallel()
	sameIndex := scripted.Bash("touch a").And(scripted.Bash("touch b"))
	sameIndex.SameIndex = true
	noIndex := scripted.Bash("touch c").And(scripted.Bash("touch d"))
	noIndex.NoIndex = true
	cut := scripted.CallJSON("write_file", `{"path": "e", "content": "hal`)
	cut.Stop = llm.StopLength
	wrong := scripted.Call("teleport").
		And(scripted.CallJSON("bash", "{oops")).
		And(scripted.Call("write_file", "path", "answer.txt"))
	h := hosttest.New(t, answerProject, scripted.Turns(sameIndex, noIndex, cut, wrong, done.And(fix).And(done)))
	m := h.Ends(contracts.Verified, fixAnswer, model("openai/gpt-5.5"))
	wantChanged(h, m, "a answer.txt b c d")
	h.Contains(h.Model.Heard(3), "length limit")
	h.Contains(h.Model.Heard(4), `no tool named "teleport"`, "do not fit", `needs the argument "content"`)
}

func TestEachToolSaysWhyItFailed(t *testing.T) {
	t.Parallel()
	steps := []struct {
		call scripted.Reply
		want string
	}{
		{scripted.Bash("printf partial; exit 3"), "partial\n[exit code 3]"},
		{scripted.Bash("true"), "[no output]"},
		{scripted.CallJSON("bash", `{"command": "sleep 100", "timeout_seconds": 0.05}`), "[Killed after 50ms."},
		{scripted.Call("read_file", "path", "missing.txt"), "missing.txt"},
		{scripted.Call("edit_file", "path", "answer.txt", "old", "40", "new", "42"), "answer.txt was not changed"},
		{scripted.Write("answer.txt/inside", "x"), "answer.txt"},
	}
	var replies []scripted.Reply
	for _, step := range steps {
		replies = append(replies, step.call)
	}
	h := hosttest.New(t, answerProject, scripted.Turns(append(replies, fix, done)...))
	wantChanged(h, h.Ends(contracts.Verified, fixAnswer), "answer.txt")
	for i, step := range steps {
		h.Contains(h.Model.Heard(i+1), step.want)
	}
}
