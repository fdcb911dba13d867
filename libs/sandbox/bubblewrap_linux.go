package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"strconv"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/sandbox/inside"
)

// bubblewrap has the program bwrap make the namespaces. Some systems allow that to it and not to r1.
var bubblewrap = backend{
	isolation: contracts.Isolation{Sandbox: "bubblewrap", Files: "namespace", Network: "namespace"},
	inside:    func(string) Layout { return fixedLayout },
	self:      func(string) string { return fixedSelf },
	command:   bubblewrapCommand,
}

func bubblewrapCommand(exe string, spec Spec) (*exec.Cmd, error) {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bwrap is not installed")
	}
	view, err := prepareView(exe, spec)
	if err != nil {
		return nil, err
	}
	args := []string{
		"--unshare-all", "--cap-drop", "ALL", "--new-session", "--as-pid-1", "--die-with-parent",
		"--proc", "/proc", "--dev", "/dev",
	}
	if uid, gid := identity(spec); uid != os.Geteuid() {
		args = append(args, "--uid", strconv.Itoa(uid), "--gid", strconv.Itoa(gid))
	}
	for _, m := range view.Mounts {
		switch m.Kind {
		case inside.ReadOnly:
			args = append(args, "--ro-bind", m.Source, m.Target)
		case inside.Writable:
			args = append(args, "--bind", m.Source, m.Target)
		case inside.EmptyFolder:
			args = append(args, "--tmpfs", m.Target, "--remount-ro", m.Target)
		case inside.Link:
			args = append(args, "--symlink", m.Source, m.Target)
		}
	}
	args = append(args, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/")
	args = append(args, view.Supervisor...)
	if view.Stacks != nil { // Few systems have a bwrap that can mount them.
		return layered(exe, spec, view, append([]string{bwrap}, args...))
	}
	return command(bwrap, args...), nil
}
