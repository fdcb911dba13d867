package inside

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// enter furnishes the new namespaces in which this process is the first, gives up every privilege, and becomes the
// supervisor. The file holds a View.
func enter(file string) error {
	runtime.LockOSThread() // Privileges belong to a thread, and this is the one that the supervisor inherits from.
	view, err := readView(file)
	if err != nil {
		return err
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("start the loopback device: %w", err)
	}
	if err := mountStacks(view.Stacks); err != nil {
		return err
	}
	if err := buildRoot(view.Mounts); err != nil {
		return err
	}
	if err := emptyBoundingSet(); err != nil {
		return err
	}
	if err := dropPrivileges(); err != nil {
		return err
	}
	return syscall.Exec(view.Supervisor[0], view.Supervisor, os.Environ())
}

func readView(name string) (view View, _ error) {
	file, err := os.Open(name)
	if err != nil {
		return view, err
	}
	defer file.Close()
	err = gob.NewDecoder(file).Decode(&view)
	return view, err
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// device is a Writable mount that may hold a device.
const device MountKind = "device"

// devices is the content of /dev, apart from its terminals.
var devices = []Mount{
	{device, "/dev/null", "/dev/null"}, {device, "/dev/zero", "/dev/zero"}, {device, "/dev/full", "/dev/full"},
	{device, "/dev/random", "/dev/random"}, {device, "/dev/urandom", "/dev/urandom"}, {device, "/dev/tty", "/dev/tty"},
	{Link, "/proc/self/fd", "/dev/fd"}, {Link, "/proc/self/fd/0", "/dev/stdin"},
	{Link, "/proc/self/fd/1", "/dev/stdout"}, {Link, "/proc/self/fd/2", "/dev/stderr"}, {Link, "pts/ptmx", "/dev/ptmx"},
}

var attributes = map[MountKind]uint64{
	ReadOnly: unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV | unix.MOUNT_ATTR_RDONLY,
	Writable: unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV,
	// A device can be written through a read-only mount, but its mode cannot be changed.
	device: unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_RDONLY,
}

// buildRoot replaces the host's file system. It takes hold of every source first, and attaches them only once the
// host's root is gone, so that no link which an earlier command left in a writable folder can lead outside.
func buildRoot(mounts []Mount) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make the mounts private: %w", err)
	}
	mounts = append(devices, mounts...)
	trees := make([]int, len(mounts))
	for i, m := range mounts {
		attribute, fromHost := attributes[m.Kind]
		if !fromHost {
			continue
		}
		var err error
		if trees[i], err = cloneTree(m.Source, attribute); err != nil {
			return fmt.Errorf("mount %s: %w", m.Source, err)
		}
	}
	if err := pivotToEmptyRoot(); err != nil {
		return err
	}
	for i, m := range mounts {
		if err := attach(m, trees[i]); err != nil {
			return fmt.Errorf("mount %s: %w", m.Target, err)
		}
	}
	return unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

// cloneTree returns a copy of the mounts at and under a path, which is attached nowhere.
func cloneTree(source string, attribute uint64) (int, error) {
	tree, err := unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return 0, err
	}
	return tree, unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attribute})
}

// pivotToEmptyRoot moves to a root that holds only /proc and /dev/pts. It is put together over the working directory.
func pivotToEmptyRoot() error {
	root, err := unix.Getwd()
	if err != nil {
		return err
	}
	for _, m := range []struct {
		kind, target string
		flags        uintptr
		options      string
	}{
		{"tmpfs", "/", unix.MS_NODEV, "mode=0755"},
		{"proc", "/proc", unix.MS_NODEV | unix.MS_NOEXEC, ""},
		{"devpts", "/dev/pts", unix.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=620"},
	} {
		if err := os.MkdirAll(root+m.target, 0o755); err != nil {
			return err
		}
		if err := unix.Mount(m.kind, root+m.target, m.kind, m.flags|unix.MS_NOSUID, m.options); err != nil {
			return fmt.Errorf("mount %s: %w", m.target, err)
		}
	}
	if err := unix.Chdir(root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("change the root: %w", err)
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return fmt.Errorf("let go of the host's root: %w", err)
	}
	return unix.Chdir("/")
}

func attach(m Mount, tree int) error {
	if err := os.MkdirAll(path.Dir(m.Target), 0o755); err != nil {
		return err
	}
	switch m.Kind {
	case Link:
		return os.Symlink(m.Source, m.Target)
	case EmptyFolder:
		return unix.Mount("tmpfs", m.Target, "tmpfs", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV, "mode=0755")
	case ReadOnly, Writable, device: // These attach a tree, below.
	}
	defer unix.Close(tree)
	if err := makeMountPoint(m.Target, tree); err != nil && !errors.Is(err, unix.EEXIST) {
		return err
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, m.Target, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// makeMountPoint makes a folder or a file, whichever the tree is.
func makeMountPoint(target string, tree int) error {
	var stat unix.Stat_t
	if err := unix.Fstat(tree, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		return unix.Mkdir(target, 0o755)
	}
	return unix.Mknod(target, unix.S_IFREG|0o444, 0)
}

// emptyBoundingSet keeps root from regaining its capabilities with the next program.
func emptyBoundingSet() error {
	for capability := uintptr(0); ; capability++ {
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) && capability > 0 {
			return nil // The kernel knows no more of them.
		}
		if err != nil {
			return fmt.Errorf("drop capabilities: %w", err)
		}
	}
}

// dropPrivileges leaves this thread and its children no capability, and no way to gain one.
func dropPrivileges() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("forbid new privileges: %w", err)
	}
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	return nil
}
