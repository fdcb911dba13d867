package server

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/pack/registry"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/gateway"
	"github.com/r1/r1/services/host"
)

// UI is the console for one person's R1_HOME.
type UI struct {
	Home *host.Home
	// Token is the only one that it honours.
	Token string
	// AroundOrders acts on each order, since no service is waiting for work on this machine.
	AroundOrders func(missions.Missions) missions.Missions
	// Packs returns those that are installed.
	Packs func() ([]registry.Version, error)
}

// Serve answers until ctx ends. It starts no mission and issues no token.
func (u UI) Serve(ctx context.Context, listener web.Listener) error {
	guard := access.Guard{Tokens: &access.Tokens{Admin: u.Token, AdminName: u.Home.Env.Operator()}}
	api := gateway.NewAPI(ctx, u.Home.PersonalGateway(), guard)
	api.AroundOrders = u.AroundOrders
	routes := web.Router(u.Home.Bus.Ready)
	api.MissionRoutes(routes)
	api.ConsoleRoutes(routes)
	routes.With(guard.Require(contracts.MayRead)).Method(http.MethodGet, "/v1/packs", web.Answer(u.searchPacks))
	return listener.Serve(ctx, routes, time.Second)
}

func (u UI) searchPacks(r *http.Request) (registry.Page, error) {
	wanted := strings.ToLower(r.URL.Query().Get("q"))
	packs, err := u.Packs()
	packs = slices.DeleteFunc(packs, func(v registry.Version) bool {
		return !strings.Contains(strings.ToLower(fmt.Sprint(v.Name, " ", v.Description, v.Skills)), wanted)
	})
	return registry.Page{Packs: packs, Total: len(packs)}, err
}
