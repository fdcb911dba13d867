package gateway

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/go-chi/chi/v5"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/gateway/console"
)

// API serves a gateway over HTTP, as contracts/openapi.yaml describes, with the web console beside it.
type API struct {
	// AroundOrders, if it is set, wraps the session that carries out each order.
	AroundOrders func(missions.Missions) missions.Missions

	g     *Gateway
	guard access.Guard
	// closing ends when the replica stops, and its event streams with it.
	closing context.Context
	intake  *intake
	// shown keeps missions ready for the console.
	shown *lru.Cache[string, *console.Mission]

	mu sync.Mutex
	// streams counts each person's open event streams.
	streams map[string]int
}

// NewAPI returns the API of a gateway, for the callers that a guard admits, until ctx ends.
func NewAPI(ctx context.Context, g *Gateway, guard access.Guard) *API {
	shown, _ := lru.New[string, *console.Mission](32) // It fails only for a size that is not positive.
	return &API{g: g, guard: guard, closing: ctx, intake: newIntake(g.Policy), shown: shown, streams: map[string]int{}}
}

// MissionRoutes adds the routes for reading missions and giving them orders.
func (a *API) MissionRoutes(r chi.Router) {
	const mission = "/v1/missions/{id}"

	anyone := r.With(a.guard.Require(access.Anyone))
	anyone.Method(http.MethodGet, "/v1/server", answer(a, Session.Info))
	anyone.Method(http.MethodGet, "/v1/keys", answer(a, Session.Trust))
	anyone.Method(http.MethodGet, "/v1/openapi.yaml", web.Handler(getDocument))
	anyone.Method(http.MethodGet, "/v1/asyncapi.yaml", web.Handler(getDocument))
	anyone.Method(http.MethodGet, "/v1/schemas/{name}", web.Handler(getDocument))

	reader := r.With(a.guard.Require(contracts.MayRead))
	reader.Method(http.MethodGet, "/v1/missions", list(a, Session.List))
	reader.Method(http.MethodGet, "/v1/receipts", list(a, Session.Receipts))
	reader.Method(http.MethodGet, "/v1/events", web.Handler(a.events))
	reader.Method(http.MethodGet, mission, web.Answer(a.getMission))
	reader.Method(http.MethodGet, mission+"/events", web.Handler(a.events))
	reader.Method(http.MethodGet, mission+"/receipt", web.Handler(a.getReceipt))
	reader.Method(http.MethodGet, mission+"/evidence.tar.gz", web.Handler(a.getEvidence))
	reader.Method(http.MethodGet, mission+"/branch.bundle", web.Handler(a.getBranch))
	reader.Method(http.MethodGet, mission+"/blobs/{digest}", web.Handler(a.getBlob))

	submitter := r.With(a.guard.Require(contracts.MaySubmit))
	submitter.Method(http.MethodPost, mission+"/pause", a.order(bare(missions.Pause{})))
	submitter.Method(http.MethodPost, mission+"/cancel", a.order(bare(missions.Cancel{})))
	submitter.Method(http.MethodPost, mission+"/steer", a.order(fromBody[missions.Steer]))
	submitter.Method(http.MethodPut, mission+"/plan", a.order(readPlan))

	// Which of the two roles these need depends on where the mission stands.
	either := r.With(a.guard.Require(contracts.MaySubmit, contracts.MayApprove))
	either.Method(http.MethodPost, mission+"/resume", a.order(readResumption))
	either.Method(http.MethodPost, mission+"/approve", a.order(fromBody[missions.Approve]))
	either.Method(http.MethodPost, mission+"/reject", a.order(fromBody[missions.Reject]))
}

// ServerRoutes adds the routes that only a server has: those that start missions, and those for tokens.
func (a *API) ServerRoutes(r chi.Router) {
	r.With(a.guard.Require(contracts.MaySubmit)).Method(http.MethodPost, "/v1/missions", web.Handler(a.submit))

	administrator := r.With(a.guard.Require(contracts.MayAdminister))
	administrator.Method(http.MethodGet, "/v1/tokens", answer(a, Session.Tokens))
	administrator.Method(http.MethodPost, "/v1/tokens", web.Handler(a.issueToken))
	administrator.Method(http.MethodDelete, "/v1/tokens/{name}", web.Answer(a.revokeTokens))
}

