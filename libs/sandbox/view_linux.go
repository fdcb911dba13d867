package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/sandbox/inside"
)

// Every session in namespaces sees the same paths, so that build caches and
// virtual environments stay valid when they are copied between sessions.
var (
	fixedLayout = Layout{Work: "/workspace", Home: "/r1/home", Tmp: "/tmp", Tools: "/r1/tools"}
	fixedSelf   = "/r1/r1"
)

// nobody is who root appears to be in a session that must not be root's.
const nobody = 65534

// identity returns the user and group that commands see themselves as.
func identity(spec Spec) (uid, gid int) {
	if spec.NotRoot && os.Geteuid() == 0 {
		return nobody, nobody
	}
	return os.Geteuid(), os.Getegid()
}

// emptySharedMemory returns the folder that stands for /dev/shm. It is on disk, where its size is watched.
func emptySharedMemory(spec Spec) (string, error) {
	dir := filepath.Join(spec.Root, "shm")
	if err := disk.Remove(dir); err != nil {
		return "", err
	}
	return dir, os.Mkdir(dir, 0o700)
}

// prepareView returns the file system of a session in namespaces, whoever makes them.
func prepareView(exe string, spec Spec) (inside.View, error) {
	host := LayoutAt(spec.Root)
	shm, err := emptySharedMemory(spec)
	if err != nil {
		return inside.View{}, err
	}
	empty := filepath.Join(host.Tools, "empty")
	if err := os.WriteFile(empty, nil, 0o644); err != nil {
		return inside.View{}, err
	}
	mounts := []inside.Mount{writable(shm, "/dev/shm"), writable(host.Tmp, fixedLayout.Tmp)}
	// Root keeps write access to these without capabilities.
	for _, p := range resolved([]string{"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"}) {
		mounts = append(mounts, readOnly(p, p))
	}
	self, start, err := showSelf(exe, spec)
	if err != nil {
		return inside.View{}, err
	}
	readable := append(systemPaths(spec.bare), spec.ReadOnly...)
	if spec.Image != nil {
		readable = slices.Concat(machinePaths, spec.ReadOnly)
	}
	mounts = append(mounts, readOnlyMounts(readable, resolved(spec.Deny), empty)...)
	mounts = append(mounts, writable(host.Work, fixedLayout.Work), writable(host.Home, fixedLayout.Home),
		readOnly(host.Tools, fixedLayout.Tools))
	mounts = append(mounts, self...)
	if spec.Image != nil {
		if mounts, err = underImage(spec, mounts); err != nil {
			return inside.View{}, err
		}
	}
	stacks, err := prepareStacks(spec)
	view := inside.View{Stacks: stacks, Mounts: mounts, Supervisor: append(start, inside.SuperviseArg)}
	return view, errors.Join(err, removeOldLinks(host.Tmp, mounts))
}

func writable(source, target string) inside.Mount {
	return inside.Mount{Kind: inside.Writable, Source: source, Target: target}
}

func readOnly(source, target string) inside.Mount {
	return inside.Mount{Kind: inside.ReadOnly, Source: source, Target: target}
}

// readOnlyMounts shows each path under its own name and its real one, and covers the denied paths that this would
// expose. A link to a file stays a link, since a program finds the rest of itself from where it really is.
func readOnlyMounts(paths, deny []string, empty string) (mounts []inside.Mount) {
	deny = outermost(deny)
	for _, p := range outermost(append(resolved(paths), paths...)) {
		source, err := filepath.EvalSymlinks(p)
		if err != nil {
			continue
		}
		if source != p && !isDir(source) {
			mounts = append(mounts, inside.Mount{Kind: inside.Link, Source: source, Target: p})
			continue
		}
		mounts = append(mounts, readOnly(source, p))
		for _, d := range deny {
			if within(d, source) {
				mounts = append(mounts, cover(d, p+d[len(source):], empty))
			}
		}
	}
	return mounts
}

func cover(source, target, empty string) inside.Mount {
	if isDir(source) {
		return inside.Mount{Kind: inside.EmptyFolder, Target: target}
	}
	return readOnly(empty, target)
}

// removeOldLinks deletes the links that an earlier session made in the temporary folder, which outlasts it.
func removeOldLinks(tmp string, mounts []inside.Mount) error {
	root, err := os.OpenRoot(tmp)
	if err != nil {
		return err
	}
	defer root.Close()
	var errs []error
	for _, m := range mounts {
		if name, inTmp := strings.CutPrefix(m.Target, fixedLayout.Tmp+"/"); inTmp && m.Kind == inside.Link {
			errs = append(errs, root.RemoveAll(name))
		}
	}
	return errors.Join(errs...)
}
