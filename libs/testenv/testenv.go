// Package testenv lets a test depend on programs that a machine may lack.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Need skips the test unless every program is on PATH. With CI=true it fails
// the test instead.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, program+" on PATH")
		}
	}
}

// Missing ends a test that cannot run without what: it skips, or fails when
// CI=true, so that CI never passes by leaving tests out.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s; CI=true forbids skipping it", what)
	}
	t.Skipf("this test needs %s", what)
}
