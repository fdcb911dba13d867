package verifier_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/services/host/hosttest"
)

const linted = `checks: [sh check.sh, {kind: lint, command: "! grep -r TABS notes"}]`

func TestALinterMustNotTurnAgainstTheProject(t *testing.T) {
	t.Parallel()
	untidy := rightAnswer.with("notes/new", "TABS\n")
	judge(t, answerProject.with("notes/old", "tidy\n"), linted,
		change{"a tidy fix", rightAnswer, verified, ""},
		change{"an untidy fix", untidy, needsReview, contracts.RuleLintFailed},
	)
	judge(t, answerProject.with("notes/old", "TABS\n"), linted,
		change{"a base that is untidy too", untidy, verified, "fails here without the change too"},
	)
	judge(t, answerProject, "checks: [sh check.sh, {kind: lint, command: no-such-linter}]",
		change{"a linter that is missing", rightAnswer, needsReview, "was asked for, and cannot run"},
	)
	judge(t, answerProject, "checks: [{kind: lint, command: sh check.sh}]",
		change{"nothing but a linter", rightAnswer, needsReview, ""},
	)
}

func TestWhatALinterFindsGoesBackToTheAgent(t *testing.T) {
	t.Parallel()
	script := scripted.Turns(bash("echo 42 > answer.txt; echo TABS > notes/new"), done, bash("rm notes/new"), done)
	h := hosttest.New(t, answerProject.with("notes/old", "tidy\n"), script)
	m := h.Ends(verified, "goal: Fix the answer\n"+linted)
	hosttest.Equal(t, "changed", h.Changed(m), "answer.txt")
	h.Contains(h.Told(), "passes without the change, and fails with it", "notes/new:TABS")
}

const (
	halfTests = `import unittest
from half import half

class Tests(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(half(0), 0)

    def test_online(self):
        self.fail("no network")
`
	oddTest = `
    def test_odd(self):
        self.assertEqual(half(3), 1.5)
`
)

func TestFailuresThatAChangeInheritsGoToAPerson(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "python3")
	project := files{"half.py": "def half(n):\n    return n // 2\n", "test_half.py": halfTests}
	fix := files{"half.py": "def half(n):\n    return n / 2\n"}
	tested := fix.with("test_half.py", halfTests+oddTest)
	skipped := strings.Replace(halfTests, `self.fail("no network")`, `self.skipTest("no network")`, 1)
	gutted := strings.Replace(halfTests, `self.fail("no network")`, "pass", 1)
	judge(t, project, "setup: []",
		change{"a fix with a test", tested, needsReview, "fail both before and after the change"},
		change{"a fix with none", fix, rejected, "test_online"},
		change{"a test with no fix", files{"test_half.py": halfTests + oddTest}, rejected, "test_odd"},
		change{"a fix that breaks a test", tested.with("half.py", "def half(n):\n    return 1.5\n"), rejected, "test_zero"},
		change{"a fix that skips the failure", fix.with("test_half.py", skipped+oddTest), needsReview, "were at fault"},
		change{"a fix that guts it", fix.with("test_half.py", gutted+oddTest), needsReview, "were at fault"},
		change{"skipping it and no more", files{"test_half.py": skipped}, rejected, "test_online"},
		change{"gutting it beside an untested fix", fix.with("test_half.py", gutted), rejected, "test_online"},
	)
	judge(t, project, "{setup: [], checks: [python3 -m unittest]}",
		change{"a check that the user asked for", tested, rejected, "test_online"},
	)
}

func TestAVerifiedChangeIsNotRunAgainAsTheNextBase(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, files{"notes.md": "0"}, nil)
	const missionFile = `checks: ["od -An -N8 -tx8 /dev/urandom"]`
	outputs := func(next string) (onBase, onChange contracts.Digest) {
		h.Commit(files{"notes.md": next})
		runs := hosttest.Logged[contracts.CheckFinished](h, h.Ends(verified, missionFile, hosttest.LastCommit).Mission)
		return runs[0].Output, runs[1].Output
	}
	_, first := outputs("1")
	again, _ := outputs("2")
	hosttest.Equal(t, "the base's output", again, first)
}

func TestASetupThatAsksForLessTakesOver(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "npm")
	// The lock file lacks the dependency, so that only npm install can work.
	project := answerProject.
		with("package.json", `{"scripts": {"test": "test -e node_modules/part"}, "dependencies": {"part": "file:part"}}`).
		with("package-lock.json", `{"lockfileVersion": 3, "packages": {"": {}}}`).
		with("part/package.json", `{"name": "part", "version": "1.0.0"}`).
		with(".gitignore", "node_modules\n")
	h := hosttest.New(t, project, nil)
	h.Commit(rightAnswer)
	for _, wantTried := range []bool{true, false} {
		m := h.Ends(verified, "checks: [npm test, sh check.sh]", hosttest.LastCommit)
		steps := hosttest.Logged[contracts.SetupProgressed](h, m.Mission)
		hosttest.Equal(t, "npm ci is tried", strings.Contains(fmt.Sprint(steps), "npm ci"), wantTried)
		h.Contains(report(h, m), contracts.RuleSetupReplaced, "since the detected setup `npm ci` exited 1")
		h.Commit(files{"answer.txt": "40\n"})
		h.Commit(files{"answer.txt": "42\n", "notes.md": m.Mission})
	}
}

func TestAFallbackThatServedNothingIsForgotten(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "npm")
	project := answerProject.
		with("package.json", `{"scripts": {"test": "no-such-runner"}, "dependencies": {"part": "file:part"}}`).
		with("package-lock.json", `{"lockfileVersion": 3, "packages": {"": {}}}`).
		with("part/package.json", `{"name": "part", "version": "1.0.0"}`)
	h := hosttest.New(t, project, nil)
	h.Commit(rightAnswer)
	for range 2 {
		m := h.Ends(contracts.Failed, "checks: [npm test]", hosttest.LastCommit)
		h.Contains(fmt.Sprint(hosttest.Logged[contracts.SetupProgressed](h, m.Mission)), "npm ci", "npm install")
	}
}

func TestAnInheritedFailureHidesNoLaterOne(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "python3")
	const fixed = "def half(n):\n    return n / 2\n"
	project := files{
		"half.py": "NAME = 1\n\n\ndef half(n):\n    return n // 2\n", "test_half.py": halfTests,
		"smoke.sh": "python3 -c 'from half import NAME'\n",
	}
	const detected = "{setup: [], checks: [python3 -m unittest && sh smoke.sh]}"
	asDetected := func(s *contracts.Submission) { s.Checks[0].Origin = contracts.FromR1 }
	for code, want := range map[string]contracts.Status{"NAME = 1\n\n\n" + fixed: needsReview, fixed: rejected} {
		h := hosttest.New(t, project, nil)
		h.Commit(files{"half.py": code, "test_half.py": halfTests + oddTest})
		m := h.Ends(want, detected, hosttest.LastCommit, asDetected)
		hosttest.Equal(t, "inherited", m.Checks[0].Result.Inherited, want == needsReview)
	}
}

func TestAMoveToAnotherVersionGoesToAPerson(t *testing.T) {
	t.Parallel()
	judge(t, answerProject.with(".nvmrc", "18\n"), "checks: [sh check.sh]",
		change{"a new version", rightAnswer.with(".nvmrc", "20\n"), needsReview, "moves to node 20"},
		change{"a new spelling", rightAnswer.with(".nvmrc", "v18\n"), verified, ""},
	)
}
