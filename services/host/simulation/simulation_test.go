package simulation

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/testenv/invariant"
)

var (
	first     = flag.Uint64("seed", 1, "the seed of the first schedule")
	schedules = flag.Uint64("schedules", 200, "how many schedules to run")

	keys            = attest.Keyring{}
	trust           attest.Trust
	faults, endings = &tally{}, &tally{}
)

type tally struct {
	sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string) {
	t.Lock()
	defer t.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name]++
}

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	debug.SetGCPercent(1000)
	for _, role := range contracts.Roles() {
		pem, _ := attest.GenerateKey()
		keys[role], _ = attest.ParseKey(pem, role)
	}
	trust = keys.Trust()
	m.Run()
}

// simulate runs one schedule: a mission or two on two ledgers, with a server's workers or a process for each.
func simulate(t *testing.T, seed uint64) (h invariant.History) {
	synctest.Test(t, func(t *testing.T) {
		life, end := context.WithCancel(t.Context())
		w := &world{
			seed:      seed,
			life:      life,
			history:   invariant.History{Bills: map[string]invariant.Bill{}},
			logs:      map[string][]bus.Record{},
			followers: map[chan struct{}]string{},
			ledgers:   map[string][]ledger{},
			tickets:   map[bus.Ticket]*int{},
			queues:    map[bus.Queue]chan bus.Ticket{},
			blobs:     map[contracts.Digest][]byte{},
		}
		w.harshness, w.calm = w.dice("harshness").Float64(), time.Now().Add(w.upTo(4*time.Minute, "calm"))
		for _, role := range contracts.Workers() {
			w.queues[bus.Queue{Role: role}] = make(chan bus.Ticket)
		}
		w.history.Missions = []string{"aaaaaaaaaaaa", "bbbbbbbbbbbb"}[:1+w.dice("missions").IntN(8)/7]
		w.served = w.dice("served").IntN(3) > 0
		for _, id := range w.history.Missions {
			w.queues[bus.Queue{Mission: id}] = make(chan bus.Ticket)
		}
		for i := range 2 {
			w.supervise(fmt.Sprint("ledger", i), runLedger)
			if w.served {
				w.supervise(fmt.Sprint("workers", i), runReplicas)
			} else if i < len(w.history.Missions) {
				w.supervise(fmt.Sprint("attendant", i), attend(w.history.Missions[i]))
			}
		}
		patience, cancel := context.WithDeadline(life, w.calm.Add(time.Hour))
		defer cancel()
		// An order that was delayed may reopen a mission, so the operators look again when all such have arrived.
		for grown := -1; grown != len(w.spawn("").records("")) && patience.Err() == nil; time.Sleep(time.Minute) {
			var operators sync.WaitGroup
			for _, id := range w.history.Missions {
				operators.Go(func() { w.spawn("operator of "+id).operate(patience, id) })
			}
			operators.Wait()
			grown = len(w.spawn("").records(""))
		}
		end()
		w.running.Wait()
		h = w.history
		for _, r := range w.logs[""] {
			e, err := journal.Decode(r)
			h.Log = append(h.Log, e)
			if err != nil {
				t.Fatal(err)
			}
		}
	})
	return h
}

func TestSchedulesKeepTheInvariants(t *testing.T) {
	t.Run("", func(t *testing.T) {
		lanes := uint64(runtime.GOMAXPROCS(0))
		for lane := range lanes {
			t.Run("", func(t *testing.T) {
				t.Parallel()
				for seed := *first + lane; seed < *first+*schedules; seed += lanes {
					h := simulate(t, seed)
					if err := h.Check(); err != nil {
						t.Fatalf("seed %d: %v\n%s", seed, err, h)
					}
					for _, id := range h.Missions {
						end := h.Ending(id)
						endings.add(string(end.Status))
						if end.Status == contracts.Verified && strings.Contains(end.Result.Tree, "refuse") {
							t.Fatalf("seed %d: the flawed tree %s is verified\n%s", seed, end.Result.Tree, h)
						}
					}
				}
			})
		}
	})
	t.Logf("endings %v\nfaults %v", endings.counts, faults.counts)
	if *schedules >= 200 && (len(endings.counts) < 5 || len(faults.counts) < 14) {
		t.Error("the schedules miss a kind of ending or of fault")
	}
}

func TestEachInvariantCanFail(t *testing.T) {
	var h invariant.History
	for seed := uint64(1); len(h.Missions) != 1 || h.Ending(h.Missions[0]).Status != contracts.Verified; seed++ {
		h = simulate(t, seed)
	}
	without := func(drop func(contracts.Event) bool) func(*invariant.History) {
		return func(h *invariant.History) {
			h.Log = slices.DeleteFunc(h.Log, func(e journal.Entry) bool { return drop(e.Event) })
		}
	}
	billed := func(b invariant.Bill) func(*invariant.History) {
		return func(h *invariant.History) { h.Bills = map[string]invariant.Bill{h.Missions[0]: b} }
	}
	for complaint, harm := range map[string]func(*invariant.History){
		"without the critic's verdict": without(func(e contracts.Event) bool { return e.Role() == contracts.Critic }),
		"has not ended": without(func(e contracts.Event) bool {
			return e.Type == contracts.MissionSealed{}.EventType()
		}),
		"acknowledged event is lost": func(h *invariant.History) { h.Log = h.Log[:3] },
		"repeats an event":           func(h *invariant.History) { h.Log = append(h.Log, h.Log[1]) },
		"lost its lease":             func(h *invariant.History) { h.Log[2].Event.Epoch++ },
		"exceeded its budget":        billed(invariant.Bill{USD: 100}),
		"with no reservation":        billed(invariant.Bill{Calls: 1000}),
		"a reply to no call":         billed(invariant.Bill{}),
	} {
		harmed := h
		harmed.Log = slices.Clone(h.Log)
		harm(&harmed)
		if !strings.Contains(fmt.Sprint(harmed.Check()), complaint) {
			t.Errorf("got %v, want %q", harmed.Check(), complaint)
		}
	}
}
