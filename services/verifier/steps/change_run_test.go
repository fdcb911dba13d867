package steps

import (
	"slices"
	"testing"

	"github.com/r1/r1/contracts"
)

// twoBranches changes the statements on lines 2, 3 and 4.
var twoBranches = files{"calc.py": "def add(a, b):\n    if a == 99:\n        return 0\n    return b + a\n"}

func refactoring(c Change) Change {
	c.Aim = contracts.AimRefactor
	return c
}

func TestLinesThatNoTestRunsAreNamed(t *testing.T) {
	runs := recording{"head": pytest("test_add"), "head marked": reaching(pytest("test_add"), 0, 2)}
	r := take(t, changeRun, changeOf(pytest("test_add"), twoBranches), runs)
	r.finds("review not-run: no passing test runs line 3 of calc.py")
	if want := []contracts.Place{{File: "calc.py", Line: 3}}; !slices.Equal(r.Shown.NotRun, want) || r.Shown.Run != 2 {
		t.Errorf("shown %+v", r.Shown)
	}
}

func TestTheWholeSuiteRunsOnlyIfTheNearOnesAreNotEnough(t *testing.T) {
	all := []string{"test_add", "test_far.py::test_far"}
	c := refactoring(changeOf(pytest(all...), twoBranches))
	runs := recording{"head": pytest(all...), "head marked some": reaching(pytest("test_add"), 0, 1, 2)}
	take(t, changeRun, c, runs).finds().asked("head", "head marked some")

	runs["head marked some"] = reaching(pytest("test_add"), 0, 2)
	runs["head marked"] = reaching(pytest(all...), 0, 1, 2)
	take(t, changeRun, c, runs).finds().asked("head", "head marked some", "head marked")
}

func TestATestThatDoesNotPassRunsNothing(t *testing.T) {
	all := []string{"test_add", "test_expected_to_fail skip"}
	runs := recording{
		"head":        pytest(all...),
		"head marked": reaching(pytest(all...), 0, 1, 2),
		"head marked some": slices.Concat(
			reaching(pytest("test_expected_to_fail skip"), 0, 1),
			reaching(pytest("test_add"), 0, 2),
		),
	}
	take(t, changeRun, changeOf(pytest(all...), twoBranches), runs).finds("review not-run: line 3 ")
}

func TestMarksGetPastALinterAndIntoAnInstalledCopy(t *testing.T) {
	c := refactoring(changeOf(pytest("test_add"), fix))
	runs := recording{
		"head":             pytest("test_add"),
		"head marked":      exits(1, "line too long"),
		"head marked late": reaching(pytest("test_add"), 0),
	}
	take(t, changeRun, c, runs).finds()

	c.OwnSetup = true
	runs["head marked"] = pytest("test_add")
	runs["head marked installed"] = reaching(pytest("test_add"), 0)
	take(t, changeRun, c, runs).finds()
}

func TestWhatCannotBeMarkedIsBroken(t *testing.T) {
	c := refactoring(changeOf(exits(0, ""), files{"calc.m": "int add(int a, int b) {\n  return a + b;\n}\n"}))
	runs := recording{"head": exits(0, ""), "head broken": exits(1, "got 0"), "head twin": exits(0, "")}
	take(t, changeRun, c, runs).finds()

	runs["head broken"] = exits(0, "")
	r := take(t, changeRun, c, runs).finds("review not-run: cannot tell")
	if len(r.Shown.Unknown) == 0 || len(r.Shown.NotRun) != 0 {
		t.Errorf("shown %+v", r.Shown)
	}
}

func TestACheckThatOnlyCompilesShowsNothingOfAConstant(t *testing.T) {
	c := refactoring(changeOf(exits(0, ""), files{"calc.py": "LIMIT = 3\n" + project["calc.py"]}))
	take(t, changeRun, c, recording{"head": exits(0, ""), "head broken": exits(0, "")}).finds("review no-tests")
}

func TestRangesJoinNeighbours(t *testing.T) {
	if got := ranges([]int{1, 3, 4, 5, 9, 10}); !slices.Equal(got, []string{"1", "3-5", "9-10"}) {
		t.Error(got)
	}
}

func TestUnrunLinesSayNothingOfAHiddenCheck(t *testing.T) {
	c := withHidden(changeOf(pytest("test_add"), twoBranches), "./script")
	runs := recording{"head": pytest("test_add"), "head marked": reaching(pytest("test_add"), 0, 2)}
	take(t, changeRun, c, runs).finds("review not-run: line 3 ").asked("head", "head marked")
}
