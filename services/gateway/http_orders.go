package gateway

import (
	"io"
	"net/http"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/web"
)

const (
	// maxSmallBody limits every JSON body but a submission and a plan.
	maxSmallBody = 64 << 10
	maxPlanBody  = 4 << 20
)

// stageHeader holds the stage of the mission that the console was showing when a person gave an order.
const stageHeader = "R1-Console-Stage"

// order serves the orders that a function reads from requests.
func (a *API) order(read func(*http.Request) (missions.Order, error)) web.Handler {
	return web.Answer(func(r *http.Request) (contracts.Mission, error) {
		order, err := read(r)
		if err != nil {
			return contracts.Mission{}, err
		}
		session := a.session(r)
		session.shown = r.Header.Get(stageHeader)
		var taker missions.Missions = session
		if a.AroundOrders != nil {
			taker = a.AroundOrders(session)
		}
		return taker.Order(r.Context(), param(r, "id"), order)
	})
}

// bare is for an order that has no body.
func bare(order missions.Order) func(*http.Request) (missions.Order, error) {
	return func(*http.Request) (missions.Order, error) { return order, nil }
}

func fromBody[T missions.Order](r *http.Request) (missions.Order, error) {
	var order T
	err := web.Decode(r.Body, maxSmallBody, &order)
	return order, err
}

func readResumption(r *http.Request) (missions.Order, error) {
	var order missions.Resume
	err := web.Decode(r.Body, maxSmallBody, &order.Resumption)
	return order, err
}

func readPlan(r *http.Request) (missions.Order, error) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/yaml") {
		var order missions.EditPlan
		err := web.Decode(r.Body, maxPlanBody, &order)
		return order, err
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxPlanBody))
	if err != nil {
		return nil, badRequest("%w", err)
	}
	plan, err := missionfile.ParsePlan("the plan", data)
	if err != nil {
		return nil, badRequest("%w", err)
	}
	plan.Contract = contracts.Digest(r.URL.Query().Get("contract"))
	return missions.EditPlan(plan), nil
}
