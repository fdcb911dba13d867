package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestCommandsDoNotGetTheHostsTerminal(t *testing.T) {
	each(t, Spec{}, func(f fixture) {
		master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
		if err != nil {
			f.Fatal(err)
		}
		defer master.Close()
		_ = unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0) // Opening the other end reports a failure.
		n, _ := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
		terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
		if err != nil {
			f.Fatal(err)
		}
		defer terminal.Close()
		host := exec.Command(os.Args[0], "prompt", f.sandbox.isolation.Sandbox, f.TempDir())
		host.Stdin, host.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
		if out, err := host.CombinedOutput(); string(out) != "none\n" {
			f.Errorf("the command found %q: %v", out, err)
		}
	})
}
