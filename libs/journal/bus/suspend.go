package bus

import (
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A process that is suspended while it hosts the bus would stop every other. So on Ctrl-Z it hands the bus over first.
// SIGSTOP cannot be caught, so a process that finds its host stopped wakes it, to hand over and stop again.

// dialers holds this process's open dialers, since a signal comes to the whole process.
var dialers sync.Map

func eachDialer(do func(*dialer)) {
	dialers.Range(func(d, _ any) bool {
		do(d.(*dialer))
		return true
	})
}

// HandOverWhenSuspended has this process give up hosting whenever it is suspended. A program calls it once.
func HandOverWhenSuspended() {
	suspended, continued := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	if hasJobControl() {
		signal.Notify(suspended, syscall.SIGTSTP)
	}
	go func() {
		for {
			select {
			case <-suspended:
				suspend(continued)
			case <-continued:
				if wasOnlyWoken() {
					suspend(continued)
				}
			}
		}
	}()
}

// hasJobControl reports whether a shell could continue this process. If none could, the system ignores Ctrl-Z.
func hasJobControl() bool {
	session, err := unix.Getsid(0)
	return err == nil && session != syscall.Getpgrp() && !signal.Ignored(syscall.SIGTSTP)
}

// suspend stops the process until its user continues it. It holds each dialer meanwhile, so that none is elected again.
func suspend(continued <-chan os.Signal) {
	var held []*dialer
	eachDialer(func(d *dialer) {
		d.mu.Lock()
		d.resign()
		held = append(held, d)
	})
	for again := true; again; again = wasOnlyWoken() {
		wasOnlyWoken() // Several may have asked for this one hand-over.
		select {
		case <-continued:
		default:
		}
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // A process can always signal itself.
		<-continued
	}
	for _, d := range held {
		d.mu.Unlock()
	}
}

// wakeFile tells a process that it was continued only to hand the bus over.
func wakeFile(dir string, pid int) string { return filepath.Join(dir, fmt.Sprint("woken-", pid)) }

// wasOnlyWoken reports whether another process has asked this one to hand over, and forgets that it has.
func wasOnlyWoken() (woken bool) {
	eachDialer(func(d *dialer) {
		woken = os.Remove(wakeFile(d.dir, os.Getpid())) == nil || woken
	})
	return woken
}

// watchHost wakes the host at the far end of a connection if that is found stopped while the connection lasts.
func watchHost(dir string, conn *net.UnixConn) net.Conn {
	pid, err := peer(conn)
	if err != nil || pid <= 0 { // It is in another container, and its stop is reported as a silence.
		return conn
	}
	closed := make(chan struct{})
	go func() {
		wasStopped := false
		for look := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-closed:
				return
			case <-look:
			}
			stopped := isStopped(pid)
			if stopped && wasStopped && os.WriteFile(wakeFile(dir, pid), nil, 0o600) == nil {
				_ = syscall.Kill(pid, syscall.SIGCONT) // It may have ended.
				stopped = false
			}
			wasStopped = stopped
		}
	}()
	return &closeHook{conn, sync.OnceFunc(func() { close(closed) })}
}

// peer returns the ID of the process that listens at the far end of a connection.
func peer(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	if err := raw.Control(func(fd uintptr) { pid = peerOf(int(fd)) }); err != nil {
		return 0, err
	}
	return pid, nil
}
