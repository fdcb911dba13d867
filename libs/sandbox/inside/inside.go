// Package inside is r1 as a part of a sandbox: the supervisor that starts commands, and what confines it.
//
// It takes the process over while it is initialised. It imports so little that this comes before most of the program's
// other packages are, which saves three quarters of a sandbox's start and memory. So it must not import net or os/exec.
package inside

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Hidden arguments by which the program starts itself as part of a session.
const (
	EnterArg     = "__enter"
	GuardArg     = "__guard"
	LayerArg     = "__layer"
	SuperviseArg = "__supervise"
)

func init() {
	var err error
	switch {
	case len(os.Args) > 2 && os.Args[1] == EnterArg:
		err = enter(os.Args[2])
	case len(os.Args) > 3 && os.Args[1] == LayerArg:
		err = layer(os.Args[2], os.Args[3:])
	case len(os.Args) > 1 && os.Args[1] == GuardArg:
		err = guard(os.Args[2:])
	case len(os.Args) > 1 && os.Args[1] == SuperviseArg:
		err = supervise()
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Request is a message to the supervisor.
type Request struct {
	Script string
	// Program, if set, runs in the place of a shell. The supervisor then hands out sockets to reach it with.
	Program string
	Args    []string
	Dir     string
	Env     []string
	Timeout time.Duration
	// A request to Listen runs nothing, and its answer's Output is any error.
	Listen *Address
}

// Address is a port at an IP address of 4 or 16 bytes.
type Address struct {
	IP   []byte
	Port int
}

// Frame is a message from the supervisor.
type Frame struct {
	Output []byte
	Done   bool
	Result Result
}

// Result is how a command ended. A signal n gives the exit code 128+n.
type Result struct {
	Exit     int
	TimedOut bool
}

// Process is what the kernel says of one.
type Process struct {
	ID, Parent, Group, Threads int
	Resident                   int64
}

// Kill kills a process, and its whole group unless that is the one to spare.
func (p Process) Kill(spare int) {
	if p.Group != spare && p.Group > 1 {
		_ = unix.Kill(-p.Group, unix.SIGKILL)
	}
	_ = unix.Kill(p.ID, unix.SIGKILL)
}
