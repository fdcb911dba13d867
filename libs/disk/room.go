package disk

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Free returns how many bytes can still be written on a folder's disk. With no answer, there is no end to them.
func Free(dir string) int64 {
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil || fs.Blocks == 0 {
		return math.MaxInt64
	}
	return int64(fs.Bavail * uint64(fs.Bsize))
}

// Size returns how many bytes a folder's disk holds in all. With no answer, there is no end to them.
func Size(dir string) int64 {
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil || fs.Blocks == 0 {
		return math.MaxInt64
	}
	return int64(fs.Blocks * uint64(fs.Bsize))
}

// Usage returns how much room a file or a folder takes, counting at least one block for each name in it.
func Usage(path string) (bytes int64) {
	const block = 4096
	_ = filepath.Walk(path, func(_ string, info os.FileInfo, err error) error {
		if err == nil { // What cannot be read is not counted.
			bytes += (info.Size()/block + 1) * block
		}
		return nil
	})
	return bytes
}

// Full returns an error that wraps ENOSPC if a folder's disk has next to no room.
func Full(dir string) error {
	if Free(dir) < 1<<20 {
		return fmt.Errorf("%s: %w; free some space", dir, unix.ENOSPC)
	}
	return nil
}

// IsFull reports whether an error comes from a disk, or a quota, with no room. Another program's has only its words.
func IsFull(err error) bool {
	if err == nil {
		return false
	}
	said := strings.ToLower(err.Error())
	return strings.Contains(said, unix.ENOSPC.Error()) || strings.Contains(said, unix.EDQUOT.Error())
}
