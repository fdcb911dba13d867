package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
)

// An orderer returns the event that a request asks for, or nil if the mission is already as it asks.
type orderer func(*http.Request, contracts.Caller, *mission.State) (contracts.Payload, error)

// order answers a request by recording the event of each step in turn. A step sees what those before it have done.
func (g *Gateway) order(steps ...orderer) web.Handler {
	return web.Answer(func(r *http.Request) (contracts.Mission, error) {
		log, err := g.open(r)
		if err != nil {
			return contracts.Mission{}, err
		}
		if err := g.awaitRelease(r.Context(), log.Journal); err != nil {
			return contracts.Mission{}, err
		}
		if err := stillAsShown(r, log.State()); err != nil {
			return contracts.Mission{}, err
		}
		moved, err := g.record(r, log.Journal, steps)
		if moved && g.Machine != nil && !log.State().Spec.Served() {
			err = errors.Join(err, g.Machine.Carry(context.WithoutCancel(r.Context()), log.Journal))
		}
		if refusal, ok := errors.AsType[journal.Refusal](err); ok {
			err = web.Error{Status: http.StatusConflict, Err: refusal}
		}
		return g.report(log.State()), err
	})
}

// record reports whether it recorded more than words. Once it has begun, it goes on even if the caller hangs up.
func (g *Gateway) record(r *http.Request, log *journal.Journal, steps []orderer) (moved bool, err error) {
	for _, ask := range steps {
		event, err := ask(r, access.CallerOf(r), log.State())
		if err != nil || event == nil {
			return moved, err
		}
		r = r.WithContext(context.WithoutCancel(r.Context()))
		if err := log.Order(r.Context(), g.Signer, event); err != nil {
			return moved, err
		}
		_, onlyWords := event.(contracts.AgentSteered)
		moved = moved || !onlyWords
	}
	return moved, nil
}

// owner reports whether a caller submitted a mission, and holds a token that could have.
func owner(c contracts.Caller, s *mission.State) bool {
	return access.Is(c, s.By) && access.Has(c, contracts.MaySubmit)
}

func owns(c contracts.Caller, s *mission.State) error {
	if !access.Has(c, contracts.MaySubmit) {
		return access.Lacks(c, contracts.MaySubmit)
	}
	if !access.Is(c, s.By) && !access.Has(c, contracts.MayAdminister) {
		return web.Errorf(http.StatusForbidden, "only %s, who submitted mission %s, or an administrator can do that", s.By, s.ID)
	}
	return nil
}

func (*Gateway) pause(_ *http.Request, c contracts.Caller, s *mission.State) (contracts.Payload, error) {
	if s.Status() == contracts.Paused {
		return nil, owns(c, s)
	}
	return contracts.MissionPaused{By: c.Person}, owns(c, s)
}

func (*Gateway) cancel(_ *http.Request, c contracts.Caller, s *mission.State) (contracts.Payload, error) {
	if s.Status() == contracts.Cancelled {
		return nil, owns(c, s)
	}
	return contracts.MissionCancelled{By: c.Person}, owns(c, s)
}

func (g *Gateway) resume(r *http.Request, c contracts.Caller, s *mission.State) (contracts.Payload, error) {
	var asked contracts.Resumption
	if err := web.Decode(r.Body, maxSmallBody, &asked); err != nil {
		return nil, err
	}
	budget, answer := asked.Over(s.Budget), g.words(s, asked.Answer)
	resumed := contracts.MissionResumed{By: c.Person, Budget: budget, Answer: answer}
	notTheirs, unfit := owns(c, s), mission.CheckResumption(resumed)
	switch {
	case notTheirs != nil && sentBack(c, s, resumed):
		return nil, nil
	case notTheirs != nil && (budget != s.Budget || !rejectedLast(c, s.Decisions)):
		return nil, web.Errorf(http.StatusForbidden, "%w; an approver can resume only what they have just rejected, with the same limits", notTheirs)
	case unfit != nil:
		return nil, web.Error{Status: http.StatusBadRequest, Err: unfit}
	case !s.Spec.Served() && g.Machine == nil:
		return nil, web.Errorf(http.StatusConflict, "mission %s was started without the server; run r1 resume where it was", s.ID)
	case s.Status() == contracts.Running && !s.Spec.Served() && !g.stranded(s.Summary()) && budget != s.Budget:
		return nil, web.Errorf(http.StatusConflict, "mission %s is running; pause it before you change its limits", s.ID)
	case s.Status() == contracts.Running && budget == s.Budget && !g.stranded(s.Summary()):
		return steering(s, contracts.AgentSteered{By: c.Person, Text: answer}), nil
	case !s.Resumable(budget) && s.Status() != contracts.Running:
		return nil, web.Errorf(http.StatusConflict, "mission %s is %s, so resuming it as it is would change nothing", s.ID, s.Status())
	}
	return resumed, g.reopen(r.Context(), s, resumed, budget)
}

