package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
)

const maxReason = 4000

// decide returns the event that approves or rejects a result or a plan. It returns nil for a decision that has been
// made already, as when a request is repeated.
func (s Session) decide(
	ctx context.Context, state *mission.State, asked contracts.Decision, approve bool,
) (contracts.Payload, error) {
	decision := state.Decision(s.caller.Person, approve, text.Head(s.words(state, asked.Reason), maxReason))
	if asked.Contract != "" && asked.Tree == "" { // Only the plan was read.
		decision.Contract, decision.Tree = asked.Contract, ""
	}
	if err := s.mayDecide(state, decision); err != nil {
		return nil, err
	}
	made := state.Report().Decisions
	onPlan := decision.Tree == "" // A decision on a result names its tree.
	if onPlan && !state.AwaitsPlan() {
		if slices.Contains(made, decision) {
			return nil, nil
		}
		return nil, conflict("the plan of mission %s does not await approval; "+
			"to decide on its result, read it and name its tree", state.ID)
	}
	repeated := state.Status() != contracts.NeedsReview && len(made) > 0 && made[len(made)-1] == decision
	switch {
	case asked.Tree != "" && asked.Tree != state.Head.Tree:
		return nil, conflict("mission %s has moved on to the tree %s; read it again", state.ID, state.Head.Tree)
	case cmp.Or(asked.Contract, state.Digest) != state.Digest:
		return nil, conflict("the plan of mission %s has been edited; read it again", state.ID)
	case repeated:
		return nil, nil
	case approve && onPlan:
		return decision, s.g.reopen(ctx, state, decision, state.Budget)
	}
	return decision, nil
}

// mayDecide leaves a plan to its submitter or an approver, and a result to an approver.
func (s Session) mayDecide(state *mission.State, d contracts.ReviewDecided) error {
	switch {
	case d.Tree == "" && s.submitted(state):
		return nil
	case d.Approved && access.Is(s.caller, state.By) && !s.g.Policy.allowsSelfApproval(state.Spec):
		const format = "%s submitted mission %s, so someone else with the role approve must approve it; " +
			"the server's policy can allow it with gate.self_approval"
		return web.Errorf(http.StatusForbidden, format, state.By, state.ID)
	case !access.Has(s.caller, contracts.MayApprove):
		return access.Lacks(s.caller, contracts.MayApprove)
	}
	return nil
}

// rejectToRetry returns a rejection only if the mission could then be resumed.
func (s Session) rejectToRetry(
	ctx context.Context, state *mission.State, asked contracts.Decision,
) (contracts.Payload, error) {
	rejection, err := s.decide(ctx, state, asked, false)
	if err != nil {
		return nil, err
	}
	if state.Status() != contracts.NeedsReview || state.AwaitsPlan() || state.Spec.Models.Implementer == nil {
		return nil, conflict("mission %s has no result that could go back to an agent", state.ID)
	}
	resumed := contracts.MissionResumed{By: s.caller.Person, Budget: state.Budget}
	if err := s.g.reopen(ctx, state, resumed, state.Budget); err != nil {
		return nil, fmt.Errorf("it cannot be retried, so it was not rejected: %w", err)
	}
	return rejection, nil
}

// resumeRejected follows rejectToRetry. The rejection ended the mission and freed its money, which is now held again.
func (s Session) resumeRejected(ctx context.Context, log *journal.Journal) error {
	state := log.State()
	if err := s.g.holdAgain(ctx, state, state.Budget); err != nil {
		return fmt.Errorf("it was rejected with your reason, and has yet to be resumed: %w", err)
	}
	return log.Order(ctx, s.g.Signer, contracts.MissionResumed{By: s.caller.Person, Budget: state.Budget})
}

// rejectedLast reports whether the last of some orders is the caller's own rejection, as an approver.
func (s Session) rejectedLast(orders []contracts.Event) bool {
	d, decided := lastOf(orders).(contracts.ReviewDecided)
	return decided && !d.Approved && access.Is(s.caller, d.By) && access.Has(s.caller, contracts.MayApprove)
}

// sentBack reports whether a mission runs because the caller rejected it and then resumed it like this, as when a
// request is repeated.
func (s Session) sentBack(state *mission.State, p contracts.MissionResumed) bool {
	was, resumed := lastOf(state.Decisions).(contracts.MissionResumed)
	if !resumed || was != p || state.Status() != contracts.Running {
		return false
	}
	return s.rejectedLast(state.Decisions[:len(state.Decisions)-1])
}

func lastOf(orders []contracts.Event) contracts.Payload {
	if len(orders) == 0 {
		return nil
	}
	p, _ := orders[len(orders)-1].Payload() // It has been folded.
	return p
}
