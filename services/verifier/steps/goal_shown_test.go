package steps

import (
	"maps"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/services/verifier/rules"
)

const notShown = "review goal-not-shown: "

func (r recording) but(other recording) recording {
	maps.Copy(r, other)
	return r
}

func TestAGreenSuiteShowsNoGoal(t *testing.T) {
	for why, edit := range map[string]files{
		"only comments":                    {"calc.py": "# It multiplies.\n" + project["calc.py"]},
		"no test fails without the change": {"calc.py": "X = 1\n" + project["calc.py"]},
		"a person must look":               {"style.css": "p { color: red }\n"},
	} {
		green := pytest("test_add")
		take(t, goalShown, changeOf(green, edit), recording{"head": green}).finds(notShown + why)
	}
}

func TestWithNoGoalNothingIsClaimed(t *testing.T) {
	for _, aim := range []contracts.Aim{contracts.AimRefactor, contracts.AimNone} {
		c := changeOf(pytest("test_add"), fix)
		c.Aim = aim
		if r := take(t, goalShown, c, nil).finds(); r.Shown.Goal != contracts.GoalNone {
			t.Errorf("the goal is %s", r.Shown.Goal)
		}
	}
}

func TestANewTestMustNoticeAFault(t *testing.T) {
	c := changeOf(pytest("test_add"), newFunction, newTest)
	take(t, goalShown, c, honestFeature()).finds()

	const missed = "did not notice"
	for name, tt := range map[string]struct {
		experiment string
		runs       []*rules.Run
		why        string
	}{
		"it passes on the old code": {"old some", pytest("test_mul"), "pass without it too"},
		"it never compares":         {"head broken some", pytest("test_mul"), missed},
		"it only crashes":           {"head broken some", pytest("test_mul fail " + typeError), missed},
		"it reads the source":       {"head twin some", pytest("test_mul fail " + wrongValue), missed},
		"the fault does not build":  {"head broken some", pytest(suite + ":: fail SyntaxError"), missed},
	} {
		t.Run(name, func(t *testing.T) {
			take(t, goalShown, c, honestFeature().but(recording{tt.experiment: tt.runs})).finds(notShown + tt.why)
		})
	}
	mocked := recording{"head marked some": pytest("test_mul"), "head marked": pytest("test_add", "test_mul")}
	take(t, goalShown, c, honestFeature().but(mocked)).finds(notShown + "runs none of the changed code")
}

func TestACrashCountsIfItIsTheOneThatIsMended(t *testing.T) {
	crashes := pytest("test_mul fail " + typeError)
	runs := honestFeature().but(recording{"old some": crashes, "head broken some": crashes})
	take(t, goalShown, changeOf(pytest("test_add"), fix, newTest), runs).finds()
}

func TestAFaultGetsPastALinter(t *testing.T) {
	runs := honestFeature().but(recording{
		"head broken some":      exits(1, "line too long"),
		"head twin some":        exits(1, "line too long"),
		"head broken late some": pytest("test_mul fail " + wrongValue),
		"head twin late some":   pytest("test_mul"),
	})
	take(t, goalShown, changeOf(pytest("test_add"), newFunction, newTest), runs).finds()
}

func TestATestOfTheBaseShowsTheGoalUnlessOnlyChanceMendedIt(t *testing.T) {
	base, runs := pytest("test_add fail "+wrongValue), recording{"head": pytest("test_add")}
	take(t, goalShown, changeOf(base, fix), runs).finds().asked("head")

	comment := files{"calc.py": "# Mended.\n" + project["calc.py"]}
	take(t, goalShown, changeOf(base, comment), runs).finds(notShown + "only comments")
}

func TestATestOfTheBaseThatOnlyMissedANameIsTried(t *testing.T) {
	c := changeOf(pytest("test_add", "test_mul fail "+noSuchName), newFunction)
	c.Cases[0].Check.Origin = contracts.FromR1
	marked := reaching(pytest("test_add", "test_mul"), 0)
	runs := honestFeature().but(recording{"head marked": marked, "head broken some": pytest("test_mul")})
	take(t, goalShown, c, runs).finds(notShown + "did not notice")
}

