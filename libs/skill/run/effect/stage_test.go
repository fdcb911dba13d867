package effect

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/skill/graph"
)

func stageOf(t *testing.T, names ...string) Stage {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	for _, name := range names {
		name = filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte("dummy"), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
	return Stage{Files: Files{Dir: dir, Deny: []string{dir + "/.ssh", dir + "/.netrc"}}}
}

func reading(paths ...string) (may graph.Capabilities) {
	may.FS.Read = paths
	return may
}

func TestNoCredentialIsCopiedForACommand(t *testing.T) {
	s := stageOf(t, ".netrc", ".ssh/id_ed25519", "notes")
	for entry, want := range map[string]string{
		"**": "notes", ".": "notes", ".ssh/id_ed25519": "", ".ssh/*": "", ".netrc": "",
	} {
		work := t.TempDir()
		err := s.copyIn(t.Context(), reading(entry), work)
		var copied []string
		for _, file := range folder.Disk(work, 3).Files {
			copied = append(copied, file.Name)
		}
		if got := strings.Join(copied, " "); err != nil || got != want {
			t.Errorf("%s copied %q: %v", entry, got, err)
		}
	}
}

func TestAFolderIsPartOfWhatACommandSees(t *testing.T) {
	s := stageOf(t, "out/a")
	before, _ := s.State(t.Context(), reading("out"))
	err := os.Mkdir(s.Dir+"/out/new", 0o755)
	if after, _ := s.State(t.Context(), reading("out")); err != nil || after == before {
		t.Errorf("the state is the same: %v", err)
	}
}

func TestAnAbsoluteGlobSharesWhatItMatches(t *testing.T) {
	s := stageOf(t, "data/a.csv", "data/b.txt", "data/deep/c.csv", ".netrc", "secret")
	err := errors.Join(os.Symlink("../secret", s.Dir+"/data/link.csv"), os.Symlink("data", s.Dir+"/alias"))
	if err != nil {
		t.Fatal(err)
	}
	for glob, want := range map[string][]string{
		"/data/**":       {"/data"},
		"/data/**/*.csv": {"/data/a.csv", "/data/deep/c.csv"},
		"/alias/*.txt":   {"/alias/b.txt"},
		"/.n*":           nil,
	} {
		got, _, err := s.shared(t.Context(), reading(s.Dir+glob))
		if err != nil || !slices.EqualFunc(got, want, func(a, b string) bool { return a == s.Dir+b }) {
			t.Errorf("%s shares %q: %v", glob, got, err)
		}
	}
}
