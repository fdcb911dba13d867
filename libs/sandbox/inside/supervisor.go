package inside

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/r1/r1/libs/clock"
)

// supervisor is the first process inside a sandbox. It starts each command,
// relays its output and reaps orphans.
type supervisor struct {
	out      *gob.Encoder
	children chan os.Signal
	dialling sync.Once
}

func supervise() error {
	offerToOOMKiller()
	if err := hideFromCommands(); err != nil {
		return err
	}
	unix.CloseOnExec(listenersFD)
	// Catch rather than ignore: commands would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT)
	s := supervisor{out: gob.NewEncoder(os.Stdout), children: make(chan os.Signal, 1)}
	signal.Notify(s.children, unix.SIGCHLD)

	requests := make(chan Request)
	go func() {
		for in := gob.NewDecoder(os.Stdin); ; {
			var req Request
			if in.Decode(&req) != nil {
				os.Exit(0) // r1 is done or dead; this exit ends the sandbox.
			}
			requests <- req
		}
	}()
	for {
		select {
		case <-s.children:
			reap(0)
		case req := <-requests:
			if err := s.out.Encode(s.answer(req)); err != nil {
				return err
			}
		}
	}
}

func (s *supervisor) answer(req Request) Frame {
	if req.Listen != nil {
		if err := handOut(*req.Listen); err != nil {
			return Frame{Done: true, Output: []byte(err.Error())}
		}
		return Frame{Done: true}
	}
	if req.Program != "" {
		s.dialling.Do(func() { go handOutSockets() })
	}
	res, err := s.run(req)
	if err != nil {
		res.Exit = 126
		s.relay(fmt.Appendf(nil, "r1: cannot start the command: %v\n", err))
	}
	return Frame{Done: true, Result: res}
}

func (s *supervisor) relay(p []byte) {
	if s.out.Encode(Frame{Output: p}) != nil {
		os.Exit(0)
	}
}

func (s *supervisor) run(req Request) (Result, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return Result{}, err
	}
	pid, err := spawn(req, w)
	w.Close()
	if err != nil {
		r.Close()
		return Result{}, err
	}
	var timedOut atomic.Bool
	if req.Timeout > 0 {
		defer clock.AfterFunc(req.Timeout, func() {
			timedOut.Store(true)
			_ = unix.Kill(-pid, unix.SIGKILL)
			_ = unix.Kill(pid, unix.SIGKILL)
		}).Stop()
	}
	exit := make(chan int)
	go func() {
		for range s.children {
			if code, done := reap(pid); done {
				_ = r.SetReadDeadline(time.Now())
				exit <- code
				return
			}
		}
	}()
	buf := make([]byte, 64<<10)
	for {
		n, err := r.Read(buf)
		if err != nil {
			break
		}
		s.relay(buf[:n])
	}
	code := <-exit
	s.drain(r, buf)
	return Result{Exit: code, TimedOut: timedOut.Load()}, nil
}

// drain relays what the pipe already holds. Whatever background processes
// write later is discarded, so that they neither block nor die of SIGPIPE.
func (s *supervisor) drain(r *os.File, buf []byte) {
	_ = r.SetReadDeadline(time.Time{})
	if conn, err := r.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) {
			for range 16 { // A pipe holds at most 1 MiB.
				n, _ := unix.Read(int(fd), buf)
				if n <= 0 {
					return
				}
				s.relay(buf[:n])
			}
		})
	}
	go func() {
		defer r.Close()
		for {
			if _, err := r.Read(buf); err != nil {
				return
			}
		}
	}()
}

// maxArg is a little under the kernel's limit on one argument.
const maxArg = 120 << 10

func spawn(req Request, out *os.File) (int, error) {
	prepare := shellCommand
	if req.Program != "" {
		prepare = programCommand
	}
	program, argv, err := prepare(req)
	if err != nil {
		return 0, err
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	// Without this variable bash looks the user up, which takes a third of its start.
	if req.Program == "" && lookupEnv(req.Env, "SHELL") == "" {
		req.Env = append(req.Env, "SHELL="+program)
	}
	return syscall.ForkExec(program, append(argv, req.Args...), &syscall.ProcAttr{
		Dir:   req.Dir,
		Env:   req.Env,
		Files: []uintptr{null.Fd(), out.Fd(), out.Fd()},
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	})
}

// shellCommand returns the shell, and the arguments that have it run a request's script.
func shellCommand(req Request) (shell string, argv []string, err error) {
	if shell, err = findShell(req.Env); err != nil {
		return "", nil, err
	}
	name := path.Base(shell)
	if len(req.Script) <= maxArg {
		return shell, []string{name, "-c", req.Script, name}, nil
	}
	script, err := os.CreateTemp(lookupEnv(req.Env, "TMPDIR"), "script-")
	if err != nil {
		return "", nil, err
	}
	defer script.Close()
	_, err = script.WriteString(req.Script)
	return shell, []string{name, script.Name()}, err
}

// programCommand finds a request's program, as a shell would.
func programCommand(req Request) (program string, argv []string, _ error) {
	argv = []string{req.Program}
	if strings.Contains(req.Program, "/") {
		return req.Program, argv, nil
	}
	for dir := range strings.SplitSeq(lookupEnv(req.Env, "PATH"), ":") {
		if program = path.Join(dir, req.Program); unix.Access(program, unix.X_OK) == nil {
			return program, argv, nil
		}
	}
	return "", nil, errors.New(req.Program + ": not found")
}

// findShell prefers the system's shell to one on PATH, which commands can change.
func findShell(env []string) (string, error) {
	dirs := append([]string{"/bin", "/usr/bin"}, strings.Split(lookupEnv(env, "PATH"), ":")...)
	for _, name := range []string{"bash", "sh"} {
		for _, dir := range dirs {
			if shell := path.Join(dir, name); unix.Access(shell, unix.X_OK) == nil {
				return shell, nil
			}
		}
	}
	return "", errors.New("neither bash nor sh is installed")
}

func lookupEnv(env []string, name string) string {
	for _, kv := range env {
		if value, ok := strings.CutPrefix(kv, name+"="); ok {
			return value
		}
	}
	return ""
}

// reap collects every dead child, and reports the exit code of pid if it was among them.
func reap(pid int) (code int, found bool) {
	for {
		var status unix.WaitStatus
		dead, err := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case dead <= 0:
			return code, found
		case dead == pid && status.Signaled():
			code, found = 128+int(status.Signal()), true
		case dead == pid:
			code, found = status.ExitStatus(), true
		}
	}
}
