package server

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/gateway"
	"github.com/r1/r1/services/gateway/notify"
	"github.com/r1/r1/services/host"
)

// policy reads the file that was named, or else the operator's server.yaml if there is one.
func (p *process) policy(h *host.Home) (gateway.Policy, error) {
	prices, err := h.Prices()
	if err != nil {
		return gateway.Policy{}, err
	}
	path, data := p.Policy, []byte(nil)
	if path == "" {
		usual, err := h.Env.SettingsFiles("server.yaml")
		if err != nil {
			return gateway.Policy{}, err
		}
		if len(usual) > 0 {
			path = usual[len(usual)-1]
		}
	}
	if path != "" {
		if data, err = disk.ReadInput(path); err != nil {
			return gateway.Policy{}, fmt.Errorf("cannot read the policy: %w", err)
		}
	}
	slog.Info("the policy is read", "file", cmp.Or(path, "none, so nothing is capped"))
	byKey, _ := llm.Default(h.Env.Get) // A gateway by itself has no key, and its policy names the model.
	policy, err := gateway.ParsePolicy(data, prices, cmp.Or(h.Env.Get("R1_MODEL"), byKey))
	if err != nil {
		return policy, fmt.Errorf("%s: %w", path, err)
	}
	return policy, nil
}

func (p *process) guard(h *host.Home) (access.Guard, gateway.Policy, error) {
	policy, err := p.policy(h)
	if err != nil {
		return access.Guard{}, policy, err
	}
	requests := &access.Limiter{What: "requests", PerMinute: policy.Limits.Requests}
	return access.Guard{Tokens: h.Tokens(), Requests: requests}, policy, access.CheckAdmin(h.Env.Token())
}

func (p *process) startGateway(ctx context.Context, h *host.Home, routes chi.Router) error {
	guard, policy, err := p.guard(h)
	if err != nil {
		return err
	}
	if address := h.Env.Get("R1_REGISTRY"); address != "" && !p.runs(contracts.PackRegistry) {
		if err := forwardPacks(routes, address); err != nil {
			return err
		}
	}
	config := h.GatewayConfig()
	config.Policy = policy
	config.Composer.Published = packRegistry(h, guard, false)
	if !p.runs(contracts.Executor) { // Only a process that has the keys can tell at once.
		config.Ready = nil
	}
	g := gateway.New(config)
	api := gateway.NewAPI(ctx, g, guard)
	api.MissionRoutes(routes)
	api.ServerRoutes(routes)
	api.ConsoleRoutes(routes)

	hook, err := notify.NewWebhook(h.Env.Get)
	if hook != nil {
		p.running.Go(func() { g.Notify(ctx, hook) })
	}
	if h.Bus.Shared {
		p.running.Go(func() { feed(ctx, h) })
	}
	return err
}

// feed keeps the subscribers' stream up with the log. A replica that another has overtaken stands back for a while.
func feed(ctx context.Context, h *host.Home) {
	for ctx.Err() == nil {
		if err := h.Bus.Feed(ctx); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "the subscribers' stream is behind the log", "error", err)
		}
		_ = clock.Pause(ctx, 2*time.Second)
	}
}
