package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/services/internal/workspace/snapshot"
)

// preparation is what setup left behind.
type preparation struct {
	// Made holds the new paths, and the tracked files that were changed, each with what the tree had there.
	// A new folder counts as one, unless it is among the Folders that work can be added to.
	Made      git.Files
	Folders   []string
	From      inputs
	OwnCaches bool
	// Bound lists the files that name Slot, where setup ran, if commands see such paths.
	Slot  string
	Bound []string

	// dir is empty if there was nothing to set up, and lock is held if it is in the cache.
	dir  string
	lock *flock.Flock
	// failure is that of a detected setup, which the mission goes on without.
	failure *SetupError
	// unjudged is true if it ran on an agent's own files, so that no verifier may use it. One that is private holds a
	// credential.
	unjudged, private bool
}

// gather moves what setup made out of its slot.
func (p *Pool) gather(w *Workspace, tree *git.Tree, before map[string]fs.FileInfo) (prep *preparation, err error) {
	prep = &preparation{Made: git.Files{}, OwnCaches: w.mode.OwnCaches}
	after, err := survey(w.Host.Work, func(name string) bool {
		if before[name] != nil && before[name].IsDir() {
			return true
		}
		amongOwn := before[strings.Split(name, "/")[0]] != nil
		if tree.Files[filepath.Dir(name)].Mode == git.Gitlink || !takesWork(w.Root, name, amongOwn) {
			return false
		}
		prep.Folders = append(prep.Folders, name)
		return true
	})
	if err != nil {
		return nil, err
	}
	if prep.dir, err = os.MkdirTemp(p.Dir, "setup-"); err != nil {
		return nil, err
	}
	kept := sandbox.LayoutAt(prep.dir)
	errs := []error{os.Rename(w.Host.Home, kept.Home)}
	for name, info := range after {
		old, existed := before[name]
		edited := existed && !info.IsDir() && git.StatOf(info) != git.StatOf(old)
		if (!existed || edited) && !slices.Contains(prep.Folders, name) && !slices.Contains(p.Grants.Paths(), name) {
			to := filepath.Join(kept.Work, name)
			prep.Made[name] = tree.Files[name]
			errs = append(errs, os.MkdirAll(filepath.Dir(to), 0o755), os.Rename(filepath.Join(w.Host.Work, name), to))
		}
	}
	root, err := os.OpenRoot(prep.dir)
	if err = errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	defer root.Close()
	if w.Inside.Work == w.Host.Work {
		prep.Slot = w.spec.Root + "/"
	}
	// These leave the home, of which each checkout gets a copy.
	for _, cache := range ecosystems.All().Folders.SharedCaches {
		if info, err := root.Lstat("home/" + cache.Dir); err == nil && info.IsDir() {
			if err := root.Rename("home/"+cache.Dir, cache.Variable); err != nil {
				return nil, err
			}
		}
	}
	return prep, prep.redact(root, secret.HoldAll(p.Grants.SetupSecrets), p.Grants.Held())
}

// maxShared is the most that a new folder can hold, and still be supplied file by file.
const maxShared = 2000

// takesWork reports whether a change may add files to a folder that setup made. One that may hold an installed tool
// stays closed, since a file beside a program can change what that does. Code counts as generated only if it is among
// the project's own folders.
func takesWork(root *os.Root, name string, amongOwn bool) bool {
	entries, open := 0, !snapshot.LeavesOut(root, name)
	err := fs.WalkDir(root.FS(), name, func(inner string, d fs.DirEntry, err error) error {
		if err != nil || !open {
			return cmp.Or(err, fs.SkipAll)
		}
		if d.IsDir() && snapshot.LeavesOut(root, inner) {
			return fs.SkipDir
		}
		info, err := d.Info()
		entries++
		switch {
		case err != nil:
		case entries > maxShared, d.Name() == ".git", ecosystems.All().Folders.InstallRecords.Match(inner):
			open = false
		case d.IsDir():
			open = info.Mode()&0o200 != 0 // Its files are moved out one by one.
		default:
			open = info.Mode()&0o111 == 0 && (amongOwn || !harness.IsCode(inner))
		}
		return err
	})
	return err == nil && open
}

