package verifier_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/services/host/hosttest"
)

func TestWhatACheckDoesToItsDependenciesReachesNoOther(t *testing.T) {
	t.Parallel()
	const install = `mkdir deps; echo tool > deps/tool; chmod +x deps/tool; git config --global user.name setup`
	const check = `test "$(cat deps/tool)" = tool && test "$(git config user.name)" = setup && ` +
		`test ! -e deps/planted && echo spoilt > deps/tool && rm -r deps && sh check.sh`
	// A check that reads a file from outside the sandbox needs a whole copy.
	for _, first := range []string{"", "{kind: file_exists, path: deps/tool}, "} {
		h := hosttest.New(t, answerProject, nil)
		missionFile := "{setup: ['" + install + "'], checks: [" + first + "'" + check + "']}"
		h.Commit(rightAnswer.with("deps/planted", "x"))
		h.Ends(verified, missionFile, hosttest.LastCommit)
	}
}

func TestAFirstVerdictDrawsOnTheUsersGoCaches(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "go")
	var variables []string
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		variables = append(variables, name+"="+strings.TrimSpace(string(value)))
	}
	// These are r1's own requirement, so the machine has them.
	sums, err := os.ReadFile("../../go.sum")
	version, _ := exec.Command("go", "list", "-m", "-f", "{{.Version}}", "golang.org/x/mod").Output()
	project := files{
		"go.mod": "module m\n\ngo 1.26.0\n\nrequire golang.org/x/mod " + string(version),
		"go.sum": string(sums),
		"m.go":   "package m\n\nimport _ \"golang.org/x/mod/semver\"\n",
	}
	h := hosttest.New(t, project, nil, variables...)
	h.Must(err)
	build := exec.Command("go", "build")
	build.Dir = h.Dir
	build.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, variables...)
	h.Must(build.Run())

	h.Commit(files{"notes.md": "x"})
	m := h.Ends(verified, "checks: [go build -v]", hosttest.LastCommit)
	for _, run := range hosttest.Logged[contracts.CheckFinished](h, m.Mission) {
		compiled := strings.TrimSpace(string(h.Blob(run.Output)))
		hosttest.Equal(t, "compiled, beside the project", strings.TrimSuffix(compiled, "m"), "")
	}
}

func TestACheckMayMoveWhatSetupMade(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "python3")
	project := answerProject.with("move.py", "import os\nos.rename('made/data', 'made/moved')\n")
	judge(t, project, "{setup: [mkdir -p made/data; touch made/data/a], checks: [python3 move.py && sh check.sh]}",
		change{"a fix", rightAnswer, verified, ""},
	)
}
