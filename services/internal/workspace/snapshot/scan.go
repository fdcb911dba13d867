package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/harness"
)

// scan is one pass over the directory.
type scan struct {
	*Tracker
	pack  *git.Builder
	start time.Time
	// lost is true once a path of the origin has gone, which may have been moved.
	lost bool
}

const (
	maxIgnoreFile = 1 << 20
	maxPath       = 3000
)

// walk visits all of a directory. One that cannot be read just now keeps what it held.
func (s *scan) walk(ctx context.Context, dir *os.Root, f *folder) error {
	entries, err := s.list(dir, f)
	if err != nil {
		s.retry(f.prefix, f.ignored, err)
		return context.Cause(ctx)
	}
	if !f.ignored && f.prefix != "" && !s.originDirs[strings.TrimSuffix(f.prefix, "/")] && isOutputDir(entries) {
		f.ignored = true
		s.omitToolFolder(dir, f, entries)
	}
	if content := head(dir, ".gitignore", maxIgnoreFile); len(content) > 0 {
		f.ignore = f.ignore.with(f.prefix, string(content))
	}
	present := make(map[string]bool, len(entries))
	for _, e := range entries {
		present[e.Name()] = true
		if err := s.entry(ctx, dir, f, e.Name(), e.IsDir()); err != nil {
			return err
		}
	}
	for _, base := range s.index.Names(f.prefix) {
		if !present[base] {
			s.drop(f.prefix + base)
		}
	}
	return context.Cause(ctx)
}

// retry leaves to the next scan a path that cannot be read just now. A folder's ends in a slash.
func (s *scan) retry(name string, ignored bool, cause error) {
	s.again[strings.TrimSuffix(name, "/")] = true
	if errors.Is(cause, fs.ErrPermission) && !ignored {
		wasTracked := s.origin[name].ID != "" || s.originDirs[strings.TrimSuffix(name, "/")]
		s.omit(name, contracts.OmittedUnreadable, wasTracked || isSource(name))
	}
}

// list starts to watch a directory before it reads it, so that no change falls between the two.
func (s *scan) list(dir *os.Root, f *folder) ([]fs.DirEntry, error) {
	file, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s.watcher.add(file, f)
	entries, err := file.ReadDir(0)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// entry visits one name in a directory.
func (s *scan) entry(ctx context.Context, dir *os.Root, in *folder, base string, isDir bool) (err error) {
	name, f := in.prefix+base, git.Entry{}
	tracked := s.origin[name].ID != "" || s.originDirs[name] || s.moved(dir, base, name, isDir)
	left := in.ignored || (!tracked || isDir) && in.ignore.ignores(name, isDir)
	// Only a dissolved submodule is entered.
	supplied := s.supplied[name] && s.origin[strings.TrimSuffix(in.prefix, "/")].Mode != git.Gitlink
	delete(in.below, base)
	switch {
	case !tracked && (left || supplied || spellsGit(base) || len(name) > maxPath):
		s.skipped(in, base, isDir)
	case isDir && s.origin[name].Mode == git.Gitlink && !s.dissolved(ctx, name):
		f = s.origin[name]
	case isDir:
		return s.enter(ctx, dir, in, base, left)
	default:
		f, err = s.visit(ctx, dir, base, name, tracked, in.ignore)
	}
	if f == (git.Entry{}) {
		s.drop(name)
	} else {
		s.index.Set(name, f)
	}
	return err
}

// dissolved reports whether a submodule has been struck from .gitmodules, so that its files are the repository's own.
func (s *scan) dissolved(ctx context.Context, name string) bool {
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return false
	}
	defer root.Close()
	if git.Lists(string(head(root, git.Modules, maxIgnoreFile)), name) {
		return false
	}
	before, _ := s.originTree.Read(ctx, git.Modules) // A repository may have a gitlink and no such file.
	return git.Lists(before, name)
}

