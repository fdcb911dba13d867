package verifier

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/services/internal/workspace/snapshot"
)

// sighting is how a tracked file was before a command ran.
type sighting struct {
	// stamp shows any write, even one whose time was put back.
	stamp    snapshot.Stamp
	modified time.Time
	// content is set for a file that an experiment has altered, or that is too fresh for a stamp.
	content []byte
}

// watch notes the state of each regular file of the checkout's tree.
func (b *bench) watch() (map[string]sighting, error) {
	root, err := os.OpenRoot(b.space.Host.Work)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	now := time.Now()
	seen := make(map[string]sighting, len(b.files.Files))
	for name, f := range b.files.Files {
		info, err := root.Lstat(name)
		if err != nil || !f.IsRegular() {
			continue
		}
		s := sighting{snapshot.StampOf(info, now), info.ModTime(), b.altered[name]}
		if s.stamp == (snapshot.Stamp{}) {
			// If it cannot be read, its content in the tree will do.
			s.content, _ = disk.ReadFile(root, name, git.MaxRead)
		}
		seen[name] = s
	}
	return seen, nil
}

// putBack undoes what a command did to the tracked files, and lists those that it wrote or removed.
func (b *bench) putBack(ctx context.Context, before map[string]sighting) ([]string, error) {
	root, err := os.OpenRoot(b.space.Host.Work)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	now := time.Now()
	var suspects []string
	for name, was := range before {
		info, err := root.Lstat(name)
		if err != nil || was.stamp == (snapshot.Stamp{}) || was.stamp != snapshot.StampOf(info, now) {
			suspects = append(suspects, name)
		}
	}
	originals, err := b.files.ReadAll(ctx, suspects)
	if err != nil {
		return nil, err
	}
	var written []string
	for _, name := range suspects {
		original, isKnown := originals[name]
		if before[name].content != nil {
			original = string(before[name].content)
		}
		if isUntouched(root, name, before[name].modified, original, isKnown) {
			continue
		}
		written = append(written, name)
		if isKnown {
			// If the command has blocked the path, the next one fails for lack of the file.
			_ = replace(root, name, []byte(original), b.modeOf(name))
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
func (b *bench) overwrite(files map[string][]byte) {
	b.altered = files
	for name, content := range files {
		_ = b.write(name, content, b.modeOf(name))
	}
}

// restore gives files the content that they have in the checkout's tree.
func (b *bench) restore(ctx context.Context, names []string) error {
	contents, err := b.files.ReadAll(ctx, names)
	b.altered = nil
	for name, content := range contents {
		// If a command has blocked the path, the next one fails for lack of the file.
		_ = b.write(name, []byte(content), b.modeOf(name))
	}
	return err
}

func (b *bench) modeOf(name string) fs.FileMode {
	if b.files.Files[name].Mode == git.Executable {
		return 0o755
	}
	return 0o644
}

// write puts a file in the checkout, in the place of anything there.
func (b *bench) write(name string, content []byte, mode fs.FileMode) error {
	root, err := os.OpenRoot(b.space.Host.Work)
	if err != nil {
		return err
	}
	defer root.Close()
	return replace(root, name, content, mode)
}

func replace(root *os.Root, name string, content []byte, mode fs.FileMode) error {
	return errors.Join(root.RemoveAll(name), root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, content, mode))
}
