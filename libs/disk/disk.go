// Package disk holds the file operations that must survive a crash or an untrusted tree.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path in one step, and returns once that is durable.
func Write(path string, data []byte) error { return publish(path, data, os.Rename) }

// WriteMode is Write for a file that others may read or run.
func WriteMode(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := Write(path, data); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

// Create is Write for a file that must not be replaced: of racing callers, the first wins and none fails.
func Create(path string, data []byte) error {
	if err := publish(path, data, os.Link); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func publish(path string, data []byte, place func(from, to string) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := place(f.Name(), path); err != nil {
		return err
	}
	return SyncDir(dir)
}

// SyncDir makes a directory's entries durable.
func SyncDir(dir string) error {
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

// Remove deletes a tree, even one whose directories were made read-only.
func Remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(p string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(p, 0o700) // RemoveAll reports what is left.
		}
		return nil
	})
	return os.RemoveAll(path)
}

// Copy copies the file or tree called name from one directory to another,
// replacing files and merging directories. It keeps modes, times and links,
// skips devices and sockets, and follows no link out of either directory.
func Copy(fromDir, toDir, name string) error {
	from, err := os.OpenRoot(fromDir)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := os.MkdirAll(toDir, 0o700); err != nil {
		return err
	}
	to, err := os.OpenRoot(toDir)
	if err != nil {
		return err
	}
	defer to.Close()
	if err := to.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return copyEntry(from, to, name)
}

func copyEntry(from, to *os.Root, name string) error {
	info, err := from.Lstat(name)
	if err != nil {
		return err
	}
	if old, err := to.Lstat(name); err == nil && (!old.IsDir() || !info.IsDir()) {
		if err := to.RemoveAll(name); err != nil {
			return err
		}
	}
	switch {
	case info.IsDir():
		return copyDir(from, to, name)
	case info.Mode().IsRegular():
		return copyFile(from, to, name, info)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := from.Readlink(name)
		if err != nil {
			return err
		}
		return to.Symlink(target, name)
	}
	return nil
}

func copyDir(from, to *os.Root, name string) error {
	if err := to.MkdirAll(name, 0o755); err != nil {
		return err
	}
	src, err := from.OpenRoot(name)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := to.OpenRoot(name)
	if err != nil {
		return err
	}
	defer dst.Close()
	entries, err := fs.ReadDir(src.FS(), ".")
	for _, e := range entries {
		if err := copyEntry(src, dst, e.Name()); err != nil {
			return err
		}
	}
	return err
}

func copyFile(from, to *os.Root, name string, info fs.FileInfo) error {
	src, err := from.Open(name)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close(), to.Chtimes(name, info.ModTime(), info.ModTime()))
}

// WriteProgram writes an executable file, and the directories above it.
func WriteProgram(path string, content []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o755))
}

// SyncTree returns once everything under a folder is durable.
func SyncTree(dir string) error {
	return filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() && !d.Type().IsRegular() {
			return err
		}
		return SyncDir(path)
	})
}

// Swap puts a new folder in the place of one that may exist, and leaves the old where the new was. That is one
// step where the file system can do it. Elsewhere, as on NFS, a crash between two renames leaves the old folder beside
// the new.
func Swap(fresh, live string) error {
	err := exchange(fresh, live)
	if _, missing := os.Lstat(live); errors.Is(missing, fs.ErrNotExist) {
		err = os.Rename(fresh, live)
	} else if err != nil {
		aside := fresh + ".old"
		if err = errors.Join(Remove(aside), os.Rename(live, aside)); err != nil {
			return err
		}
		if err = os.Rename(fresh, live); err != nil {
			return errors.Join(err, os.Rename(aside, live))
		}
		err = os.Rename(aside, fresh)
	}
	return errors.Join(err, SyncDir(filepath.Dir(live)))
}
