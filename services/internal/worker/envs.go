package worker

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/mission"
)

// Envs holds the Env of each mission that a server's workers take work on. One stays for a while after that work,
// since it holds what setup made.
type Envs struct {
	open OpenEnv

	life    context.Context
	end     context.CancelFunc
	keeping sync.WaitGroup

	mu       sync.Mutex
	missions map[string]*keptEnv
}

// OpenEnv returns a mission's Env, which is the caller's until it calls release.
type OpenEnv func(ctx context.Context, id string) (env *Env, release func(), err error)

type keptEnv struct {
	// ready is closed once env or err is set.
	ready chan struct{}
	env   *Env
	err   error
	// users and lastUsed are guarded by the lock of the Envs.
	users    int
	lastUsed time.Time
}

func (k *keptEnv) outdated() bool {
	select {
	case <-k.ready:
		return k.err == nil && k.env.outdated()
	default:
		return false
	}
}

const keepIdle = 15 * time.Minute

// NewEnvs returns a set with no Env yet.
func NewEnvs(open OpenEnv) *Envs {
	e := &Envs{open: open, missions: map[string]*keptEnv{}}
	e.life, e.end = context.WithCancel(context.Background())
	return e
}

// Close releases every Env. All who joined must have left.
func (e *Envs) Close() {
	e.end()
	e.keeping.Wait()
}

// Join is an OpenEnv that shares each mission's Env among its callers.
func (e *Envs) Join(ctx context.Context, id string) (_ *Env, leave func(), _ error) {
	if !mission.ValidMissionID(id) {
		return nil, nil, fmt.Errorf("%.80q is not a mission ID", id)
	}
	e.mu.Lock()
	kept := e.missions[id]
	if kept == nil || kept.outdated() {
		kept = &keptEnv{ready: make(chan struct{})}
		e.missions[id] = kept
		e.keeping.Go(func() { e.keep(id, kept) })
	}
	kept.users++
	e.mu.Unlock()
	leave = func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		kept.users--
		kept.lastUsed = time.Now()
	}

	var err error
	select {
	case <-kept.ready:
		err = kept.err
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		leave()
		return nil, nil, err
	}
	return kept.env, leave, nil
}

// keep opens a mission's Env, and follows its log until the Env is no longer of use.
func (e *Envs) keep(id string, kept *keptEnv) {
	ctx, cancel := context.WithCancel(e.life)
	defer cancel()
	var release func()
	kept.env, release, kept.err = e.open(ctx, id)
	if kept.err != nil {
		e.mu.Lock()
		delete(e.missions, id)
		e.mu.Unlock()
		close(kept.ready)
		return
	}
	defer release()
	close(kept.ready)

	e.keeping.Go(func() {
		for ctx.Err() == nil {
			_ = kept.env.Journal.Follow(ctx) // A job that needs the log finds out by itself that it is out of reach.
			_ = clock.Pause(ctx, time.Second)
		}
	})
	for ctx.Err() == nil && !e.dropIfIdle(id, kept) {
		_ = clock.Pause(ctx, time.Second)
	}
}

func (e *Envs) dropIfIdle(id string, kept *keptEnv) bool {
	running := kept.env.Journal.State().Status() == contracts.Running
	e.mu.Lock()
	defer e.mu.Unlock()
	if kept.users > 0 || running && !kept.outdated() && time.Since(kept.lastUsed) < keepIdle {
		return false
	}
	if e.missions[id] == kept { // Otherwise one for the amended mission has taken its place.
		delete(e.missions, id)
	}
	return true
}
