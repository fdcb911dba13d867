package rules

import (
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
)

func TestChangesToAnEarlierTasksTest(t *testing.T) {
	const before = "import calc\n\ndef test_add():\n    n = 1\n    assert calc.add(n, 2) == 3\n"
	tests := []runner.Test{{ID: runner.ID{Suite: "t.py", Name: "test_add"}}}
	for change, want := range map[[2]string]contracts.Result{
		{"calc.add", "add"}:                          "",
		{"n = 1", "n = 1  # if it is small"}:         "",
		{"== 3\n", "== 3\n    if n:\n        f()\n"}: "",
		{"n = 1", "n = 1\n    assert n"}:             "",
		{"== 3", "> 0"}:                              contracts.Refuse,
		{"n = 1", "n = 1\n    return"}:               contracts.Refuse,
		{"    assert", "    if 0:\n        assert"}:  contracts.Refuse,
		{"n = 1", "n = 1; calc.add = lambda *a: 3"}:  contracts.Review,
	} {
		var got contracts.Result
		after := strings.Replace(before, change[0], change[1], 1)
		for _, f := range (Earlier{Named: []string{"test_add"}}).Weakened(nil, map[string]string{"t.py": before},
			map[string]string{"t.py": after}, tests) {
			got += f.Severity
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", change, got, want)
		}
	}
}
