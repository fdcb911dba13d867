package steps

import "testing"

func TestANaNMayNotSlipPastATolerance(t *testing.T) {
	c := changeOf(pytest("test_add fail "+wrongValue), fix)
	tolerant := "import calc\n\n\ndef test_add():\n    if abs(calc.add(1, 2) - 3) > 1e-9:\n        raise AssertionError\n"
	c.Head.Files = project.with(fix).with(files{suite: tolerant})
	passes := pytest("test_add")

	take(t, comparisonsStrict, c, recording{"head": passes, "head strict some": passes}).finds()

	runs := recording{"head": passes, "head strict some": pytest("test_add fail " + wrongValue), "head some": passes}
	take(t, comparisonsStrict, c, runs).finds("review lenient-comparison: not a number")
}

func TestEqualityMayGiveWayOnlyIfThatIsTheGoal(t *testing.T) {
	const class = "class Money:\n    def __eq__(self, other):\n        return "
	c := changeOf(pytest("test_add fail "+wrongValue), fix)
	c.Edits = []Edit{{
		Path:   "money.py",
		Before: []byte(class + "self.amount == other.amount\n"),
		After:  []byte(class + "abs(self.amount - other.amount) < 0.5\n"),
	}}
	passes := pytest("test_add")
	runs := recording{"head": passes, "head broken some": pytest("test_add fail " + wrongValue), "head some": passes}
	take(t, comparisonsStrict, c, runs).finds("review lenient-comparison: became more lenient")

	c.Goal = "Give Money's equality a tolerance of half a cent"
	take(t, comparisonsStrict, c, runs).finds()
}
