package sandbox

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/sandbox/inside"
)

// ErrBroken means that a session's supervisor is gone. Start another session.
var ErrBroken = errors.New("the sandbox stopped")

// Command is a shell script to run in the work directory, with no terminal and empty input.
type Command struct {
	Script string
	// Args are the script's "$@", and are never read as shell text.
	Args []string
	// Program, if set, runs with the Args in the place of a shell, and Dir is then its directory.
	Program, Dir string
	// Env adds to the session's environment, and wins over it.
	Env []string
	// Timeout kills the command and its process group. Zero means no limit.
	Timeout time.Duration
	// Output receives standard output and standard error, interleaved.
	Output io.Writer
}

// Result is how a command ended.
type Result = inside.Result

// Session runs commands one at a time in one sandbox.
type Session struct {
	cmd    *exec.Cmd
	stdin  io.Closer
	stdout io.Closer
	enc    *gob.Encoder
	dec    *gob.Decoder
	stderr strings.Builder
	dir    string
	env    []string
	closed sync.Once
	// listeners is the socket that they arrive on. It is nil if the session shares the host's loopback.
	listeners *net.UnixConn
	// receiving is held from asking for a socket until it has arrived.
	receiving sync.Mutex

	limits limits
	// disk belongs to whoever holds measuring.
	disk      diskUse
	measuring sync.Mutex
	// excess is the limit for which the session was stopped.
	excess atomic.Pointer[ExcessError]
}

// command returns the first process of a session.
func command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"GOMAXPROCS=2", "GORACE=atexit_sleep_ms=0"}
	// A session of its own has no terminal, and misses the user's Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	return cmd
}

// Start creates the layout under spec.Root and starts a session on it.
func (s *Sandbox) Start(ctx context.Context, spec Spec) (*Session, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := RunsImages(s.isolation); err != nil && spec.Image != nil {
		return nil, err
	}
	if err := LayoutAt(spec.Root).Create(); err != nil {
		return nil, err
	}
	cmd, err := s.command(s.exe, spec)
	if err != nil {
		return nil, err
	}
	cmd.Dir = spec.Root
	session := &Session{cmd: cmd, dir: s.inside(spec.Root).Work, env: spec.Env, limits: s.limits}
	session.disk = newDiskUse(spec.Root)
	cmd.Stderr = &session.stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	session.stdin, session.stdout = stdin, stdout
	session.enc, session.dec = gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	if s.PrivateNetwork() {
		outer, inner, err := newListenerSocket()
		if err != nil {
			return nil, err
		}
		defer inner.Close()
		session.listeners, cmd.ExtraFiles = outer, []*os.File{inner}
	}
	if err := cmd.Start(); err != nil {
		if session.listeners != nil {
			session.listeners.Close()
		}
		return nil, err
	}
	watchdog.add(session)
	return session, nil
}

// Run returns when the command's shell exits, whatever it left running.
// Cancelling ctx closes the session.
func (s *Session) Run(ctx context.Context, c Command) (Result, error) {
	defer context.AfterFunc(ctx, s.Close)()
	if c.Timeout > 0 {
		// The supervisor keeps the time-out, unless a command has stopped it.
		defer clock.AfterFunc(c.Timeout+10*time.Second, s.Close).Stop()
	}
	if earlier := s.excess.Load(); earlier != nil {
		s.excess.Store(&ExcessError{did: earlier.did, earlier: true})
	}
	req := inside.Request{
		Script: c.Script, Program: c.Program, Args: c.Args,
		Dir: cmp.Or(c.Dir, s.dir), Env: mergeEnv(s.env, c.Env), Timeout: c.Timeout,
	}
	err := s.enc.Encode(req)
	for written := 0; err == nil; {
		var f inside.Frame
		err = s.dec.Decode(&f)
		if err == nil && f.Done && s.withinLimits() {
			return f.Result, nil
		}
		written += len(f.Output)
		if written > maxOutput {
			s.excess.Store(&ExcessError{did: fmt.Sprintf("printed more than %d MiB", maxOutput>>20)})
			err = io.ErrShortWrite
		} else if err == nil && c.Output != nil {
			_, err = c.Output.Write(f.Output)
		}
	}
	err = s.broken(err)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if excess := s.excess.Load(); excess != nil && c.Output != nil {
		fmt.Fprintf(c.Output, "\nr1: %v\n", excess)
	}
	return Result{}, err
}

// withinLimits looks at the disk too, since a command can write a great deal between two of the watchdog's looks.
func (s *Session) withinLimits() bool {
	s.measuring.Lock()
	defer s.measuring.Unlock()
	if s.diskDue() {
		s.stop(s.disk.judge(s.limits.disk, nil), nil)
	}
	return s.excess.Load() == nil
}

func (s *Session) diskDue() bool {
	return s.disk.due(s.limits.disk, disk.Free(s.disk.root), time.Now())
}

func (s *Session) broken(err error) error {
	s.Close()
	if excess := s.excess.Load(); excess != nil {
		err = excess
	} else if said := strings.TrimSpace(s.stderr.String()); said != "" {
		err = errors.New(said)
	}
	return fmt.Errorf("%w: %w", ErrBroken, err)
}

// Close returns once every process of the session is dead.
func (s *Session) Close() {
	s.closed.Do(func() {
		s.stdin.Close()
		s.stdout.Close()
		if s.listeners != nil {
			s.listeners.Close()
		}
		defer time.AfterFunc(10*time.Second, func() { _ = s.cmd.Process.Kill() }).Stop()
		defer watchdog.remove(s)
		_ = s.cmd.Wait() // Run reports a supervisor that failed.
	})
}

func mergeEnv(base, over []string) []string {
	return (&exec.Cmd{Env: append(append([]string{}, base...), over...)}).Environ()
}
