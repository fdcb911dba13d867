package mission

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
)

// story feeds events to a state, one second apart.
type story struct {
	*testing.T
	State
	now time.Time
}

var (
	implement = Work{Kind: Implement, Task: "main"}
	watch     = Work{Kind: Watch, Task: "main"}
	claimed   = contracts.Snapshot{Commit: "c1", Tree: "t1"}
)

func (s *story) event(role contracts.Role, w Work, epoch int, p contracts.Payload) contracts.Event {
	data, _ := json.Marshal(p)
	s.now = s.now.Add(time.Second)
	return contracts.Event{
		Mission: "m", Source: role.Source(), Type: p.EventType(), Data: data, Work: w.String(), Epoch: epoch, Time: s.now,
	}
}

func (s *story) try(role contracts.Role, w Work, epoch int, p contracts.Payload) error {
	e := s.event(role, w, epoch, p)
	err := s.Admit(e, p)
	if err == nil {
		s.Apply(e, p)
	}
	return err
}

func (s *story) order(p contracts.Payload) {
	s.Helper()
	if err := s.try(contracts.Operator, Work{}, 0, p); err != nil {
		s.Fatal(err)
	}
}

func (s *story) do(w Work, payloads ...contracts.Payload) {
	s.Helper()
	epoch := 0
	if w.Kind.Leased() {
		epoch, payloads = s.Job(w).Epoch+1, append([]contracts.Payload{contracts.WorkStarted{}}, payloads...)
	}
	for _, p := range payloads {
		if err := s.try(w.Kind.Role(), w, epoch, p); err != nil {
			s.Fatal(err)
		}
	}
}

func begin(t *testing.T) *story {
	s := &story{T: t}
	goal := contracts.Text{Preview: "goal"}
	s.order(contracts.MissionSubmitted{Spec: contracts.Spec{
		Goal: goal, Base: contracts.Snapshot{Commit: "c0", Tree: "t0"}, Tasks: OneTask(goal), Parallel: 1,
		Checks: []contracts.Check{{ID: "1", Origin: contracts.FromUser}},
		Budget: contracts.Budget{USD: 1, Minutes: 1, Turns: 5},
		Models: contracts.Models{Implementer: &contracts.Model{}, Critic: &contracts.Model{}},
	}})
	s.do(Work{Kind: Plan}, contracts.PlanFrozen{Plan: contracts.Plan{Tasks: s.Spec.Tasks}})
	s.do(Work{Kind: Baseline}, contracts.BaselineRecorded{})
	return s
}

func (s *story) verdict(result contracts.Result) contracts.Verdict {
	return s.NewVerdict(s.Gate("main"), []contracts.Finding{{Severity: result, Message: "why"}})
}

// judged takes a claim through the gate, with the critic's result given.
func judged(t *testing.T, critic contracts.Result) *story {
	s := begin(t)
	s.do(implement, contracts.TaskClaimed{Snapshot: claimed})
	s.do(watch, contracts.StepsWatched{Tree: "t1"})
	s.do(Work{Screen, "main", "t1"}, contracts.ClaimScreened{})
	s.do(Work{Verify, "main", "t1"}, s.verdict(contracts.Pass))
	s.do(Work{Account, "main", "t1"}, s.verdict(contracts.Pass))
	s.do(Work{Probe, "main", "t1"}, contracts.ProbesWritten{}, contracts.ProbesRun{})
	s.do(Work{Critique, "main", "t1"}, s.verdict(critic))
	if critic != contracts.Refuse {
		s.do(Work{Merge, "main", "t1"}, contracts.TaskAccepted{Onto: "c0", Head: claimed})
	}
	return s
}

func (s *story) seal(want contracts.Status) {
	s.Helper()
	end, _ := s.Outcome()
	if err := s.try(contracts.Ledger, Work{}, 0, contracts.MissionSealed{Ending: end}); err != nil || end.Status != want {
		s.Fatalf("sealed as %q (%v), want %s", end.Status, err, want)
	}
}

