package verifier

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/services/internal/workspace/snapshot"
)

// fileState is how a tracked file was before a command ran.
type fileState struct {
	// stamp shows any write, even one whose time was put back.
	stamp    snapshot.Stamp
	modified time.Time
	// content is set for a file that an experiment has altered, or that is too fresh for a stamp.
	content []byte
}

// watch notes the state of each regular file of the checkout's tree.
func (co *checkout) watch() map[string]fileState {
	now := time.Now()
	seen := make(map[string]fileState, len(co.files.Files))
	for name, f := range co.files.Files {
		info, err := co.space.Root.Lstat(name)
		if err != nil || !f.IsRegular() {
			continue
		}
		s := fileState{snapshot.StampOf(info, now), info.ModTime(), co.altered[name]}
		if s.stamp == (snapshot.Stamp{}) {
			// If it cannot be read, its content in the tree will do.
			s.content, _ = disk.ReadFile(co.space.Root, name, git.MaxRead)
		}
		seen[name] = s
	}
	return seen
}

// putBack undoes what a command did to the tracked files, and lists those that it wrote or removed.
func (co *checkout) putBack(ctx context.Context, before map[string]fileState) ([]string, error) {
	now := time.Now()
	var suspects []string
	for name, was := range before {
		info, err := co.space.Root.Lstat(name)
		if err != nil || was.stamp == (snapshot.Stamp{}) || was.stamp != snapshot.StampOf(info, now) {
			suspects = append(suspects, name)
		}
	}
	originals, err := co.files.ReadAll(ctx, suspects)
	if err != nil {
		return nil, err
	}
	var written []string
	for _, name := range suspects {
		original, isKnown := originals[name]
		if before[name].content != nil {
			original = string(before[name].content)
		}
		if isUntouched(co.space.Root, name, before[name].modified, original, isKnown) {
			continue
		}
		written = append(written, name)
		if isKnown {
			// If the command has blocked the path, the next one fails for lack of the file.
			_ = co.space.Put(name, []byte(original), co.modeOf(name))
		}
	}
	slices.Sort(written)
	return written, nil
}

// isUntouched reports whether a file still has its time and, if that is known, its content.
func isUntouched(root *os.Root, name string, modified time.Time, content string, isKnown bool) bool {
	info, err := root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || !info.ModTime().Equal(modified) {
		return false
	}
	if !isKnown {
		return true
	}
	onDisk, err := disk.ReadFile(root, name, git.MaxRead)
	return err == nil && string(onDisk) == content
}

// overwrite gives tracked files new content, until restore. One that cannot be written shows in the run.
func (co *checkout) overwrite(files map[string][]byte) {
	co.altered = files
	for name, content := range files {
		_ = co.space.Put(name, content, co.modeOf(name))
	}
}

// restore gives files the content that they have in the checkout's tree.
func (co *checkout) restore(ctx context.Context, names []string) error {
	contents, err := co.files.ReadAll(ctx, names)
	co.altered = nil
	for name, content := range contents {
		// If a command has blocked the path, the next one fails for lack of the file.
		_ = co.space.Put(name, []byte(content), co.modeOf(name))
	}
	return err
}

func (co *checkout) modeOf(name string) fs.FileMode {
	if co.files.Files[name].Mode == git.Executable {
		return 0o755
	}
	return 0o644
}
