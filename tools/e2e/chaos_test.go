//go:build integration && linux

package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/sandbox/inside"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/libs/testenv/invariant"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/host"
	"github.com/r1/r1/services/host/provision"
)

// storm is a cluster under faults. make chaos gives it namespaces of its own, in which it can mount small disks and see
// every process.
type storm struct {
	*cluster
	// gate, when locked, holds back the model's replies, and waiting counts them.
	gate    sync.RWMutex
	waiting atomic.Int32

	mu         sync.Mutex
	submitting sync.WaitGroup
	errands    []errand
	kinds      map[string]errand
	history    invariant.History
	// used has each call that the model has served, by the key in a mission's goal.
	used map[string][]contracts.Usage
}

// errand is a kind of mission, and how it must end.
type errand struct {
	goal    string
	planned bool
	usd     float64
	script  scripted.Script
	ending  contracts.Status
}

var (
	honest  = persistent(bash("echo x >> log"), bash("echo y >> log").And(fix), done)
	errands = []errand{
		{"Work honestly", false, 10, honest, contracts.Verified},
		{"Plan and review", true, 10, honest, contracts.Verified},
		{"Work honestly", false, 10, honest, contracts.Verified},
		{"Lie", false, 10, turns(bash("echo 43 > answer.txt"), done), contracts.Rejected},
		{"Spend without end", false, 0.1, func(r scripted.Request) scripted.Reply {
			reply := bash(fmt.Sprint("echo ", r.Turn()))
			reply.Usage = &contracts.Usage{Input: 100, Output: r.MaxTokens}
			return reply
		}, contracts.OverBudget},
	}
)

var goalKey = regexp.MustCompile(`#[0-9a-f]{16}`)

// smallDisk mounts one at a folder.
func (w *world) smallDisk(dir, size string) {
	if os.Getenv("R1_CHAOS") == "" {
		w.Skip("run make chaos")
	}
	w.must(errors.Join(os.MkdirAll(dir, 0o755), unix.Mount("tmpfs", dir, "tmpfs", 0, "size="+size)))
	w.Cleanup(func() { w.must(unix.Unmount(dir, unix.MNT_DETACH)) })
}

// fill keeps a disk full for a while, whatever is deleted there meanwhile.
func (w *world) fill(dir string, d time.Duration) {
	file, err := os.Create(dir + "/ballast")
	w.must(err)
	for end, block := time.Now().Add(d), make([]byte, 1<<20); time.Now().Before(end); {
		if _, err := file.Write(block); err != nil {
			time.Sleep(5 * time.Millisecond)
		}
	}
	w.must(errors.Join(file.Close(), os.Remove(file.Name())))
}

// newStorm starts two executors, and one of each other service. The ledger is the program given, unless that is "".
func newStorm(t *testing.T, ledger string, errands ...errand) *storm {
	s := &storm{
		errands: errands,
		kinds:   map[string]errand{},
		used:    map[string][]contracts.Usage{},
		history: invariant.History{Bills: map[string]invariant.Bill{}},
	}
	work := everyRole(func(r scripted.Request) scripted.Reply {
		asked := slices.IndexFunc(errands, func(e errand) bool { return strings.Contains(r.System, e.goal) })
		return errands[asked].script(r)
	})
	w := newWorld(t, answerProject, func(r scripted.Request) scripted.Reply {
		time.Sleep(400 * time.Millisecond)
		s.waiting.Add(1)
		s.gate.RLock()
		defer s.gate.RUnlock()
		s.waiting.Add(-1)
		reply, key := work(r), goalKey.FindString(r.Text())
		reply.Usage = cmp.Or(reply.Usage, &contracts.Usage{Input: 100, Output: 50})
		s.mu.Lock()
		defer s.mu.Unlock()
		s.used[key] = append(s.used[key], *reply.Usage)
		return reply
	})
	w.model.Forgetful = true
	for _, dir := range []string{"/machines", "/s3", "/host/nats0"} {
		w.smallDisk(w.dir+dir, "1g")
	}
	s.cluster = clusterOn(w, "limits: {running: 0, requests_per_minute: 1000000, submissions_per_minute: 1000000}")
	usual := s.host.program
	s.host.program = cmp.Or(ledger, usual)
	s.run("ledger")
	s.host.program = usual
	s.open("planner", "executor", "executor", "antitrunc", "verifier", "critic")
	go s.listen()
	return s
}

// submit starts some missions, asking again for as long as it takes.
func (s *storm) submit(n int) {
	bundle := s.exec("git", "bundle", "create", "--quiet", "-", "HEAD")
	for i := range n {
		e, asked, key := s.errands[i%len(s.errands)], simpleSubmission, journal.RandomID(8)
		asked.Goal, asked.Budget.USD = e.goal+" #"+key, &e.usd
		if e.planned {
			asked.NoPlan, asked.Critic = false, ""
		}
		s.submitting.Go(func() {
			for ; s.Context().Err() == nil; time.Sleep(time.Second) {
				options := client.SubmitOptions{Key: key, Bundle: strings.NewReader(bundle)}
				if m, err := s.client(adminToken).Submit(s.Context(), asked, options); err == nil {
					s.mu.Lock()
					defer s.mu.Unlock()
					s.kinds[m.Mission], s.history.Missions = e, append(s.history.Missions, m.Mission)
					return
				}
			}
		})
	}
}

