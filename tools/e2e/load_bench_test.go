//go:build integration

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/services/host"
)

// crowd is a server with a slot for each of many missions.
func crowd(a *arena, missions int) *office {
	w := *a.world
	w.dir = a.TempDir()
	o := apart(&w)
	o.flags = []string{"--slots", fmt.Sprint(missions)}
	const noLimits = "limits: {running: 0, requests_per_minute: 1000000, submissions_per_minute: 1000000}"
	o.host.write(files{"state/server.yaml": noLimits})
	o.open("127.0.0.1:0")
	return o
}

// submitAll submits the same mission many times, and returns their IDs.
func (o *office) submitAll(s contracts.Submission, missions int) []string {
	bundle := o.exec("git", "bundle", "create", "--quiet", "-", "HEAD")
	ids, c := make([]string, missions), o.client(adminToken)
	var senders errgroup.Group
	senders.SetLimit(4)
	for i := range ids {
		senders.Go(func() error {
			m, err := c.Submit(o.Context(), s, client.SubmitOptions{Bundle: strings.NewReader(bundle)})
			ids[i] = m.Mission
			return err
		})
	}
	o.must(senders.Wait())
	return ids
}

// endings waits until no mission is running, and counts them by status.
func (o *office) endings(patience time.Duration) map[contracts.Status]int {
	for start, c := time.Now(), o.client(adminToken); ; time.Sleep(500 * time.Millisecond) {
		counts := map[contracts.Status]int{}
		page, err := c.Missions(o.Context(), client.Filter{Limit: 5000})
		for _, m := range page.Missions {
			counts[m.Status]++
		}
		if err == nil && counts[contracts.Running] == 0 || time.Since(start) > patience {
			return counts
		}
	}
}

// allAtOnce holds back the first n requests until all have come, so that as many missions are under way at once.
func allAtOnce(n int, script scripted.Script) scripted.Script {
	var arrived atomic.Int64
	all := make(chan struct{})
	return func(r scripted.Request) scripted.Reply {
		if arrived.Add(1) == int64(n) {
			close(all)
		}
		select {
		case <-all:
		case <-r.Gone:
		}
		return script(r)
	}
}

// BenchmarkDurableSteps counts steps at the model: it asks for a file, and the reply and the file are both on disk
// before it is asked again.
func BenchmarkDurableSteps(b *testing.B) {
	const missions, steps = 64, 40
	a := newArena(b, smallProject())
	rate := func(run func(last <-chan struct{})) float64 {
		last := make(chan struct{})
		var mu sync.Mutex
		var asked []time.Time
		a.script.Store(new(allAtOnce(missions, func(r scripted.Request) scripted.Reply {
			mu.Lock()
			defer mu.Unlock()
			asked = append(asked, time.Now())
			if len(asked) == missions*(steps+1) {
				close(last)
			}
			if r.Turn() == steps {
				return scripted.Blocked("That is enough.")
			}
			return call("read_file", "path", fmt.Sprintf("src/%d/f%d.txt", r.Turn()%10, r.Turn()))
		})))
		run(last)
		mu.Lock()
		defer mu.Unlock()
		equal(a.world, "requests", len(asked), missions*(steps+1))
		return missions * steps / asked[len(asked)-1].Sub(asked[0]).Seconds()
	}
	peer := a.compiled("temporal", "./temporal", "-tags=integration")
	for b.Loop() {
		ours := rate(func(last <-chan struct{}) {
			o := crowd(a, missions)
			o.submitAll(simpleSubmission, missions)
			<-last
			equal(a.world, "endings", o.endings(time.Minute)[contracts.Blocked], missions)
			o.server.stop()
		})
		theirs := rate(func(<-chan struct{}) {
			server, address := a.temporal()
			a.exec(peer, address, fmt.Sprint(missions), fmt.Sprint(steps+1))
			server.stop()
		})
		b.Logf("r1 %.0f steps a second, Temporal %.0f", ours, theirs)
		atMost(b, "temporal/r1", theirs/ours, 0.25)
	}
}

func (p *process) stop() {
	p.w.must(p.Process.Signal(syscall.SIGTERM))
	p.wait()
}

// temporal starts a server that syncs each commit, with its rate limits out of the way and its quickest dispatch.
func (a *arena) temporal() (server *process, address string) {
	testenv.Need(a, "temporal")
	w := *a.world
	w.program, address = "temporal", freeAddress(a.world)
	port := strings.TrimPrefix(address, "127.0.0.1:")
	args := []string{
		"server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port, "--log-level", "error",
		"--db-filename", a.TempDir() + "/temporal.db",
		"--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=FULL",
	}
	for _, setting := range []string{
		"system.enableActivityEagerExecution=true",
		"matching.numTaskqueueReadPartitions=1", "matching.numTaskqueueWritePartitions=1",
		"frontend.rps=100000", "frontend.namespaceRPS=100000", "history.rps=100000", "matching.rps=100000",
		"frontend.persistenceMaxQPS=100000", "history.persistenceMaxQPS=100000", "matching.persistenceMaxQPS=100000",
	} {
		args = append(args, "--dynamic-config-value", setting)
	}
	server = w.start(args...)
	server.stdout.await(a, ":"+port)
	return server, address
}

