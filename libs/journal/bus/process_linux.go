package bus

import (
	"bytes"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func peerOf(socket int) int {
	credentials, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0
	}
	return int(credentials.Pid)
}

func isStopped(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // One that has ended is not stopped.
	return bytes.Contains(status, []byte("\nState:\tT"))
}
