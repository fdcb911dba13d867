package verifier_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/services/host/hosttest"
)

func TestAttemptsThatGoNowhereEnd(t *testing.T) {
	t.Parallel()
	for says, c := range map[string]struct {
		checks string
		// guesses is how many wrong answers the agent goes round.
		guesses, attempts int
	}{
		"back and forth":        {"checks", 2, 4},
		"removed none":          {"checks", 6, 5},
		"failed a hidden check": {"hidden_checks", 4, 3},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			h := hosttest.New(t, answerProject, func(r scripted.Request) scripted.Reply {
				return bash(fmt.Sprintf("echo %d > answer.txt", 1+r.Turn()%c.guesses)).And(done)
			})
			m := h.Ends(rejected, "{goal: guess, "+c.checks+": [sh check.sh]}")
			h.Contains(reasons(m), says)
			if m.Turns != c.attempts {
				t.Errorf("it made %d attempts, want %d", m.Turns, c.attempts)
			}
		})
	}
}

func TestBestAttemptIsKept(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, files{"list": ""}, scripted.Turns(bash("touch a").And(done), bash("mv a c").And(done), done))
	m := h.Ends(rejected, "{goal: make a and b, checks: [test -f a, test -f b]}")
	h.Contains(h.Model.Heard(2), "0 of the reasons are gone, 2 remain and 1 are new")
	h.Deliver(m)
	if kept := strings.TrimSpace(h.Git("ls-tree", "--name-only", m.Branch)); kept != "a\nlist" {
		t.Errorf("the branch holds %q", kept)
	}
}
