package snapshot

import (
	"context"
	"maps"
	"os"
	"path/filepath"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
)

// filters knows the paths that the user's git would put through a filter such as git-crypt. A snapshot cannot run
// that, so it takes no new content there. The origin's attributes count, and so do the workspace's own.
type filters struct {
	own contracts.Filters
	// files holds the workspace's attribute files as edited reads them, and names all that a scan has come across.
	files map[string]string
	names map[string]bool

	origin, edited *git.Guard
	stored         map[string]bool
	covers         map[string]bool
}

// Guard keeps what the user's git would filter out of snapshots. It must be called before the first.
func (t *Tracker) Guard(ctx context.Context, own contracts.Filters) (err error) {
	t.filters.own = own
	t.filters.origin, err = t.originTree.Guard(ctx, filepath.Dir(t.dir), own)
	return err
}

// filtered reports whether a file's new content must stay out. What the origin has encrypted may move.
func (t *Tracker) filtered(ctx context.Context, name string, f git.Entry) (bool, error) {
	x := &t.filters
	if x.origin == nil && x.edited == nil || !f.IsRegular() {
		return false, nil
	}
	if x.stored == nil {
		stored, err := x.origin.Ciphertexts(ctx, t.originTree)
		if err != nil {
			return false, err
		}
		x.stored = stored
	}
	if x.stored[f.ID] {
		return false, nil
	}
	if covered, known := x.covers[name]; known {
		return covered, nil
	}
	for _, guard := range []*git.Guard{x.origin, x.edited} {
		covered, err := guard.Covered(ctx, []string{name})
		if err != nil {
			return false, err
		}
		x.covers[name] = x.covers[name] || covered != nil
	}
	return x.covers[name], nil
}

// readAttributes follows the workspace's edits to its attributes, and reports whether every file must be judged again.
func (t *Tracker) readAttributes(ctx context.Context, root *os.Root) (again bool, err error) {
	x, files, edited := &t.filters, map[string]string{}, false
	for name := range x.names {
		if f := t.index.Get(name); f.IsRegular() {
			files[name] = string(head(root, name, maxIgnoreFile))
			edited = edited || f != t.origin[name]
		}
	}
	if !edited {
		files = nil
	}
	if maps.Equal(files, x.files) {
		return false, nil
	}
	had := x.edited != nil
	x.edited.Close()
	x.files, x.covers = files, map[string]bool{}
	x.edited, err = git.NewGuard(ctx, filepath.Dir(t.dir), x.own, files)
	if err != nil || !had && x.edited == nil {
		return false, err
	}
	maps.DeleteFunc(t.seen, func(name string, s seenFile) bool { return s.file != t.origin[name] })
	return true, nil
}
