package inside

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func enter(string) error { return errors.ErrUnsupported }

func layer(string, []string) error { return errors.ErrUnsupported }

func hideFromCommands() error { return nil }

func adoptOrphans() error { return nil }

// killDescendants kills the other members of this process's session. macOS
// has no subreaper, so a process that called setsid escapes.
func killDescendants() {
	self := os.Getpid()
	for range 100 {
		procs, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
		killed := false
		for _, p := range procs {
			pid := int(p.Proc.P_pid)
			if sid, err := unix.Getsid(pid); err == nil && sid == self && pid != self {
				killed = unix.Kill(pid, unix.SIGKILL) == nil || killed
			}
		}
		reap(0)
		if !killed {
			return
		}
	}
}

func startConfined(argv []string, profile string) (pid int, _ error) {
	return start(append([]string{"/usr/bin/sandbox-exec", "-p", profile}, argv...))
}

func offerToOOMKiller() {}

// Processes lists none here, so only the limits on disk and output apply.
func Processes() []int { return nil }

// Stat describes no process here.
func Stat(int) (Process, bool) { return Process{}, false }