// words makes a person's text fit for the log.
func (g *Gateway) words(s *mission.State, said string) string {
	said = strings.TrimSpace(text.Plain(said))
	return g.Held(s, said).Scrub(said)
}

// steering returns nil for no words, and for the last to be said while no agent has heard them, as when a request is
// repeated.
func steering(s *mission.State, p contracts.AgentSteered) contracts.Payload {
	last := len(s.Words) - 1
	if p.Text == "" || last >= 0 && s.Words[last] == (contracts.Word{AgentSteered: p}) {
		return nil
	}
	return p
}

func (g *Gateway) steer(r *http.Request, c contracts.Caller, s *mission.State) (contracts.Payload, error) {
	var asked contracts.Steering
	if err := cmp.Or(web.Decode(r.Body, maxSmallBody, &asked), owns(c, s)); err != nil {
		return nil, err
	}
	asked.Text = g.words(s, asked.Text)
	if err := mission.CheckWords(asked.Text); err != nil {
		return nil, web.Errorf(http.StatusBadRequest, "text: %w", err)
	}
	return steering(s, contracts.AgentSteered{By: c.Person, Text: asked.Text, Task: asked.Task}), nil
}

const maxPlanBody = 4 << 20

func (g *Gateway) editPlan(r *http.Request, c contracts.Caller, s *mission.State) (contracts.Payload, error) {
	if err := owns(c, s); err != nil {
		return nil, err
	}
	asked, err := readPlan(r)
	if err != nil {
		return nil, err
	}
	blobs := g.Files.Blobs
	blobs.Held = g.Held(s, fmt.Sprint(asked))
	edit, err := missionfile.Edit(r.Context(), blobs, s, c.Person, asked)
	if err != nil && !errors.Is(err, blob.ErrUnreachable) {
		err = web.Error{Status: http.StatusUnprocessableEntity, Err: err}
	}
	return edit, err
}

func readPlan(r *http.Request) (asked contracts.PlanRequest, err error) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/yaml") {
		err = web.Decode(r.Body, maxPlanBody, &asked)
		return asked, err
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxPlanBody))
	if err == nil {
		asked, err = missionfile.ParsePlan("the plan", data)
	}
	asked.Contract = contracts.Digest(r.URL.Query().Get("contract"))
	if err != nil {
		err = web.Error{Status: http.StatusBadRequest, Err: err}
	}
	return asked, err
}

// reopen holds a mission that an order is to set going to the policy and the caps. It holds no money for an order that
// the ledger would refuse.
func (g *Gateway) reopen(ctx context.Context, s *mission.State, order contracts.Payload, budget contracts.Budget) error {
	if e, err := journal.NewEvent(ctx, g.Signer, s.ID, "", journal.Lease{}, order); err != nil {
		return err
	} else if err := s.Admit(e, order); err != nil {
		return web.Error{Status: http.StatusConflict, Err: err}
	}
	if g.Machine != nil && s.Spec.Served() {
		return web.Errorf(http.StatusConflict, "mission %s is under a server's policy; continue it in that server's console", s.ID)
	}
	if g.Machine != nil {
		if err := g.Machine.Ready(s); err != nil {
			return web.Errorf(http.StatusConflict, "%w; then start r1 ui again", err)
		}
		return nil
	}
	if err := g.Policy.allowsResuming(s.Contract, budget); err != nil {
		return err
	}
	if err := g.allowsAnother(ctx, s.By); err != nil && s.Status() != contracts.Running {
		return err
	}
	_, err := g.hold(ctx, contracts.FundsHeld{By: s.By, Project: s.Spec.Project, Mission: s.ID, USD: budget.USD}, false)
	return err
}