func (a *API) session(r *http.Request) Session { return a.g.As(access.CallerOf(r)) }

// param returns a part of the path, unescaped.
func param(r *http.Request, name string) string {
	value := chi.URLParam(r, name)
	if plain, err := url.PathUnescape(value); err == nil && r.URL.RawPath != "" {
		return plain
	}
	return value
}

// answer serves a session's method that takes no argument.
func answer[T any](a *API, method func(Session, context.Context) (T, error)) web.Handler {
	return web.Answer(func(r *http.Request) (T, error) { return method(a.session(r), r.Context()) })
}

// list serves a session's method that takes a filter.
func list[T any](a *API, method func(Session, context.Context, missions.Filter) (T, error)) web.Handler {
	return web.Answer(func(r *http.Request) (page T, err error) {
		query := r.URL.Query()
		f := client.Filter{
			Prefix:     query.Get("prefix"),
			Project:    query.Get("project"),
			By:         query.Get("by"),
			Repository: query.Get("repository"),
			Status:     contracts.Status(query.Get("status")),
			After:      query.Get("after"),
		}
		if f.Limit, err = web.Number(r, "limit", 0, 1); err != nil {
			return page, err
		}
		return method(a.session(r), r.Context(), missions.Filter{Filter: f})
	})
}

func getDocument(w http.ResponseWriter, r *http.Request) error {
	document, err := contracts.Documents.ReadFile(strings.TrimPrefix(r.URL.Path, "/v1/"))
	if err != nil {
		return web.Errorf(http.StatusNotFound, "there is no such document")
	}
	if strings.HasSuffix(r.URL.Path, ".json") {
		return web.Bytes(w, "application/schema+json", document)
	}
	return web.Bytes(w, "application/yaml", document)
}

func (a *API) getMission(r *http.Request) (contracts.Mission, error) {
	return a.session(r).Get(r.Context(), param(r, "id"))
}

func (a *API) getReceipt(w http.ResponseWriter, r *http.Request) error {
	s, err := a.session(r).ended(r.Context(), param(r, "id"))
	if err != nil {
		return err
	}
	return web.Send(w, "application/json", func(out io.Writer) error {
		return a.g.Files.Blobs.Copy(r.Context(), out, s.Receipt)
	})
}

func (a *API) getEvidence(w http.ResponseWriter, r *http.Request) error {
	return web.Send(w, "application/gzip", func(out io.Writer) error {
		return a.session(r).Export(r.Context(), param(r, "id"), out)
	})
}

func (a *API) getBranch(w http.ResponseWriter, r *http.Request) error {
	s, err := a.session(r).ended(r.Context(), param(r, "id"))
	if err != nil {
		return err
	}
	if branch, _ := s.Branches(); branch == "" {
		return conflict("mission %s is %s, and has no branch", s.ID, s.Status())
	}
	if err := s.Kept(); err != nil {
		return web.Error{Status: http.StatusGone, Err: err}
	}
	return web.Send(w, "application/x-git-bundle", func(out io.Writer) error {
		return a.g.Files.Bundle(r.Context(), out, s)
	})
}

func (a *API) getBlob(w http.ResponseWriter, r *http.Request) error {
	content, err := a.session(r).Blob(r.Context(), param(r, "id"), contracts.Digest(param(r, "digest")))
	if err != nil {
		return err
	}
	defer content.Close()
	return web.Send(w, "application/octet-stream", func(out io.Writer) error {
		_, err := io.Copy(out, content)
		return err
	})
}

func (a *API) issueToken(w http.ResponseWriter, r *http.Request) error {
	var req contracts.TokenRequest
	if err := web.Decode(r.Body, maxSmallBody, &req); err != nil {
		return err
	}
	token, err := a.session(r).IssueToken(r.Context(), req)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusCreated, token)
}

func (a *API) revokeTokens(r *http.Request) ([]contracts.Token, error) {
	return a.session(r).RevokeTokens(r.Context(), param(r, "name"))
}
