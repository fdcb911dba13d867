package gateway

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/gateway/console"
)

// ConsoleRoutes adds the web console. The routes under /console are its page's own, and no part of the API.
func (a *API) ConsoleRoutes(r chi.Router) {
	r.Get("/", console.ServePage)
	reader := r.With(a.guard.Require(contracts.MayRead))
	reader.Method(http.MethodGet, "/console/missions/{id}", a.showing(a.view))
	reader.Method(http.MethodGet, "/console/missions/{id}/{section}", a.showing(a.section))
	approver := r.With(a.guard.Require(contracts.MayApprove))
	approver.Method(http.MethodPost, "/console/missions/{id}/retry", a.order(fromBody[missions.Retry]))
}

func (a *API) showing(show func(*http.Request, *console.Mission) ([]byte, error)) web.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		m, err := a.shownMission(r)
		if err != nil {
			return err
		}
		data, err := show(r, m)
		if err != nil {
			return err
		}
		return web.Bytes(w, "application/json", data)
	}
}

// shownMission returns the mission in a request's path, as of now. All who may see a mission share one copy.
func (a *API) shownMission(r *http.Request) (*console.Mission, error) {
	ctx, id := r.Context(), param(r, "id")
	if _, err := a.session(r).open(ctx, id); err != nil {
		return nil, err
	}
	if m, ready := a.shown.Get(id); ready {
		return m, m.Sync(ctx)
	}
	m, err := console.Open(ctx, a.g.As(access.Administrator("console")), id, a.g.Files)
	if err == nil {
		a.shown.Add(id, m)
	}
	return m, err
}

func (a *API) view(r *http.Request, m *console.Mission) ([]byte, error) {
	after, err := web.Number(r, "after", 0, 0)
	if err != nil {
		return nil, err
	}
	return console.Encode(m.View(r.Context(), after, a.g.report))
}

const transcriptPage = 50

func (a *API) section(r *http.Request, m *console.Mission) ([]byte, error) {
	var sections console.Sections
	ctx, name := r.Context(), param(r, "section")
	switch name {
	case "transcript":
		from, err := web.Number(r, "from", 0, 0)
		if err != nil {
			return nil, err
		}
		sections.Transcript = m.Transcript(ctx, r.URL.Query().Get("who"), from, transcriptPage)
		return console.Encode(sections)
	case "diff": // It unpacks the repository.
		leave, err := a.intake.enter(ctx, false)
		if err != nil {
			return nil, err
		}
		defer leave()
	}
	switch err := m.Fill(ctx, name, &sections); {
	case errors.Is(err, console.ErrNoSection):
		return nil, web.Error{Status: http.StatusNotFound, Err: err}
	case err != nil:
		return nil, err
	case name == "plan" && a.session(r).owns(m.State()) == nil:
		return json.Marshal(sections) // It is not masked, since Save plan sends it back.
	}
	return console.Encode(sections)
}
