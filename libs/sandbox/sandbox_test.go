package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/r1/r1/libs/testenv"
)

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 4 && os.Args[1] == "dial":
		conn, err := net.DialTimeout(os.Args[2], os.Args[3], time.Second)
		if err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		conn.Close()
	case len(os.Args) == 2 && os.Args[1] == "serve":
		l, _ := net.Listen("tcp", "127.0.0.1:0")
		_ = flock.New("alive").Lock()
		_ = os.WriteFile("addr", []byte(l.Addr().String()), 0o600)
		time.Sleep(10 * time.Minute)
	case len(os.Args) == 4 && os.Args[1] == "host":
		s, _ := Choose(context.Background(), os.Args[2])
		session, _ := s.Start(context.Background(), Spec{Root: os.Args[3], Env: testEnv})
		_, _ = session.Run(context.Background(), Command{Script: "setsid " + s.Self() + " serve & sleep 600"})
	case len(os.Args) == 4 && os.Args[1] == "prompt":
		s, _ := Choose(context.Background(), os.Args[2])
		session, _ := s.Start(context.Background(), Spec{Root: os.Args[3], Env: testEnv})
		defer session.Close()
		_, _ = session.Run(context.Background(),
			Command{Script: "(: </dev/tty) 2>/dev/null && echo a terminal || echo none", Output: os.Stdout})
	case len(os.Args) == 3 && os.Args[1] == "choose":
		s, err := Choose(context.Background(), os.Args[2])
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(s.Isolation().Sandbox)
	default:
		m.Run()
	}
}

var testEnv = []string{"PATH=/usr/bin:/bin", "GORACE=atexit_sleep_ms=0"}

type fixture struct {
	*testing.T
	sandbox *Sandbox
	session *Session
	host    Layout
}

// each runs test once in every real sandbox.
func each(t *testing.T, spec Spec, test func(f fixture)) {
	for _, b := range backends {
		t.Run(b.isolation.Sandbox, func(t *testing.T) {
			s, err := Choose(t.Context(), b.isolation.Sandbox)
			if err != nil {
				testenv.Missing(t, err.Error())
			}
			spec.Root = filepath.Join(t.TempDir(), "as-deep-as-a-workspace-lies-in-the-home-of-a-server")
			spec.Env = testEnv
			session, err := s.Start(t.Context(), spec)
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			test(fixture{t, s, session, LayoutAt(spec.Root)})
		})
	}
}

func (f fixture) run(script string) (string, int) {
	f.Helper()
	var out strings.Builder
	res, err := f.session.Run(f.Context(), Command{Script: script, Output: &out, Timeout: time.Minute})
	if err != nil || res.TimedOut {
		f.Fatalf("%s: %+v, %v", script, res, err)
	}
	return out.String(), res.Exit
}

func (f fixture) works(script string) string {
	f.Helper()
	out, exit := f.run(script)
	if exit != 0 {
		f.Fatalf("%s: exit %d: %s", script, exit, out)
	}
	return out
}

func (f fixture) fails(script string) {
	f.Helper()
	if out, exit := f.run(script); exit == 0 {
		f.Errorf("%s succeeded: %s", script, out)
	}
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCommandsSeeOnlyWhatTheyWereGiven(t *testing.T) {
	user, tools := t.TempDir(), t.TempDir()
	diary := write(t, filepath.Join(user, "diary"), "private")
	tool := write(t, filepath.Join(tools, "lib", "tool"), "public")
	key := write(t, filepath.Join(tools, "state", "key"), "private")
	token := write(t, filepath.Join(tools, "token"), "private")
	each(t, Spec{ReadOnly: []string{tools}, Deny: []string{filepath.Dir(key), token}}, func(f fixture) {
		if out := f.works("cat " + tool); out != "public" {
			f.Errorf("read %q", out)
		}
		for _, path := range []string{diary, key, token, "/etc/shadow"} {
			out, _ := f.run("ln -sf " + path + " link; cat link " + path)
			if strings.Contains(out, "private") || strings.Contains(out, "root:") {
				f.Errorf("read %s", path)
			}
		}
		inside := f.sandbox.Inside(filepath.Dir(f.host.Work))
		f.works(fmt.Sprintf("touch a %s/b %s/c && mv a %[2]s", inside.Home, inside.Tmp))
		for _, path := range []string{diary, tool, inside.Tools + "/x", "/usr/r1-test", "/r1-test", "../x"} {
			f.fails("echo x > " + path)
		}
	})
}

func TestCommandsCannotReadAnotherProcessEnvironment(t *testing.T) {
	other := exec.Command("sleep", "600")
	other.Env = []string{"API_KEY=dummy-secret"}
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = other.Process.Kill(); _ = other.Wait() }()
	each(t, Spec{}, func(f fixture) {
		out, _ := f.run(fmt.Sprintf("env; cat /proc/%d/environ", other.Process.Pid))
		if strings.Contains(out, "dummy-secret") {
			f.Error("the key is readable")
		}
		f.fails("echo forged > /proc/$PPID/fd/1")
	})
}

