package snapshot

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/testenv"
)

type fixture struct {
	testenv.Repo
	tracker *Tracker
	mirror  *git.Mirror
	base    contracts.Snapshot
	packs   []contracts.Digest
	tree    string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, files, bySetup map[string]string) *fixture {
	f := &fixture{Repo: testenv.NewRepo(t, files)}
	blobs := blob.Store{Backend: blob.Dir(t.TempDir())}
	repo := must(git.Open(t.Context(), f.Dir, f.Env))
	f.base = must(repo.Export(t.Context(), blobs, must(repo.Resolve(t.Context(), "HEAD")), ""))
	f.packs = []contracts.Digest{f.base.Pack}
	f.mirror = must(git.NewMirror(t.TempDir(), blobs, contracts.Spec{Base: f.base}))
	tree := must(repo.Tree(t.Context(), f.base.Tree))
	f.Write(bySetup)
	var supplied []string
	for name := range bySetup {
		supplied = append(supplied, name)
	}
	f.tracker = must(Track(f.Dir, blobs, tree, tree, supplied))
	return f
}

// take returns the snapshot's tree, read back from the packs alone.
func (f *fixture) take() *git.Tree {
	if f.tracker.top != nil {
		f.tracker.sweepAt = time.Now().Add(time.Hour) // With a watcher, only what it reports is seen.
	}
	s := must(
		f.tracker.Take(f.Context(),
			git.Commit{Parent: f.base.Commit, Author: "A <a@example.com>", Message: "Step", Time: time.Now()}, false),
	).Snapshot
	if s != nil {
		f.packs, f.tree = append(f.packs, s.Pack), s.Tree
	}
	if err := f.mirror.Load(f.Context(), f.packs); err != nil {
		f.Fatal(err)
	}
	tree := must(f.mirror.Tree(f.Context(), cmp.Or(f.tree, f.base.Tree)))
	must(tree.ReadAll(f.Context(), tree.Files.Paths()))
	return tree
}

func TestSnapshotsAgreeWithGit(t *testing.T) {
	names := []string{"a", "a.b", "a0", "a b", "b.log", "keep.log", "build", "Z", "é", "#x", "{a}"}
	patterns := []string{
		"*.log", "!keep.log", "/build", "build/", "a/**", "**/a0", "a/*/Z", "!a", "a?b", "[A-Z]", `\#x`, "{a}", "*",
		"!*/", "a b  ", "# a", "!/a/a.b",
	}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		pick := func(from []string) string { return from[random.IntN(len(from))] }
		f := start(t, map[string]string{"b.log": "tracked", "build/a": "tracked"}, nil)
		if seed%4 > 0 {
			f.tracker.watcher = newWatcher()
			defer f.tracker.Close()
		}
		for step := range 10 {
			for range 6 {
				path := filepath.Join(f.Dir, pick(names), pick(append(names, "", "", "")), pick([]string{"", "", pick(names)}))
				_ = os.MkdirAll(filepath.Dir(path), 0o755) // Some of these clash with what is there, which is as good a case.
				switch random.IntN(10) {
				case 0:
					_ = os.RemoveAll(path)
				case 1:
					_ = os.Symlink("../nowhere", path)
				case 2:
					_ = os.Chmod(path, 0o755)
				case 4:
					from := pick(names)
					tracked := map[string]string{"b.log": "b.log", "build": "build/a"}[from]
					if tracked != "" { // Moved as it is, it would stay tracked.
						_ = os.WriteFile(filepath.Join(f.Dir, tracked), []byte("edited"), 0o644)
					}
					_ = os.Rename(filepath.Join(f.Dir, from), path)
				case 3:
					_ = os.WriteFile(filepath.Join(filepath.Dir(path), ".gitignore"),
						[]byte(pick(patterns)+"\n"+pick(patterns)+"\n"+pick(patterns)), 0o644)
				default:
					_ = os.WriteFile(path, []byte(strings.Repeat(fmt.Sprint(random.IntN(3)), random.IntN(40))), 0o644)
				}
			}
			f.Git("read-tree", "HEAD")
			f.Git("add", "-A")
			if got := f.take(); got.ID != f.Git("write-tree") {
				t.Fatalf("seed %d, step %d: r1 has\n%s\ngit has\n%s", seed, step, strings.Join(got.Files.Paths(), "\n"),
					f.Git("ls-files"))
			}
		}
	}
}

