package inside

import (
	"errors"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// guard stands in for a PID namespace. It stays outside the confinement,
// starts the supervisor inside it, and kills whatever outlives the supervisor.
// Its one optional argument is the backend's policy.
func guard(policy []string) error {
	runtime.LockOSThread() // Keeps the main thread from being the confined one.
	offerToOOMKiller()
	if err := adoptOrphans(); err != nil {
		return err
	}
	exe, err := os.Executable()
	if err != nil {
		return err
	}
	var supervisor int
	if argv := []string{exe, SuperviseArg}; len(policy) == 0 {
		supervisor, err = start(argv)
	} else {
		supervisor, err = startConfined(argv, policy[0])
	}
	if err != nil {
		return err
	}
	for {
		pid, err := unix.Wait4(-1, nil, unix.WUNTRACED, nil)
		if pid == supervisor || err != nil && !errors.Is(err, unix.EINTR) {
			break
		}
	}
	killDescendants()
	return nil
}

func start(argv []string) (pid int, _ error) {
	return syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
}
