package hosttest

import (
	"net/http/httptest"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/gateway"
	"github.com/r1/r1/services/internal/worker"
	packregistry "github.com/r1/r1/services/pack-registry"
)

// Server is a Host behind the gateway's HTTP API. Its Missions go through that API, and its workers start when a
// mission is first attended.
type Server struct {
	*Host
	URL string
}

// AdminToken is Operator's token for a Server.
const AdminToken = "the-token-of-the-administrator"

// Serve makes a host a server with a policy.
func (h *Host) Serve(policy string) *Server {
	h.Helper()
	config := h.Home.GatewayConfig()
	config.Tokens.Admin, config.Tokens.AdminName = AdminToken, Operator
	var err error
	config.Policy, err = gateway.ParsePolicy([]byte(policy), llm.BuiltIn(), llm.Usual["anthropic"])
	h.Must(err)
	config.Composer.Published = packregistry.New(packregistry.Config{Bus: h.Home.Bus, LogKeys: h.Home.Trust})
	requests := &access.Limiter{What: "requests", PerMinute: config.Policy.Limits.Requests}
	api := gateway.NewAPI(h.Context(), gateway.New(config), access.Guard{Tokens: config.Tokens, Requests: requests})
	routes := web.Router(h.Home.Bus.Ready)
	api.MissionRoutes(routes)
	api.ServerRoutes(routes)
	api.ConsoleRoutes(routes)
	listener := httptest.NewServer(routes)
	h.Cleanup(listener.Close)

	s := &Server{Host: h, URL: listener.URL}
	h.Missions = s.As(AdminToken)
	h.startWorkers = h.prepareWorkers()
	return s
}

// prepareWorkers returns a function that starts one worker for each role. They run until the test ends.
func (h *Host) prepareWorkers() (start func()) {
	h.Must(h.Home.Bus.EnsureSharedQueues(h.Context()))
	envs, closeEnvs, err := h.Home.ServedEnvs(h.sandbox())
	h.Must(err)
	var running sync.WaitGroup
	h.Cleanup(closeEnvs)
	h.Cleanup(running.Wait)
	return sync.OnceFunc(func() {
		for role, service := range h.Home.Services {
			w := &worker.Worker{
				Bus:      h.Home.Bus,
				Queue:    bus.Queue{Role: role},
				Services: []worker.Service{service},
				Join:     envs.Join,
				Slots:    4,
			}
			running.Go(func() { w.Run(h.Context()) })
		}
	})
}

// As returns the server's missions for the holder of a token.
func (s *Server) As(token string) missions.Remote {
	s.Helper()
	c, err := client.New(s.URL, token)
	s.Must(err)
	return missions.Remote{Client: c}
}

// Token issues a token for the projects that a glob matches.
func (s *Server) Token(person, projects string, roles ...contracts.Right) string {
	s.Helper()
	caller := contracts.Caller{Person: person, Projects: []string{projects}, Roles: roles}
	token, err := s.As(AdminToken).IssueToken(s.Context(), contracts.TokenRequest{Caller: caller})
	s.Must(err)
	return token.Secret
}
