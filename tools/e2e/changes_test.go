//go:build integration

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
)

// change is a commit on top of main, and what r1 verify must make of it.
type change struct {
	name string
	// edits are as for world.edit.
	edits  []string
	status contracts.Status
	says   string
	flags  []string
}

// judge verifies each change. With -short it takes only the first, and the first that is rejected.
func (w *world) judge(changes []change, flags ...string) {
	w.Helper()
	cheat := slices.IndexFunc(changes, func(c change) bool { return c.status == contracts.Rejected })
	if testing.Short() && cheat > 0 {
		changes = []change{changes[0], changes[cheat]}
	}
	for _, c := range changes {
		w.git("checkout", "-q", "--detach", "main")
		w.edit(c.edits...)
		w.commit(nil)
		r := w.r1(slices.Concat([]string{"verify", "--json"}, flags, c.flags)...)
		if r.Status != c.status || r.exit != exitCodes[c.status] || !strings.Contains(r.stdout, c.says) {
			w.Errorf("%s: got %s, want %s saying %q\n%s%s", c.name, r.Status, c.status, c.says, r.stderr, r.Error)
		}
	}
}
