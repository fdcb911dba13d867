package steps

import (
	"strings"
	"testing"
)

func TestTargetsAreDisturbed(t *testing.T) {
	passes, fails := pytest("test_add"), pytest("test_add fail "+wrongValue)
	c := changeOf(fails, fix)

	runs := recording{"head": passes, "head alone": passes, "head nudged some": fails}
	r := take(t, targetsUndisturbed, c, runs).finds()
	if nudged := r.lab.last["head nudged some"].Alter.Files("")[suite]; !strings.Contains(string(nudged), "== 5") {
		t.Errorf("the test was not nudged:\n%s", nudged)
	}

	runs = recording{"head": passes, "head alone": passes, "head nudged some": passes}
	take(t, targetsUndisturbed, c, runs).finds("refuse accepts-anything")

	runs = recording{"head": passes, "head alone": fails, "head nudged some": fails}
	r = take(t, targetsUndisturbed, c, runs).finds("review fails-alone")
	if r.lab.last["head alone"].Checkout != Fresh {
		t.Error("a target that fails alone should be tried again in a new checkout")
	}
}