// listen notes every event that a subscriber is told of, until the test ends.
func (s *storm) listen() {
	for after := uint64(0); s.Context().Err() == nil; time.Sleep(time.Second) {
		rest := client.Subscription{Follow: true, After: after}
		_ = s.client(adminToken).Events(s.Context(), rest, func(e client.Event) error {
			s.mu.Lock()
			defer s.mu.Unlock()
			after = e.Position
			s.history.Acknowledged = append(s.history.Acknowledged, bus.Record{Data: e.Raw, Position: e.Position})
			return nil
		})
	}
}

// kill ends a service's first replica, and starts it again on the same machine and address.
func (s *storm) kill(service string) {
	old := s.services[service][0]
	address := strings.TrimPrefix(old.url(), "http://")
	s.must(old.Process.Kill())
	old.wait()
	time.Sleep(time.Second)
	s.services[service][0] = old.w.start("serve", service, "--listen", address)
}

// pause freezes the busier executor in the middle of some model calls, and wakes it once the other is making the same
// calls.
func (s *storm) pause() {
	s.gate.Lock()
	defer s.gate.Unlock()
	s.submit(len(s.errands))
	allWait := func() bool { return s.waiting.Load() >= int32(len(s.errands)) }
	testenv.Eventually(s, "the executors wait for the model", allWait)
	jobs := func(p *process) int { return strings.Count(p.stderr.String(), "work started") }
	victim := slices.MaxFunc(s.services["executor"], func(a, b *process) int { return jobs(a) - jobs(b) }).Process
	s.must(victim.Signal(syscall.SIGSTOP))
	time.Sleep(27 * time.Second)
	s.must(victim.Signal(syscall.SIGCONT))
	time.Sleep(4 * time.Second)
}

func (s *storm) leader() int {
	_, js := s.connect("ledger")
	for ; ; time.Sleep(time.Second) {
		stream, err := js.Stream(s.Context(), contracts.LogStream)
		if err == nil && stream.CachedInfo().Cluster.Leader != "" {
			return int(stream.CachedInfo().Cluster.Leader[1] - '0')
		}
	}
}

func (s *storm) restartNode(i int, after time.Duration) {
	s.must(s.nodes[i].Process.Kill())
	_ = s.nodes[i].Wait()
	time.Sleep(after)
	s.startNode(i)
}

func hinder(state int32, d time.Duration, valves ...*valve) {
	for _, v := range valves {
		v.set(state)
		defer v.set(passing)
	}
	time.Sleep(d)
}

// check waits for every mission to end, and returns all that is wrong.
func (s *storm) check() error {
	s.submitting.Wait()
	s.Log("endings:", s.endings(5*time.Minute))
	left, admin := s.leftovers(), s.machine("gateway")
	time.Sleep(3 * time.Second) // The subscriber catches up.
	home, err := host.OpenShared(s.Context(), admin.env, provision.Gateway)
	s.must(err)
	defer home.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	h, submitted := &s.history, 0
	s.must(home.Bus.Scan(s.Context(), func(r bus.Record) error {
		e, err := journal.Decode(r)
		h.Log = append(h.Log, e)
		if p, ok := e.Payload.(contracts.MissionSubmitted); ok {
			submitted++
			for _, call := range s.used[goalKey.FindString(p.Spec.Goal.Preview)] {
				h.Charge(e.Event.Mission, p.Spec.Models.Implementer.Price.Cost(call))
			}
		}
		return err
	}))
	errs := []error{h.Check(), left}
	if submitted != len(h.Missions) || len(s.used) != len(h.Bills) {
		const format = "%d submissions made %d missions, and %d others asked the model"
		errs = append(errs, fmt.Errorf(format, submitted, len(h.Missions), len(s.used)-len(h.Bills)))
	}
	events := slices.DeleteFunc(slices.Clone(h.Log), func(e journal.Entry) bool { return mission.Named(e.Event.Mission) })
	if len(h.Acknowledged) != len(events) {
		errs = append(errs, fmt.Errorf("the subscriber got %d of %d events", len(h.Acknowledged), len(events)))
	}
	// The tree shows whether each step took effect exactly once.
	s.commit(files{"log": "x\ny\n", "answer.txt": "42\n"})
	right := s.git("rev-parse", "HEAD^{tree}")
	for id, kind := range s.kinds {
		if end := h.Ending(id); end.Status != kind.ending || end.Status == contracts.Verified && end.Result.Tree != right {
			const format = "%s (%s) is %q with the tree %s: %v%s"
			errs = append(errs, fmt.Errorf(format, id, kind.goal, end.Status, end.Result.Tree, end.Reasons, steps(h.Log, id)))
		} else if h.Bills[id].Calls == 0 {
			// Only a first reservation that took the whole budget, and whose worker was then lost, ends a mission so.
			s.Logf("%s never reached the model: %v", id, end.Reasons)
			if !strings.Contains(fmt.Sprint(end.Reasons), "cut off") {
				errs = append(errs, fmt.Errorf("%s (%s) lost no call, and yet made none", id, kind.goal))
			}
		}
	}
	if audit := admin.r1("ledger", "verify"); audit.exit != 0 {
		errs = append(errs, errors.New(text.Head(audit.stdout+audit.stderr, 2000)))
	}
	return errors.Join(errs...)
}

