package inside

import (
	"bytes"
	"errors"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The kernel's seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	notification struct {
		id   uint64
		pid  uint32
		_    uint32
		call int32
		_    uint32
		_    uint64
		args [6]uint64
	}
	response struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
	injection struct {
		id      uint64
		flags   uint32
		source  uint32
		target  uint32
		fdFlags uint32
	}
)

// broker makes, on a command's behalf, the system calls that Landlock cannot judge.
//
// A command can change a call's arguments after the broker has read them. So a call is only ever handed back to the
// kernel if it is harmless with any arguments, and otherwise the broker acts on its own copy of them.
type broker struct {
	listener int
	policy   Policy
	// abstract starts the name of each of the session's abstract sockets.
	abstract string
	// workingDirectory guards this process's own, which binding a socket changes.
	workingDirectory sync.Mutex
}

// call is a system call that waits for the broker.
type call struct {
	notification
	listener int
}

var (
	// errProceed has the kernel make the call itself.
	errProceed = errors.New("the call is left to the kernel")
	// errAnswered means that the call has returned a descriptor.
	errAnswered = errors.New("the call is answered")
)

// serve answers calls until the session ends.
func (b *broker) serve() {
	for {
		c := call{listener: b.listener}
		err := ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification))
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.ENOENT) {
			continue
		}
		if err != nil {
			return
		}
		if c.call == unix.SYS_CONNECT { // It can wait for a server that is itself waiting for the broker.
			go func() { c.finish(b.connect(c)) }()
		} else {
			c.finish(b.answer(c))
		}
	}
}

func (b *broker) answer(c call) error {
	switch c.call {
	case unix.SYS_SOCKET, unix.SYS_SOCKETPAIR:
		return c.socket()
	case unix.SYS_BIND:
		return b.bind(c)
	}
	return b.sharedMemory(c)
}

// finish lets the call return.
func (c call) finish(err error) {
	reply := response{id: c.id}
	switch {
	case errors.Is(err, errAnswered):
		return
	case errors.Is(err, errProceed):
		reply.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case err != nil:
		errno := unix.EACCES
		errors.As(err, &errno)
		reply.errno = -int32(errno)
	}
	_ = ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply)) // The caller may have died.
}

// give makes a copy of a descriptor the call's result, and closes the original. Of the flags, O_CLOEXEC counts.
func (c call) give(fd, flags int) error {
	defer unix.Close(fd)
	add := injection{
		id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(fd), fdFlags: uint32(flags & unix.O_CLOEXEC),
	}
	if err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&add)); err != nil {
		return err
	}
	return errAnswered
}

// read returns up to n bytes of the caller's memory.
func (c call) read(address uint64, n int) []byte {
	data := make([]byte, n)
	local := []unix.Iovec{{Base: &data[0]}}
	local[0].SetLen(n)
	got, _ := unix.ProcessVMReadv(int(c.pid), local, []unix.RemoteIovec{{Base: uintptr(address), Len: n}}, 0)
	return data[:max(got, 0)]
}

// untilNull returns a C string.
func untilNull(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}

func ioctl(fd int, request uintptr, arg unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(arg)); errno != 0 {
		return errno
	}
	return nil
}
