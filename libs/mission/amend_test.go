package mission

import (
	"errors"
	"slices"
	"testing"

	"github.com/r1/r1/contracts"
)

func (s *story) amendment(a contracts.Amendment) contracts.MissionResumed {
	return contracts.MissionResumed{By: "dev", Budget: s.Budget, Amendment: &a}
}

func (s *story) requireDue(want ...Work) {
	s.Helper()
	if !slices.Equal(s.Due(), want) {
		s.Fatalf("due: %v, want %v", s.Due(), want)
	}
}

func TestAPlannerWaitsUntilTheChecksHaveStartedOnTheBase(t *testing.T) {
	spec := begin(t).Spec
	spec.Tasks, spec.Models.Planner = nil, &contracts.Model{}
	s := &story{T: t}
	s.order(contracts.MissionSubmitted{Spec: spec, BaseFirst: true})
	s.requireDue(Work{Kind: Baseline})
	s.do(Work{Kind: Baseline}, contracts.BaselineUnderWay{})
	s.requireDue(Work{Kind: Baseline}, Work{Kind: Plan})

	s.do(Work{Kind: Baseline}, contracts.WorkStopped{Status: contracts.Failed})
	s.seal(contracts.Failed)
	s.order(contracts.MissionResumed{Budget: s.Budget})
	s.requireDue(Work{Kind: Baseline})
}

func TestNothingFromBeforeAnAmendmentCounts(t *testing.T) {
	s := judged(t, contracts.Review)
	s.seal(contracts.NeedsReview)
	s.evidence[evidenceKey{"1", "t1"}] = contracts.CheckResult{Passed: true}
	proof := s.Proof("t1")
	s.order(s.amendment(contracts.Amendment{Setup: []string{"make deps"}}))

	if _, kept := s.Evidence("1", "t1"); kept || len(s.Probed) > 0 {
		t.Error("a run from before the amendment is kept")
	}
	if status, _ := Done("m", s.Contract, "t1", proof); status != contracts.Rejected {
		t.Errorf("the old verdicts make the new contract %s", status)
	}
	s.requireDue(Work{Kind: Baseline})
	err := s.try(contracts.Verifier, Work{Kind: Baseline}, 1, contracts.BaselineRecorded{})
	if !errors.Is(err, ErrStale) {
		t.Errorf("a worker from before the amendment gets %v", err)
	}
	s.do(Work{Kind: Baseline}, contracts.BaselineRecorded{})
	pass := s.NewVerdict(s.Gate(""), nil)
	s.do(Work{Kind: Verify, Tree: "t1"}, pass)
	s.do(Work{Kind: Account, Tree: "t1"}, pass)
	s.do(Work{Kind: Probe, Tree: "t1"}, contracts.ProbesRun{})
	s.do(Work{Kind: Critique, Tree: "t1"}, pass)
	s.seal(contracts.Verified)
}

func TestAnAmendmentReplacesOnlyThePlainCommands(t *testing.T) {
	s := begin(t)
	kept := []contracts.Check{
		{ID: "policy", Origin: contracts.FromPolicy, Command: "make lint"},
		{ID: "hidden", Origin: contracts.FromUser, Kind: contracts.HiddenCheck},
		{ID: "file", Origin: contracts.FromUser, Kind: contracts.FileCheck, Path: "a"},
		{ID: "faster", Origin: contracts.FromUser, Kind: contracts.CompareCheck, Command: "bench"},
	}
	s.Spec.Checks = append([]contracts.Check{
		{ID: "1", Origin: contracts.FromUser, Command: "old"}, {ID: "2", Origin: contracts.FromR1, Command: "guess"},
	}, kept...)
	amendment := s.amendment(contracts.Amendment{Checks: []string{"new"}})
	if s.try(contracts.Operator, Work{}, 0, amendment) == nil {
		t.Error("a running mission was amended")
	}
	s.order(contracts.MissionPaused{})
	s.order(amendment)
	if got := s.Spec.Checks; got[0].Command != "new" || !slices.Equal(got[1:], kept) {
		t.Errorf("the checks are %+v", got)
	}
	s.order(contracts.MissionPaused{})
	if s.try(contracts.Operator, Work{}, 0, amendment) == nil {
		t.Error("an amendment that changes nothing was admitted, and would void the verdicts")
	}
}
