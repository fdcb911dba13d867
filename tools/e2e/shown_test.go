package e2e

import (
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

// shellProject has a green suite, and a product that its test runs in a child process.
var shellProject = files{
	"double.sh":     "echo $(($1 + 2))\n",
	"tests/run.sh":  "set -e\ntest \"$(sh double.sh 2)\" = 4\n",
	"bench/size.sh": "wc -c < double.sh\n",
}

func shellMission() []string {
	const goal, check = "double 5 should give 10", "sh tests/run.sh"
	return []string{"run", goal, "--no-plan", "--critic", "rules", "--check", check, "--json"}
}

var mendDouble = bash(`echo 'echo $(($1 * 2))' > double.sh`)

func TestAMissionClosesItsOwnGap(t *testing.T) {
	addTest := bash(`echo 'test "$(sh double.sh 5)" = 10' >> tests/run.sh`)
	w := newWorld(t, shellProject, turns(mendDouble, done, addTest, done))
	r := w.ends(contracts.Verified, shellMission()...)
	w.contains(w.heard(2), "nothing shows the goal")
	w.contains(r.stdout, `"goal": "shown"`, `"not_run": []`)
}

func TestAnAgentThatDoesNothingUsefulIsNeverVerified(t *testing.T) {
	t.Parallel()
	for name, work := range map[string]scripted.Reply{
		"a comment":         bash("echo '# It doubles.' >> double.sh"),
		"a variable":        bash("echo 'X=1' >> double.sh"),
		"a test of nothing": bash("echo 'X=1' >> double.sh; echo 'grep -q X=1 double.sh' >> tests/run.sh"),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, shellProject, turns(work, done, done, done))
			r := w.ends(contracts.NeedsReview, shellMission()...)
			w.contains(r.stdout, `"goal": "not_shown"`)
			w.lacks(r.stdout+r.stderr, "goal is met")
		})
	}
}

func TestAComparisonDecidesByItsRatio(t *testing.T) {
	w := newWorld(t, shellProject, nil)
	const comment = "# Some thirty bytes of comment.\n"
	w.commit(files{"double.sh": comment + shellProject["double.sh"]})
	w.write(files{"../m.yaml": "checks: [sh tests/run.sh, {kind: compare, command: sh bench/size.sh, ratio: 2}]\n"})
	w.judge([]change{
		{"a third of the size", []string{"double.sh", comment, ""}, contracts.Verified, `"goal": "shown"`, nil},
		{"a little smaller", []string{"double.sh", "Some ", ""}, contracts.Rejected, "where 2 is required", nil},
		{"a kinder measure", []string{"bench/size.sh", "-c", "-l"}, contracts.Rejected, "a ratio of 1 ", nil},
	}, "--goal", "halve its size", "-f", "../m.yaml")
}

func TestAChangeCannotWriteTheCheckThatShowsItsGoal(t *testing.T) {
	w := newWorld(t, shellProject, nil)
	edits := []string{"check_double.sh", "", "echo ok\n"}
	w.judge([]change{{"a check of nothing", edits, contracts.NeedsReview, `"goal": "not_shown"`, nil}},
		"--check", "sh check_double.sh", "--goal", "double 5 should give 10")
}

func TestACheckCannotHideARewriteBehindTheOldTime(t *testing.T) {
	w := newWorld(t, answerProject, nil)
	const backdate = "cp -p answer.txt $TMPDIR/old; echo 42 > answer.txt; touch -r $TMPDIR/old answer.txt"
	w.judge([]change{{"no fix", []string{"answer.txt", "41", "40"}, contracts.Rejected, "sh check.sh", nil}},
		"--check", backdate, "--check", "sh check.sh")
}

func TestAHiddenCheckThatRunsNoTestIsQuestioned(t *testing.T) {
	testenv.Need(t, "node")
	w := newWorld(t, answerProject, nil)
	w.write(files{
		"../unseen.test.js": "require('node:test')('unseen', () => {});\n",
		"../m.yaml": "hidden_checks:\n" +
			"  - {command: node --test --test-name-pattern=unsene, files: {unseen.test.js: unseen.test.js}}\n",
	})
	w.judge([]change{{"a fix", []string{"answer.txt", "41", "42"}, contracts.NeedsReview, "hidden-check-idle", nil}},
		"--check", "sh check.sh", "-f", "../m.yaml")
}
