package inside

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// listenersFD is the supervisor's end of a socket through which it hands out listeners.
const listenersFD = 3

func handOut(at Address) error {
	family, address := unix.AF_INET, unix.Sockaddr(&unix.SockaddrInet4{Port: at.Port})
	switch len(at.IP) {
	case 4:
		address = &unix.SockaddrInet4{Addr: [4]byte(at.IP), Port: at.Port}
	case 16:
		family, address = unix.AF_INET6, &unix.SockaddrInet6{Addr: [16]byte(at.IP), Port: at.Port}
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM, 0) // No command starts before it is closed.
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := unix.Bind(fd, address); err != nil {
		return err
	}
	if err := unix.Listen(fd, unix.SOMAXCONN); err != nil {
		return err
	}
	return unix.Sendmsg(listenersFD, []byte{0}, unix.UnixRights(fd), nil, 0)
}

// handOutSockets answers each byte that it reads with a new socket, until r1 hangs up.
func handOutSockets() {
	for asked := make([]byte, 1); ; {
		n, err := unix.Read(listenersFD, asked)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return
		}
		handOutSocket()
	}
}

// handOutSocket sends a bare answer if it cannot make one.
func handOutSocket() {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var socket []byte
	if fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0); err == nil {
		defer unix.Close(fd)
		socket = unix.UnixRights(fd)
	}
	_ = unix.Sendmsg(listenersFD, []byte{0}, socket, nil, 0) // The next read shows that r1 has gone.
}
