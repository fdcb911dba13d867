package steps

import (
	"testing"

	"github.com/r1/r1/services/verifier/rules"
)

var weakenedTest = files{suite: "import calc\n\n\ndef test_add():\n    calc.add(2, 2)\n"}

func TestATargetMustPassAsItWasWritten(t *testing.T) {
	failing := "test_add fail " + wrongValue
	runs := recording{"head": pytest("test_add"), "guarded some": pytest(failing)}
	take(t, baseTestsPass, changeOf(pytest(failing), fix, weakenedTest), runs).finds("refuse target-fails")
}

func TestAnOutdatedTestNeedsReviewUnlessATaskNamedIt(t *testing.T) {
	runs := recording{"head": pytest("test_add"), "guarded some": pytest("test_add fail " + wrongValue)}
	c := changeOf(pytest("test_add"), fix, weakenedTest)
	take(t, baseTestsPass, c, runs).finds("review test-outdated")

	c.Earlier = &EarlierWork{Earlier: rules.Earlier{Named: []string{"test_add"}}}
	take(t, baseTestsPass, c, runs).finds("refuse test-outdated")
}

func TestAFileThatMayBeProductGoesToAPerson(t *testing.T) {
	c := changeOf(pytest("test_add"), fix, weakenedTest)
	c.Doubtful = []string{"helpers.py"}
	c.Lenient = c.Head
	runs := recording{"head": pytest("test_add"), "guarded some": pytest("test_add fail " + wrongValue)}
	take(t, baseTestsPass, c, runs).finds("review helper-changed: helpers.py")
}
