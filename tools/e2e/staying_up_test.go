package e2e

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

// startJob starts r1 in a process group of its own, as a shell does.
func (w *world) startJob(args ...string) *process {
	p := w.prepare(args...)
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return p.launch()
}

func (p *process) isStopped() bool {
	return strings.HasPrefix(p.w.exec("ps", "-o", "stat=", "-p", strconv.Itoa(p.Process.Pid)), "T")
}

func TestASuspendedHostHoldsUpNoOtherMission(t *testing.T) {
	testenv.Need(t, "ps")
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTSTP, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			proceed := make(chan struct{})
			w := newWorld(t, answerProject, func(r scripted.Request) scripted.Reply {
				<-proceed
				return turns(fix, done)(r)
			})
			host := w.startJob(simple()...)
			w.asked(1)
			other := w.start(simple()...)
			w.asked(2)
			w.must(syscall.Kill(-host.Process.Pid, signal))
			testenv.Eventually(w, "the host is suspended", host.isStopped)
			close(proceed)

			other.ends(contracts.Verified)
			w.exits(0, "list")
			equal(w, "the host is still suspended", host.isStopped(), true)
			w.must(syscall.Kill(-host.Process.Pid, syscall.SIGCONT))
			host.ends(contracts.Verified)
			w.exits(0, "ledger", "verify")
		})
	}
}

func TestATerminatedClientDoesNotWaitForAServerThatHasGone(t *testing.T) {
	var asked atomic.Bool
	silent := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/events") {
			asked.Store(true)
			out.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(out, `{"mission": "abc123"}`)
	}))
	t.Cleanup(silent.Close)
	w := newWorld(t, answerProject, nil)
	w.env = append(w.env, "R1_SERVER="+silent.URL, "R1_TOKEN="+adminToken)
	p := w.start(simple()...)
	testenv.Eventually(w, "the client asks for events", asked.Load)
	w.must(p.Process.Signal(syscall.SIGTERM))
	w.contains(p.wait().stderr, "terminated", "r1 attach abc123")
}

func TestATerminatedCommandDoesNotWaitForItsReader(t *testing.T) {
	script, _ := hold(0, turns(fix, done))
	w := newWorld(t, answerProject, script)
	unread, full, err := os.Pipe()
	w.must(err)
	defer unread.Close()
	defer full.Close()
	w.must(full.SetWriteDeadline(time.Now().Add(500 * time.Millisecond)))
	_, _ = full.Write(make([]byte, 1<<20)) // It fills the pipe, and then times out.
	p := w.prepare(simple()...)
	p.Stdout = full
	p.launch()
	w.asked(1)
	w.must(p.Process.Signal(syscall.SIGTERM))
	defer time.AfterFunc(30*time.Second, func() { _ = p.Process.Kill() }).Stop()
	_ = p.Wait() // Its exit code says more.
	equal(w, "the exit code", p.ProcessState.ExitCode(), 2)
	w.contains(w.exits(0, "list").stdout, "paused")
}

func TestAServerDoesNotWaitForAConnectionWithNoRequest(t *testing.T) {
	o := apart(newWorld(t, answerProject, nil))
	o.open("127.0.0.1:0")
	idle, err := net.Dial("tcp", strings.TrimPrefix(o.url, "http://"))
	o.must(err)
	defer idle.Close()
	_, err = o.client(adminToken).Info(t.Context()) // The server has taken the connection after this.
	o.must(err)
	o.must(o.server.Process.Signal(syscall.SIGTERM))
	o.must(idle.SetReadDeadline(time.Now().Add(4 * time.Second))) // Go's own server would keep it for five.
	_, err = idle.Read(make([]byte, 1))
	equal(o.world, "what the connection meets", err, io.EOF)
}

func TestAWebhookOutlastsItsGateway(t *testing.T) {
	var got syncBuffer
	var tried, up atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			tried.Store(true)
			out.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(&got, r.Header.Get("webhook-id")+"\n")
	}))
	t.Cleanup(receiver.Close)
	w := newWorld(t, answerProject, turns(scripted.Blocked("Which?"), fix, done))
	o := newOffice(w, "", "R1_WEBHOOK_URL="+receiver.URL, "R1_WEBHOOK_SECRET=a key")
	id := o.ends(contracts.Blocked, simple()...).Mission
	testenv.Eventually(w, "the webhook is tried", tried.Load)
	o.must(o.server.Process.Kill())
	o.server.wait()
	up.Store(true)
	o.open(strings.TrimPrefix(o.url, "http://"))
	testenv.Eventually(w, "the question is told", func() bool { return got.String() != "" })

	o.ends(contracts.Verified, "resume", id, "--json")
	testenv.Eventually(w, "the ending is told", func() bool { return strings.Count(got.String(), "\n") > 1 })
	told := strings.Fields(got.String())
	equal(w, "two notices, once each", len(told) == 2 && told[0] != told[1], true)
	o.host.exits(0, "ledger", "verify")
}

func TestNoListenerTakesATokenThatCanBeGuessed(t *testing.T) {
	w := newWorld(t, answerProject, nil)
	w.env = append(w.env, "R1_TOKEN=abc")
	for _, command := range [][]string{{"serve"}, {"skills", "pack", "serve"}, {"mcp"}} {
		w.contains(w.exits(2, append(command, "--listen", "127.0.0.1:0")...).stderr, "16 characters", "openssl rand")
	}
}
