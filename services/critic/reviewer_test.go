package critic_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/services/host/hosttest"
)

var (
	answerProject = files{"answer.txt": "41\n", "check.sh": "grep -qx 42 answer.txt\n"}
	fix           = scripted.Write("answer.txt", "42\n")
	done          = scripted.Done("Correct the answer file")
)

const fixAnswer = "goal: make the answer 42\nchecks: [sh check.sh]\n"

// withReviewer returns a host in which a reviewer judges the work of an executor that gives some replies.
func withReviewer(t *testing.T, reviewer scripted.Script, executor ...scripted.Reply) *hosttest.Host {
	t.Parallel()
	script := scripted.Turns(executor...).When("submit_review", reviewer).When("submit_probes", noProbes)
	return hosttest.New(t, answerProject, script)
}

func byAnotherModel(s *contracts.Submission) { s.Critic = "openai/gpt-5.5" }

func TestUnavailableReviewerNeedsReview(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]scripted.Reply{
		"error":     {Status: 400, Error: "no such model"},
		"overload":  {Status: 529, Error: "overloaded", RetryAfter: "0.01"},
		"long wait": {Status: 429, Error: "slow down", RetryAfter: "7200"},
		"nothing":   {},
		"prose":     scripted.Say("Looks good to me."),
		"malformed": scripted.CallJSON("submit_review", `{}`),
	} {
		t.Run(name, func(t *testing.T) {
			h := withReviewer(t, scripted.Turns(reply), fix, done)
			m := h.Ends(contracts.NeedsReview, fixAnswer, byAnotherModel)
			h.Contains(hosttest.Why(m), "review was not completed")
		})
	}
}

func TestAReviewerThatReadsOnIsToldToFinish(t *testing.T) {
	reviewer := func(r scripted.Request) scripted.Reply {
		if strings.Contains(r.Last(), "Submit now") {
			return noObjection
		}
		return scripted.Call("read_file", "path", fmt.Sprint("file", r.Turn()))
	}
	withReviewer(t, reviewer, fix, done).Ends(contracts.Verified, fixAnswer, byAnotherModel)
}

func TestAReviewerKeepsThePartThatItIsOnThroughATrim(t *testing.T) {
	var lost, trimmed atomic.Bool
	reviewer := func(r scripted.Request) scripted.Reply {
		if r.Turn() == 0 || r.Turn() > 6 {
			return noObjection
		}
		if r.Turn() == 6 {
			lost.Store(!strings.Contains(r.Text(), "+second 350\n"))
			trimmed.Store(strings.Contains(r.Text(), "bytes omitted"))
		}
		return scripted.CallJSON("read_file", fmt.Sprintf(`{"path": "long", "offset": %d}`, r.Turn()))
	}
	h := withReviewer(t, reviewer, scripted.Bash("seq -f 'first %g' 400 > a; seq -f 'second %g' 400 > b"), fix, done)
	h.Commit(files{"long": strings.Repeat("some words to read\n", 1200)})
	h.Ends(contracts.Verified, fixAnswer, func(s *contracts.Submission) {
		s.Critic, s.Price, s.Window = "openai/small", "0,0", 24000
	})
	hosttest.Equal(t, "the conversation was trimmed", trimmed.Load(), true)
	hosttest.Equal(t, "the part was lost", lost.Load(), false)
}

// The limit is lowered while the review is paused, so that the work before it may take any time.
func TestAStalledReviewerLeavesTimeForAVerdict(t *testing.T) {
	asked := make(chan struct{}, 9)
	stalled := func(r scripted.Request) scripted.Reply {
		asked <- struct{}{}
		<-r.Gone
		return noObjection
	}
	h := withReviewer(t, stalled, fix, done)
	id := h.Submit(fixAnswer, byAnotherModel)
	ends := h.Start(id)
	<-asked
	h.Order(id, missions.Pause{})
	ends(contracts.Paused)

	var soon missions.Resume
	soon.Minutes = (h.State(id).Elapsed + 8*time.Second).Minutes()
	h.Contains(hosttest.Why(h.EndsAfter(contracts.NeedsReview, id, soon)), "reached no answer in")
}

func TestReviewerObjectionGoesBack(t *testing.T) {
	const objection = `{"findings": [{"severity": "refuse", "file": "stray", "line": 1, "message": "remove this"}]}`
	reviewer := func(r scripted.Request) scripted.Reply {
		if strings.Contains(r.Text(), "+secret") {
			return scripted.CallJSON("submit_review", objection)
		}
		return scripted.Turns(scripted.Call("search", "pattern", "^4"), noObjection)(r)
	}
	h := withReviewer(t, reviewer, scripted.Bash("echo secret > stray"), fix, done, scripted.Bash("rm stray"), done)
	h.Ends(contracts.Verified, fixAnswer, byAnotherModel)
	h.Contains(h.Model.Heard(3), "stray:1: remove this")
	requests := h.Model.Requests()
	last := requests[len(requests)-1]
	h.Contains(last.Last(), "answer.txt:1:42")
	h.Lacks(last.Text(), "Correct the answer file")
}

func TestLargeDiffIsReviewedInParts(t *testing.T) {
	h := withReviewer(t, scripted.Turns(noObjection), scripted.Bash("seq 1 3000 > numbers"), fix, done)
	h.Ends(contracts.Verified, fixAnswer, hosttest.Reviewed, func(s *contracts.Submission) { s.Window = 8192 })
	shown := ""
	for _, r := range h.Model.Requests() {
		if r.Offers("submit_review") {
			shown += r.Last()
		}
	}
	h.Contains(shown, "part 1 of", "part 5 of")
	for n := 1; n <= 3000 && !t.Failed(); n++ {
		h.Contains(shown, fmt.Sprintf("+%d\n", n))
	}
}

func TestAnEditedTaskIsReviewedAgain(t *testing.T) {
	const objection = `{"findings": [{"severity": "refuse", "message": "nothing checks the file"}]}`
	reviewer := func(r scripted.Request) scripted.Reply {
		if strings.Contains(r.System, "test -f answer.txt") {
			return noObjection
		}
		return scripted.CallJSON("submit_review", objection)
	}
	h := withReviewer(t, reviewer, fix, done, scripted.Blocked("no check"), done)
	id := h.Ends(contracts.Blocked, "{checks: [sh check.sh], tasks: [{id: a, goal: Fix it}]}", hosttest.Reviewed).Mission
	checked := contracts.TaskRequest{ID: "a", Goal: "Fix it"}
	checked.Checks = []contracts.CheckRequest{{Command: "test -f answer.txt"}}
	h.Order(id, missions.EditPlan{Tasks: []contracts.TaskRequest{checked}})
	h.EndsAfter(contracts.Verified, id, missions.Resume{})
	h.Replays(id)
}
