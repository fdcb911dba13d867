package steps

import (
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/services/verifier/rules"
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
		run     []*rules.Run
		want    []string
	}{
		{"pytest unseen.py", pytest("test_unseen"), nil},
		{"pytest unseen.py", pytest("test_unseen fail secret"), []string{"refuse hidden-check-failed"}},
		{"pytest -k misspelt", pytest(), []string{"review hidden-check-idle"}},
		{"pytest unseen.py", pytest("test_unseen skip"), []string{"review hidden-check-idle"}},
		{"pytest --collect-only", pytest(), nil},
		{"./script", exits(0, ""), nil},
	} {
		runs := recording{"head": pytest("test_add"), "head hidden": c.run}
		take(t, hiddenChecksPass, withHidden(changeOf(pytest("test_add"), fix), c.command), runs).finds(c.want...)
	}
}
