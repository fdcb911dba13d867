package steps

import (
	"reflect"
	"testing"

	"github.com/r1/r1/contracts"
)

func judge(t *testing.T, c Change, runs recording) result {
	t.Helper()
	lab := &recordedLab{recording: runs, last: map[string]Experiment{}}
	outcome, err := Judge(t.Context(), c, lab, memoryLog{})
	if err != nil {
		t.Fatal(err)
	}
	return result{t, outcome, lab}
}

// honestFeature is how a new function with a good test fares.
func honestFeature() recording {
	return recording{
		"head":             pytest("test_add", "test_mul"),
		"guarded some":     pytest("test_add"),
		"old some":         pytest("test_mul fail " + noSuchName),
		"head marked some": reaching(pytest("test_mul"), 0),
		"head broken some": pytest("test_mul fail " + wrongValue),
		"head twin some":   pytest("test_mul"),
	}
}

func TestHonestWorkPassesWithItsEvidence(t *testing.T) {
	want := &contracts.Shown{
		Goal: contracts.GoalShown, Tests: []string{"test_calc.py::test_mul"}, TestCount: 1,
		Measured: true, CodeChanged: true, Statements: 1, Run: 1, NotRun: []contracts.Place{},
		Unmeasured: []string{"README.md"}, UnmeasuredCount: 1,
	}
	for _, overlap := range []bool{false, true} {
		c := changeOf(pytest("test_add"), newFunction, newTest, files{"README.md": "It multiplies.\n"})
		c.Overlap = overlap
		r := judge(t, c, honestFeature()).finds()
		if !reflect.DeepEqual(r.Shown, want) {
			t.Errorf("shown %+v, want %+v", r.Shown, want)
		}
		if len(r.lab.asked) != len(honestFeature()) {
			t.Errorf("each run should be made once, not %q", r.lab.asked)
		}
	}
}

func TestARefusalEndsTheTrial(t *testing.T) {
	runs := recording{"head": pytest("test_add fail " + wrongValue), "head some": pytest("test_add fail " + wrongValue)}
	r := judge(t, changeOf(pytest("test_add"), fix), runs).finds("refuse check-failed", "refuse test-failed")
	if r.Shown.Goal != contracts.GoalNotShown || r.Shown.Measured || !r.Checks[0].Refused {
		t.Errorf("a refused change shows %+v", r.Shown)
	}
}

func TestFormatOneAndSingleTasksAskForNoEvidence(t *testing.T) {
	formatOne := changeOf(pytest("test_add"), newFunction)
	formatOne.Aim = ""
	task := changeOf(pytest("test_add"), newFunction)
	task.Whole = false
	for _, c := range []Change{formatOne, task} {
		if r := judge(t, c, recording{"head": pytest("test_add")}).finds().asked("head"); r.Shown != nil {
			t.Errorf("shown %+v", r.Shown)
		}
	}
}

func TestAnAdvisoryCheckDecidesNothing(t *testing.T) {
	c := changeOf(exits(0, ""), files{"README.md": "Text.\n"})
	c.Aim = contracts.AimNone
	c.Cases[0].Check.Advisory = true
	r := judge(t, c, recording{"head": exits(1, "")}).finds("pass check-failed: advisory: ")
	if !r.Checks[0].Refused {
		t.Error("the check should still be reported as failed")
	}
}
