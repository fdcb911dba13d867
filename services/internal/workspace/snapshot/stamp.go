package snapshot

import (
	"io/fs"
	"syscall"
	"time"
)

// Stamp changes whenever a file does. It holds the inode's change time, which no program can set.
type Stamp struct {
	changed, size int64
	inode         uint64
	mode          fs.FileMode
}

// StampOf returns the zero stamp, which matches no file, for a file so fresh
// that another write could fall within the same tick of the file system's clock.
func StampOf(info fs.FileInfo, now time.Time) Stamp {
	sys := info.Sys().(*syscall.Stat_t)
	changed, tick := changeTime(sys), 20*time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if now.Sub(changed) < tick {
		return Stamp{}
	}
	return Stamp{changed.UnixNano(), info.Size(), sys.Ino, info.Mode()}
}