// ownListener listens on this machine's own outward address, if it has one.
func ownListener(t *testing.T) net.Listener {
	addrs, _ := net.InterfaceAddrs()
	for _, a := range addrs {
		if ip, ok := a.(*net.IPNet); ok && !ip.IP.IsLoopback() && ip.IP.To4() != nil {
			if l, err := net.Listen("tcp", ip.IP.String()+":0"); err == nil {
				t.Cleanup(func() { l.Close() })
				return l
			}
		}
	}
	t.Skip("this machine has no address but loopback")
	return nil
}

func TestOnlyLoopbackIsInReach(t *testing.T) {
	dial := " dial tcp " + ownListener(t).Addr().String()
	each(t, Spec{}, func(f fixture) { f.fails(f.sandbox.Self() + dial) })
	each(t, Spec{}, func(f fixture) {
		l, err := f.session.Listen("127.0.0.1:0")
		if err != nil {
			f.Fatal(err)
		}
		defer l.Close()
		f.works(f.sandbox.Self() + " dial tcp " + l.Addr().String())
		f.fails("echo >&3")
		if _, err := f.session.Listen(l.Addr().String()); err == nil {
			f.Error("two listeners have one address")
		}
	})
}

func TestHostUnixSocketsAreOutOfReach(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	l, err := net.Listen("unix", path)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	each(t, Spec{}, func(f fixture) { f.fails(f.sandbox.Self() + " dial unix " + path) })
}

func alive(t *testing.T, work string) bool {
	lock := flock.New(filepath.Join(work, "alive"))
	free, err := lock.TryLock()
	if err != nil {
		t.Fatal(err)
	}
	lock.Close()
	return !free
}

func TestBackgroundServerLivesUntilClose(t *testing.T) {
	each(t, Spec{}, func(f fixture) {
		if out := f.works("setsid " + f.sandbox.Self() + " serve & echo hi"); out != "hi\n" {
			f.Errorf("output %q", out)
		}
		f.works("until [ -s addr ]; do sleep 0.01; done; " + f.sandbox.Self() + " dial tcp $(cat addr)")
		if !alive(f.T, f.host.Work) {
			f.Fatal("the server died between commands")
		}
		f.session.Close()
		if alive(f.T, f.host.Work) {
			f.Error("the server outlived the session")
		}
	})
}

func TestProcessesDieWithTheHost(t *testing.T) {
	each(t, Spec{}, func(f fixture) {
		root := f.TempDir()
		work := LayoutAt(root).Work
		host := exec.Command(os.Args[0], "host", f.sandbox.isolation.Sandbox, root)
		if err := host.Start(); err != nil {
			f.Fatal(err)
		}
		testenv.Eventually(f.T, "the server starts",
			func() bool { _, err := os.Stat(filepath.Join(work, "addr")); return err == nil })
		_ = host.Process.Kill()
		_ = host.Wait()
		testenv.Eventually(f.T, "the server dies", func() bool { return !alive(f.T, work) })
	})
}

func TestCommandsHaveNoTerminalAndNoInput(t *testing.T) {
	each(t, Spec{}, func(f fixture) {
		f.fails("read password")
		f.fails("read password < /dev/tty")
		f.fails("test -t 1")
	})
}

func TestOutputAndExitCodes(t *testing.T) {
	each(t, Spec{}, func(f fixture) {
		if out, exit := f.run(`printf 'a\0b\377'; echo e >&2; exit 7`); out != "a\x00b\xffe\n" || exit != 7 {
			f.Errorf("got %q, exit %d", out, exit)
		}
		if _, exit := f.run("kill -9 $$"); exit != 137 {
			f.Errorf("exit %d", exit)
		}
		if out := f.works("yes | head -c 3000000"); len(out) != 3000000 {
			f.Errorf("got %d bytes", len(out))
		}
		f.works("kill -TERM $PPID; yes & true")
		res, err := f.session.Run(f.Context(), Command{Script: "sleep 600", Timeout: 50 * time.Millisecond})
		if err != nil || !res.TimedOut {
			f.Errorf("got %+v, %v", res, err)
		}
		long := Command{
			Script: "#" + strings.Repeat("x", 300<<10) + "\nexit 3",
			Env:    []string{"TMPDIR=" + f.sandbox.Inside(filepath.Dir(f.host.Work)).Tmp},
		}
		if res, err := f.session.Run(f.Context(), long); err != nil || res.Exit != 3 {
			f.Errorf("long script: %+v, %v", res, err)
		}
	})
}

func TestCancelStopsTheCommand(t *testing.T) {
	each(t, Spec{}, func(f fixture) {
		ctx, cancel := context.WithTimeout(f.Context(), 100*time.Millisecond)
		defer cancel()
		if _, err := f.session.Run(ctx, Command{Script: "sleep 600"}); !errors.Is(err, context.DeadlineExceeded) {
			f.Errorf("got %v", err)
		}
	})
}
