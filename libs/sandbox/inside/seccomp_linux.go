package inside

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// refusedCalls reach around the socket broker, or at the user's keys and processes.
var refusedCalls = []uint32{
	unix.SYS_IO_URING_SETUP, unix.SYS_BPF, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
	unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SETNS, unix.SYS_MOUNT,
}

var (
	ask    = bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}
	permit = bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
)

// filterSyscalls installs the filter on this thread, and returns the
// descriptor on which its calls for the broker arrive.
func filterSyscalls() (int, error) {
	arch, ok := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !ok {
		return 0, fmt.Errorf("no seccomp filter for %s", runtime.GOARCH)
	}
	const x32Bit = 0x40000000
	refuse := bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
	program := []bpf.Instruction{
		// Another ABI numbers its calls differently, so none of them is allowed.
		bpf.LoadAbsolute{Off: 4, Size: 4}, bpf.JumpIf{Cond: bpf.JumpEqual, Val: arch, SkipTrue: 1}, refuse,
		bpf.LoadAbsolute{Off: 0, Size: 4}, bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32Bit, SkipTrue: 1}, refuse,
	}
	for _, call := range refusedCalls {
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: call, SkipFalse: 1}, refuse)
	}
	for _, call := range []uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR, unix.SYS_BIND, unix.SYS_CONNECT} {
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: call, SkipFalse: 1}, ask)
	}
	for _, call := range fileCalls {
		program = append(program, askAbout(call)...)
	}
	raw, err := bpf.Assemble(append(program, permit))
	if err != nil {
		return 0, err
	}
	filter := unix.SockFprog{Len: uint16(len(raw)), Filter: (*unix.SockFilter)(unsafe.Pointer(&raw[0]))}
	// A signal must not repeat a call that the broker has begun to make.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter)))
	if errno != 0 {
		return 0, fmt.Errorf("install the seccomp filter: %w", errno)
	}
	return int(fd), nil
}

// askAbout returns the instructions that send a call to the broker. Of the files that are opened, it hears only of
// those whose flags are shm_open's or sem_open's, so that the rest cost nothing.
func askAbout(f fileCall) []bpf.Instruction {
	if f.action != openFile {
		return []bpf.Instruction{bpf.JumpIf{Cond: bpf.JumpEqual, Val: f.number, SkipFalse: 1}, ask}
	}
	const firstArgument = 16
	const neverShared = unix.O_DIRECTORY | unix.O_PATH | unix.O_WRONLY | unix.O_NOCTTY
	return []bpf.Instruction{
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: f.number, SkipFalse: 7},
		bpf.LoadAbsolute{Off: firstArgument + 8*uint32(f.other), Size: 4},
		bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: neverShared, SkipTrue: 4},
		bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: unix.O_NOFOLLOW, SkipTrue: 2},
		bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: unix.O_EXCL, SkipFalse: 2},
		bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: unix.O_RDWR, SkipFalse: 1},
		ask, permit,
	}
}