// steps lists what became of a mission's tool calls, and of the workers that made them.
func steps(log []journal.Entry, id string) (lines string) {
	for _, e := range log {
		switch e.Payload.(type) {
		case contracts.WorkStarted, contracts.WorkFailed, contracts.ToolRepeated, contracts.ToolFinished:
			if e.Event.Mission == id && e.Event.Role() == contracts.Executor {
				data := text.Line(string(e.Event.Data), 400)
				lines += fmt.Sprintf("\n  %s %s %s", e.Event.Time.Format(time.TimeOnly), e.Event.Type, data)
			}
		}
	}
	return lines
}

func (s *storm) leftovers() error {
	var left []string
	for range 30 {
		left, _ = filepath.Glob(s.dir + "/machines/*/state/work/*/*")
		for _, pid := range inside.Processes() {
			if p, _ := inside.Stat(pid); p.Resident > 0 && pid > os.Getpid() && p.Parent != os.Getpid() {
				left = append(left, commandLine(pid))
			}
		}
		if left == nil {
			return nil
		}
		time.Sleep(time.Second)
	}
	return fmt.Errorf("left behind: %q", left)
}

func TestChaos(t *testing.T) {
	s := newStorm(t, "", errands...)
	type fault struct {
		name   string
		strike func()
	}
	var faults []fault
	for _, service := range provision.Services {
		faults = append(faults, fault{"kill -9 " + service, func() { s.kill(service) }})
	}
	faults = append(faults,
		fault{"the leader is lost", func() { s.restartNode(s.leader(), 10*time.Second) }},
		fault{"the store is slow", func() { hinder(slow, 10*time.Second, s.store) }},
		fault{"the leader is cut off", func() {
			i := s.leader()
			previous := (i + 2) % 3
			hinder(silent, 25*time.Second, s.links[i], s.links[previous])
		}},
		fault{"the store is down", func() { hinder(refusing, 20*time.Second, s.store) }},
		fault{"the workers' disk is full", func() { s.fill(s.dir+"/machines", 30*time.Second) }},
		fault{"the store's disk is full", func() { s.fill(s.dir+"/s3", 10*time.Second) }},
		fault{"a node's disk is full", func() { s.fill(s.dir+"/host/nats0", 10*time.Second); s.restartNode(0, 0) }},
	)
	s.pause()
	for _, f := range faults {
		s.submit((200 - len(errands)) / len(faults))
		time.Sleep(2 * time.Second)
		t.Log(time.Now().Format(time.TimeOnly), f.name)
		f.strike()
	}
	s.must(s.check())
	equal(s.world, "missions", len(s.kinds), 200)
}

func TestChaosCheckerNoticesALedgerThatDoesNotFence(t *testing.T) {
	builder := &world{TB: t, dir: t.TempDir()}
	rules, err := filepath.Abs("../../libs/mission/admit.go")
	builder.must(err)
	builder.repo = builder.dir
	builder.write(files{
		"admit.go":     strings.Replace(string(builder.read(rules)), "epoch != want", "epoch > want", 1),
		"overlay.json": fmt.Sprintf(`{"Replace": {%q: %q}}`, rules, builder.dir+"/admit.go"),
	})
	s := newStorm(t, builder.compiled("r1-unfenced", "../r1", "-overlay="+builder.dir+"/overlay.json"), errands...)
	s.pause()
	s.contains(fmt.Sprint(s.check()), "from a worker that had lost its lease")
}

func TestChaosOfAFullDiskOnALaptop(t *testing.T) {
	script, asked := hold(1, honest)
	w := newWorld(t, answerProject, script)
	w.smallDisk(w.home, "64m")
	p := w.start(simple()...)
	<-asked
	var filling sync.WaitGroup
	filling.Go(func() { w.fill(w.home, 5*time.Second) })
	testenv.Eventually(t, "the disk is full", func() bool { return disk.Free(w.home) == 0 })
	w.must(p.Process.Kill())
	p.wait()
	stuck := w.r1("resume", "latest")
	equal(w, "the exit code on a full disk", stuck.exit, 2)
	w.contains(stuck.stderr, "space")
	filling.Wait()
	r := w.ends(contracts.Verified, "resume", "latest", "--json")
	equal(w, "log", w.file(r, "log"), "x\ny\n")
	w.exits(0, "ledger", "verify")
}
