// Package snapshot turns a directory that an untrusted process is changing into
// git commits. It runs no git, reads nothing under .git, and follows no link.
package snapshot

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
)

// Tracker follows one directory. It is not safe for concurrent use.
type Tracker struct {
	dir   string
	blobs blob.Store
	like  string
	// origin is the tree that the work started from. Its paths are never ignored.
	origin     git.Files
	originTree *git.Tree
	originDirs map[string]bool
	// arrived holds where the departed files have been found, so that they stay when they are edited.
	departed departed
	arrived  map[string]bool
	// index is the latest snapshot.
	index *git.Index
	seen  map[string]seenFile
	// supplied holds the paths that setup made, which are no part of the work.
	supplied map[string]bool
	// masks holds what setup changed a tracked file to. While it stays so, it counts as unchanged.
	masks map[string]mask

	filters filters

	// omitted is what the last scan left out, and written holds the files that the agent wrote by name.
	omitted omissions
	written map[string]bool
	// closed holds the closed paths, with their files and folders as they were at the start.
	closed      map[string]contracts.Omission
	closedFiles map[string]seenFile
	closedDirs  map[string]bool
	// inClosed is what had changed there at the last look, and inspectAt is when another is due.
	inClosed  omissions
	inspectAt time.Time

	watcher *watcher
	top     *folder
	// again holds the paths that the next scan must visit whatever has happened, and sweepAt is when it visits all.
	again   map[string]bool
	sweepAt time.Time
	// broken is the fault that left the index ahead of what was stored.
	broken error
}

type seenFile struct {
	stamp Stamp
	file  git.Entry
}

type mask struct{ onDisk, tracked git.Entry }

// Track starts to follow dir, which has just been filled with the tree now and
// then with the paths supplied. The work began at the tree origin.
func Track(dir string, blobs blob.Store, origin, now *git.Tree, supplied []string) (*Tracker, error) {
	t := &Tracker{
		dir:         dir,
		blobs:       blobs,
		like:        now.ID,
		origin:      origin.Files,
		originTree:  origin,
		originDirs:  directories(origin.Files),
		index:       git.IndexOf(now),
		arrived:     map[string]bool{},
		seen:        map[string]seenFile{},
		supplied:    map[string]bool{},
		masks:       map[string]mask{},
		filters:     filters{names: map[string]bool{}, covers: map[string]bool{}},
		written:     map[string]bool{},
		closed:      map[string]contracts.Omission{},
		closedFiles: map[string]seenFile{},
		closedDirs:  map[string]bool{},
		again:       map[string]bool{},
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if now.ID != origin.ID {
		t.departed = departedFrom(t.origin, t.index)
	}
	start := time.Now()
	for name, f := range now.Files {
		if t.departed.names[path.Base(name)] {
			t.arrived[name] = true
		}
		// No other process has run here yet, so plain paths are safe.
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			t.seen[name] = seenFile{StampOf(info, start), f}
		}
	}
	for _, name := range supplied {
		delete(t.seen, name)
		if f := now.Files[name]; f.ID == "" {
			t.supplied[name] = true
		} else if onDisk, err := t.hash(root, name); err == nil {
			t.masks[name] = mask{onDisk, f}
		}
	}
	t.recordClosed(root, now.Files)
	if len(now.Files) > fewFiles {
		t.watcher = newWatcher()
	}
	return t, nil
}

// Close stops following the directory.
func (t *Tracker) Close() {
	t.watcher.close()
	t.watcher = nil
}

func directories(files git.Files) map[string]bool {
	dirs := map[string]bool{}
	for name := range files {
		for dir := path.Dir(name); dir != "." && !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	return dirs
}

// Result is the state of the directory.
type Result struct {
	// Snapshot is nil if nothing changed and no commit was demanded.
	Snapshot *contracts.Snapshot
}

// Take commits the directory if it differs from the last snapshot, or if always is set.
func (t *Tracker) Take(ctx context.Context, c git.Commit, always bool) (result Result, err error) {
	if t.broken != nil {
		return result, t.broken
	}
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		return result, err
	}
	defer root.Close()
	s := &scan{Tracker: t, pack: git.NewBuilder(filepath.Dir(t.dir), t.like), start: time.Now()}
	defer s.pack.Close()
	t.broken = s.settle(ctx, root, always)
	if t.broken == nil && (always || t.index.Changed()) {
		result.Snapshot = &contracts.Snapshot{}
		*result.Snapshot, t.broken = s.pack.Finish(ctx, t.blobs, t.index, c)
	}
	return result, t.broken
}

// settle scans, and scans everything again if a file may have moved, or the attributes have changed.
func (s *scan) settle(ctx context.Context, root *os.Root, everything bool) error {
	if err := s.run(ctx, root, everything); err != nil {
		return err
	}
	again, err := s.readAttributes(ctx, root)
	if err != nil || !again && !s.lost {
		return err
	}
	if s.lost {
		s.departed = departedFrom(s.origin, s.index)
	}
	return s.run(ctx, root, true)
}

// hash returns the entry that a file or link would have.
func (t *Tracker) hash(dir *os.Root, name string) (git.Entry, error) {
	return read(dir, name, func(r io.Reader, size int64) (string, error) { return git.BlobID(t.like, r, size) })
}

// read passes the content of a file, or the target of a link, to store.
func read(dir *os.Root, name string, store func(io.Reader, int64) (string, error)) (f git.Entry, err error) {
	if target, err := dir.Readlink(name); err == nil {
		f.Mode = git.Symlink
		f.ID, err = store(strings.NewReader(target), int64(len(target)))
		return f, err
	}
	file, info, err := disk.OpenRegular(dir, name, os.O_RDONLY)
	if err != nil {
		return f, err
	}
	defer file.Close()
	f.Mode = git.Regular
	if info.Mode()&0o100 != 0 {
		f.Mode = git.Executable
	}
	f.ID, err = store(file, info.Size())
	return f, err
}

// unsettled reports whether an error comes from what the sandbox did or is doing to a file.
func unsettled(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, disk.ErrNotRegular) ||
		errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}
