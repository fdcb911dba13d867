package gateway_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/services/host/hosttest"
)

func amend(a contracts.Amendment) missions.Resume {
	return missions.Resume{Resumption: contracts.Resumption{Amendment: a}}
}

func TestAmendmentsMendAMissionThatTheMachineStopped(t *testing.T) {
	onBoth(t, func(open opener) {
		h := open(fixes)
		id := h.Ends(contracts.Failed, "{goal: make the answer 42, setup: [exit 7], checks: [no-such-runner]}").Mission
		m := h.EndsAfter(contracts.Failed, id, amend(contracts.Amendment{Setup: []string{"cp check.sh made.sh"}}))
		h.Contains(hosttest.Why(m), "no-such-runner: command not found")
		hosttest.Equal(h, "requests", len(h.Model.Requests()), 0)

		h.EndsAfter(contracts.Verified, id, amend(contracts.Amendment{Checks: []string{"sh made.sh"}}))
		h.Contains(fmt.Sprint(h.Receipt(id).Honesty.WhyNot), hosttest.Operator,
			"the setup became `cp check.sh made.sh`, in the place of `exit 7`",
			"the checks became `sh made.sh`, in the place of `no-such-runner`")
		h.Replays(id)
	})
}

func TestAResultIsJudgedAgainUnderAnAmendment(t *testing.T) {
	onBoth(t, func(open opener) {
		h := open(nil)
		h.Commit(files{"answer.txt": "42\n"})
		const judge = "{goal: Change it, setup: [touch made], checks: [test -f made]}"
		id := h.Ends(contracts.NeedsReview, judge, hosttest.LastCommit).Mission
		h.Contains(hosttest.Why(h.EndsAfter(contracts.Rejected, id, amend(contracts.Amendment{Setup: []string{}}))), "made")
		h.EndsAfter(contracts.Verified, id, amend(contracts.Amendment{Checks: []string{"sh check.sh"}}))
		refusesOrder(h, id, amend(contracts.Amendment{Checks: []string{"true"}}), http.StatusConflict, "is verified")
	})
}

func TestAnAmendmentDoesNotUndoAPersonsRejection(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, answerProject, nil)
	h.Commit(files{"answer.txt": "42\n"})
	id := h.Ends(contracts.NeedsReview, unchecked, hosttest.LastCommit).Mission
	h.EndsAfter(contracts.Rejected, id, missions.Reject{Reason: "it should be 43"})
	m := h.EndsAfter(contracts.NeedsReview, id, amend(contracts.Amendment{Checks: []string{"sh check.sh"}}))
	h.Contains(hosttest.Why(m), "it should be 43")
}

func TestAnAmendmentIsHeldToAllThatASubmissionIs(t *testing.T) {
	t.Parallel()
	const secret = "a-value-that-no-receipt-may-show"
	const policy = "env: [API_TOKEN]\ngate: {checks: [test -s answer.txt]}"
	s := hosttest.New(t, answerProject, fixes, "API_TOKEN="+secret).Serve(policy)
	id := s.Ends(contracts.Failed, "{goal: make the answer 42, checks: [no-such-runner]}").Mission
	token := []string{"API_TOKEN"}
	for _, c := range []struct {
		asked  contracts.Amendment
		status int
		says   string
	}{
		{contracts.Amendment{Env: []string{"PATH"}}, http.StatusForbidden, "does not list the variable PATH"},
		{contracts.Amendment{Hosts: []string{"example.com"}}, http.StatusForbidden, "does not list the host"},
		{contracts.Amendment{Setup: []string{"make"}}, http.StatusForbidden, "a setup of your own could sway"},
		{contracts.Amendment{Checks: []string{" "}}, http.StatusBadRequest, "empty"},
		{contracts.Amendment{Checks: []string{"echo 'open"}}, http.StatusUnprocessableEntity, "quotes"},
		{contracts.Amendment{Checks: []string{"echo " + secret}, Env: token}, http.StatusUnprocessableEntity, "credential"},
	} {
		refusesOrder(s.Host, id, amend(c.asked), c.status, c.says)
	}
	allowed := amend(contracts.Amendment{Checks: []string{`[ "$API_TOKEN" ] && sh check.sh`}, Env: token})
	_, err := s.As(s.Token("other", "*", contracts.MaySubmit, contracts.MayApprove)).Order(t.Context(), id, allowed)
	refused(t, err, http.StatusForbidden, "who submitted")

	m := s.EndsAfter(contracts.Verified, id, allowed)
	hosttest.Equal(t, "the policy's check", m.Checks[1].Command, "test -s answer.txt")
}
