package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/r1/r1/libs/testenv"
)

func TestWithoutBubblewrapLocalServersAndFileModesAreSafe(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	key, lent := write(t, t.TempDir()+"/id_ed25519", "private"), write(t, t.TempDir()+"/tool", "public")
	s, err := Choose(t.Context(), "auto")
	if err != nil {
		t.Fatal(err)
	}
	session, err := s.Start(t.Context(), Spec{Root: t.TempDir(), Env: testEnv, ReadOnly: []string{lent}})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	f := fixture{T: t, sandbox: s, session: session}
	f.fails(s.Self() + " dial tcp " + server.Addr().String())
	f.fails("chmod 666 " + key)
	f.fails("chmod 666 " + lent)
	if got := s.Isolation().Sandbox; got != "namespaces" || s.Notes() != nil {
		t.Errorf("chose %s, with the notes %q", got, s.Notes())
	}
}

func TestNamespacesLeaveNoPrivilege(t *testing.T) {
	for _, notRoot := range []bool{false, true} {
		each(t, Spec{NotRoot: notRoot}, func(f fixture) {
			if f.sandbox.weak() {
				return
			}
			got := strings.Fields(f.works(`grep -E '^(Cap...:|NoNewPrivs)' /proc/self/status | cut -f2`))
			if want := strings.Repeat("0000000000000000 ", 5) + "1"; strings.Join(got, " ") != want {
				f.Errorf("capabilities and no_new_privs: %q", got)
			}
			for _, kind := range []string{"user", "mnt", "pid", "net", "ipc", "uts", "cgroup"} {
				host, _ := os.Readlink("/proc/self/ns/" + kind)
				f.fails(fmt.Sprintf("test $(readlink /proc/self/ns/%s) = '%s'", kind, host))
			}
			f.fails("touch /dev/new")
			f.fails("test -w /proc/sys/kernel/hostname")
			f.works("test $PPID = 1 && echo > /dev/null && head -c 1 /dev/urandom && cat <(echo) && : < /dev/ptmx")
			if got := f.works("id -u"); notRoot && got == "0\n" {
				f.Error("the command is root")
			}
		})
	}
}

func TestWithNoNamespacesOnlyANameGetsTheWeakerSandbox(t *testing.T) {
	choose := func(name string) string {
		// The limit belongs to the user namespace that is made here, and ends with it.
		const script = `echo 0 > /proc/sys/user/max_user_namespaces && PATH=/nonexistent exec "$0" choose "$1"`
		cmd := exec.Command("sh", "-c", script, os.Args[0], name)
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	refusal := choose("auto")
	for _, want := range []string{
		"no working sandbox", "(this machine) Where their number", "Ubuntu 24.04", "apparmor_parser",
		"unprivileged_userns_clone", "container", "--sandbox landlock",
	} {
		if !strings.Contains(refusal, want) {
			t.Errorf("%q is missing from:\n%s", want, refusal)
		}
	}
	if got := choose("landlock"); got != "landlock\n" {
		t.Errorf("by name: %s", got)
	}
}

func TestALentLinkStaysALinkInEverySession(t *testing.T) {
	target, link := write(t, t.TempDir()+"/lib/tool", "public"), t.TempDir()+"/tool"
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	spec := Spec{ReadOnly: []string{link}, Env: testEnv}
	each(t, spec, func(f fixture) {
		f.works("cat " + link)
		f.session.Close()
		spec.Root = filepath.Dir(f.host.Work)
		var err error
		if f.session, err = f.sandbox.Start(f.Context(), spec); err != nil {
			f.Fatal(err)
		}
		defer f.session.Close()
		if got := f.works("readlink " + link); got != target+"\n" {
			f.Errorf("the link leads to %q", got)
		}
	})
}

// TestAsAnotherUser repeats the tests of confinement without root's privileges.
func TestAsAnotherUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests have run as an ordinary user")
	}
	dir, err := os.MkdirTemp("", "r1-user-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	program, err := os.ReadFile(os.Args[0])
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(dir+"/test", program, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Chown(dir, nobody, nobody); err != nil {
		testenv.Missing(t, "a second user")
	}
	cmd := exec.Command(dir+"/test", "-test.run=Bubblewrap|Namespaces|SeeOnly|OnlyLoopback|DieWith|StayPrivate")
	cmd.Dir, cmd.Env = dir, append([]string{"CI=" + os.Getenv("CI")}, testEnv...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "PASS") {
		t.Errorf("%v\n%s", err, out)
	}
}
