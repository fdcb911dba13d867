package simulation

import (
	"bytes"
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/testenv/invariant"
)

// world is one schedule: what outlives its processes, and its luck.
type world struct {
	seed uint64
	// served is true if the missions are a server's.
	served bool
	// Faults come with a harshness from 0 to 1, until calm.
	harshness float64
	calm      time.Time
	life      context.Context
	running   sync.WaitGroup

	mu        sync.Mutex
	history   invariant.History
	logs      map[string][]bus.Record
	followers map[chan struct{}]string
	ledgers   map[string][]ledger
	tickets   map[bus.Ticket]*int
	queues    map[bus.Queue]chan bus.Ticket
	blobs     map[contracts.Digest][]byte
	head      []byte
}

// dice depends on the seed, the moment and a name, and so not on the order in which goroutines run within a moment.
func (w *world) dice(name ...any) *rand.Rand {
	h := fnv.New64a()
	fmt.Fprintf(h, "%v", name)
	return rand.New(rand.NewPCG(w.seed*0x9e3779b97f4a7c15+uint64(time.Now().UnixNano()), h.Sum64()))
}

// fault reports whether one strikes now, and counts it.
func (w *world) fault(chance float64, kind string, at ...any) bool {
	if time.Now().After(w.calm) || w.dice(kind, at).Float64() >= chance*w.harshness {
		return false
	}
	faults.add(kind)
	return true
}

func (w *world) upTo(most time.Duration, name ...any) time.Duration {
	return 1 + time.Duration(w.dice(name...).Int64N(int64(most)))
}

// latency is mostly short, and sometimes longer than a sender waits.
func (w *world) latency(name ...any) time.Duration {
	if w.fault(0.05, "delayed", name) {
		return w.upTo(30*time.Second, name)
	}
	return w.upTo(20*time.Millisecond, name)
}

func (w *world) after(d time.Duration, do func()) {
	w.running.Go(func() {
		if sleep(w.life, d) == nil {
			do()
		}
	})
}

func (w *world) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

var sleep = clock.Pause

// process is a connection to the world. Once it has crashed, nothing that it does has any effect.
type process struct {
	*world
	name  string
	alive context.Context
	crash func()
	// thaw is when it goes on, if it is frozen.
	thaw atomic.Int64
}

func (w *world) spawn(name string) *process {
	p := &process{world: w, name: name}
	p.alive, p.crash = context.WithCancel(w.life)
	return p
}

// supervise starts a process again whenever it crashes, and crashes or freezes it now and then.
func (w *world) supervise(name string, run func(*process)) {
	w.running.Go(func() {
		for sleep(w.life, w.upTo(3*time.Second, name)) == nil {
			p := w.spawn(name)
			w.running.Go(func() { defer p.crash(); run(p) })
			for sleep(p.alive, w.upTo(20*time.Second, name)) == nil {
				if w.fault(0.2, "crashed", name) {
					p.crash()
				} else if w.fault(0.3, "frozen", name) {
					p.thaw.Store(time.Now().Add(w.upTo(time.Minute, name)).UnixNano())
				}
			}
		}
	})
}

func (p *process) frozenFor() time.Duration { return time.Until(time.Unix(0, p.thaw.Load())) }

// wait lets time pass, and then any spell of being frozen.
func (p *process) wait(ctx context.Context, d time.Duration) error {
	for ; d > 0; d = p.frozenFor() {
		if err := sleep(ctx, d); err != nil {
			return err
		}
	}
	return p.alive.Err()
}

// reach is for a call that takes no time, since its caller may hold a lock.
func (p *process) reach(what error, at ...any) error {
	if p.alive.Err() != nil || p.fault(0.01, "unreachable", p.name, at) {
		return what
	}
	return nil
}

// objects is the object store.
type objects struct{ *process }

func (o objects) Write(_ context.Context, content io.Reader) (contracts.Digest, error) {
	data, _ := io.ReadAll(content)
	d := contracts.DigestOf(data)
	if err := o.reach(blob.ErrUnreachable, "put"); err != nil {
		return "", err
	}
	o.locked(func() { o.blobs[d] = data })
	return d, nil
}

func (o objects) Open(_ context.Context, d contracts.Digest) (io.ReadCloser, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.blobs[d] == nil {
		return nil, blob.ErrMissing
	}
	return io.NopCloser(bytes.NewReader(o.blobs[d])), o.reach(blob.ErrUnreachable, "get")
}

func (objects) String() string { return "in the simulation" }

func (o objects) Load(context.Context) ([]byte, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.head == nil {
		return nil, fs.ErrNotExist
	}
	return o.head, nil
}

func (o objects) Save(_ context.Context, note []byte, _ bool) error {
	err := o.reach(blob.ErrUnreachable, "head")
	if err == nil {
		o.locked(func() { o.head = note })
	}
	return err
}
