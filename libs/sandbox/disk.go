package sandbox

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/sandbox/inside"
)

// diskUse follows what a session writes. Adding up its files is slow, so it is done only when they may have grown much.
type diskUse struct {
	root    string
	started time.Time
	// reserve is the room that is kept for r1 and everyone else. Room is what there was at the last look.
	reserve, room int64
	// moved is how far the room has gone up and down since the files were last added up, which was at measured.
	moved    int64
	measured time.Time
	files    int
}

func newDiskUse(root string) diskUse {
	room, now := disk.Free(root), time.Now()
	started := now.Add(-10 * time.Millisecond) // A file's time may lag behind the clock.
	return diskUse{root: root, started: started, measured: now, reserve: min(1<<30, room/2), room: room}
}

// due reports whether to add up the session's files, given the room on the disk now. That is so once the room has moved
// by a step. What others delete can hide the session's writes, so it is also so once there has been time to write a
// step at 1 GB a second. That wait is longer if there are very many files.
func (d *diskUse) due(limit, room int64, now time.Time) bool {
	step := limit / 8
	late := now.Sub(d.measured) > max(time.Duration(step), time.Duration(d.files)*100*time.Microsecond)
	if room < d.reserve {
		step = min(step, d.reserve/8)
	}
	d.moved += max(room-d.room, d.room-room)
	d.room = room
	if d.moved <= step && !late {
		return false
	}
	d.moved, d.measured = 0, now
	return true
}

// judge returns the limit that the session's files are over, if any. Deleted files count while they are open.
func (d *diskUse) judge(limit int64, all []inside.Process) *ExcessError {
	var written int64
	seen := map[uint64]bool{}
	count := func(stat *unix.Stat_t) {
		if !seen[stat.Ino] && stat.Ctim.Nano() >= d.started.UnixNano() {
			written += stat.Blocks * 512
		}
		seen[stat.Ino] = true
	}
	var stat unix.Stat_t
	_ = filepath.WalkDir(d.root, func(path string, _ fs.DirEntry, _ error) error {
		if unix.Lstat(path, &stat) == nil {
			count(&stat)
		}
		return nil
	})
	for _, p := range all {
		open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.ID))
		for _, path := range open {
			if unix.Stat(path, &stat) == nil && stat.Nlink == 0 {
				count(&stat)
			}
		}
	}
	d.files = len(seen)
	if written > limit {
		return &ExcessError{did: fmt.Sprintf("wrote more than %d MiB (R1_MAX_DISK_MIB)", limit>>20)}
	}
	if written > d.reserve/2 && disk.Free(d.root) < d.reserve {
		return &ExcessError{did: fmt.Sprintf("was filling the disk, with %d MiB written", written>>20)}
	}
	return nil
}
