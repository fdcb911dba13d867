package workspace

import (
	"bytes"
	"compress/zlib"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/services/internal/workspace/parcel"
)

const (
	objectsFolder = ".git/objects"
	// maxOwnObjects bounds the objects that an agent has made with git, before compression. Each save holds them all.
	maxOwnObjects = 16 << 20
	maxIndex      = 64 << 20
)

// noHistory stands for one that could not be kept.
var noHistory = contracts.DigestOf(nil)

// recordFolders are those in .git that hold git's plain records. Any other may hold compressed objects.
var recordFolders = []string{"refs", "logs", "info", "rebase-merge", "rebase-apply", "sequencer"}

// isRecord reports whether a path under .git is, or may hold, one of those records.
func isRecord(name string, isDir bool) bool {
	top, _, nested := strings.Cut(strings.TrimPrefix(name, ".git/"), "/")
	mayBe := name == ".git" || !nested && !isDir || slices.Contains(recordFolders, top)
	return mayBe && !strings.HasSuffix(name, ".lock")
}

// gitState tells apart the states of a checkout's repository.
type gitState struct {
	// records and index are made of names, sizes and times. Merely looking at the files can rewrite the index, so staged
	// has its content.
	records, index string
	staged         git.Files
}

// readGit returns the state now, and whether it differs from an earlier one.
func (w *Workspace) readGit(was gitState) (now gitState, changed bool) {
	_ = fs.WalkDir(w.Root.FS(), ".git", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() && !isRecord(name, true) {
			return fs.SkipDir
		}
		if info, err := d.Info(); err == nil && !d.IsDir() && isRecord(name, false) {
			if stamp := fmt.Sprintln(name, git.StatOf(info)); name == ".git/index" {
				now.index = stamp
			} else {
				now.records += stamp
			}
		}
		return nil
	})
	now.staged = was.staged
	if now.index == was.index {
		return now, now.records != was.records
	}
	index, _ := disk.ReadFile(w.Root, ".git/index", maxIndex) // One that cannot be read says nothing.
	staged, ok := git.Staged(index, w.pool.Spec.Base.Commit)
	now.staged = staged
	return now, now.records != was.records || !ok || !maps.Equal(staged, was.staged)
}

// SaveHistory stores what the agent has done with git, since a stash or another branch may hold its only copy of some
// work. It returns "" if nothing has changed. If not all of that can be kept, it stores none, and says so.
func (w *Workspace) SaveHistory(ctx context.Context) (saved contracts.Digest, whole bool, err error) {
	now, changed := w.readGit(w.git)
	w.git = now
	if !changed {
		return "", true, nil
	}
	w.Tracker.Staged(w.Root, now.staged)
	if own, ok := w.ownObjects(); ok {
		keep := func(name string) bool { return own[name] || isRecord(name, false) }
		saved, err = parcel.Save(ctx, w.pool.Blobs, w.Host.Work, ".git", keep)
	}
	if saved != "" || err != nil {
		return saved, true, err
	}
	saved, err = w.pool.Blobs.Put(ctx, nil)
	return saved, false, err
}

// ownObjects returns the files of the objects that the mirror lacks. It reports false if
// they are too large, or hold a credential, or are in a pack, where one would go unseen.
func (w *Workspace) ownObjects() (own map[string]bool, ok bool) {
	own, left := map[string]bool{}, int64(maxOwnObjects)
	return own, fs.WalkDir(w.Root.FS(), objectsFolder, func(name string, d fs.DirEntry, err error) error {
		object := strings.TrimPrefix(name, objectsFolder+"/")
		isObject := err == nil && !d.IsDir() && !strings.HasPrefix(d.Name(), "tmp_") && !strings.HasPrefix(object, "info/")
		if !isObject || w.pool.mirror.HasFile(object) {
			return err
		}
		packed, err := disk.ReadFile(w.Root, name, left)
		if err != nil {
			return err
		}
		plain, err := zlib.NewReader(bytes.NewReader(packed))
		if err != nil {
			return err
		}
		content, err := io.ReadAll(io.LimitReader(plain, left))
		left -= int64(len(content))
		if err != nil || left <= 0 || w.pool.Blobs.Held.Added(nil, content) {
			return fs.ErrInvalid
		}
		own[name] = true
		return nil
	}) == nil
}

// RestoreHistory undoes SaveHistory, in a new checkout of the same commit.
func (w *Workspace) RestoreHistory(ctx context.Context, saved contracts.Digest) error {
	if saved == "" || saved == noHistory {
		return nil
	}
	// The first branch may have been renamed or packed.
	if err := w.Root.Remove(".git/" + git.FirstBranch); err != nil {
		return err
	}
	err := parcel.Restore(ctx, w.pool.Blobs, saved, w.Host.Work)
	w.git, _ = w.readGit(gitState{})
	return err
}

// DropUntracked deletes the files that the agent has taken out of git's index and has git ignore. A snapshot keeps any
// tracked file that is on disk.
func (w *Workspace) DropUntracked() {
	now, _ := w.readGit(w.git)
	if now.staged == nil {
		return
	}
	for _, name := range w.Tracker.IgnoredBut(w.Root, now.staged) {
		_ = w.Root.Remove(name) // One that the agent has made undeletable stays.
	}
}