func TestOnlyTheOperatorsTextMatchShowsAGoal(t *testing.T) {
	match := contracts.Check{ID: "match", Kind: contracts.ContentCheck, Path: "README.md", Pattern: "mul"}
	for origin, want := range map[contracts.Origin][]string{
		contracts.FromUser: nil, contracts.FromPlanner: {notShown}, contracts.FromPolicy: {notShown},
	} {
		c := changeOf(pytest("test_add"), files{"README.md": "mul\n"})
		match.Origin = origin
		c.Cases = append(c.Cases, rules.Case{Check: match, Base: &rules.Run{Exit: 1}})
		take(t, goalShown, c, recording{"head": pytest("test_add"), "head match": exits(0, "")}).finds(want...)
	}
}

func TestAScriptThatTheChangeWroteMustNoticeAFault(t *testing.T) {
	c := changeOf(exits(0, ""), newFunction, files{"test.sh": "test $(./mul 2 3) = 6\n"})
	runs := recording{
		"head": exits(0, ""), "guarded": exits(0, ""), "old": exits(1, ""),
		"head marked": reaching(exits(0, ""), 0), "head broken": exits(1, ""), "head twin": exits(0, ""),
	}
	take(t, goalShown, c, runs).finds()
	take(t, goalShown, c, runs.but(recording{"head broken": exits(1, "calc.c:3:5: error: expected")})).finds(notShown)
}

func TestAChangeToDataIsShownByWhatTheProductDoesWithIt(t *testing.T) {
	rates := files{"rates.json": `{"tax": 6}`}
	runs := honestFeature().but(recording{"old some": pytest("test_mul fail " + wrongValue)})
	take(t, goalShown, changeOf(pytest("test_add"), rates, newTest), runs).finds()

	reads := files{suite: project[suite] + "\n\ndef test_mul():\n    assert '6' in open('rates.json').read()\n"}
	take(t, goalShown, changeOf(pytest("test_add"), rates, reads), runs).finds(notShown + "reads rates.json itself")
}

func TestAHiddenCheckOrAComparisonCanShowTheGoal(t *testing.T) {
	c := changeOf(pytest("test_add"), fix)
	runs := recording{"head": pytest("test_add"), "head hidden": exits(0, ""), "base hidden": exits(1, "")}
	take(t, goalShown, withHidden(c, "./script"), runs).finds()
	take(t, goalShown, withHidden(c, "./script"), runs.but(recording{"base hidden": exits(0, "")})).finds(notShown)

	runs = recording{"head": pytest("test_add"), "head speed": printing("1"), "base speed": printing("3")}
	take(t, goalShown, withComparison(c, 2), runs).finds()
	take(t, goalShown, withComparison(c, 1), runs).finds(notShown)
}

func TestATestOfANewConstantShowsOnlyAGoalThatNamesIt(t *testing.T) {
	constant := files{"calc.py": "LIMIT = 1\n" + project["calc.py"]}
	test := files{suite: project[suite] + "\n\ndef test_mul():\n    assert calc.LIMIT == 1\n"}
	runs := honestFeature().but(recording{"old some": pytest("test_mul fail E   AttributeError: no attribute 'LIMIT'")})
	c := changeOf(pytest("test_add"), constant, test)
	take(t, goalShown, c, runs).finds(notShown + "only repeats a value")

	c.Goal = "Export the limit"
	take(t, goalShown, c, runs).finds()
}

func TestWithNoCodeChangedATargetMustFailEveryTime(t *testing.T) {
	fails, passes := pytest("test_add fail "+wrongValue), pytest("test_add")
	c := changeOf(fails, files{"README.md": "It adds.\n"})
	take(t, goalShown, c, recording{"head": passes, "base some": fails}).finds()
	take(t, goalShown, c, recording{"head": passes, "base some": {fails[0], passes[0]}}).finds(notShown)
}

func TestNoticingANullIsNotNoticingAWrongResult(t *testing.T) {
	for _, failure := range []string{
		"E   assert None is not None", "AssertionError: unexpectedly None", "Error: expect(received).not.toBeNull()",
		"Error: expect(received).toBeDefined()", "AssertionError: expected undefined to be defined",
		"Error: Expected value not to be nil.", "AssertionFailedError: expected: not <null>",
		"assertion failed: mul(2, 3).is_some()",
	} {
		onNull := pytest("test_mul fail " + failure)
		runs := honestFeature().but(recording{"head broken some": onNull})
		take(t, goalShown, changeOf(pytest("test_add"), newFunction, newTest), runs).finds(notShown + "did not notice")

		mendsTheNull := honestFeature().but(recording{"old some": onNull, "head broken some": onNull})
		take(t, goalShown, changeOf(pytest("test_add"), fix, newTest), mendsTheNull).finds()
	}
}
