package mission

import (
	"fmt"
	"slices"
	"time"

	"github.com/r1/r1/contracts"
)

// Summary returns the mission as a list shows it.
func (s *State) Summary() contracts.MissionSummary {
	return contracts.MissionSummary{
		Mission: s.ID, Status: s.Status(), Cost: s.Cost, By: s.By, Started: s.Started,
		Goal: s.Spec.Goal.Preview, Repository: s.Spec.Repository, Project: s.Spec.Project,
	}
}

// Report returns where the mission stands, but for where its receipt and its trace can be found.
func (s *State) Report() contracts.Mission {
	r := contracts.Mission{
		MissionSummary: s.Summary(), TraceID: contracts.TraceID(s.TraceParent),
		Base: s.Spec.Base.Commit, Uncommitted: s.Spec.Uncommitted, Contract: s.Digest, AwaitsPlan: s.AwaitsPlan(),
		Seconds: s.Elapsed.Round(time.Millisecond).Seconds(), Turns: s.Turns, Budget: s.Budget,
		Reasons:  []string{},
		Findings: []contracts.Finding{},
		Tasks:    []contracts.TaskState{},
		Checks:   []contracts.CheckState{},
	}
	r.Isolation, r.Image = s.isolation, s.Spec.Image
	if end := s.Sealed; end != nil {
		r.Reasons = append(r.Reasons, end.Reasons...)
		r.Commit, r.Tree = end.Result.Commit, end.Result.Tree
		r.Branch, r.AttemptBranches = s.Branches()
		for _, v := range s.Verdicts(Gate{Scope: contracts.MissionScope, To: end.Result}) {
			r.Findings = append(r.Findings, v.Findings...)
		}
	}
	r.Proof = s.RestsOn(r.Tree)
	for _, t := range s.Tasks {
		if !t.Dropped {
			r.Tasks = append(r.Tasks, s.taskState(t))
		}
	}
	for _, e := range s.Decisions {
		if payload, _ := e.Payload(); e.Type == (contracts.ReviewDecided{}).EventType() {
			r.Decisions = append(r.Decisions, payload.(contracts.ReviewDecided))
		}
	}
	judged, _ := s.Verdict(contracts.Verifier, Gate{Scope: contracts.MissionScope, To: contracts.Snapshot{Tree: r.Tree}})
	for _, c := range AllChecks(s.Contract) {
		r.Checks = append(r.Checks, contracts.CheckState{Check: c})
		if i := slices.IndexFunc(judged.Checks, func(r contracts.CheckResult) bool { return r.Check == c.ID }); i >= 0 {
			r.Checks[len(r.Checks)-1].Result = &judged.Checks[i]
		}
	}
	return r
}

// Branches returns the branch for the result, if there is anything to put on it, and one for the work of each
// unfinished task.
func (s *State) Branches() (result string, attempts []string) {
	end := s.Sealed
	if end == nil || s.Spec.Change != nil || s.AwaitsPlan() {
		return "", nil
	}
	if end.Result == s.Spec.Base && (end.Status == contracts.Failed || end.Status == contracts.Cancelled) {
		return "", nil
	}
	for i := range end.Attempts {
		attempts = append(attempts, s.AttemptBranch(i))
	}
	return "r1/" + s.ID, attempts
}

// AttemptBranch returns the branch for an unfinished task, counting from 0.
func (s *State) AttemptBranch(i int) string {
	if i == 0 {
		return "r1/" + s.ID + "-wip"
	}
	return fmt.Sprint("r1/", s.ID, "-wip", i+1)
}

// Resumable reports whether resuming as asked would change anything in the log.
func (s *State) Resumable(asked contracts.Resumption) bool {
	status, budget := s.Status(), asked.Over(s.Budget)
	if status == contracts.Verified || status == contracts.Cancelled {
		return false
	}
	if status != contracts.OverBudget && s.Amends(asked.Amendment) {
		return true
	}
	switch status {
	case contracts.NeedsReview:
		return s.AwaitsPlan() && budget != s.Budget // It waits on, with the new limits.
	case contracts.OverBudget, contracts.Running:
		return budget != s.Budget
	case contracts.Rejected:
		return s.Spec.Change == nil
	default:
		return true
	}
}

// Stranded is the reason shown for a mission that is running by its log, while no process is working on it.
const Stranded = "the process that ran it is gone"
