package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/services/internal/worker"
)

// Workers gives a server's workers the Env of each mission that they take work on. One stays for a while after, since
// it holds what setup made.
type Workers struct {
	home *Home
	// box is nil in a process whose services run no commands.
	box     *sandbox.Sandbox
	dir     string
	release func()

	life    context.Context
	end     context.CancelFunc
	closing sync.WaitGroup

	mu       sync.Mutex
	missions map[string]*joined
}

type joined struct {
	ready chan struct{}
	env   *worker.Env
	err   error
	// users and left are guarded by the lock of the Workers.
	users int
	left  time.Time
}

const keepIdle = 15 * time.Minute

// Workers clears away what killed processes left, and returns this one's.
func (h *Home) Workers(box *sandbox.Sandbox) (*Workers, error) {
	dir, release, err := disk.Temp(h.path("work"), "serve-")
	if err != nil {
		return nil, err
	}
	w := &Workers{home: h, box: box, dir: dir, release: release, missions: map[string]*joined{}}
	w.life, w.end = context.WithCancel(context.Background())
	return w, nil
}

// Close deletes every mission's files. All who joined must have left.
func (w *Workers) Close() {
	w.end()
	w.closing.Wait()
	w.release()
}

// Join returns a mission's Env, which is the caller's until it calls leave.
func (w *Workers) Join(ctx context.Context, id string) (_ *worker.Env, leave func(), _ error) {
	if !mission.ValidMissionID(id) {
		return nil, nil, fmt.Errorf("%.80q is not a mission ID", id)
	}
	w.mu.Lock()
	m := w.missions[id]
	if m == nil {
		m = &joined{ready: make(chan struct{})}
		w.missions[id] = m
		w.closing.Go(func() { w.keep(id, m) })
	}
	m.users++
	w.mu.Unlock()
	leave = func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		m.users, m.left = m.users-1, time.Now()
	}
	var err error
	select {
	case <-m.ready:
		err = m.err
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		leave()
		return nil, nil, err
	}
	return m.env, leave, nil
}

// keep makes a mission's Env, and follows its log until the Env is no longer of use.
func (w *Workers) keep(id string, m *joined) {
	ctx, cancel := context.WithCancel(w.life)
	defer cancel()
	release, err := w.open(ctx, id, m)
	m.err = err
	if err != nil {
		w.mu.Lock()
		delete(w.missions, id)
		w.mu.Unlock()
		close(m.ready)
		return
	}
	defer release()
	close(m.ready)
	w.closing.Go(func() {
		for ctx.Err() == nil {
			_ = m.env.Journal.Follow(ctx) // A job that needs the log finds out by itself that it is out of reach.
			_ = clock.Pause(ctx, time.Second)
		}
	})
	for ctx.Err() == nil && !w.drop(id, m) {
		_ = clock.Pause(ctx, time.Second)
	}
}

func (w *Workers) drop(id string, m *joined) bool {
	running := m.env.Journal.State().Status() == contracts.Running
	w.mu.Lock()
	defer w.mu.Unlock()
	if m.users > 0 || running && time.Since(m.left) < keepIdle {
		return false
	}
	delete(w.missions, id)
	return true
}

func (w *Workers) open(ctx context.Context, id string, m *joined) (release func(), err error) {
	j, err := w.home.Read(ctx, id, nil)
	if err != nil {
		return nil, err
	}
	if !j.State().Spec.Served() {
		return nil, errors.New("mission " + id + " is not one of the server's")
	}
	dir, err := os.MkdirTemp(w.dir, id+"-")
	if err != nil {
		return nil, err
	}
	h := *w.home // Each mission holds its own grants out of what is stored.
	env, closeEnv, err := h.serviceEnv(j, w.box, filepath.Join(dir, "pool"))
	if err != nil {
		return nil, errors.Join(err, disk.Remove(dir))
	}
	m.env, env.Effects = env, filepath.Join(dir, "effects")
	return func() { closeEnv(); _ = disk.Remove(dir) }, nil
}
