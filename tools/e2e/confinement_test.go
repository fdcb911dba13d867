package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

func onLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("namespaces and Landlock are features of Linux")
	}
}

func TestWithoutBubblewrapTheDefaultSandboxIsAsStrong(t *testing.T) {
	onLinux(t)
	testenv.Need(t, "curl")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "private-page")
	}))
	t.Cleanup(server.Close)
	w := newWorld(t, answerProject, nil)
	key := w.dir + "/.ssh/id_ed25519"
	w.serve(turns(bash("curl -sS "+server.URL+"; chmod 666 "+key), fix, done))
	w.write(files{"../.ssh/id_ed25519": "key"})
	w.write(files{"../bin/bwrap": "#!/bin/sh\necho 'bwrap: Permission denied' >&2; exit 1\n"})
	w.must(os.Chmod(key, 0o600))
	w.must(os.Chmod(w.dir+"/bin/bwrap", 0o755))
	w.env = append(w.env, "PATH="+w.dir+"/bin:"+os.Getenv("PATH"))

	r := w.ends(contracts.Verified, simple()...)
	w.lacks(w.heard(1), "private-page")
	info, err := os.Stat(key)
	w.must(err)
	equal(w, "the key's mode", info.Mode(), 0o600)
	equal(w, "isolation", fmt.Sprint(r.Isolation), "{namespaces namespace namespace}")
	byName := w.r1(simple("--sandbox", "bubblewrap")...)
	w.contains(byName.Error, "no working sandbox", "Permission denied", "--sandbox auto")
}

func TestWhatLandlockLacksIsNotBlamedOnTheChange(t *testing.T) {
	onLinux(t)
	testenv.Need(t, "pytest")
	const suite = "import socket\nfrom answer import answer\n\ndef test_answer():\n" +
		"    socket.socket(socket.AF_INET, socket.SOCK_DGRAM).close()\n    assert answer() == 42\n"
	w := newWorld(t, files{"answer.py": "def answer():\n    return 41\n", "test_answer.py": suite},
		turns(scripted.Write("answer.py", "def answer():\n    return 42\n"), done))
	r := w.ends(contracts.Failed, "run", "make the answer 42", "--no-plan", "--critic", "rules", "--check", "pytest",
		"--sandbox", "landlock", "--json")
	w.contains(r.why(), "the landlock sandbox stopped it", "no verdict on the change")
}