func TestThreePassesVerifyForGood(t *testing.T) {
	s := judged(t, contracts.Pass)
	s.seal(contracts.Verified)
	for _, p := range []contracts.Payload{contracts.MissionResumed{Budget: s.Budget}, contracts.MissionCancelled{}} {
		if s.try(contracts.Operator, Work{}, 0, p) == nil {
			t.Errorf("a verified mission took %s", p.EventType())
		}
	}
}

func TestDoneNeedsEachVerdictOnThisTree(t *testing.T) {
	s := judged(t, contracts.Pass)
	proof := s.Proof("t1")
	other := s.Contract
	other.Spec.Checks = []contracts.Check{{ID: "easier", Origin: contracts.FromUser}}
	forged := proof[0]
	forged.Source = contracts.Executor.Source()
	for name, done := range map[string]func() (contracts.Status, []string){
		"another tree":     func() (contracts.Status, []string) { return Done("m", s.Contract, "t2", proof) },
		"another mission":  func() (contracts.Status, []string) { return Done("n", s.Contract, "t1", proof) },
		"another contract": func() (contracts.Status, []string) { return Done("m", other, "t1", proof) },
		"a missing judge":  func() (contracts.Status, []string) { return Done("m", s.Contract, "t1", proof[1:]) },
		"the wrong signer": func() (contracts.Status, []string) {
			return Done("m", s.Contract, "t1", append(proof[1:], forged))
		},
	} {
		if status, _ := done(); status != contracts.Rejected {
			t.Errorf("%s: %s", name, status)
		}
	}
}

func TestOnlyAReviewCanBeApproved(t *testing.T) {
	s := judged(t, contracts.Review)
	approval := contracts.ReviewDecided{By: "someone", Approved: true, Contract: s.Digest, Tree: "t1"}
	s.seal(contracts.NeedsReview)
	if s.try(contracts.Executor, Work{}, 0, approval) == nil {
		t.Error("the executor approved its own work")
	}
	s.order(approval)
	s.seal(contracts.Verified)
	if judged(t, contracts.Refuse).try(contracts.Operator, Work{}, 0, approval) == nil {
		t.Error("a refusal was approved")
	}
}

func TestRolesCannotSpeakForEachOther(t *testing.T) {
	s := begin(t)
	s.do(implement)
	for _, p := range []contracts.Payload{
		s.verdict(contracts.Pass), contracts.TaskAccepted{}, contracts.CheckFinished{}, contracts.MissionSealed{},
	} {
		for _, w := range []Work{implement, {Verify, "main", "t0"}, {}} {
			if s.try(contracts.Executor, w, 1, p) == nil {
				t.Errorf("the executor emitted %s for %q", p.EventType(), w)
			}
		}
	}
	s.do(implement, contracts.TaskClaimed{Snapshot: claimed})
	s.do(watch, contracts.StepsWatched{Tree: "t1"})
	s.do(Work{Screen, "main", "t1"}, contracts.ClaimScreened{})
	s.do(Work{Verify, "main", "t1"})
	for _, role := range contracts.Roles() {
		pass := s.verdict(contracts.Pass)
		err := s.Admit(s.event(role, Work{Verify, "main", "t1"}, 1, pass), pass)
		if (err == nil) != (role == contracts.Verifier) {
			t.Errorf("the verifier's verdict from the %s: %v", role, err)
		}
	}
	verified := contracts.MissionSealed{Ending: contracts.Ending{Status: contracts.Verified}}
	if s.try(contracts.Ledger, Work{}, 0, verified) == nil {
		t.Error("the ledger sealed an ending that the rules do not give")
	}
}

