package runner

import (
	"errors"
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

// beginEdits waits for runners of the same kind that were started beside this one, as a monorepo's are, since they edit
// the same files. From then on a request to stop goes to the runner, so that the edits are still undone.
func (c *call) beginEdits() {
	if c.signals != nil {
		return
	}
	// With no shims on PATH, this runner may have been started by a test of the one whose turn it is.
	if slices.Contains(filepath.SplitList(os.Getenv("PATH")), c.Kit+"/bin") {
		c.turn = flock.New(filepath.Join(c.Out, c.name+".turn"))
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

// placeLate writes the files that were held back until a runner starts.
func (c *call) placeLate() {
	for name, content := range c.Late {
		// A file that cannot be written stays as it was, and then shows nothing.
		_ = os.WriteFile(filepath.Join(c.Root, name), content, 0o644)
	}
}

// sources returns the repository's own files whose relative path is wanted.
func (c *call) sources(wanted func(string) bool) (paths []string) {
	_ = filepath.WalkDir(c.Root, func(path string, d fs.DirEntry, _ error) error { // What cannot be read gets no planted test.
		switch rel := strings.TrimPrefix(path, c.Root+"/"); {
		case d == nil || path == c.Root:
		case d.IsDir() && (d.Name()[0] == '.' || slices.Contains([]string{"node_modules", "vendor", "target", "venv", "testdata", "fixtures"}, d.Name())):
			return fs.SkipDir
		case d.Type().IsRegular() && wanted(rel):
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// rewrite changes a file for as long as the runner runs, so that a linter before or after it sees the original.
func (c *call) rewrite(path string, change func(string) string) bool {
	c.beginEdits()
	info, err := os.Stat(path)
	old, _ := os.ReadFile(path)
	changed := change(string(old))
	if err != nil || changed == string(old) || os.WriteFile(path, []byte(changed), 0) != nil {
		return false
	}
	c.undo = append(c.undo, func() {
		if now, _ := os.ReadFile(path); string(now) == changed { // Otherwise the run changed it, and the gate must see that.
			_ = errors.Join(os.WriteFile(path, old, 0), os.Chtimes(path, time.Time{}, info.ModTime()))
		}
	})
	return true
}