func TestOutputStaysOut(t *testing.T) {
	f := start(t, map[string]string{"lock": "old", "tool": "\x7fELF tracked"},
		map[string]string{"lock": "by setup", "generated": "by setup"})
	f.Write(map[string]string{
		"new.py": "", "tool": "\x7fELF rebuilt", "app": "\x7fELF", "__pycache__/a.pyc": "", "node_modules/x/i.js": "",
		"target/CACHEDIR.TAG": "",
		"target/debug/x":      "", "env/pyvenv.cfg": "", "sub/.GIT/config": "", "sub/git~1/x": "",
	})
	if err := syscall.Mkfifo(f.Dir+"/pipe", 0o644); err != nil {
		t.Fatal(err)
	}
	tree := f.take()
	got := strings.Join(tree.Files.Paths(), " ")
	if got != "lock new.py tool" || must(tree.Read(t.Context(), "lock")) != "old" {
		t.Errorf("got %s", got)
	}
	f.Write(map[string]string{"lock": "by the agent"})
	if got := must(f.take().Read(t.Context(), "lock")); got != "by the agent" {
		t.Errorf("lock holds %q", got)
	}
}

func TestACompiledFileIsTakenOnlyByItsName(t *testing.T) {
	f := start(t, map[string]string{"a": ""}, nil)
	f.Write(map[string]string{"sample.elf": "\x7fELF", "main.o": "\x7fELF"})
	f.take()
	f.Write(map[string]string{".gitignore": "!*.*\n!sample.elf\n"})
	if got := strings.Join(f.take().Files.Paths(), " "); got != ".gitignore a sample.elf" {
		t.Errorf("got %s", got)
	}
}

func TestTrackedOutputIsKeptWhenItIsMoved(t *testing.T) {
	f := start(t,
		map[string]string{
			".gitignore": "*.log", "a/run.log": "fixture", "a/tool": "\x7fELF", "a/node_modules/x/i.js": "fixture",
		},
		nil)
	f.Git("mv", "a", "b")
	f.Write(map[string]string{"run.log": "output", "b/node_modules/x/new.js": "", "node_modules/x/i.js": "installed"})
	for _, edit := range []string{"fixture", "edited"} {
		f.Write(map[string]string{"b/run.log": edit})
		tree := f.take()
		got := strings.Join(tree.Files.Paths(), " ")
		if got != ".gitignore b/node_modules/x/i.js b/run.log b/tool" || must(tree.Read(t.Context(), "b/run.log")) != edit {
			t.Errorf("got %s", got)
		}
	}
}

func TestEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	f := start(t, map[string]string{"a": "1"}, nil)
	path := filepath.Join(f.Dir, "a")
	testenv.Eventually(t, "the file is old enough to be cached",
		func() bool { f.take(); return f.tracker.seen["a"].stamp != Stamp{} })
	before := must(os.Stat(path)).ModTime()
	f.Write(map[string]string{"a": "2"})
	if err := os.Chtimes(path, before, before); err != nil {
		t.Fatal(err)
	}
	if got := must(f.take().Read(t.Context(), "a")); got != "2" {
		t.Errorf("a holds %q", got)
	}
}

func FuzzIgnore(f *testing.F) {
	f.Add("*.log\n!keep.log\n/build/\n**/a[!b]?\\ \n# note", "src/keep.log")
	f.Fuzz(func(t *testing.T, content, name string) {
		own := rules(nil).with("sub/", content)
		own.ignores("sub/"+name, true)
		name = "sub/" + name + "x"
		if !own.with("sub/", "*").ignores(name, false) || own.with("sub/", "!*").ignores(name, false) {
			t.Errorf("the last rule does not decide %q", name)
		}
	})
}
