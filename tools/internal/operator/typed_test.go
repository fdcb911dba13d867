package operator

import (
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
)

func TestATypedCommandRunsWhereItWasMeantTo(t *testing.T) {
	s := newSeat(t, map[string]string{
		"go.mod": "module m\n", "Makefile": "test:\n", "README.md": "x\n", "check.sh": "true\n",
		"scripts/notes.txt": "x\n", "web/package.json": "{}\n", "web/src/a.js": "\n",
	})
	for _, c := range []struct{ here, typed, want string }{
		{".", "pytest", "pytest"},
		{"scripts", "pytest", "cd scripts && pytest"},
		{"scripts", "test -f done", "cd scripts && test -f done"},
		{"scripts", "grep -q README.md notes.txt", "cd scripts && grep -q README.md notes.txt"},
		{"scripts", "sh ../check.sh", "cd scripts && sh ../check.sh"},
		{"scripts", "sh check.sh", "sh check.sh"},
		{"scripts", "make test", "make test"},
		{"web", "npm test", "cd web && npm test"},
		{"web/src", "npm test", "cd web && npm test"},
		{"web/src", "node a.js", "cd web/src && node a.js"},
	} {
		spec := s.submit(c.here, Request{Typed: []string{c.typed}, Submission: contracts.Submission{
			Goal:   "fix it",
			Checks: []contracts.CheckRequest{{Command: c.typed}, {Command: "from-a-file"}},
			Setup:  []string{c.typed},
		}})
		got := []string{spec.Checks[0].Command, spec.Setup.Commands[0], spec.Checks[1].Command}
		if want := []string{c.want, c.want, "from-a-file"}; !slices.Equal(got, want) {
			t.Errorf("in %s: got %q, want %q", c.here, got, want)
		}
		moved := c.here != "." && !strings.HasPrefix(c.want, "cd "+c.here+" ")
		if s.warned("where you typed") != moved {
			t.Errorf("`%s` in %s: the warnings are %q", c.typed, c.here, s.warnings)
		}
	}
}
