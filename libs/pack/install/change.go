package install

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/graph"
)

// Shelf is a library's folder on disk.
type Shelf string

// Folder lists the shelf.
func (s Shelf) Folder() folder.Folder { return folder.Disk(s.Path(), skill.Depth) }

// Path returns the packs folder, or a pack's in it.
func (s Shelf) Path(name ...string) string {
	return filepath.Join(string(s), Dir, filepath.Join(name...))
}

// Put is a pack to install. Without an entry for the lock, it becomes the user's own source.
type Put struct {
	*pack.Pack
	Locked *Locked
}

// Change is what to do to a shelf.
type Change struct {
	Put    []Put
	Remove []string
}

// ErrMoved means that another process changed the shelf first.
var ErrMoved = errors.New("the installed packs changed meanwhile")

// Apply makes a change that was planned on a listing. It builds the new packs folder, lock included,
// outside the library, and swaps the two in one step, so that a crash leaves the old state or the new.
func (s Shelf) Apply(ctx context.Context, planned folder.Folder, c Change) error {
	if err := os.MkdirAll(string(s), 0o755); err != nil {
		return err
	}
	library, err := filepath.EvalSymlinks(string(s))
	if err != nil {
		return err
	}
	guard := flock.New(library, flock.SetFlag(os.O_RDONLY))
	if _, err := guard.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer guard.Close()
	if !slices.Equal(s.Folder().Files, planned.Files) {
		return ErrMoved
	}
	live, stage := filepath.Join(library, Dir), filepath.Join(filepath.Dir(library), ".packs-staging")
	if target, err := filepath.EvalSymlinks(live); err == nil && target != live {
		live, stage = target, filepath.Join(filepath.Dir(target), ".packs-staging")
	}
	if err := disk.Remove(stage); err != nil {
		return err
	}
	defer func() { _ = disk.Remove(stage) }()
	if err := c.build(live, stage, planned); err != nil {
		return err
	}
	return disk.Swap(stage, live)
}

func (c Change) build(live, stage string, now folder.Folder) error {
	locked, err := readLock(now)
	if err != nil {
		return err
	}
	replaced := append([]string{LockFile}, c.Remove...)
	for _, name := range c.Remove {
		delete(locked, name)
	}
	files := map[string]pack.File{}
	// A file that git changed or left out would break a signature.
	ignore := "!*\n" + strings.Join(pack.Litter, "\n") + "\n"
	for name, content := range map[string]string{".gitattributes": "* -text\n", ".gitignore": ignore} {
		if !now.Has(name) {
			files[name] = pack.File{Content: []byte(content)}
		}
	}
	for _, put := range c.Put {
		replaced = append(replaced, put.Name)
		if put.Locked != nil {
			locked[put.Name] = *put.Locked
		}
		for _, f := range put.Files {
			files[put.Name+"/"+f.Name] = f
		}
	}
	l := lock{lockVersion, []Locked{}}
	for _, name := range graph.Names(locked) {
		l.Packs = append(l.Packs, locked[name])
	}
	data, _ := json.MarshalIndent(l, "", "  ") // Strings encode.
	files[LockFile] = pack.File{Content: append(data, '\n')}
	if err := carryOver(live, stage, replaced); err != nil {
		return err
	}
	for name, f := range files {
		if err := f.Write(filepath.Join(stage, name)); err != nil {
			return err
		}
	}
	return disk.SyncTree(stage)
}

// carryOver links into the new folder all of the old that stays.
func carryOver(live, stage string, except []string) error {
	if _, err := os.Stat(live); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return filepath.WalkDir(live, func(from string, d fs.DirEntry, err error) error {
		name, _ := filepath.Rel(live, from)
		switch to := filepath.Join(stage, name); {
		case err != nil:
			return err
		case slices.Contains(except, name) && d.IsDir():
			return fs.SkipDir
		case slices.Contains(except, name):
			return nil
		case d.IsDir():
			return os.Mkdir(to, 0o755)
		case d.Type().IsRegular() && os.Link(from, to) == nil:
			return nil
		}
		return disk.Copy(live, stage, name)
	})
}
