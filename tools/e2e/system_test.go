package e2e

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/host"
)

func blobs(home string) blob.Store { return blob.Store{Backend: blob.Dir(home + "/objects")} }

func peakBytes(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		return peak << 10
	}
	return peak
}

// eachSandbox runs a test once for each kind of sandbox on this system. All other tests run in bubblewrap,
// where that is installed.
func eachSandbox(t *testing.T, test func(t *testing.T, name string)) {
	t.Parallel()
	names := []string{"namespaces", "landlock"}
	if runtime.GOOS == "darwin" {
		names = []string{"seatbelt"}
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			if _, err := sandbox.Choose(t.Context(), name); err != nil {
				testenv.Missing(t, "a working "+name)
			}
			test(t, name)
		})
	}
}

// running reports whether any process has marker in its command line.
func running(marker string) bool {
	if out, err := exec.Command("ps", "-eo", "args").Output(); err == nil {
		return strings.Contains(string(out), marker)
	}
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		args, _ := os.ReadFile("/proc/" + e.Name() + "/cmdline")
		if strings.Contains(strings.ReplaceAll(string(args), "\x00", " "), marker) {
			return true
		}
	}
	return false
}

// hold returns a script that answers like inner, but leaves the first request
// of the given turn unanswered. The channel closes when that request arrives.
func hold(turn int, inner scripted.Script) (scripted.Script, <-chan struct{}) {
	arrived, first := make(chan struct{}), make(chan struct{}, 1)
	first <- struct{}{}
	return func(r scripted.Request) scripted.Reply {
		if r.Offers("bash") && r.Turn() == turn {
			select {
			case <-first:
				close(arrived)
				<-r.Gone
			default:
			}
		}
		return inner(r)
	}, arrived
}

var (
	noObjection = scripted.CallJSON("submit_review", `{"findings": []}`)
	noProbes    = scripted.CallJSON("submit_probes", `{"probes": []}`)
)

// watch joins the bus, and calls then once the latest mission has n events or has ended.
func watch(w *world, n int, then func()) {
	home, err := host.Open(w.env)
	w.must(err)
	defer home.Close()
	ctx, stop := context.WithCancel(w.Context())
	defer stop()
	id, err := missions.Find(ctx, home.PersonalGateway().As(access.Administrator("dev")), "latest", "")
	w.must(err)
	j, err := journal.Open(ctx, home.Bus, id, nil)
	w.must(err)
	go func() { _ = j.Follow(ctx) }()
	_, err = j.Wait(ctx, func(s *mission.State) bool { return s.Seq >= n || s.Sealed != nil })
	w.must(err)
	then()
}

func pemOf(kind string, content []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}))
}

// answers gives every request the same answer.
func answers(text string) http.HandlerFunc {
	return func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, text) }
}
