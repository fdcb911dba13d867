package inside

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// layer mounts the stacks of the View in a file, in this process's own mount namespace, and becomes a command.
func layer(file string, command []string) error {
	runtime.LockOSThread() // Capabilities belong to a thread, and this is the one that the command inherits from.
	view, err := readView(file)
	if err != nil {
		return err
	}
	if err := mountStacks(view.Stacks); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	return syscall.Exec(command[0], command, os.Environ())
}

func mountStacks(stacks []Stack) error {
	for _, s := range stacks {
		if err := s.mount(); err != nil {
			return fmt.Errorf("lay %s over other folders: %w", s.Top, err)
		}
	}
	return nil
}

func (s Stack) mount() error {
	// The folders go by their descriptors, since a path may hold a comma or a colon.
	var names []string
	for _, dir := range append([]string{s.Top, s.Scratch}, s.Under...) {
		fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		names = append(names, fmt.Sprint("/proc/self/fd/", fd))
	}
	// Without volatile, the end of each session would wait for the whole disk to be written.
	const format = "upperdir=%s,workdir=%s,lowerdir=%s,userxattr,index=off,volatile"
	options := fmt.Sprintf(format, names[0], names[1], strings.Join(names[2:], ":"))
	return unix.Mount("overlay", s.Top, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)
}
