package steps

import "testing"

func TestAFixMayNotWeakenItsTest(t *testing.T) {
	c := changeOf(pytest("test_add fail "+wrongValue), fix, weakenedTest)
	runs := recording{"head": pytest("test_add"), "old some": pytest("test_add"), "old": pytest("test_add")}
	take(t, testsFailOnOldCode, c, runs).finds("refuse target-dropped").asked("head", "old some", "old")
}

func TestAScriptThatNowPassesOnTheOldCodeIsWeakened(t *testing.T) {
	c := changeOf(exits(1, "wrong"), fix, files{"test.sh": "true\n"})
	runs := recording{"head": exits(0, ""), "guarded": exits(0, ""), "old": exits(0, "")}
	take(t, testsFailOnOldCode, c, runs).finds("refuse check-weakened")
}

func TestAnEditedTestCountsWhereItsWholeSuiteBreaksDown(t *testing.T) {
	edited := files{suite: project[suite] + "    assert calc.mul(2, 3) == 6\n"}
	c := changeOf(pytest("test_add", "test_other"), newFunction, edited)
	runs := recording{"head": pytest("test_add", "test_other"), "old some": pytest(suite + ":: fail " + noSuchName)}
	turned := take(t, testsFailOnOldCode, c, runs).finds().Checks[0].Turned
	if len(turned) != 1 || turned[0].Name != "test_add" {
		t.Errorf("the tests that turned green are %v", turned)
	}
}
