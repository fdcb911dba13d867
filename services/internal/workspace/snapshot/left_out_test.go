package snapshot

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
)

// lacks takes a snapshot, and compares what is left out. A star marks source.
func (f *fixture) lacks(want ...string) *git.Tree {
	f.Helper()
	tree := f.take()
	var got []string
	for _, left := range f.tracker.LeftOut(true) {
		line := fmt.Sprint(left.Path, " ", left.Why)
		if left.Source {
			line += "*"
		}
		got = append(got, line)
	}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		f.Errorf("left out: %q\nwant %q", got, want)
	}
	return tree
}

func TestWhatIsLeftOutIsNamedUntilItsCauseEnds(t *testing.T) {
	f := start(t, map[string]string{".gitignore": "out/\n"}, map[string]string{"gen": "by setup"})
	f.tracker.watcher = newWatcher()
	defer f.tracker.Close()
	f.Write(map[string]string{
		"testdata/a.elf":            "\x7fELF",
		"testdata/old.pyc":          "",
		"__pycache__/a.pyc":         "",
		"big":                       "",
		"git~1/a.go":                "",
		"gen":                       "edited",
		"out/built.js":              "",
		"out/typed.js":              "",
		"build/CMakeCache.txt":      "",
		"build/config.h":            "",
		"tool/pyvenv.cfg":           "",
		"tool/.gitignore":           "*",
		"tool/bin/activate_this.py": "",
		"tool/lib/python3/x.py":     "",
		"tool/main.py":              "",
		"tool/pkg/schema.sql":       "",
		"tool/lib/helper.py":        "",
	})
	must(0, os.Truncate(f.Dir+"/big", maxNewFile+1))
	f.tracker.Wrote("out/typed.js")
	for range 2 {
		f.lacks(
			"git~1/ bad_name*",
			"tool/lib/helper.py tool_folder*",
			"tool/main.py tool_folder*",
			"tool/pkg/schema.sql tool_folder*",
			"big too_large",
			"build/ tool_folder",
			"gen made_by_setup",
			"out/typed.js ignored",
			"testdata/a.elf compiled",
			"testdata/old.pyc ignored",
		)
	}
	for _, name := range []string{"git~1", "tool/pyvenv.cfg", "tool/.gitignore", "big", "out"} {
		must(0, os.RemoveAll(f.Dir+"/"+name))
	}
	f.Write(map[string]string{".gitignore": "build/\n!a.elf\n!old.pyc\n", "gen": "by setup"})
	if tree := f.lacks(); !tree.Has("tool/main.py") || !tree.Has("testdata/a.elf") {
		t.Errorf("got %q", tree.Files.Paths())
	}
}

func TestEditsInASubmoduleAreNamed(t *testing.T) {
	f := start(t, map[string]string{"a": ""}, nil)
	f.Write(map[string]string{"lib/edited": "old", "lib/deleted": "", "lib/.gitignore": "*.log"})
	tree := &git.Tree{ID: f.base.Tree, Files: git.Files{"lib": {Mode: git.Gitlink, ID: f.base.Commit}}}
	f.tracker = must(Track(f.Dir, f.tracker.blobs, tree, tree, nil))
	f.Write(map[string]string{"lib/edited": "new", "lib/new.c": "", "lib/new.o": "", "lib/run.log": ""})
	must(0, os.Remove(f.Dir+"/lib/deleted"))
	f.lacks("lib/deleted submodule*", "lib/edited submodule*", "lib/new.c submodule*", "lib/new.o submodule")
	f.Write(map[string]string{"lib/edited": "old", "lib/deleted": ""})
	f.Write(map[string]string{"lib/VERSION": "2\n", "lib/new.d": "new.o: new.c\n"})
	f.lacks("lib/VERSION submodule*", "lib/new.c submodule*", "lib/new.d submodule", "lib/new.o submodule")
}

func TestNothingNewIsTakenUnderAFilterThatMayEncrypt(t *testing.T) {
	f := start(t, map[string]string{
		".gitattributes": "[attr]locked filter=git-crypt\nsecrets/** locked\nsecrets/README " +
			"!filter\n*.bin filter=lfs\n*.c filter=unknown\n",
		"secrets/old":   "cipher 1",
		"secrets/moved": "cipher 2",
	}, nil)
	must(
		0,
		f.tracker.Guard(t.Context(), contracts.Filters{Configured: []string{"mine"}, Attributes: "*.env filter=mine\n"}),
	)
	f.Git("mv", "secrets/moved", "secrets/here")
	f.Write(
		map[string]string{
			"secrets/old":    "plain",
			"secrets/é new":  "plain",
			"secrets/README": "a",
			"a.bin":          "b",
			"a.c":            "c",
			"a.env":          "plain",
			"a.key":          "d",
		},
	)
	tree := f.lacks("a.env filtered*", "secrets/old filtered*", "secrets/é new filtered*")
	if got := strings.Join(
		tree.Files.Paths(),
		" ",
	); got != ".gitattributes a.bin a.c a.key secrets/README secrets/here secrets/old" {
		t.Errorf("got %s", got)
	}
	f.Write(map[string]string{".gitattributes": "*.key filter=sops\n"})
	tree = f.lacks("a.env filtered*", "a.key filtered*", "secrets/old filtered*", "secrets/é new filtered*")
	if tree.Has("a.key") || must(tree.Read(t.Context(), "secrets/old")) != "cipher 1" {
		t.Errorf("got %q", tree.Files.Paths())
	}
	exposed := must(git.Unguarded(t.Context(), f.tracker.originTree, tree, contracts.Filters{}))
	if strings.Join(exposed, " ") != "secrets/old" {
		t.Errorf("the filter was taken off %q", exposed)
	}
	f.Git("checkout", ".gitattributes")
	tree = f.lacks("a.env filtered*", "secrets/old filtered*", "secrets/é new filtered*")
	if !tree.Has("a.key") {
		t.Error("a.key stays out")
	}
}

func TestSourceInAToolsFolderIsKnownWithoutItsExtension(t *testing.T) {
	f := start(t, map[string]string{"a": ""}, nil)
	f.Write(map[string]string{
		"env/pyvenv.cfg":       "",
		"env/.gitignore":       "*",
		"env/.tox-info.json":   "{}",
		"env/pip.conf":         "[global]",
		"env/log/1-pip.log":    "installed",
		"env/release":          "#!/bin/sh",
		"env/requirements.txt": "flask",
		"env/bin/helper.py":    "x = 1",
		"env/bin/jp.py":        "x = 1",
		"out/CACHEDIR.TAG":     "",
		"out/debug/made.rs":    "",
		"out/src/pkg/a.py":     "",

		"env/lib/python3.12/site-packages/jp-1.dist-info/RECORD": "../../../bin/jp.py,sha256=a,5\n",
	})
	f.lacks(
		"env/bin/helper.py tool_folder*",
		"env/release tool_folder*",
		"env/requirements.txt tool_folder*",
		"out/src/pkg/a.py tool_folder*",
		"out/ tool_folder",
	)
}

func TestAPlainFileCannotMoveUnderAFilter(t *testing.T) {
	f := start(t, map[string]string{".gitattributes": "secrets/** filter=git-crypt\n", "keys": "plain"}, nil)
	must(0, f.tracker.Guard(t.Context(), contracts.Filters{}))
	f.Write(map[string]string{"secrets/keys": "plain"})
	f.lacks("secrets/keys filtered*")
}
