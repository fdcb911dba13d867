package disk

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Temp makes a folder that lasts until release is called. It clears away those with the same prefix whose processes
// were killed.
func Temp(parent, prefix string) (dir string, release func(), err error) {
	sweep(parent, prefix)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", nil, err
	}
	if dir, err = os.MkdirTemp(parent, prefix); err != nil {
		return "", nil, err
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	release = func() { _ = Remove(dir); lock.Close() } // The next Temp clears what is left.
	if err := lock.Lock(); err != nil {
		release()
		return "", nil, err
	}
	return dir, release, nil
}

// sweep removes the folders from Temp that no process holds.
func sweep(parent, prefix string) {
	entries, _ := os.ReadDir(parent) // There may be none yet.
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), prefix) {
			continue
		}
		// The process of one that is new may be about to lock it.
		if info, err := e.Info(); err != nil || time.Since(info.ModTime()) < time.Second {
			continue
		}
		lock := flock.New(filepath.Join(parent, e.Name()), flock.SetFlag(os.O_RDONLY))
		if free, _ := lock.TryLock(); free {
			_ = Remove(lock.Path()) // It is only a waste of space.
		}
		lock.Close()
	}
}
