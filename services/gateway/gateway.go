// Package gateway is how people reach missions. Its core holds each submission and order to a policy, signs it with
// the operator's key, and serves the log. A laptop calls that core directly, through a Session, and a server puts the
// HTTP API in front of it. The gateway keeps no state, so any number of replicas can run.
package gateway

import (
	"context"
	"net/http"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/journal/catalog"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/result"
	"github.com/r1/r1/libs/telemetry"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/gateway/compose"
)

// Config is what a gateway is given.
type Config struct {
	Bus *bus.Conn
	// Catalog is the file for a cache of the list of missions.
	Catalog  string
	Files    result.Files
	Signer   attest.Signer
	Trust    attest.Trust
	Tokens   *access.Tokens
	Policy   Policy
	Composer compose.Composer
	// Ready returns an error if the workers lack a key or a variable that a mission needs. It is nil where the gateway
	// cannot tell.
	Ready func(spec contracts.Spec, checkout string) error
	// Attended reports whether a process is working on a mission that runs on a checkout.
	Attended func(id string) bool

	JaegerURL string
}

// Gateway is the core of one replica.
type Gateway struct {
	Config
	catalog *catalog.Catalog
	funds   funds
	// logs keeps missions folded between requests.
	logs *lru.Cache[string, *missionLog]
}

// New returns a gateway.
func New(c Config) *Gateway {
	logs, _ := lru.New[string, *missionLog](256) // It fails only for a size that is not positive.
	return &Gateway{Config: c, catalog: catalog.New(c.Bus, c.Catalog), logs: logs}
}

// missionLog is a mission's log, with the digests of the blobs that it names.
type missionLog struct {
	*journal.Journal
	named sync.Map
}

// read returns a mission's log as of now, which is empty if there is no such mission.
func (g *Gateway) read(ctx context.Context, id string) (_ *missionLog, err error) {
	log, cached := g.logs.Get(id)
	if cached {
		err = log.Sync(ctx)
	} else {
		log = &missionLog{}
		log.Journal, err = journal.Open(ctx, g.Bus, id, func(e journal.Entry, _ *mission.State) {
			for _, d := range blob.Named(e.Payload) {
				log.named.Store(d, true)
			}
		})
	}
	if err != nil || log.State().Seq == 0 {
		return log, err
	}
	g.logs.Add(id, log)
	return log, log.Authentic(g.Trust)
}

// stranded reports whether a mission would be running, if the process that ran it were not gone.
func (g *Gateway) stranded(m contracts.MissionSummary) bool {
	return m.Status == contracts.Running && m.Project == "" && !g.Attended(m.Mission)
}

// report says where a mission stands, with what only the gateway knows.
func (g *Gateway) report(s *mission.State) contracts.Mission {
	m := s.Report()
	m.TraceURL = telemetry.Link(g.JaegerURL, s.TraceParent)
	if m.Commit != "" {
		m.Receipt = "/v1/missions/" + m.Mission + "/receipt"
	}
	if g.stranded(m.MissionSummary) {
		m.Status, m.Reasons = contracts.Paused, []string{mission.Stranded}
	}
	return m
}

func conflict(format string, args ...any) error {
	return web.Errorf(http.StatusConflict, format, args...)
}

func badRequest(format string, args ...any) error {
	return web.Errorf(http.StatusBadRequest, format, args...)
}
