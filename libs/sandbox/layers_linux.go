package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/sandbox/inside"
)

// layerCapabilities are what an overlay needs of whoever mounts it. They reach only the user's own files.
var layerCapabilities = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN}

// prepareStacks returns the overlays that put a session's Layers under its work and home folders.
func prepareStacks(spec Spec) (stacks []inside.Stack, _ error) {
	own := LayoutAt(spec.Root)
	for _, top := range []string{own.Work, own.Home} {
		stack := inside.Stack{Top: top, Scratch: top + ".overlay"}
		for _, root := range spec.Layers {
			dir := filepath.Join(root, filepath.Base(top))
			if info, err := os.Lstat(dir); err == nil && info.IsDir() {
				stack.Under = append(stack.Under, dir)
			}
		}
		if stack.Under == nil {
			continue
		}
		if err := disk.Remove(stack.Scratch); err != nil {
			return nil, err
		}
		if err := os.Mkdir(stack.Scratch, 0o700); err != nil {
			return nil, err
		}
		stacks = append(stacks, stack)
	}
	return stacks, nil
}

// layered returns the process that mounts a view's stacks, and then becomes a command which cannot do so itself.
func layered(exe string, spec Spec, view inside.View, then []string) (*exec.Cmd, error) {
	file, err := saveView(spec, view)
	if err != nil {
		return nil, err
	}
	cmd := command(exe, append([]string{inside.LayerArg, file}, then...)...)
	attr := cmd.SysProcAttr
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	attr.AmbientCaps = layerCapabilities
	return cmd, nil
}
