package inside

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Policy is what the guard needs to confine a supervisor.
type Policy struct {
	Read, Write []string
	// SharedMemory is the folder that stands for /dev/shm. Only the broker reaches it.
	SharedMemory string
}

// Landlock ABI versions that added a feature.
const (
	ABIRefer    = 2
	ABITruncate = 3
	ABIScope    = 6
)

// LandlockABI returns the kernel's version, or 0 if it has none.
func LandlockABI() int {
	v, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(v)
}

// startConfined starts a program from a thread that has confined itself. Landlock
// and seccomp bind one thread and its children, so the guard's other threads
// stay free. That is also why go-landlock, which binds them all, does not fit.
func startConfined(argv []string, arg string) (pid int, _ error) {
	var p Policy
	if err := json.Unmarshal([]byte(arg), &p); err != nil {
		return 0, err
	}
	listener := make(chan int)
	started := make(chan error, 1)
	go func() {
		runtime.LockOSThread() // Never unlocked, so the thread ends with this goroutine.
		defer close(listener)
		fd, err := confineThread(p)
		if err == nil {
			listener <- fd
			pid, err = start(argv)
		}
		started <- err
	}()
	if fd, ok := <-listener; ok {
		abstract := fmt.Sprintf("\x00r1-%d-%d/", os.Getpid(), time.Now().Nanosecond())
		b := &broker{listener: fd, policy: p, abstract: abstract}
		go b.serve()
	}
	err := <-started
	return pid, err
}

func confineThread(p Policy) (listener int, err error) {
	if err := restrictThread(p); err != nil {
		return 0, err
	}
	return filterSyscalls()
}

func restrictThread(p Policy) error {
	if err := dropPrivileges(); err != nil {
		return err
	}
	if err := restrictFiles(p); err != nil {
		return fmt.Errorf("apply Landlock: %w", err)
	}
	return nil
}

const (
	readAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	fileAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	deviceAccess = unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR
)

func restrictFiles(p Policy) error {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1} // Every right up to ABI 2.
	if LandlockABI() >= ABITruncate {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if LandlockABI() >= ABIScope {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	for access, paths := range map[uint64][]string{readAccess: p.Read, attr.Handled_access_fs &^ deviceAccess: p.Write} {
		for _, path := range paths {
			if err := allow(ruleset, path, access); err != nil && !errors.Is(err, os.ErrNotExist) {
				return fmt.Errorf("allow %s: %w", path, err)
			}
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func allow(ruleset uintptr, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		access &= fileAccess
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
