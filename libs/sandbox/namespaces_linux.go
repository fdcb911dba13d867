package sandbox

import (
	"bytes"
	"encoding/gob"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/sandbox/inside"
)

// namespaces has r1 make the same namespaces as bubblewrap does, with no other program.
var namespaces = backend{
	isolation: contracts.Isolation{Sandbox: "namespaces", Files: "namespace", Network: "namespace"},
	inside:    func(string) Layout { return fixedLayout },
	self:      func(string) string { return fixedSelf },
	command:   namespacesCommand,
}

func namespacesCommand(exe string, spec Spec) (*exec.Cmd, error) {
	view, err := prepareView(exe, spec)
	if err != nil {
		return nil, err
	}
	file, err := saveView(spec, view)
	if err != nil {
		return nil, err
	}
	uid, gid := identity(spec)
	cmd := command(exe, inside.EnterArg, file)
	attr := cmd.SysProcAttr
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: os.Getegid(), Size: 1}}
	// These hold only inside the new namespaces, and only until they are furnished.
	attr.AmbientCaps = append([]uintptr{unix.CAP_NET_ADMIN, unix.CAP_SETPCAP}, layerCapabilities...)
	return cmd, nil
}

// saveView puts a view in a file, since it can be too long for an argument.
func saveView(spec Spec, view inside.View) (string, error) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(view); err != nil {
		return "", err
	}
	file := filepath.Join(spec.Root, "view")
	return file, os.WriteFile(file, encoded.Bytes(), 0o600)
}