func TestLaterLeaseFencesTheEarlierAndForfeitsItsCall(t *testing.T) {
	s := begin(t)
	s.do(implement, contracts.ModelRequested{ReserveUSD: 0.5})
	s.do(implement)
	err := s.try(contracts.Executor, implement, 1, contracts.TaskClaimed{Snapshot: claimed})
	if !errors.Is(err, ErrStale) {
		t.Errorf("a fenced worker got %v", err)
	}
	err = s.try(contracts.Executor, implement, 2, contracts.ModelRequested{ReserveUSD: 0.45})
	if !errors.Is(err, ErrBudget) {
		t.Errorf("a call that needs the review's share got %v, with $%v spent", err, s.Cost.USD)
	}
}

func TestClockStopsWhileNobodyWorks(t *testing.T) {
	s := begin(t)
	before := s.Elapsed
	s.now = s.now.Add(24 * time.Hour)
	s.order(contracts.MissionResumed{Budget: s.Budget})
	if s.Elapsed != before || before == 0 {
		t.Errorf("elapsed went from %v to %v", before, s.Elapsed)
	}
}

func TestClockStopsWhileWorkIsQueued(t *testing.T) {
	s := begin(t)
	s.do(implement, contracts.TaskClaimed{Snapshot: claimed})
	before := s.Elapsed
	for _, next := range []func(){
		func() { s.do(watch, contracts.StepsWatched{Tree: "t1"}) },
		func() { s.do(Work{Screen, "main", "t1"}, contracts.ClaimScreened{}) },
		func() { s.order(contracts.MissionPaused{}); s.order(contracts.MissionResumed{Budget: s.Budget}) },
		func() { s.do(Work{Verify, "main", "t1"}) },
	} {
		s.now = s.now.Add(time.Hour)
		next()
		if s.Elapsed != before {
			t.Fatalf("by event %d, waiting has cost %v", s.Seq, s.Elapsed-before)
		}
	}
	s.order(contracts.MissionPaused{})
	if s.Elapsed != before+time.Second {
		t.Errorf("a second of work has cost %v", s.Elapsed-before)
	}
}

func TestOnlyFailuresInARowEndAMission(t *testing.T) {
	s := begin(t)
	for i := range 2 * maxFailures {
		step := contracts.Snapshot{Commit: "c", Tree: fmt.Sprint("step", i)}
		s.do(implement, contracts.ToolFinished{Snapshot: &step})
		s.do(watch, contracts.WorkFailed{}, contracts.StepsWatched{Tree: step.Tree})
	}
	s.do(implement, contracts.TaskClaimed{Snapshot: claimed})
	for range maxFailures {
		s.do(watch, contracts.WorkFailed{})
	}
	s.seal(contracts.Failed)
}

func TestPlanOnlyAdds(t *testing.T) {
	spec := begin(t).Spec
	if CheckPlan(spec, contracts.Plan{Tasks: []contracts.Task{{ID: "less", Goal: spec.Goal}}}) == nil {
		t.Error("a plan replaced the operator's tasks")
	}
	spec.Tasks = nil
	asUser := []contracts.Check{{ID: "2", Origin: contracts.FromUser}}
	if CheckPlan(spec, contracts.Plan{Tasks: OneTask(spec.Goal), Checks: asUser}) == nil {
		t.Error("a plan passed its check off as the user's")
	}
}

func TestCovers(t *testing.T) {
	for glob, want := range map[string]bool{
		".github/**": true, ".github": true, ".github/": true, "*.yml": true, "./.github/workflows/ci.yml": true,
		"/workflows": false, "ci": false, ".github/*.yml": false,
	} {
		if Covers([]string{glob}, ".github/workflows/ci.yml") != want {
			t.Errorf("%s: want %v", glob, want)
		}
	}
}

func TestTheTableOfEventsNamesOnlyRealWork(t *testing.T) {
	for _, kind := range contracts.EventKinds {
		if kind.Role == "" && kind.Work == nil {
			t.Errorf("nobody may emit %s", kind.Data.EventType())
		}
		for _, name := range kind.Work {
			if Kind(name).Role() == "" {
				t.Errorf("%s comes from %q, which no role does", kind.Data.EventType(), name)
			}
		}
	}
}
