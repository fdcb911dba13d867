package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/net/http/httpproxy"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/provider"
	"github.com/r1/r1/libs/llm/wire"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/toolchain"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/services/antitrunc"
	"github.com/r1/r1/services/critic"
	"github.com/r1/r1/services/executor"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/internal/workspace"
	"github.com/r1/r1/services/planner"
	"github.com/r1/r1/services/verifier"
)

func services() map[contracts.Role]worker.Service {
	return map[contracts.Role]worker.Service{
		contracts.Planner: planner.Service(), contracts.Executor: executor.Service(), contracts.Antitrunc: antitrunc.Service(),
		contracts.Verifier: verifier.Service(), contracts.Critic: critic.Service(),
	}
}

func (h *Home) runLock(id string) *flock.Flock { return flock.New(h.path("locks", id)) }

// Attend makes this process the one that works on a mission, until release is called.
func (h *Home) Attend(ctx context.Context, id string) (release func(), err error) {
	if h.Env.Shared() {
		return nil, errors.New("R1_NATS_URL is set, so only the services run missions here; pass --server")
	}
	if err := disk.Full(h.Dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(h.path("locks"), 0o700); err != nil {
		return nil, err
	}
	lock := h.runLock(id)
	take := func(patience time.Duration) error {
		brief, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		_, err := lock.TryLockContext(brief, 10*time.Millisecond)
		return err
	}
	err = take(time.Second)
	if errors.Is(err, context.DeadlineExceeded) { // Attended holds the lock for a moment.
		if j, unread := journal.Open(ctx, h.Bus, id, nil); unread == nil && j.State().Status() != contracts.Running {
			err = take(15 * time.Second) // The process that ended it is clearing up.
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another r1 is running mission %s; follow it with r1 attach %s", id, id)
	}
	if err != nil {
		return nil, err
	}
	return func() { lock.Close() }, nil
}

// Attended reports whether any process is working on a mission.
func (h *Home) Attended(id string) bool {
	lock := h.runLock(id)
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Ready returns an error if this environment lacks a key or a variable that a mission needs.
func (h *Home) Ready(spec contracts.Spec, checkout string) error {
	if err := agentReady(h.Env, &spec); err != nil {
		return err
	}
	for _, m := range mission.EachModel(&spec.Models) {
		if _, err := provider.Open(m.Name, h.Env.Get); err != nil {
			return err
		}
	}
	_, err := lend(h.Env, spec, checkout)
	return err
}

// Run works on a mission until it ends. If ctx ends first, it pauses the mission. The caller must Attend it.
func (h *Home) Run(ctx context.Context, j *journal.Journal, box *sandbox.Sandbox) (err error) {
	work, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	env, release, err := h.serviceEnv(j, box, h.path("work", j.ID()))
	if err != nil {
		return err
	}
	defer release()
	env.BeforeTurn = h.skillRefresher(j, env.Workspaces)
	if h.recording != nil {
		env.Model, env.Outside, env.Recorded = h.recording.Model, h.recording.Outside, h.recording.Effects
	}
	if err := h.Bus.Reclaim(work, j.ID()); err != nil {
		return err
	}
	j.NoteSleep(work)
	var running sync.WaitGroup
	running.Go(func() { stop(j.Follow(work)) })
	running.Go(func() { _, _ = env.Workspaces.Base(work) }) // The first job needs it, and reports any fault.
	own := &worker.Worker{
		Bus:      h.Bus,
		Queue:    bus.Queue{Mission: j.ID()},
		Services: slices.Collect(maps.Values(h.Services)),
		Join:     func(context.Context, string) (*worker.Env, func(), error) { return env, func() {}, nil },
		Slots:    math.MaxInt, // The rules bound how much of a mission's work is due at once.
		Stalled:  stop,
	}
	running.Go(func() { own.Run(work) })
	defer context.AfterFunc(ctx, func() {
		if err := h.Order(work, j, contracts.MissionPaused{By: h.Env.Operator()}); err != nil && j.State().Status() == contracts.Running {
			stop(err)
		}
	})()
	_, err = j.Wait(work, func(s *mission.State) bool { return s.Status() != contracts.Running })
	stop(nil)
	running.Wait()
	if err != nil {
		return fmt.Errorf("%w; continue with r1 resume %s", err, j.ID())
	}
	return nil
}

// serviceEnv returns what services need for a mission, with its checkouts in dir. The sandbox may be nil if they run no
// commands.
func (h *Home) serviceEnv(j *journal.Journal, box *sandbox.Sandbox, dir string) (_ *worker.Env, release func(), _ error) {
	s := j.State()
	if err := h.keepFingerprints(s); err != nil {
		return nil, nil, err
	}
	h.Blobs.Held = Held(h.Env, s.Spec, s.Checkout)
	private := h.Hidden
	private.Blobs.Held = h.Blobs.Held
	pool, err := h.pool(workspace.Config{Dir: dir, Checkout: s.Checkout, Spec: s.Spec, Sandbox: box, By: s.By, Plan: func() contracts.Plan { return j.State().Plan }})
	if err != nil {
		return nil, nil, err
	}
	servers := &connections{home: h, names: s.Spec.MCPServers}
	env := &worker.Env{
		Bus: h.Bus, Blobs: h.Blobs, Hidden: private, Keys: h.Keys, Journal: j, Workspaces: pool, Outside: servers.open, Effects: h.path("cache", "effects"),
		Model:      func(_ *worker.Job, name string) (llm.Client, error) { return provider.Open(name, h.Env.Get) },
		Forward:    func(name string) (wire.Upstream, error) { return forward(h.Env, s.Spec.Agent, name) },
		BeforeTurn: func(context.Context) error { return nil }, Outage: func() error { return disk.Full(dir) },
	}
	if box != nil {
		env.Isolation = box.Isolation()
	}
	return env, func() { servers.close(); pool.Close() }, nil
}

// LookAhead starts to find this machine's toolchains, for the next mission that is run.
func (h *Home) LookAhead() {
	found, env := make(chan *toolchain.Host, 1), h.Env
	h.discovered = found
	go func() { found <- toolchain.Discover(env); close(found) }()
}

// pool completes a mission's workspace configuration from this machine.
func (h *Home) pool(c workspace.Config) (*workspace.Pool, error) {
	own := cmp.Or(h.outer, h)
	c.CacheLimit, _ = own.cacheLimit() // Opening the home has warned of a bad setting.
	c.Cache, c.Blobs = own.path("cache"), h.Blobs
	if c.Sandbox == nil {
		return workspace.NewPool(c)
	}
	c.Hide = slices.DeleteFunc([]string{own.Dir, c.Checkout, h.Env.Get("R1_SECRETS"), h.Env.Get("R1_GRANTS_DIR")}, func(path string) bool { return path == "" })
	var host *toolchain.Host
	if h.discovered != nil {
		host = <-h.discovered
	}
	if host == nil {
		host = toolchain.Discover(h.Env)
	}
	for _, dir := range c.Spec.Setup.Borrowed {
		host.Interpreter(filepath.Join(c.Checkout, dir))
	}
	host.AllowNamed(commands(c.Spec)...)
	if c.Spec.Agent != nil {
		host.AllowNamed(c.Spec.Agent.Command)
	}
	either := func(name string) string { return cmp.Or(h.Env.Get(name), h.Env.Get(strings.ToLower(name))) }
	c.Host, c.Upstream = host.Without(c.Hide...), (&httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}).ProxyFunc()
	c.Grants, c.Unfit = lend(h.Env, c.Spec, c.Checkout)
	return workspace.NewPool(c)
}

// Sweep deletes the checkouts that a killed process left behind for a mission.
func (h *Home) Sweep(id string) {
	lock := h.runLock(id)
	defer lock.Close()
	if mine, _ := lock.TryLock(); mine {
		_ = disk.Remove(h.path("work", id)) // They are only a waste of space.
	}
}
