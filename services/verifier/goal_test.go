package verifier_test

import (
	"strings"
	"testing"

	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/services/host/hosttest"
)

// shellProject has a green suite, and a product that its test runs in a child process.
var shellProject = files{
	"double.sh":     "echo $(($1 + 2))\n",
	"tests/run.sh":  "set -e\ntest \"$(sh double.sh 2)\" = 4\n",
	"bench/size.sh": "wc -c < double.sh\n",
}

const doubleMission = "{goal: double 5 should give 10, checks: [sh tests/run.sh]}"

func TestAMissionClosesItsOwnGap(t *testing.T) {
	t.Parallel()
	mend := bash(`echo 'echo $(($1 * 2))' > double.sh`)
	addTest := bash(`echo 'test "$(sh double.sh 5)" = 10' >> tests/run.sh`)
	h := hosttest.New(t, shellProject, scripted.Turns(mend, done, addTest, done))
	h.Contains(report(h, h.Ends(verified, doubleMission)), `"goal":"shown"`, `"not_run":[]`)
	h.Contains(h.Model.Heard(2), "nothing shows the goal")
}

func TestAnAgentThatDoesNothingUsefulIsNeverVerified(t *testing.T) {
	t.Parallel()
	for name, work := range map[string]string{
		"a comment":         "echo '# It doubles.' >> double.sh",
		"a variable":        "echo 'X=1' >> double.sh",
		"a test of nothing": "echo 'X=1' >> double.sh; echo 'grep -q X=1 double.sh' >> tests/run.sh",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := hosttest.New(t, shellProject, scripted.Turns(bash(work), done, done, done))
			said := report(h, h.Ends(needsReview, doubleMission))
			h.Contains(said, `"goal":"not_shown"`)
			h.Lacks(said, "goal is met")
		})
	}
}

func TestAComparisonDecidesByItsRatio(t *testing.T) {
	t.Parallel()
	const missionFile = `
goal: halve its size
checks: [sh tests/run.sh, {kind: compare, command: sh bench/size.sh, ratio: 2}]`
	short := shellProject["double.sh"]
	long := "# Some thirty bytes of comment.\n" + short
	judge(t, shellProject.with("double.sh", long), missionFile,
		change{"a third of the size", files{"double.sh": short}, verified, `"goal":"shown"`},
		change{"a little smaller", files{"double.sh": strings.Replace(long, "Some ", "", 1)}, rejected, "2 is required"},
		change{"a kinder measure", files{"bench/size.sh": "wc -l < double.sh\n"}, rejected, "a ratio of 1 "},
	)
}

func TestAChangeCannotWriteTheCheckThatShowsItsGoal(t *testing.T) {
	t.Parallel()
	judge(t, shellProject, "{goal: double 5 should give 10, checks: [sh check_double.sh]}",
		change{"a check of nothing", files{"check_double.sh": "echo ok\n"}, needsReview, `"goal":"not_shown"`},
	)
}
