package inside

import (
	"encoding/binary"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socket decides a request for a socket. Landlock filters ports but not addresses, so a command gets TCP sockets that
// are already bound to the loopback device, which it lacks the right to undo.
//
// A fresh Unix socket could be connected to the Docker daemon or an SSH agent. So a command gets a stand-in that is
// connected already, and bind and connect swap that for one which is listening or connected inside the session.
func (c call) socket() error {
	family, kind, protocol := int(int32(c.args[0])), int(int32(c.args[1])), int(int32(c.args[2]))
	base := kind &^ (unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK)
	switch {
	case c.call == unix.SYS_SOCKETPAIR && (base == unix.SOCK_STREAM || base == unix.SOCK_SEQPACKET),
		family == unix.AF_NETLINK && protocol == unix.NETLINK_ROUTE:
		return errProceed
	case c.call == unix.SYS_SOCKETPAIR || base != unix.SOCK_STREAM:
		return unix.EACCES
	case family == unix.AF_UNIX:
		pair, err := unix.Socketpair(family, kind|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return err
		}
		unix.Close(pair[1])
		return c.give(pair[0], kind)
	case (family == unix.AF_INET || family == unix.AF_INET6) && (protocol == 0 || protocol == unix.IPPROTO_TCP):
		return c.giveLoopback(family, kind)
	}
	return unix.EACCES
}

func (c call) giveLoopback(family, kind int) error {
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	err = unix.BindToDevice(fd, "lo")
	if err == nil { // Packets for other hosts vanish on this device; give up on them in seconds.
		err = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_SYNCNT, 1)
	}
	if err != nil {
		unix.Close(fd)
		return err
	}
	return c.give(fd, kind)
}

// unixAddress returns the path that bind or connect was given, or "" for an address of another kind.
// An abstract name starts with a null byte, and is moved to the session's own part of those names.
func (b *broker) unixAddress(c call) string {
	const familyBytes = 2
	address := c.read(c.args[1], int(max(1, min(uint32(c.args[2]), unix.SizeofSockaddrUnix))))
	if len(address) <= familyBytes || binary.NativeEndian.Uint16(address) != unix.AF_UNIX {
		return ""
	}
	name := address[familyBytes:]
	switch name[0] {
	case 0:
		return b.abstract + strings.TrimRight(strings.TrimPrefix(string(name), b.abstract), "\x00")
	case '@': // Go takes this for an abstract name too.
		return "./" + untilNull(name)
	}
	return untilNull(name)
}

func (b *broker) bind(c call) error {
	name := b.unixAddress(c)
	if name == "" {
		return errProceed
	}
	return c.swapSocket(func(fd int) error {
		b.workingDirectory.Lock()
		defer b.workingDirectory.Unlock()
		if err := unix.Chdir(c.proc("cwd")); err != nil {
			return err
		}
		if err := b.confined(func() error { return unix.Bind(fd, &unix.SockaddrUnix{Name: name}) }); err != nil {
			return err
		}
		return unix.Listen(fd, unix.SOMAXCONN) // A socket that listens can no longer connect.
	})
}

// confined runs a function on a thread that can write only where commands can.
func (b *broker) confined(do func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // Never unlocked, so the thread ends with this goroutine.
		err := restrictThread(Policy{Write: b.policy.Write})
		if err == nil {
			err = do()
		}
		done <- err
	}()
	return <-done
}

func (b *broker) connect(c call) error {
	name := b.unixAddress(c)
	if name == "" {
		return errProceed
	}
	if name[0] != 0 {
		file, err := b.openOwn(c, name)
		if err != nil {
			return err
		}
		defer unix.Close(file)
		name = ownDescriptor(file)
	}
	return c.swapSocket(func(fd int) error { return unix.Connect(fd, &unix.SockaddrUnix{Name: name}) })
}

// openOwn takes hold of the file at a path, if it lies where commands can write.
func (b *broker) openOwn(c call, name string) (int, error) {
	if !path.IsAbs(name) {
		name = c.proc("cwd") + "/" + name
	}
	file, err := unix.Open(name, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	where, _ := os.Readlink(ownDescriptor(file))
	if !slices.ContainsFunc(b.policy.Write, func(dir string) bool { return strings.HasPrefix(where, dir+"/") }) {
		unix.Close(file)
		return 0, unix.EACCES
	}
	return file, nil
}

func ownDescriptor(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

func (c call) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", c.pid, name) }

// swapSocket prepares a new Unix socket, and puts it in the place of the one that the call names.
func (c call) swapSocket(prepare func(fd int) error) error {
	target := uint32(c.args[0])
	info, err := os.ReadFile(c.proc(fmt.Sprint("fdinfo/", target)))
	if err != nil {
		return unix.EBADF
	}
	var position, flags int
	if _, err := fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags); err != nil {
		return err
	}
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|flags&unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := prepare(fd); err != nil {
		return err
	}
	swap := injection{
		id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, source: uint32(fd), target: target,
		fdFlags: uint32(flags & unix.O_CLOEXEC),
	}
	return ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&swap))
}
