// Package gateway is the team's door: it authenticates callers, holds their missions to the server's policy,
// signs their orders with the operator's key, and serves the log. It keeps no state, so any number of replicas can run.
package gateway

import (
	"context"
	"net/http"
	"sync"

	"github.com/go-chi/chi/v5"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/journal/catalog"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/result"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/gateway/console"
)

// Config is what a replica is given.
type Config struct {
	Bus *bus.Conn
	// Catalog is the file for a cache of the list of missions.
	Catalog string
	Files   result.Files
	Signer  attest.Signer
	Trust   attest.Trust
	Guard   access.Guard
	Policy  Policy
	// Compose turns an order into a mission. It spends nothing.
	Compose func(context.Context, Order) (m contracts.MissionSubmitted, warnings []string, err error)
	// Held returns the credentials that must be kept out of something that a caller typed for a mission.
	Held func(s *mission.State, typed string) secret.Held
	// Closing ends when the replica stops, and its event streams with it.
	Closing context.Context

	// Machine is nil on a server.
	Machine Machine

	Version, JaegerURL string
}

// Machine is the laptop that a gateway is only the console for. No service is waiting there for work.
type Machine interface {
	// Attended reports whether any process is working on a mission, and Ready whether one could.
	Attended(id string) bool
	Ready(*mission.State) error
	// Carry acts on an order: it starts a worker, or delivers the branch.
	Carry(context.Context, *journal.Journal) error
}

// stranded reports whether a mission would be running, if the process that ran it were not gone.
func (g *Gateway) stranded(m contracts.MissionSummary) bool {
	return g.Machine != nil && m.Status == contracts.Running && m.Project == "" && !g.Machine.Attended(m.Mission)
}

// Order is a submission that the policy allows, with its repository at hand.
type Order struct {
	contracts.Submission
	By     string
	Repo   *git.Repository
	Models contracts.Models
	// NoModel says why there are none, which matters only if the mission needs one.
	NoModel error
	// OwnJudges is true if only the server's own skills may instruct the reviewer and the prober.
	OwnJudges bool
}

// Gateway is one replica.
type Gateway struct {
	Config
	catalog     *catalog.Catalog
	submissions *access.Limiter
	// composing bounds the repositories that are unpacked at once.
	composing lane
	uploads   *web.Uploads
	intake    *intake
	funds     funds

	mu      sync.Mutex
	logs    map[string]*missionLog
	shown   map[string]*console.Mission
	streams map[string]int
}

// New returns a replica.
func New(c Config) *Gateway {
	largestBundle, tooLarge := c.Policy.bundleLimit()
	return &Gateway{
		uploads: &web.Uploads{Limit: largestBundle + maxSubmission, TooLarge: tooLarge, Patience: web.StallLimit},
		Config:  c, catalog: catalog.New(c.Bus, c.Catalog), composing: make(lane, 4), intake: newIntake(),
		logs: map[string]*missionLog{}, streams: map[string]int{}, shown: map[string]*console.Mission{},
		submissions: &access.Limiter{What: "submissions", PerMinute: c.Policy.Limits.Submissions},
	}
}

// Routes adds the routes of contracts/openapi.yaml, but for those of packs and probes.
func (g *Gateway) Routes(r chi.Router) {
	const mission = "/v1/missions/{id}"
	for _, route := range []struct {
		method, path string
		right        contracts.Right
		handler      web.Handler
	}{
		{http.MethodGet, "/v1/server", access.Anyone, web.Answer(g.getServer)},
		{http.MethodGet, "/v1/keys", access.Anyone, web.Answer(func(*http.Request) (attest.Trust, error) { return g.Trust, nil })},
		{http.MethodGet, "/v1/openapi.yaml", access.Anyone, getContract},
		{http.MethodGet, "/v1/asyncapi.yaml", access.Anyone, getContract},
		{http.MethodGet, "/v1/schemas/{name}", access.Anyone, getContract},
		{http.MethodPost, "/v1/missions", contracts.MaySubmit, g.submit},
		{http.MethodGet, "/v1/missions", contracts.MayRead, web.Answer(g.listMissions)},
		{http.MethodGet, mission, contracts.MayRead, web.Answer(g.getMission)},
		{http.MethodPost, mission + "/pause", contracts.MaySubmit, g.order(g.pause)},
		{http.MethodPost, mission + "/steer", contracts.MaySubmit, g.order(g.steer)},
		{http.MethodPut, mission + "/plan", contracts.MaySubmit, g.order(g.editPlan)},
		{http.MethodPost, mission + "/cancel", contracts.MaySubmit, g.order(g.cancel)},
		{http.MethodGet, mission + "/events", contracts.MayRead, g.missionEvents},
		{http.MethodGet, mission + "/receipt", contracts.MayRead, g.getReceipt},
		{http.MethodGet, mission + "/evidence.tar.gz", contracts.MayRead, g.getEvidence},
		{http.MethodGet, mission + "/branch.bundle", contracts.MayRead, g.getBranch},
		{http.MethodGet, mission + "/blobs/{digest}", contracts.MayRead, g.getBlob},
		{http.MethodGet, "/v1/events", contracts.MayRead, g.allEvents},
		{http.MethodGet, "/v1/receipts", contracts.MayRead, web.Answer(g.listReceipts)},
		{http.MethodGet, "/v1/tokens", contracts.MayAdminister, web.Answer(g.listTokens)},
		{http.MethodPost, "/v1/tokens", contracts.MayAdminister, g.issueToken},
		{http.MethodDelete, "/v1/tokens/{name}", contracts.MayAdminister, web.Answer(g.revokeTokens)},
	} {
		if serversOwn := route.right == contracts.MayAdminister || route.path == "/v1/missions" && route.method == http.MethodPost; g.Machine == nil || !serversOwn {
			r.With(g.Guard.Require(route.right)).Method(route.method, route.path, route.handler)
		}
	}
	// Which role these need depends on where the mission stands.
	either := r.With(g.Guard.Require(contracts.MaySubmit, contracts.MayApprove))
	either.Method(http.MethodPost, mission+"/resume", g.order(g.resume))
	either.Method(http.MethodPost, mission+"/approve", g.order(g.decide(true)))
	either.Method(http.MethodPost, mission+"/reject", g.order(g.decide(false)))
}
