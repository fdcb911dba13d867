package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
)

func (g *Gateway) decide(approve bool) orderer {
	return func(r *http.Request, c contracts.Caller, s *mission.State) (contracts.Payload, error) {
		var asked contracts.Decision
		if err := web.Decode(r.Body, maxSmallBody, &asked); err != nil {
			return nil, err
		}
		decision := s.Decision(c.Person, approve, text.Head(g.words(s, asked.Reason), 4000))
		if asked.Contract != "" && asked.Tree == "" { // Only the plan was read.
			decision.Contract, decision.Tree = asked.Contract, ""
		}
		made, onPlan := s.Report().Decisions, decision.Tree == ""
		if err := g.mayDecide(c, s, decision); err != nil {
			return nil, err
		}
		switch {
		case onPlan && !s.AwaitsPlan() && slices.Contains(made, decision):
			return nil, nil
		case onPlan && !s.AwaitsPlan():
			return nil, web.Errorf(http.StatusConflict, "the plan of mission %s does not await approval; to decide on its result, read it and name its tree", s.ID)
		case asked.Tree != "" && asked.Tree != s.Head.Tree:
			return nil, web.Errorf(http.StatusConflict, "mission %s has moved on to the tree %s; read it again", s.ID, s.Head.Tree)
		case cmp.Or(asked.Contract, s.Digest) != s.Digest:
			return nil, web.Errorf(http.StatusConflict, "the plan of mission %s has been edited; read it again", s.ID)
		case s.Status() != contracts.NeedsReview && len(made) > 0 && made[len(made)-1] == decision:
			return nil, nil
		case approve && onPlan:
			return decision, g.reopen(r.Context(), s, decision, s.Budget)
		}
		return decision, nil
	}
}

// rejectToRetry returns a rejection only if the mission could then be resumed.
func (g *Gateway) rejectToRetry(r *http.Request, c contracts.Caller, s *mission.State) (contracts.Payload, error) {
	rejection, err := g.decide(false)(r, c, s)
	switch {
	case err != nil:
		return nil, err
	case s.Status() != contracts.NeedsReview || s.AwaitsPlan() || s.Spec.Models.Implementer == nil:
		return nil, web.Errorf(http.StatusConflict, "mission %s has no result that could go back to an agent", s.ID)
	case !s.Spec.Served() && g.Machine == nil:
		return nil, web.Errorf(http.StatusConflict, "mission %s was started without the server; retry it there", s.ID)
	}
	resumed := contracts.MissionResumed{By: c.Person, Budget: s.Budget}
	if err := g.reopen(r.Context(), s, resumed, s.Budget); err != nil {
		return nil, fmt.Errorf("it cannot be retried, so it was not rejected: %w", err)
	}
	return rejection, nil
}

// resumeRejected follows rejectToRetry. The rejection ended the mission and freed its money, which is now held again.
func (g *Gateway) resumeRejected(r *http.Request, c contracts.Caller, s *mission.State) (contracts.Payload, error) {
	resumed := contracts.MissionResumed{By: c.Person, Budget: s.Budget}
	if g.Machine != nil {
		return resumed, nil
	}
	funds := contracts.FundsHeld{By: s.By, Project: s.Spec.Project, Mission: s.ID, USD: s.Budget.USD}
	if _, err := g.hold(r.Context(), funds, false); err != nil {
		return nil, fmt.Errorf("it was rejected with your reason, and has yet to be resumed: %w", err)
	}
	return resumed, nil
}

// mayDecide leaves a plan to its owner or an approver, and a result to an approver.
func (g *Gateway) mayDecide(c contracts.Caller, s *mission.State, d contracts.ReviewDecided) error {
	switch {
	case d.Tree == "" && owner(c, s):
		return nil
	case d.Approved && access.Is(c, s.By) && (!g.Policy.Gate.SelfApproval || g.Machine != nil && s.Spec.Served()):
		return web.Errorf(http.StatusForbidden, "%s submitted mission %s, so someone else with the role approve must approve it; the server's policy can allow it with gate.self_approval", s.By, s.ID)
	case !access.Has(c, contracts.MayApprove):
		return access.Lacks(c, contracts.MayApprove)
	}
	return nil
}

// rejectedLast reports whether the last of some orders is an approver's own rejection.
func rejectedLast(c contracts.Caller, orders []contracts.Event) bool {
	d, is := lastOf(orders).(contracts.ReviewDecided)
	return is && !d.Approved && access.Is(c, d.By) && access.Has(c, contracts.MayApprove)
}

// sentBack reports whether a mission runs because an approver rejected it and then resumed it like this, as when a
// request is repeated.
func sentBack(c contracts.Caller, s *mission.State, p contracts.MissionResumed) bool {
	was, is := lastOf(s.Decisions).(contracts.MissionResumed)
	return is && was == p && s.Status() == contracts.Running && rejectedLast(c, s.Decisions[:len(s.Decisions)-1])
}

func lastOf(orders []contracts.Event) contracts.Payload {
	if len(orders) == 0 {
		return nil
	}
	p, _ := orders[len(orders)-1].Payload() // It has been folded.
	return p
}
