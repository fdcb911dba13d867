package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/text/lazy"
)

// A copy of a project's dependencies takes seconds to make and to delete, and one verdict needs several. So where it
// can, a checkout lies over what setup made and over the build caches, and holds only what it changes.

// mayLayer reports whether a checkout can have layers. A submodule, which is updated in place, rules them out.
func (w *Workspace) mayLayer(ctx context.Context, now *git.Tree) bool {
	isSubmodule := func(name string) bool { return now.Files[name].Mode == git.Gitlink }
	return w.onlyCommands && !w.pool.copying.Load() && !slices.ContainsFunc(now.Files.Paths(), isSubmodule) &&
		w.pool.Sandbox.TakesLayers(ctx, w.pool.Dir)
}

// ErrNeedsCopies means that a command failed for running on layers. The pool's later checkouts have none.
var ErrNeedsCopies = errors.New("a command cannot run on an overlay")

// crossDevice is how programs say that they could not rename a folder which lies in a layer.
var crossDevice = lazy.Regexp(`(?i)cross-device|CrossesDevices|\bEXDEV\b`)

// Blame returns ErrNeedsCopies if what a command printed may be the fault of the checkout's layers.
func (w *Workspace) Blame(output string) error {
	if w.spec.Layers == nil || !crossDevice.MatchString(output) {
		return nil
	}
	w.pool.copying.Store(true)
	return ErrNeedsCopies
}

// layOver puts a folder that is laid out as a slot beneath the checkout. It must not change until that is closed.
func (w *Workspace) layOver(dir string) {
	w.spec.Layers = append(w.spec.Layers, dir)
	w.Host.Layers = w.spec.Layers
}

// uncover deletes what a new home has in the place of something beneath it, so that the latter shows.
func uncover(home, beneath string) error {
	under, err := os.OpenRoot(beneath)
	if err != nil {
		return err
	}
	defer under.Close()
	return fs.WalkDir(os.DirFS(home), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if there, missing := under.Lstat(name); missing != nil || there.IsDir() && d.IsDir() {
			return nil //nolint:nilerr // Nothing is covered.
		}
		if err := os.RemoveAll(filepath.Join(home, name)); err != nil || !d.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}
