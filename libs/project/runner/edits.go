package runner

import (
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// edits are the changes to a repository that last only while a runner runs.
type edits struct {
	undo []func()
	// turn is held, and signals are caught, from the first edit until the process ends.
	turn      *flock.Flock
	signals   chan os.Signal
	stoppedBy atomic.Int32
}

// BeginEdits waits for runners of the same kind that were started beside this one, as a monorepo's are, since they edit
// the same files. From then on a request to stop goes to the runner, so that the edits are still undone.
func (c *Call) BeginEdits() {
	if c.signals != nil {
		return
	}
	// With no shims on PATH, this runner may have been started by a test of the one whose turn it is.
	if slices.Contains(filepath.SplitList(os.Getenv("PATH")), c.Kit+"/bin") {
		c.turn = flock.New(filepath.Join(c.Out, c.Name+".turn"))
		_ = c.turn.Lock() // Without it files may be left rewritten, which the gate notices.
	}
	c.signals = make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		if !signal.Ignored(s) {
			signal.Notify(c.signals, s)
		}
	}
}

func (e *edits) passSignals(runner *os.Process) {
	for s := range e.signals {
		e.stoppedBy.Store(int32(s.(syscall.Signal)))
		_ = runner.Signal(s) // It may have ended.
	}
}

// UndoEdits puts back what Create and Rewrite have changed. That happens anyway when the call ends.
func (e *edits) UndoEdits() {
	for _, undo := range e.undo {
		undo()
	}
	e.undo = nil
}

// PlaceLate writes the files that were held back until a runner starts.
func (c *Call) PlaceLate() {
	for name, content := range c.Late {
		// A file that cannot be written stays as it was, and then shows nothing.
		_ = os.WriteFile(filepath.Join(c.Root, name), content, 0o644)
	}
}

// Sources returns the repository's own files whose relative path is wanted. What cannot be read is left out.
func (c *Call) Sources(wanted func(string) bool) (paths []string) {
	skipped := append([]string{"testdata", "fixtures"}, c.Foreign...)
	_ = filepath.WalkDir(c.Root, func(path string, d fs.DirEntry, _ error) error {
		switch {
		case d == nil || path == c.Root:
		case d.IsDir() && (d.Name()[0] == '.' || slices.Contains(skipped, d.Name())):
			return fs.SkipDir
		case d.Type().IsRegular() && wanted(strings.TrimPrefix(path, c.Root+"/")):
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// Create writes a file for as long as the runner runs. It is then removed, with the files that are built from it.
func (c *Call) Create(path, content string, built ...string) bool {
	c.BeginEdits()
	c.undo = append(c.undo, func() {
		for _, file := range append(built, path) {
			os.Remove(file)
		}
	})
	return os.WriteFile(path, []byte(content), 0o644) == nil
}

// Rewrite changes a file for as long as the runner runs, so that a linter before or after it sees the original.
func (c *Call) Rewrite(path string, change func(string) string) bool {
	c.BeginEdits()
	info, err := os.Stat(path)
	old, _ := os.ReadFile(path)
	changed := change(string(old))
	if err != nil || changed == string(old) || os.WriteFile(path, []byte(changed), 0) != nil {
		return false
	}
	c.undo = append(c.undo, func() {
		if now, _ := os.ReadFile(path); string(now) == changed { // Otherwise the run changed it, and the gate must see that.
			_ = os.WriteFile(path, old, 0)
			_ = os.Chtimes(path, time.Time{}, info.ModTime())
		}
	})
	return true
}
