package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A Unix socket's path holds at most 107 bytes, and programs put theirs under TMPDIR. With no mounts of its own, a
// session's temporary folder lies deep in R1_HOME, so commands reach it by a short link.
const shortTmpPrefix = "/tmp/r1-tmp-"

// withShortTmp returns the layout at root, with the link in the place of its temporary folder.
func withShortTmp(root string) Layout {
	layout := LayoutAt(root)
	digest := sha256.Sum256([]byte(root))
	layout.Tmp = fmt.Sprintf("%s%x", shortTmpPrefix, digest[:8])
	return layout
}

// linkShortTmp makes a session's link, and clears away those of sessions that have gone.
func linkShortTmp(root string) error {
	own := withShortTmp(root).Tmp
	links, _ := filepath.Glob(shortTmpPrefix + "*") // The pattern is well formed.
	for _, link := range links {
		if _, err := os.Stat(link); link == own || errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(link) // Another user's link stays. If it has this session's name, the next step fails.
		}
	}
	if err := os.Symlink(LayoutAt(root).Tmp, own); err != nil {
		return fmt.Errorf("%w; this sandbox needs to make a link in /tmp", err)
	}
	return nil
}
