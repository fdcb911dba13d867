package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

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
