package verifier_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/services/host/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

// files gives the content of each file by its path.
type files map[string]string

func (f files) with(path, content string) files {
	all := maps.Clone(f)
	all[path] = content
	return all
}

const checkScript = `echo "answer is $(cat answer.txt)"; grep -qx 42 answer.txt` + "\n"

var (
	answerProject = files{"answer.txt": "41\n", "check.sh": checkScript}
	rightAnswer   = files{"answer.txt": "42\n"}
	wrongAnswer   = files{"answer.txt": "40\n"}

	bash = scripted.Bash
	done = scripted.Done("Do the task")
)

// change is a commit, and what the gate must make of it.
type change struct {
	name   string
	writes files
	status contracts.Status
	// says is some part of the mission's report, in JSON.
	says string
}

// judge has a mission file judge each change to a project.
func judge(t *testing.T, project files, missionFile string, changes ...change) {
	t.Helper()
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h := hosttest.New(t, project, nil)
			h.Commit(c.writes)
			h.Contains(report(h, h.Ends(c.status, missionFile, hosttest.LastCommit)), c.says)
		})
	}
}

func report(h *hosttest.Host, m contracts.Mission) string {
	encoded, err := json.Marshal(m)
	h.Must(err)
	return string(encoded)
}

func reasons(m contracts.Mission) string { return strings.Join(m.Reasons, "\n") }
