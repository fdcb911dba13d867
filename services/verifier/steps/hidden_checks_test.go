package steps

import (
	"testing"

	"github.com/r1/r1/contracts"
)

func withHidden(c Change, command string) Change {
	c.Hidden = []Hidden{{
		Public: contracts.Check{ID: "hidden", Kind: contracts.HiddenCheck, Origin: contracts.FromUser},
		Secret: contracts.Check{Kind: contracts.ShellCheck, Command: command},
	}}
	return c
}

func TestAHiddenCheckMustPassAndRunATest(t *testing.T) {
	for _, c := range []struct {
		command string
		run     recording
		want    []string
	}{
		{"pytest unseen.py", recording{"head hidden": pytest("test_unseen")}, nil},
		{"pytest unseen.py", recording{"head hidden": pytest("test_unseen fail secret")}, []string{"refuse hidden-check-failed"}},
		{"pytest -k misspelt", recording{"head hidden": pytest()}, []string{"review hidden-check-idle"}},
		{"pytest unseen.py", recording{"head hidden": pytest("test_unseen skip")}, []string{"review hidden-check-idle"}},
		{"pytest --collect-only", recording{"head hidden": pytest()}, nil},
		{"./script", recording{"head hidden": exits(0, "")}, nil},
	} {
		c.run["head"] = pytest("test_add")
		take(t, hiddenChecksPass, withHidden(changeOf(pytest("test_add"), fix), c.command), c.run).finds(c.want...)
	}
}
