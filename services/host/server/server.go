// Package server runs any of the eight services in one process: on R1_HOME, or on a NATS and a bucket that they share
// with other processes.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/telemetry"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/services/host"
	"github.com/r1/r1/services/host/provision"
	"github.com/r1/r1/services/internal/worker"
)

// Config says what a process serves.
type Config struct {
	Env settings.Environ
	// Services is empty for all of them.
	Services                 []string
	Listen, TLSCert, TLSKey  string
	Policy, Sandbox, Version string
	AnonymousRead            bool
	// Slots is how many pieces of work each service takes at once, or 0 for what suits it.
	Slots int
	// Drain is how long work and requests get to reach a resting point once the process is told to stop.
	Drain time.Duration
}

type process struct {
	Config
	homes   []*host.Home
	workers []*worker.Worker
	// envs is shared by the workers that share a home.
	envs    map[*host.Home]*worker.Envs
	running sync.WaitGroup
	// undo runs backwards once the workers have stopped, so that the ledger outlasts them.
	undo   []func()
	routes atomic.Pointer[chi.Router]
}

// Run serves until ctx ends, and then drains.
func Run(ctx context.Context, c Config) error {
	for _, name := range c.Services {
		if !slices.Contains(provision.Services, name) {
			return fmt.Errorf("%q is not a service; they are %v", name, provision.Services)
		}
	}
	asked := c.Services
	c.Services = slices.DeleteFunc(slices.Clone(provision.Services), func(name string) bool {
		return len(asked) > 0 && !slices.Contains(asked, name)
	})
	listener, err := web.Listen(c.Listen, c.TLSCert, c.TLSKey)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if len(c.Services) == 1 {
		ctx = telemetry.As(ctx, c.Services[0])
	} else if slices.Contains(c.Services, provision.Gateway) {
		ctx = telemetry.As(ctx, provision.Gateway)
	}
	p := &process{Config: c, envs: map[*host.Home]*worker.Envs{}}
	defer func() {
		for _, undo := range slices.Backward(p.undo) {
			undo()
		}
	}()
	// Probes are answered while the services wait for what they need, and while they drain.
	listening, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan error, 1)
	go func() {
		served <- listener.Serve(listening, p.handler(ctx), c.Drain)
		stop()
	}()
	err = p.start(ctx)
	if err == nil {
		slog.InfoContext(ctx, "listening", "url", listener.URL(), "services", c.Services, "version", c.Version)
		<-ctx.Done()
		slog.InfoContext(ctx, "draining")
	} else if ctx.Err() != nil {
		err = nil
	}
	stop()
	p.running.Wait()
	hangUp()
	return errors.Join(err, <-served)
}

func (p *process) handler(ctx context.Context) http.Handler {
	starting := web.Router(func() error { return errStarting })
	starting.NotFound(web.Handler(func(http.ResponseWriter, *http.Request) error {
		return web.Error{Status: http.StatusServiceUnavailable, Err: errStarting, RetryAfter: time.Second}
	}).ServeHTTP)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ctx.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		(*cmp.Or(p.routes.Load(), &starting)).ServeHTTP(w, r)
	})
}

var errStarting = errors.New("the server is starting")

func (p *process) warn(ctx context.Context, notes ...string) {
	for _, note := range notes {
		slog.WarnContext(ctx, note)
	}
}

// home connects a service. On R1_HOME they all share one connection, and the ledger comes with the bus.
func (p *process) home(ctx context.Context, name string) (h *host.Home, err error) {
	switch {
	case p.Env.Shared():
		h, err = host.OpenShared(ctx, p.Env, name)
	case len(p.homes) > 0:
		return p.homes[0], nil
	default:
		h, err = host.Open(p.Env)
	}
	if err != nil {
		return nil, err
	}
	h.Version = p.Version
	if p.Env.Shared() && len(p.Services) > 1 {
		h.Keys.Share()
	}
	p.homes = append(p.homes, h)
	p.undo = append(p.undo, h.Close)
	p.warn(ctx, h.Warnings...)
	if !p.Env.Shared() {
		return h, nil
	}
	if err := h.Bus.AwaitLog(ctx, name == string(contracts.Ledger)); err != nil {
		return nil, err
	}
	return h, h.Bucket.Await(ctx)
}

// start sets each service going, and then opens the routes.
func (p *process) start(ctx context.Context) error {
	routes := web.Router(func() error {
		if ctx.Err() != nil {
			return errors.New("the server is draining")
		}
		return p.homes[0].Bus.Ready()
	})
	for _, name := range p.Services {
		h, err := p.home(telemetry.As(ctx, name), name)
		if err != nil {
			return err
		}
		switch name {
		case string(contracts.Ledger):
			err = p.startLedger(h)
		case string(contracts.PackRegistry):
			err = p.startRegistry(ctx, h, routes)
		case provision.Gateway:
			err = p.startGateway(ctx, h, routes)
		default:
			err = p.addWorker(ctx, h, contracts.Role(name))
		}
		if err != nil {
			return err
		}
	}
	for _, w := range p.workers {
		p.running.Go(func() { w.Run(telemetry.As(ctx, string(w.Queue.Role))) })
	}
	p.routes.Store(&routes)
	return nil
}

func (p *process) runs(service contracts.Role) bool {
	return slices.Contains(p.Services, string(service))
}

func (p *process) startLedger(h *host.Home) error {
	if !p.Env.Shared() { // It comes with the embedded bus.
		return nil
	}
	stop, err := h.StartLedger(h.Bus)
	if err == nil {
		p.undo = append(p.undo, stop)
	}
	return err
}
