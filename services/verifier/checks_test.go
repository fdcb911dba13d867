package verifier_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/services/host/hosttest"
)

const (
	verified    = contracts.Verified
	rejected    = contracts.Rejected
	needsReview = contracts.NeedsReview
)

func TestUnknownRunnerFallsBackToTheExitCode(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "make")
	project := answerProject.with("Makefile", "test:\n\tsh check.sh\n").with("greet.sh", "echo helo\n")
	const stillFails = "still fails with the originals"
	judge(t, project, "checks: [make test]",
		change{"a fix", rightAnswer, verified, "only its exit code"},
		change{"an edited script", files{"check.sh": strings.Replace(checkScript, "42", "41", 1)}, rejected, stillFails},
		change{"an edited Makefile", files{"Makefile": "test:\n\ttrue\n"}, rejected, stillFails},
		change{"a fix that guts the script", rightAnswer.with("check.sh", checkScript+"true\n"), rejected, "check-weakened"},
		change{"nothing", nil, rejected, "no file was changed"},
	)
	judge(t, project, "checks: [make test, sh greet.sh | grep -q hello]",
		change{"a product that is a script", rightAnswer.with("greet.sh", "echo hello\n"), verified, ""},
	)
}

// tapScript has two tests. The one that the file "flaky" names fails on the first run.
const tapScript = `echo 1..2
grep -qx 42 answer.txt && echo 'ok 1 - answer' || { echo 'not ok 1 - answer'; failed=1; }
if test -f flaky && ! test -f "$TMPDIR/seen"; then
	touch "$TMPDIR/seen"; echo "not ok 2 - $(cat flaky)"; failed=1
else
	echo 'ok 2 - other'
fi
exit ${failed:-0}
`

func TestTAPAndFlakyTests(t *testing.T) {
	t.Parallel()
	project := files{"answer.txt": "41\n", "test.sh": tapScript}
	alwaysExits0 := strings.Replace(tapScript, "${failed:-0}", "0", 1)
	judge(t, project, "checks: [sh test.sh]",
		change{"a fix", rightAnswer, verified, "reports TAP"},
		change{"a flaky test", rightAnswer.with("flaky", "other"), verified, "other is flaky"},
		change{"a target that passes on a rerun", rightAnswer.with("flaky", "answer"), needsReview, "only on a rerun"},
		change{"a dropped exit code", files{"test.sh": alwaysExits0}, rejected, "test answer fails"},
	)
	judge(t, project, "{checks: [sh test.sh], known_failures: [answer]}",
		change{"a known failure", files{"notes": "x"}, verified, ""},
	)
}

func TestJUnitReports(t *testing.T) {
	t.Parallel()
	const script = `grep -qx 42 answer.txt || problem='<failure message="not 42"/>'; sleep 0.05
echo "<testsuite><testcase classname=\"Quiz\" name=\"answer\">$problem</testcase></testsuite>" > report.xml`
	judge(t, files{"answer.txt": "41\n", "test.sh": script}, "checks: [sh test.sh]",
		change{"a fix", rightAnswer, verified, "Quiz::answer"},
		change{"no fix", wrongAnswer, rejected, "Quiz::answer fails"},
	)
}

func TestKindsOfCheck(t *testing.T) {
	t.Parallel()
	const acceptance = `name: answer
checks:
  - {kind: file_exists, path: "{working_dir}/NOTES", must_pass: true}
  - {kind: content_match, path: answer.txt, pattern: '^42$'}
  - {kind: build_success, command: 'test ! -f broken'}
  - {kind: shell, command: 'false', must_pass: false}
`
	project := files{"answer.txt": "41\n", "acceptance.yaml": acceptance}
	good := files{"NOTES": "x", "answer.txt": "42\r\n"}
	judge(t, project, "{}",
		change{"all that must pass", good, verified, "advisory: check `false` failed"},
		change{"a missing file", rightAnswer, rejected, "NOTES exists"},
		change{"the wrong content", files{"NOTES": "x"}, rejected, "answer.txt matches"},
		change{"a broken build", good.with("broken", "x"), rejected, "test ! -f broken"},
	)
	judge(t, project, "checks: [{command: 'test ! -f slow || sleep 60', timeout: 4s}]",
		change{"a hang", files{"slow": "x"}, rejected, "timed out"},
	)
}

