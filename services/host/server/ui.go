package server

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/pack/registry"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/telemetry/export"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/gateway"
	"github.com/r1/r1/services/host"
)

// UI is the console for one person's R1_HOME.
type UI struct {
	Home *host.Home
	// Token is the only one that it honours.
	Token, Version string
	Machine        gateway.Machine
	// Packs returns those that are installed.
	Packs func() ([]registry.Version, error)
}

// Serve answers until ctx ends. It starts no mission and issues no token.
func (u UI) Serve(ctx context.Context, listener web.Listener) error {
	h := u.Home
	policy, err := gateway.ParsePolicy([]byte("gate: {self_approval: true}"), llm.BuiltIn(), "")
	if err != nil {
		return err
	}
	guard := access.Guard{Tokens: &access.Tokens{Admin: u.Token, AdminName: h.Env.Operator()}}
	g := gateway.New(gateway.Config{
		Bus: h.Bus, Catalog: h.CatalogFile(), Files: h.Files(""), Signer: h.Keys[contracts.Operator], Trust: h.Trust, Guard: guard, Policy: policy,
		Held: func(s *mission.State, typed string) secret.Held { return host.HeldIn(h.Env, s, typed) }, Closing: ctx, Version: u.Version, JaegerURL: export.Jaeger(h.Env.Get), Machine: u.Machine,
	})
	routes := web.Router(h.Bus.Ready)
	g.Routes(routes)
	g.ConsoleRoutes(routes)
	routes.With(guard.Require(contracts.MayRead)).Method(http.MethodGet, "/v1/packs", web.Answer(func(r *http.Request) (registry.Page, error) {
		packs, err := u.Packs()
		packs = slices.DeleteFunc(packs, func(v registry.Version) bool {
			return !strings.Contains(strings.ToLower(fmt.Sprint(v.Name, " ", v.Description, v.Skills)), strings.ToLower(r.URL.Query().Get("q")))
		})
		return registry.Page{Packs: packs, Total: len(packs)}, err
	}))
	return listener.Serve(ctx, routes, time.Second)
}
