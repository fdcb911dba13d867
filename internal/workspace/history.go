package workspace

import (
	"bytes"
	"compress/zlib"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/internal/disk"
	"github.com/r1/r1/internal/git"
	"github.com/r1/r1/internal/parcel"
)

const (
	objectsFolder = ".git/objects/"
	// maxHistory bounds the objects that an agent has made with git, before compression, and its index.
	maxHistory = 64 << 20
)

// gitMark changes with whatever git does to the index, a branch, a tag or a stash.
func (w *Workspace) gitMark() (mark string) {
	for _, name := range []string{"index", "HEAD", "logs/HEAD", "logs/refs/stash", "refs/heads", "refs/tags"} {
		if info, err := os.Lstat(filepath.Join(w.Host.Work, ".git", name)); err == nil {
			mark += fmt.Sprintln(name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return mark
}

// SaveHistory stores what the agent has done with git, since a stash or another branch may hold its only copy of some work.
// It returns "" if nothing has changed. If not all of that can be kept, it stores none, and says so.
func (w *Workspace) SaveHistory(ctx context.Context) (saved contracts.Digest, whole bool, err error) {
	mark := w.gitMark()
	if mark == w.savedMark {
		return "", true, nil
	}
	own, whole := w.ownObjects()
	saved, err = parcel.Save(ctx, w.pool.Blobs, w.Host.Work, ".git", func(name string) bool {
		return whole && !strings.HasSuffix(name, ".lock") && (own[name] || !strings.HasPrefix(name, objectsFolder))
	})
	if err == nil {
		w.savedMark = mark
	}
	return saved, whole, err
}

// ownObjects returns the files of the objects that the mirror lacks. It reports false if
// they are too large, or hold a credential, or are in a pack, where one would go unseen.
func (w *Workspace) ownObjects() (own map[string]bool, ok bool) {
	root, err := os.OpenRoot(w.Host.Work)
	if err != nil {
		return nil, false
	}
	defer root.Close()
	own, left := map[string]bool{}, int64(maxHistory)
	return own, fs.WalkDir(root.FS(), objectsFolder[:len(objectsFolder)-1], func(name string, d fs.DirEntry, err error) error {
		object := strings.TrimPrefix(name, objectsFolder)
		if err != nil || d.IsDir() || strings.HasPrefix(d.Name(), "tmp_") || strings.HasPrefix(object, "info/") || w.pool.mirror.HasFile(object) {
			return err
		}
		packed, err := disk.ReadFile(root, name, left)
		if err != nil {
			return err
		}
		plain, err := zlib.NewReader(bytes.NewReader(packed))
		if err != nil {
			return err
		}
		content, err := io.ReadAll(io.LimitReader(plain, left))
		if left -= int64(len(content)); err != nil || left <= 0 || w.pool.Blobs.Held.Added(nil, content) {
			return fs.ErrInvalid
		}
		own[name] = true
		return nil
	}) == nil
}

// RestoreHistory undoes SaveHistory, in a new checkout of the same commit.
func (w *Workspace) RestoreHistory(ctx context.Context, saved contracts.Digest) error {
	if saved == "" {
		return nil
	}
	err := parcel.Restore(ctx, w.pool.Blobs, saved, w.Host.Work)
	w.savedMark = w.gitMark()
	return err
}

// DropUntracked deletes the files that the agent has taken out of git's index and has git ignore. A snapshot keeps any tracked file that is on disk.
func (w *Workspace) DropUntracked(head contracts.Snapshot) error {
	root, err := os.OpenRoot(w.Host.Work)
	if err != nil {
		return err
	}
	defer root.Close()
	index, _ := disk.ReadFile(root, ".git/index", maxHistory) // With none, nothing was taken out of it.
	staged, ok := git.Staged(index, head.Commit)
	if !ok {
		return nil
	}
	for _, name := range w.Tracker.IgnoredBut(root, staged) {
		_ = root.Remove(name) // One that the agent has made undeletable stays.
	}
	return nil
}
