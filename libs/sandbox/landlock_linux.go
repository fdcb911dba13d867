package sandbox

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/sandbox/inside"
)

var landlock = backend{
	isolation: contracts.Isolation{Sandbox: "landlock", Files: "landlock", Network: "loopback"},
	inside:    withShortTmp,
	self:      same,
	command:   landlockCommand,
}

func caveats(name string) (notes []string) {
	if name != "landlock" {
		return nil
	}
	notes = []string{"under Landlock, commands can reach servers on this machine's loopback address, " +
		"and change the modes and times of your files"}
	if inside.LandlockABI() < inside.ABITruncate {
		notes = append(notes, "this kernel's Landlock cannot stop a command from truncating your files (Linux 6.2 can)")
	}
	if inside.LandlockABI() < inside.ABIScope {
		notes = append(notes, "this kernel's Landlock cannot stop a command from signalling your processes (Linux 6.12 can)")
	}
	return notes
}

func landlockCommand(exe string, spec Spec) (*exec.Cmd, error) {
	if inside.LandlockABI() < inside.ABIRefer {
		return nil, errors.New("the kernel lacks Landlock ABI 2")
	}
	if err := linkShortTmp(spec.Root); err != nil {
		return nil, err
	}
	shm, err := emptySharedMemory(spec)
	if err != nil {
		return nil, err
	}
	host := LayoutAt(spec.Root)
	readable := without(outermost(resolved(append(systemPaths(spec.bare), spec.ReadOnly...))), resolved(spec.Deny))
	arg, err := json.Marshal(inside.Policy{
		Read:         append(readable, exe, host.Tools, "/proc", "/dev/random", "/dev/urandom"),
		Write:        append(resolved(host.writable()), "/dev/null", "/dev/zero", "/dev/full"),
		SharedMemory: shm,
	})
	return command(exe, inside.GuardArg, string(arg)), err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
