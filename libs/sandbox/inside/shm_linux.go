package inside

import (
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// fileCall is a system call by which C libraries make semaphores and shared memory, which are files in /dev/shm.
type fileCall struct {
	number uint32
	action fileAction
	// path and other give the positions of arguments. The other is open's flags, with the mode after it,
	// or link's new name.
	path, other int
}

type fileAction int

const (
	openFile fileAction = iota
	linkFile
	unlinkFile
)

// The calls of amd64 that newer architectures lack.
const (
	amd64Open   = 2
	amd64Link   = 86
	amd64Unlink = 87
)

var fileCalls = map[string][]fileCall{
	"amd64": {
		{unix.SYS_OPENAT, openFile, 1, 2}, {amd64Open, openFile, 0, 1},
		{amd64Link, linkFile, 0, 1}, {amd64Unlink, unlinkFile, 0, 0},
	},
	"arm64": {
		{unix.SYS_OPENAT, openFile, 1, 2},
		{unix.SYS_LINKAT, linkFile, 1, 3}, {unix.SYS_UNLINKAT, unlinkFile, 1, 0},
	},
}[runtime.GOARCH]

// sharedMemory gives the session a /dev/shm of its own. Landlock could only open the host's to it, with whatever the
// user keeps there.
func (b *broker) sharedMemory(c call) error {
	for _, f := range fileCalls {
		if f.number != uint32(c.call) {
			continue
		}
		file := b.sharedFile(c, f.path)
		switch {
		case file == "":
		case f.action == unlinkFile:
			return unix.Unlink(file)
		case f.action == linkFile && b.sharedFile(c, f.other) != "":
			return unix.Link(file, b.sharedFile(c, f.other))
		case f.action == openFile:
			flags := int(c.args[f.other])
			const allowed = unix.O_ACCMODE | unix.O_CREAT | unix.O_EXCL | unix.O_TRUNC
			fd, err := unix.Open(file, flags&allowed|unix.O_NOFOLLOW|unix.O_CLOEXEC, uint32(c.args[f.other+1])&0o777)
			if err != nil {
				return err
			}
			return c.give(fd, flags)
		}
	}
	return errProceed
}

// sharedFile returns where the file in /dev/shm that an argument names really is, or "" if it names any other.
func (b *broker) sharedFile(c call, argument int) string {
	const prefix = "/dev/shm/"
	name, found := strings.CutPrefix(untilNull(c.read(c.args[argument], len(prefix)+unix.NAME_MAX+1)), prefix)
	if !found || name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
		return ""
	}
	return b.policy.SharedMemory + "/" + name
}
