package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/r1/r1/libs/testenv"
)

const processPool = `
import multiprocessing as mp
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.shared_memory import SharedMemory

if __name__ == "__main__":
    for method in "fork", "forkserver":
        with ProcessPoolExecutor(2, mp.get_context(method)) as pool:
            assert list(pool.map(abs, [-1, -2])) == [1, 2]
    with mp.Manager() as manager:
        assert manager.list([1])[0] == 1
    made = SharedMemory(create=True, size=1)
    made.buf[0] = 7
    again = SharedMemory(made.name)
    assert again.buf[0] == 7
    made.unlink()
`

// pipeServer is how tsx talks to its child.
const pipeServer = `
const net = require("net");
for (const name of [require("os").tmpdir() + "/1.pipe", "here.pipe", "\0abstract"]) {
  const server = net.createServer(c => c.end("answer\n"));
  server.listen(name, () => net.connect(name).on("end", () => server.close()).pipe(process.stdout, {end: false}));
}
`

func TestSuitesCanUseSemaphoresAndUnixSockets(t *testing.T) {
	testenv.Need(t, "/usr/bin/python3", "node")
	program, _ := exec.LookPath("node")
	node := filepath.Dir(filepath.Dir(resolved([]string{program})[0]))
	each(t, Spec{ReadOnly: []string{node}}, func(f fixture) {
		write(f.T, f.host.Work+"/pool.py", processPool)
		write(f.T, f.host.Work+"/pipe.js", pipeServer)
		f.works("export TMPDIR=" + f.sandbox.Inside(filepath.Dir(f.host.Work)).Tmp + "; python3 pool.py")
		got := f.works("TMPDIR=" + f.sandbox.Inside(filepath.Dir(f.host.Work)).Tmp + " " + node + "/bin/node pipe.js")
		if got != strings.Repeat("answer\n", 3) {
			f.Errorf("got %q", got)
		}
	})
}

func TestTheHostsSharedMemoryAndSocketsStayPrivate(t *testing.T) {
	testenv.Need(t, "/usr/bin/python3")
	shared, err := os.CreateTemp("/dev/shm", "r1-test-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.Remove(shared.Name())
	defer shared.Close()
	outside, abstract := t.TempDir(), fmt.Sprint("@r1-test-", os.Getpid())
	for _, name := range []string{outside + "/s", abstract} {
		l, err := net.Listen("unix", name)
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
	}
	each(t, Spec{}, func(f fixture) {
		python := func(code string, args ...any) string {
			return "python3 -c 'import os, socket; " + fmt.Sprintf(code, args...) + "'"
		}
		f.works(python(`socket.socket(socket.AF_UNIX).bind("own")`))
		f.fails(python(`socket.socket(socket.AF_UNIX).bind(%q)`, outside+"/new"))
		f.fails(python(`os.open(%q, os.O_RDWR | os.O_NOFOLLOW)`, shared.Name()))
		f.fails(python(`os.unlink(%q)`, shared.Name()))
		f.fails(f.sandbox.Self() + " dial unix " + abstract)
		f.fails("ln -s " + outside + "/s link; " + f.sandbox.Self() + " dial unix link")
	})
}
