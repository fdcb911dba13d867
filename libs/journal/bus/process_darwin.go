package bus

import "golang.org/x/sys/unix"

func peerOf(socket int) int {
	pid, _ := unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID) // It is 0 after an error.
	return pid
}

// stateStopped is SSTOP in sys/proc.h.
const stateStopped = 4

func isStopped(pid int) bool {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && process.Proc.P_stat == stateStopped
}
