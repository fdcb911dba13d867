package shell

import (
	"strings"
	"testing"
)

func TestProgramsAreWhatACommandStarts(t *testing.T) {
	for command, want := range map[string]string{
		"lint src && A=1 check -v | tee log":    "lint check tee",
		"timeout 5 env -i A=1 lint; cat deploy": "lint cat",
		`test "$(version)" = 1; "$TOOL" deploy`: "test version",
		"if":                                    "",
	} {
		if got := strings.Join(Programs(command), " "); got != want {
			t.Errorf("%s starts %q", command, got)
		}
	}
}