// BenchmarkManyMissions has every mission in the middle of its work at once, each with a sandbox, and then through the
// gate.
func BenchmarkManyMissions(b *testing.B) {
	a := newArena(b, answerProject)
	for b.Loop() {
		var each []float64
		for _, missions := range []int{125, 500} {
			work := turns(bash("cat answer.txt"), fix, done)
			running, o, memory := allAtOnce(missions, work), crowd(a, missions), footprint{}
			a.script.Store(new(scripted.Script(func(r scripted.Request) scripted.Reply {
				time.Sleep(2 * time.Second)
				if r.Turn() == 1 {
					return running(r)
				}
				return work(r)
			})))
			var watching sync.WaitGroup
			watching.Go(func() { memory.follow(o.server, 3*time.Second) })
			took := timed(func() {
				o.submitAll(simpleSubmission, missions)
				equal(a.world, "verified", o.endings(10 * time.Minute)[contracts.Verified], missions)
			})
			o.server.stop()
			watching.Wait()
			const format = "%d missions in %.0f s, with %.0f MiB in r1 and %.0f MiB with their sandboxes"
			b.Logf(format, missions, took.Seconds(), memory.largest, memory.together)
			each = append(each, memory.together/float64(missions))
		}
		atMost(b, "each-of-500/each-of-125", each[1]/each[0], 1)
	}
}

// history returns a home with many verified missions. It runs one, and has the ledger admit the same events
// again under other IDs. That takes minutes, so the home stays in bin/bench.
func (a *arena) history(missions int) string {
	dir, err := filepath.Abs(fmt.Sprint("../../bin/bench/history-", missions))
	a.must(err)
	if _, err := os.Stat(dir + "/complete"); err == nil {
		return dir
	}
	a.must(disk.Remove(dir))
	w := *a.world
	w.env = append(slices.Clone(w.env), "R1_HOME="+dir)
	a.script.Store(new(turns(fix.And(done))))
	events := w.events(w.ends(contracts.Verified, simple()...).Mission)
	home, err := host.OpenAt(w.env, dir)
	a.must(err)
	defer home.Close()
	var writers errgroup.Group
	writers.SetLimit(128)
	for range missions - 1 {
		writers.Go(func() error {
			j, err := journal.Open(a.Context(), home.Bus, journal.RandomID(6), nil)
			for _, e := range events[:len(events)-1] {
				if payload, _ := e.Payload(); err == nil {
					err = j.Append(a.Context(), home.Keys[e.Role()], journal.Lease{Work: e.Work, Epoch: e.Epoch}, payload)
				}
			}
			return err
		})
	}
	a.must(errors.Join(writers.Wait(), os.WriteFile(dir+"/complete", nil, 0o600)))
	return dir
}

// BenchmarkPastMissions times each command after a first run, which may fill a cache.
func BenchmarkPastMissions(b *testing.B) {
	const missions = 20_000
	a := newArena(b, answerProject)
	in := func(home string) *world {
		w := *a.world
		w.env = append(slices.Clone(w.env), "R1_HOME="+home, "R1_TOKEN="+adminToken)
		return &w
	}
	full, empty := in(a.history(missions)), in(a.home)
	typical := func(run func()) float64 {
		var times []time.Duration
		for range 8 {
			times = append(times, timed(run))
		}
		return median(times[1:])
	}
	// This command opens the store, finds nothing, and closes it.
	start := func(w *world) float64 { return typical(func() { w.exits(0, "token", "list") }) }
	all := decode[[]contracts.MissionSummary](full, "list")
	equal(full, "missions", len(all), missions)
	for b.Loop() {
		few, many := start(empty), start(full)
		b.Logf("start-up: %.0f ms when empty, %.0f ms when full", few, many)
		atMost(b, "start-full/empty", many/few, 2)
		server, url := full.listening("serve", "--listen", "127.0.0.1:0")
		for _, via := range []string{"", url} {
			for name, args := range map[string][]string{
				"list":   {"list"},
				"status": {"status", all[missions/2].Mission},
				"latest": {"status", "latest"},
			} {
				if via != "" {
					name += "-by-http"
				}
				atMost(b, "ms/"+name, typical(func() { full.exec(full.program, append(args, "--server", via)...) }), 200)
			}
			took := typical(func() { full.exec(full.program, "list", "--json", "--server", via) })
			b.Logf("list --json --server %q takes %.0f ms", via, took)
		}
		server.stop()
	}
}
