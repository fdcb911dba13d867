package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/r1/r1/libs/disk"
)

// A Unix socket's path holds at most 107 bytes, and programs put theirs under TMPDIR. With no mounts of its own, a
// session's temporary folder lies deep in R1_HOME, so commands reach it by a short link in /tmp.

// linkFolder holds this process's links. It is locked while the process lives, and a later one clears it away. No
// process judges another's links, since it may not see the mounts that they lead to.
var linkFolder = sync.OnceValues(func() (heldFolder, error) {
	dir, release, err := disk.Temp("/tmp", "r1-links-")
	return heldFolder{dir, release}, err
})

// heldFolder keeps release in reach, or the collector would close its lock.
type heldFolder struct {
	dir     string
	release func()
}

// withShortTmp returns the layout at root, with the link in the place of its temporary folder.
func withShortTmp(root string) Layout {
	folder, _ := linkFolder() // No session starts without it.
	layout := LayoutAt(root)
	digest := sha256.Sum256([]byte(root))
	layout.Tmp = fmt.Sprintf("%s/%x", folder.dir, digest[:6])
	return layout
}

// linkShortTmp makes a session's link, and clears away those of sessions that have gone.
func linkShortTmp(root string) error {
	folder, err := linkFolder()
	if err != nil {
		return fmt.Errorf("%w; this sandbox needs to make a folder in /tmp", err)
	}
	links, _ := filepath.Glob(folder.dir + "/*") // The pattern is well formed.
	for _, link := range links {
		if _, err := os.Stat(link); errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(link) // It is only litter.
		}
	}
	if err := os.Symlink(LayoutAt(root).Tmp, withShortTmp(root).Tmp); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