func (s *scan) enter(ctx context.Context, dir *os.Root, in *folder, base string, ignored bool) error {
	name := in.prefix + base
	if s.index.Get(name).ID != "" {
		s.drop(name)
	}
	sub, err := dir.OpenRoot(base)
	if err != nil {
		s.retry(name+"/", ignored, err)
		return nil // It keeps what it held.
	}
	defer sub.Close()
	if in.below == nil {
		in.below = map[string]*folder{}
	}
	in.below[base] = &folder{prefix: name + "/", ignore: in.ignore, ignored: ignored}
	return s.walk(ctx, sub, in.below[base])
}

// visit returns a file's entry, which is zero if it is no part of the snapshot.
func (s *scan) visit(
	ctx context.Context, dir *os.Root, base, name string, tracked bool, ignore rules,
) (f git.Entry, err error) {
	info, err := dir.Lstat(base)
	if err != nil || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return f, nil //nolint:nilerr // A file that has just gone is not in the snapshot.
	}
	if info.Sys().(*syscall.Stat_t).Nlink > 1 {
		s.again[""] = true // Its other names change with it, unreported.
	}
	if base == git.Attributes {
		s.filters.names[name] = true
	}
	now := StampOf(info, s.start)
	if last := s.seen[name]; now != (Stamp{}) && last.stamp == now {
		return last.file, nil
	}
	switch {
	case tracked:
	case info.Size() > maxNewFile:
		s.omit(name, contracts.OmittedLarge, harness.IsCode(name))
		return f, nil
	case info.Mode().IsRegular() && project.IsCompiled(head(dir, base, 4)) && !ignore.asksFor(name):
		s.omit(name, contracts.OmittedCompiled, false)
		return f, nil
	case !info.Mode().IsRegular() && strings.EqualFold(base, git.Modules):
		s.omit(name, contracts.OmittedName, false)
		return f, nil
	}
	f, err = s.take(ctx, dir, base, name)
	switch {
	case errors.Is(err, errFiltered):
		s.omit(name, contracts.OmittedFiltered, true)
		return s.origin[name], nil
	case errors.Is(err, errWithheld):
		s.omit(name, contracts.OmittedCredential, true)
		return s.index.Get(name), nil
	case unsettled(err):
		s.retry(name, false, err)
		return s.index.Get(name), nil
	}
	s.seen[name] = seenFile{now, f}
	return f, err
}

// take returns a file's entry, and puts its content in the pack if that is new.
func (s *scan) take(ctx context.Context, dir *os.Root, base, name string) (git.Entry, error) {
	f, err := s.hash(dir, base)
	if m, masked := s.masks[name]; masked && f == m.onDisk {
		return m.tracked, err
	}
	if err != nil || f.ID == s.origin[name].ID {
		return f, err
	}
	if filtered, err := s.filtered(ctx, name, f); err != nil || filtered {
		return f, cmp.Or(err, errFiltered)
	}
	if f.ID == s.index.Get(name).ID {
		return f, nil
	}
	stored, err := read(dir, base, func(r io.Reader, size int64) (string, error) { return s.store(ctx, name, r, size) })
	if err == nil && stored != f { // It has changed since it was judged.
		if filtered, err := s.filtered(ctx, name, stored); err != nil || filtered {
			return f, cmp.Or(err, errFiltered)
		}
	}
	return stored, err
}

var (
	errWithheld = errors.New("the file holds a credential")
	errFiltered = errors.New("the user's git would filter the file")
)

// store puts a file in the pack, unless it has gained a credential that r1 holds.
func (s *scan) store(ctx context.Context, name string, r io.Reader, size int64) (string, error) {
	held := s.blobs.Held
	if !held.Any() || size > maxNewFile {
		return s.pack.Blob(r, size)
	}
	content, err := io.ReadAll(io.LimitReader(r, size))
	if err != nil {
		return "", err
	}
	if held.Added(nil, content) {
		if before, _ := s.originTree.Read(ctx, name); held.Added([]byte(before), content) { // A new file had nothing.
			return "", errWithheld
		}
	}
	return s.pack.Blob(bytes.NewReader(content), size)
}

// head returns the start of a file, or nothing if it cannot be read.
func head(dir *os.Root, name string, limit int64) []byte {
	file, _, err := disk.OpenRegular(dir, name, os.O_RDONLY)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, limit))
	return start
}
