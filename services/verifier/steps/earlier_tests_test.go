package steps

import (
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/services/verifier/rules"
)

func TestATaskMayNotTakeAwayAnEarlierOnesAssertion(t *testing.T) {
	c := changeOf(pytest("test_add"), fix, weakenedTest)
	c.Earlier = &EarlierWork{Earlier: rules.Earlier{Named: []string{"test_add"}}, Start: project, Now: weakenedTest}
	take(t, earlierTestsKept, c, recording{"head": pytest("test_add")}).finds("refuse earlier-test-weakened")
}

func TestTheFinalCodeMustPassWhatEachTaskWrote(t *testing.T) {
	c := changeOf(pytest("test_add"), newFunction, newTest)
	c.Accepted = []AcceptedTask{{ID: "first", Start: "start", End: "end", Final: Version{ID: "final"}}}
	log := memoryLog{"start": pytest("test_add"), "end": pytest("test_add", "test_mul")}
	runs := recording{"final some": pytest("test_mul fail " + wrongValue)}
	takeWith(t, earlierTestsPass, c, runs, log).finds("review earlier-test-fails: test_mul fails as task first wrote it")
}

func TestAnItemNeedsOneOfItsOwnTestsToTurnGreen(t *testing.T) {
	c := changeOf(pytest("test_add"), newFunction, newTest)
	c.Item = &contracts.Task{ID: "multiply", Tests: []string{"test_mul"}}
	take(t, itemProven, c, honestFeature()).finds()

	c.Item.Tests = []string{"test_add"}
	take(t, itemProven, c, honestFeature()).finds("review item-unproven")
}
