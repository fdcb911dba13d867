package steps

import (
	"slices"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/services/verifier/rules"
)

func withComparison(c Change, ratio float64) Change {
	c.Comparisons = []contracts.Check{{
		ID: "speed", Kind: contracts.CompareCheck, Origin: contracts.FromUser, Command: "./checkout", Ratio: ratio, Runs: 3,
	}}
	c.Measured.Strict = c.Guarded
	return c
}

func printing(outputs ...string) (runs []*rules.Run) {
	for _, output := range outputs {
		runs = slices.Concat(runs, exits(0, output))
	}
	return runs
}

func TestAComparisonTakesMediansOfRunsInTurns(t *testing.T) {
	runs := func() recording {
		return recording{"base speed": printing("24", "12", "11"), "head speed": printing("5", "50", "4")}
	}
	c := changeOf(pytest("test_add"), fix)
	r := take(t, comparisonsHold, withComparison(c, 2), runs()).finds()
	r.asked("base speed", "head speed", "head speed", "base speed", "base speed", "head speed")
	if got, want := *r.Results[0].Compared, (contracts.Compared{Before: 12, After: 5, Ratio: 2.4, Runs: 3}); got != want {
		t.Errorf("compared %+v, want %+v", got, want)
	}
	take(t, comparisonsHold, withComparison(c, 10), runs()).
		finds("refuse check-failed: a ratio of 2.4 where 10 is required")
}

func TestAComparisonWithNoNumberBlamesTheRightSide(t *testing.T) {
	c := withComparison(changeOf(pytest("test_add"), fix), 2)
	runs := recording{"base speed": printing("1"), "head speed": printing("done")}
	take(t, comparisonsHold, c, runs).finds("refuse check-failed: with the change")

	runs = recording{"base speed": exits(2, "1"), "head speed": exits(2, "1")}
	take(t, comparisonsHold, c, runs).finds("review not-compared: without the change: it failed with exit code 2")
}

func TestAChangeCannotEditTheScriptThatMeasuresIt(t *testing.T) {
	c := withComparison(changeOf(pytest("test_add"), fix, newTest), 2)
	runs := recording{"base speed": printing("10"), "guarded speed": printing("10"), "head speed": printing("1")}
	take(t, comparisonsHold, c, runs).finds("refuse check-failed")

	c.Measured.Doubtful, c.Measured.Lenient = []string{"checkout"}, c.Head
	take(t, comparisonsHold, c, runs).finds("review helper-changed: checkout")
}