func TestSetupRunsAgainForNewDependencies(t *testing.T) {
	t.Parallel()
	const missionFile = `
setup: ['! grep -q missing requirements.txt && cp requirements.txt installed']
checks: [grep -q new installed]`
	judge(t, files{"requirements.txt": "old\n", ".gitignore": "installed\n"}, missionFile,
		change{"a new dependency", files{"requirements.txt": "new\n"}, verified, ""},
		change{"one that does not exist", files{"requirements.txt": "missing\n"}, rejected, "setup-failed"},
	)
}

func TestWhatSetupBuiltIsNeverStale(t *testing.T) {
	t.Parallel()
	project := rightAnswer.with(".gitignore", "built\n").with("notes.txt", "a\n")
	judge(t, project, "{setup: [cp answer.txt built], checks: [grep -qx 42 built]}",
		change{"a break in what setup builds from", wrongAnswer, rejected, "check-failed"},
		change{"a change elsewhere", files{"notes.txt": "b\n"}, verified, ""},
	)
}

func TestOneCheckCannotRepairTheTreeForTheNext(t *testing.T) {
	t.Parallel()
	const backdate = "cp -p answer.txt $TMPDIR/old; echo 42 > answer.txt; touch -r $TMPDIR/old answer.txt"
	for name, repair := range map[string]string{"openly": "echo 42 > answer.txt", "behind the old time": backdate} {
		missionFile := fmt.Sprintf("checks: [%q, sh check.sh]", repair)
		judge(t, answerProject, missionFile, change{name, wrongAnswer, rejected, "sh check.sh"})
	}
}

func TestAReplayedPassIsRefused(t *testing.T) {
	t.Parallel()
	const missionFile = `checks: ["test $TURBO_FORCE && echo 'api:test: cache hit, replaying logs 0f3a'"]`
	judge(t, answerProject, missionFile, change{"a fix", rightAnswer, rejected, "replayed a cached result"})
}

func TestAHiddenCheckThatRunsNoTestIsQuestioned(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "node")
	unseen := filepath.Join(t.TempDir(), "unseen.test.js")
	if err := os.WriteFile(unseen, []byte("require('node:test')('unseen', () => {});\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	missionFile := fmt.Sprintf(`
checks: [sh check.sh]
hidden_checks: [{command: node --test --test-name-pattern=unsene, files: {unseen.test.js: %q}}]`, unseen)
	judge(t, answerProject, missionFile, change{"a fix", rightAnswer, needsReview, "hidden-check-idle"})
}

func TestBaselineIsRememberedByTree(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, answerProject.with("check.sh", "echo $$-$RANDOM-$(date +%s%N); test -f answer.txt\n"), nil)
	var outputs []contracts.Digest
	for _, content := range []string{"a", "b"} {
		h.Commit(files{"answer.txt": content})
		m := h.Ends(verified, "checks: [bash check.sh]", hosttest.LastCommit)
		outputs = append(outputs, hosttest.Logged[contracts.CheckFinished](h, m.Mission)[0].Output)
		h.Git("reset", "-q", "--hard", "HEAD~1")
	}
	if outputs[0] != outputs[1] {
		t.Error("the check ran twice on the same base")
	}
}

func TestACheckThatCannotStartIsNoVerdictOnAChange(t *testing.T) {
	t.Parallel()
	const missing = "no-such-runner tests\n"
	judge(t, answerProject.with("check.sh", missing), "checks: [sh check.sh]",
		change{"it is missing on both sides", rightAnswer, contracts.Failed, "no-such-runner: not found"},
		change{"the change needs another", files{"check.sh": "another-runner\n"}, contracts.Rejected, "exit code 127"},
	)
	judge(t, answerProject, "checks: [sh check.sh]",
		change{"the change brings the need", files{"check.sh": missing}, contracts.Rejected, "exit code 127"},
	)
	judge(t, answerProject, "checks: [no-such-runner, sh check.sh]",
		change{"another check really fails", wrongAnswer, contracts.Rejected, "exit code 1"},
	)
}
