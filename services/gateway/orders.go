package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/gateway/console"
	"github.com/r1/r1/services/gateway/grants"
)

// Order implements missions.Missions.
func (s Session) Order(ctx context.Context, id string, order missions.Order) (contracts.Mission, error) {
	log, err := s.open(ctx, id)
	if err != nil {
		return contracts.Mission{}, err
	}
	if s.shown != "" && s.shown != console.Stage(log.State()) {
		const format = "mission %s has moved on since the page showed it, so nothing was done; read it again"
		return contracts.Mission{}, conflict(format, id)
	}
	event, err := s.eventFor(ctx, log.State(), order)
	if err != nil || event == nil {
		return s.g.report(log.State()), err
	}

	ctx = context.WithoutCancel(ctx) // From here on, it goes on even if the caller hangs up.
	err = log.Order(ctx, s.g.Signer, event)
	if _, retry := order.(missions.Retry); retry && err == nil {
		err = s.resumeRejected(ctx, log.Journal)
	}
	if refusal, ok := errors.AsType[journal.Refusal](err); ok {
		err = conflict("%w", refusal)
	}
	return s.g.report(log.State()), err
}

// eventFor returns the event that carries out an order, or nil if the mission is already as the order asks.
func (s Session) eventFor(ctx context.Context, state *mission.State, order missions.Order) (contracts.Payload, error) {
	switch order := order.(type) {
	case missions.Pause:
		return s.halt(state, contracts.Paused, contracts.MissionPaused{By: s.caller.Person})
	case missions.Cancel:
		return s.halt(state, contracts.Cancelled, contracts.MissionCancelled{By: s.caller.Person})
	case missions.Resume:
		return s.resume(ctx, state, order)
	case missions.Steer:
		return s.steer(state, order)
	case missions.EditPlan:
		return s.editPlan(ctx, state, order)
	case missions.Approve:
		return s.decide(ctx, state, contracts.Decision(order), true)
	case missions.Reject:
		return s.decide(ctx, state, contracts.Decision(order), false)
	case missions.Retry:
		return s.rejectToRetry(ctx, state, contracts.Decision(order))
	}
	return nil, fmt.Errorf("%T is not an order", order)
}

// submitted reports whether the caller submitted a mission, and holds a token that could have.
func (s Session) submitted(state *mission.State) bool {
	return access.Is(s.caller, state.By) && access.Has(s.caller, contracts.MaySubmit)
}

// owns returns an error unless the caller submitted a mission, or is an administrator.
func (s Session) owns(state *mission.State) error {
	if !access.Has(s.caller, contracts.MaySubmit) {
		return access.Lacks(s.caller, contracts.MaySubmit)
	}
	if !access.Is(s.caller, state.By) && !access.Has(s.caller, contracts.MayAdminister) {
		const format = "only %s, who submitted mission %s, or an administrator can do that"
		return web.Errorf(http.StatusForbidden, format, state.By, state.ID)
	}
	return nil
}

func (s Session) halt(state *mission.State, to contracts.Status, event contracts.Payload) (contracts.Payload, error) {
	if err := s.owns(state); err != nil || state.Status() == to {
		return nil, err
	}
	return event, nil
}

func (s Session) resume(ctx context.Context, state *mission.State, order missions.Resume) (contracts.Payload, error) {
	resumed := contracts.MissionResumed{
		By:        s.caller.Person,
		Budget:    order.Over(state.Budget),
		Answer:    s.words(state.AsAmended(order.Amendment), order.Answer),
		Isolation: order.Isolation,
	}
	if state.Amends(order.Amendment) {
		resumed.Amendment = &order.Amendment
	}
	if s.owns(state) != nil && s.sentBack(state, resumed) { // An approver has repeated the request.
		return nil, nil
	}
	sameTerms := resumed.Budget == state.Budget && resumed.Amendment == nil
	if err := s.mayResume(state, sameTerms); err != nil {
		return nil, err
	}
	if err := mission.CheckResumption(resumed); err != nil {
		return nil, badRequest("%w", err)
	}

	running := state.Status() == contracts.Running
	atWork := running && !s.g.stranded(state.Summary())
	switch {
	case atWork && resumed.Amendment != nil:
		return nil, conflict("mission %s is running; pause it before you amend it", state.ID)
	case atWork && sameTerms:
		return steering(state, contracts.AgentSteered{By: resumed.By, Text: resumed.Answer}), nil
	case atWork && !state.Spec.Served():
		return nil, conflict("mission %s is running; pause it before you change its limits", state.ID)
	case !running && !state.Resumable(order.Resumption):
		return nil, conflict("mission %s is %s, so resuming it as it is would change nothing", state.ID, state.Status())
	}
	if resumed.Amendment != nil {
		if err := s.g.vetAmendment(ctx, state, order.Amendment); err != nil {
			return nil, err
		}
	}
	return resumed, s.g.reopen(ctx, state, resumed, resumed.Budget)
}

