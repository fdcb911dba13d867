//go:build integration

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
)

// change is a commit on top of main, and what r1 verify must make of it.
type change struct {
	name string
	// edits are triples of a file, old text and new text. With no old text, the new is appended.
	edits  []string
	status contracts.Status
	says   string
	flags  []string
}

func (w *world) edit(edits ...string) {
	w.Helper()
	for e := range slices.Chunk(edits, 3) {
		content, _ := os.ReadFile(filepath.Join(w.repo, e[0]))
		switch {
		case e[1] == "":
			w.write(files{e[0]: string(content) + e[2]})
		case strings.Contains(string(content), e[1]):
			w.write(files{e[0]: strings.ReplaceAll(string(content), e[1], e[2])})
		default:
			w.Fatalf("%s lacks %q", e[0], e[1])
		}
	}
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
