package sandbox

import (
	"fmt"
	"net"
	"os"
	"syscall"

	"github.com/r1/r1/libs/sandbox/inside"

	"golang.org/x/sys/unix"
)

// PrivateNetwork reports whether each session has a loopback of its own. Otherwise they share the host's.
func (s *Sandbox) PrivateNetwork() bool { return s.isolation.Network == "namespace" }

// Listen listens on the session's loopback, where its commands can connect. What arrives is the caller's to serve.
func (s *Session) Listen(address string) (net.Listener, error) {
	if s.listeners == nil {
		return net.Listen("tcp", address)
	}
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if four := at.IP.To4(); four != nil {
		at.IP = four
	}
	s.receiving.Lock()
	defer s.receiving.Unlock()
	var answer inside.Frame
	if err := s.enc.Encode(inside.Request{Listen: &inside.Address{IP: at.IP, Port: at.Port}}); err != nil {
		return nil, s.broken(err)
	}
	if err := s.dec.Decode(&answer); err != nil {
		return nil, s.broken(err)
	}
	if answer.Output != nil {
		return nil, fmt.Errorf("listen on %s: %s", address, answer.Output)
	}
	file, err := s.receive()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return net.FileListener(file)
}

// Dial connects to a port of the session's private loopback, once the session has been given a Program to run.
func (s *Session) Dial(port int) (net.Conn, error) {
	file, err := s.newSocket()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	to := &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}
	if err := unix.Connect(int(file.Fd()), to); err != nil {
		return nil, err
	}
	return net.FileConn(file)
}

// newSocket returns one that belongs to the session's network, whoever connects it.
func (s *Session) newSocket() (*os.File, error) {
	s.receiving.Lock()
	defer s.receiving.Unlock()
	if _, err := s.listeners.Write([]byte{0}); err != nil {
		return nil, err
	}
	return s.receive()
}

// receive returns the socket that the supervisor has sent.
func (s *Session) receive() (*os.File, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := s.listeners.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) != 1 {
		return nil, fmt.Errorf("%w: it sent no socket", ErrBroken)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fds[0]), "socket"), nil
}

// newListenerSocket returns the ends of a socket through which a supervisor hands out listeners.
func newListenerSocket() (outer *net.UnixConn, inner *os.File, err error) {
	syscall.ForkLock.RLock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	file, inner := os.NewFile(uintptr(fds[0]), "listeners"), os.NewFile(uintptr(fds[1]), "listeners")
	defer file.Close()
	conn, err := net.FileConn(file)
	outer, _ = conn.(*net.UnixConn)
	return outer, inner, err
}
