package snapshot

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sys/unix"
)

// watcher learns from inotify which names have changed. The nil watcher learns nothing.
type watcher struct {
	fd      int
	folders map[int32]*folder
	// blind is true once a folder could not be watched.
	blind  bool
	buffer []byte
}

// instances keeps a server from taking all the 128 that a user has by default.
var instances = semaphore.NewWeighted(48)

// newWatcher returns nil if there is no inotify instance to spare.
func newWatcher() *watcher {
	if !instances.TryAcquire(1) {
		return nil
	}
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		instances.Release(1)
		return nil
	}
	return &watcher{fd: fd, folders: map[int32]*folder{}, buffer: make([]byte, 64<<10)}
}

func (w *watcher) close() {
	if w != nil {
		go func() { unix.Close(w.fd); instances.Release(1) }() // The kernel takes its time.
	}
}

const watched = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE |
	unix.IN_MOVE | unix.IN_ONLYDIR | unix.IN_EXCL_UNLINK

// add watches an open folder. It goes by the descriptor, since a command can change where a path leads.
func (w *watcher) add(dir *os.File, f *folder) {
	if w == nil || w.blind {
		return
	}
	id, err := unix.InotifyAddWatch(w.fd, fmt.Sprint("/proc/self/fd/", dir.Fd()), watched)
	w.folders[int32(id)] = f
	w.blind = err != nil
}

// changes reports each name that has changed since the last call, and whether those are all.
func (w *watcher) changes(changed func(in *folder, name string)) (all bool) {
	if w == nil {
		return false
	}
	for all, rounds := !w.blind, 0; rounds < 64; rounds++ { // A process may never stop writing.
		n, err := unix.Read(w.fd, w.buffer)
		if n <= 0 {
			return all && errors.Is(err, unix.EAGAIN)
		}
		for rest := w.buffer[:n]; len(rest) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			name := unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end])
			rest = rest[end:]
			switch {
			case mask&unix.IN_Q_OVERFLOW != 0:
				all = false
			case mask&unix.IN_IGNORED != 0:
				delete(w.folders, id)
			case name != "" && w.folders[id] != nil:
				changed(w.folders[id], name)
			}
		}
	}
	return false
}
