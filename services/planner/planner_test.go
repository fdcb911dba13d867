package planner_test

import (
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/services/host/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

type (
	files = map[string]string
	tasks = map[string]scripted.Script
)

var (
	answerProject = files{"answer.txt": "41\n", "check.sh": "grep -qx 42 answer.txt\n"}
	fix           = scripted.Write("answer.txt", "42\n")
	done          = scripted.Done("Do the task")
)

const fixAnswer = "{goal: Make the answer 42, checks: [sh check.sh]}"

// runs is an executor that runs one command, and is done.
func runs(command string) scripted.Script { return scripted.Turns(scripted.Bash(command), done) }

// wantGit requires what a Git command prints.
func wantGit(h *hosttest.Host, want string, args ...string) {
	h.Helper()
	if got := strings.TrimSpace(h.Git(args...)); got != want {
		h.Errorf("git %q prints %q, want %q", args, got, want)
	}
}

func frozen(h *hosttest.Host, m contracts.Mission) contracts.PlanFrozen {
	return hosttest.Logged[contracts.PlanFrozen](h, m.Mission)[0]
}
