package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A Unix socket's path holds at most 107 bytes, and programs put theirs under TMPDIR. With no mounts of its own, a
// session's temporary folder lies deep in R1_HOME, so commands reach it by a short link.

func linksFolder() string { return fmt.Sprint("/tmp/r1-links-", os.Getuid()) }

// withShortTmp returns the layout at root, with the link in the place of its temporary folder.
func withShortTmp(root string) Layout {
	layout := LayoutAt(root)
	digest := sha256.Sum256([]byte(root))
	layout.Tmp = fmt.Sprintf("%s/%x", linksFolder(), digest[:8])
	return layout
}

// linkShortTmp makes a session's link, and clears away those of sessions that have gone.
func linkShortTmp(root string) error {
	folder := linksFolder()
	if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w; this sandbox needs to write in /tmp", err)
	}
	info, err := os.Lstat(folder)
	if err != nil {
		return err
	}
	if owner := info.Sys().(*syscall.Stat_t).Uid; !info.IsDir() || int(owner) != os.Getuid() {
		return fmt.Errorf("%s is not a folder of yours; have it removed", folder)
	}
	links, _ := filepath.Glob(folder + "/*") // The pattern is well formed.
	for _, link := range links {
		if _, err := os.Stat(link); errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(link) // Another r1 may have been first.
		}
	}
	if err := os.Symlink(LayoutAt(root).Tmp, withShortTmp(root).Tmp); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
