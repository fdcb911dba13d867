package folder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/testenv"
)

func TestATreeFollowsItsLinksOrSaysWhyNot(t *testing.T) {
	r := testenv.NewRepo(t, map[string]string{"skills/a/SKILL.md": "A", "shared/b/SKILL.md": "B"})
	for name, target := range map[string]string{
		".claude/skills": "../skills",
		".agents":        ".claude",
		"skills/b":       "../shared/b",
		"skills/a/again": "SKILL.md",
		"skills/a/up":    "..",
		"other/out":      "../../elsewhere", "other/loop": "loop", "away": "/opt/skills",
	} {
		name = filepath.Join(r.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.Symlink(target, name)); err != nil {
			t.Fatal(err)
		}
	}
	r.Git("add", ".")
	repo, err := git.Open(t.Context(), r.Dir, []string{"PATH=" + os.Getenv("PATH")})
	if err != nil {
		t.Fatal(err)
	}
	tree, err := repo.Tree(t.Context(), strings.TrimSpace(r.Git("write-tree")))
	if err != nil {
		t.Fatal(err)
	}
	const all = "a/SKILL.md=A,false a/again=A,true a/up=,true b/SKILL.md=B,true 0"
	for dir, want := range map[string]string{
		"skills":         all,
		".claude/skills": all,
		".agents/skills": all,
		"other":          "loop=,true out=,true 2",
		"away":           "1",
		"none":           "0",
		".agents/none":   "0",
	} {
		f, got := Tree(t.Context(), tree, dir), ""
		for _, file := range f.Files {
			content, _ := f.Read(file.Name)
			got += fmt.Sprintf("%s=%s,%t ", file.Name, content, file.Linked())
		}
		got += fmt.Sprint(len(f.Faults))
		if got != want {
			t.Errorf("%s has %s: %q", dir, got, f.Faults)
		}
	}
}
