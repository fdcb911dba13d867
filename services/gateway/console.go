package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/gateway/console"
)

// ConsoleRoutes adds the web console. Those under /console are its page's own, and no part of the API.
func (g *Gateway) ConsoleRoutes(r chi.Router) {
	r.Get("/", console.ServePage)
	reading := r.With(g.Guard.Require(contracts.MayRead))
	reading.Method(http.MethodGet, "/console/missions/{id}", g.showing(g.view))
	reading.Method(http.MethodGet, "/console/missions/{id}/{section}", g.showing(g.section))
	deciding := r.With(g.Guard.Require(contracts.MayApprove))
	deciding.Method(http.MethodPost, "/console/missions/{id}/retry", g.order(g.rejectToRetry, g.resumeRejected))
}

// stageHeader holds the stage of the mission that the console was showing when a person gave an order.
const stageHeader = "R1-Console-Stage"

// stillAsShown refuses an order that answers a result, a plan or a question that is no longer the mission's.
func stillAsShown(r *http.Request, s *mission.State) error {
	if shown := r.Header.Get(stageHeader); shown != "" && shown != console.Stage(s) {
		return web.Errorf(http.StatusConflict,
			"mission %s has moved on since the page showed it, so nothing was done; read it again", s.ID)
	}
	return nil
}

// releaseLimit is how long an order waits for the process that ended a mission to clear up and give its notice.
const releaseLimit = 15 * time.Second

// awaitRelease holds an order back while that process is there, since no other could act on the order meanwhile.
func (g *Gateway) awaitRelease(ctx context.Context, log *journal.Journal) error {
	began := time.Now()
	for g.Machine != nil && log.State().Status() != contracts.Running && g.Machine.Attended(log.ID()) {
		if time.Since(began) > releaseLimit {
			return web.Errorf(http.StatusConflict,
				"the process that ran mission %s is still giving its notice, so nothing was done; try again", log.ID())
		}
		time.Sleep(50 * time.Millisecond)
		if err := log.Sync(ctx); err != nil {
			return err
		}
	}
	return nil
}

// maxShown bounds the missions that are kept ready for the console.
const maxShown = 32

func (g *Gateway) showing(show func(*http.Request, *console.Mission) ([]byte, error)) web.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		log, err := g.open(r)
		if err != nil {
			return err
		}
		m, err := g.shownMission(r.Context(), log.ID())
		if err != nil {
			return err
		}
		data, err := show(r, m)
		if err != nil {
			return err
		}
		return web.Send(w, "application/json", func(out io.Writer) error { _, err := out.Write(data); return err })
	}
}

func (g *Gateway) shownMission(ctx context.Context, id string) (*console.Mission, error) {
	g.mu.Lock()
	m := g.shown[id]
	g.mu.Unlock()
	if m != nil {
		return m, m.Sync(ctx)
	}
	m, err := console.Open(g.Files, g.Trust, func(saw func(journal.Entry, *mission.State)) (*journal.Journal, error) {
		return journal.Open(ctx, g.Bus, id, saw)
	})
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.shown) >= maxShown {
		clear(g.shown)
	}
	if err == nil {
		g.shown[id] = m
	}
	return m, err
}

func (g *Gateway) view(r *http.Request, m *console.Mission) ([]byte, error) {
	after, err := web.Number(r, "after", 0, 0)
	if err != nil {
		return nil, err
	}
	v := m.View(r.Context(), after)
	v.Mission = g.placed(v.Mission, m.State())
	return console.Encode(v)
}

const transcriptPage = 50

func (g *Gateway) section(r *http.Request, m *console.Mission) ([]byte, error) {
	var s console.Sections
	ctx, name := r.Context(), param(r, "section")
	switch name {
	case "transcript":
		from, err := web.Number(r, "from", 0, 0)
		if err != nil {
			return nil, err
		}
		s.Transcript = m.Transcript(ctx, r.URL.Query().Get("who"), from, transcriptPage)
		return console.Encode(s)
	case "diff": // It unpacks the repository.
		if err := g.composing.enter(ctx); err != nil {
			return nil, err
		}
		defer g.composing.leave()
	}
	switch err := m.Fill(ctx, name, &s); {
	case errors.Is(err, console.ErrNoSection):
		return nil, web.Error{Status: http.StatusNotFound, Err: err}
	case err != nil:
		return nil, err
	case name == "plan" && owns(access.CallerOf(r), m.State()) == nil:
		return json.Marshal(s) // Not masked, since Save plan sends it back.
	}
	return console.Encode(s)
}