// survey lists a checkout, and looks inside the folders that it is told to enter.
func survey(dir string, enter func(name string) bool) (map[string]fs.FileInfo, error) {
	found := map[string]fs.FileInfo{}
	return found, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		if err != nil || path == dir {
			return err
		}
		if name != ".git" {
			if found[name], err = d.Info(); err != nil {
				return err
			}
		}
		if d.IsDir() && (d.Name() == ".git" || !enter(name)) {
			return fs.SkipDir
		}
		return nil
	})
}

// redact takes setup's own secrets out of what it made, and notes where another credential or the slot's path is.
func (prep *preparation) redact(root *os.Root, own, all secret.Held) error {
	if !all.Any() && prep.Slot == "" {
		return nil
	}
	return fs.WalkDir(root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		content := project.TextOf(root, name)
		if own.Added(nil, content) {
			content = own.Redact(content)
			err = project.Rewrite(root, name, func(string) string { return string(content) })
		}
		prep.private = prep.private || all.Added(nil, content)
		if prep.Slot != "" && bytes.Contains(content, []byte(prep.Slot)) && !bytes.Contains(content, []byte{0}) {
			prep.Bound = append(prep.Bound, name)
		}
		return err
	})
}

// supply puts what setup made in a checkout of a tree, and lists it. What
// setup added replaces anything that the tree has there, so a change cannot
// swap out an installed test runner. A tracked file that both changed stays the tree's.
func (prep *preparation) supply(
	ctx context.Context, w *Workspace, setUp, now *git.Tree,
) (supplied []string, err error) {
	if prep.dir == "" {
		return nil, nil
	}
	from := sandbox.LayoutAt(prep.dir)
	slot, err := os.OpenRoot(w.spec.Root)
	if err != nil {
		return nil, err
	}
	defer slot.Close()
	for _, name := range prep.Folders { // The outer ones come first.
		if blocked(now, name) {
			continue
		}
		if now.Has(name) {
			now = &git.Tree{Files: maps.Clone(now.Files)}
			delete(now.Files, name)
			err = errors.Join(err, slot.RemoveAll("work/"+name))
		}
		err = errors.Join(err, slot.MkdirAll("work/"+name, 0o755))
	}
	supplied = prep.fitting(setUp, now)
	layered := len(supplied) == len(prep.Made) && w.mayLayer(ctx, now)
	for _, name := range supplied {
		err = errors.Join(err, slot.RemoveAll("work/"+name))
		if !layered || now.Has(name) {
			err = errors.Join(err, disk.Copy(from.Work, w.Host.Work, name))
		}
	}
	for _, cache := range ecosystems.All().Folders.SharedCaches {
		for _, dir := range project.Glob(prep.dir, cache.Variable) {
			w.spec.ReadOnly = append(slices.Clip(w.spec.ReadOnly), dir)
			w.spec.Env = append(w.spec.Env, cache.Variable+"="+dir)
		}
	}
	if layered {
		w.layOver(prep.dir)
		return supplied, errors.Join(err, uncover(w.Host.Home, from.Home))
	}
	errs := []error{err, disk.Copy(from.Home, w.Host.Home, ".")}
	for _, name := range prep.Bound {
		errs = append(errs, project.Rewrite(slot, name, strings.NewReplacer(prep.Slot, w.spec.Root+"/").Replace))
	}
	return supplied, errors.Join(errs...)
}

// fitting lists what setup made that has a place in a tree, given the one that it ran on.
func (prep *preparation) fitting(setUp, now *git.Tree) []string {
	return slices.DeleteFunc(prep.Made.Paths(), func(name string) bool {
		tracked, dir := prep.Made[name], filepath.Dir(name)
		dissolved := setUp.Files[dir].Mode == git.Gitlink && now.Files[dir].Mode != git.Gitlink
		return tracked.ID != "" && tracked != now.Files[name] || dissolved || blocked(now, name)
	})
}

// blocked reports whether the tree has a file or a link where name needs a directory.
func blocked(tree *git.Tree, name string) bool {
	return slices.ContainsFunc(git.Parents(name), func(dir string) bool {
		return tree.Has(dir) && tree.Files[dir].Mode != git.Gitlink
	})
}