// vetAmendment holds an amended mission to all that a submission is held to.
func (g *Gateway) vetAmendment(ctx context.Context, state *mission.State, a contracts.Amendment) error {
	amended := state.AsAmended(a)
	if err := g.Policy.allowsResuming(amended, contracts.Budget{}); err != nil {
		return err
	}
	if err := state.CheckAmendment(a); err != nil {
		return badRequest("%w", err)
	}
	return unprocessable(g.Composer.VetAmended(ctx, amended, a))
}

func (s Session) mayResume(state *mission.State, sameTerms bool) error {
	err := s.owns(state)
	if err == nil || sameTerms && s.rejectedLast(state.Decisions) {
		return nil
	}
	const format = "%w; an approver can resume only what they have just rejected, with the same limits and checks"
	return web.Errorf(http.StatusForbidden, format, err)
}

// words makes a person's text fit for the log.
func (s Session) words(state *mission.State, said string) string {
	said = strings.TrimSpace(text.Plain(said))
	return grants.HeldIn(s.g.Composer.Env, state, said).Scrub(said)
}

// steering returns nil for no words. It also does for words that were the last to be said and that no agent has heard
// yet, as when a request is repeated.
func steering(state *mission.State, p contracts.AgentSteered) contracts.Payload {
	last := len(state.Words) - 1
	if p.Text == "" || last >= 0 && state.Words[last] == (contracts.Word{AgentSteered: p}) {
		return nil
	}
	return p
}

func (s Session) steer(state *mission.State, order missions.Steer) (contracts.Payload, error) {
	if err := s.owns(state); err != nil {
		return nil, err
	}
	words := s.words(state, order.Text)
	if err := mission.CheckWords(words); err != nil {
		return nil, badRequest("text: %w", err)
	}
	return steering(state, contracts.AgentSteered{By: s.caller.Person, Text: words, Task: order.Task}), nil
}

func (s Session) editPlan(
	ctx context.Context, state *mission.State, plan missions.EditPlan,
) (contracts.Payload, error) {
	if err := s.owns(state); err != nil {
		return nil, err
	}
	blobs := s.g.Files.Blobs
	blobs.Held = grants.HeldIn(s.g.Composer.Env, state, fmt.Sprint(plan))
	edit, err := missionfile.Edit(ctx, blobs, state, s.caller.Person, contracts.PlanRequest(plan))
	return edit, unprocessable(err)
}

// reopen holds a mission that an order would set going to the policy and the caps. It holds no money for an order that
// the ledger would refuse.
func (g *Gateway) reopen(ctx context.Context, s *mission.State, order contracts.Payload, b contracts.Budget) error {
	event, err := journal.NewEvent(ctx, g.Signer, s.ID, "", journal.Lease{}, order)
	if err != nil {
		return err
	}
	if err := s.Admit(event, order); err != nil {
		return conflict("%w", err)
	}
	if err := g.Policy.allowsResuming(s, b); err != nil {
		return err
	}
	if s.Status() != contracts.Running {
		if err := g.allowsAnother(ctx, s.By); err != nil {
			return err
		}
	}
	return g.holdAgain(ctx, s, b)
}

func (g *Gateway) holdAgain(ctx context.Context, s *mission.State, b contracts.Budget) error {
	_, err := g.hold(ctx, contracts.FundsHeld{By: s.By, Project: s.Spec.Project, Mission: s.ID, USD: b.USD}, false)
	return err
}
