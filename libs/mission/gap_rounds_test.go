package mission

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
)

// gapStory is a mission whose judges answer from the name of each tree.
type gapStory struct {
	*story
	// shown is what the verifier finds on each tree. It refuses any other.
	shown map[string]contracts.Shown
	// reviewed lists the trees that the critic was paid for, and disliked those that it refuses.
	reviewed, disliked []string
}

func measured(goal contracts.GoalProof, unrun int) contracts.Shown {
	shown := contracts.Shown{Goal: goal, Measured: true, Statements: 9, Run: 9 - unrun}
	for line := range unrun {
		shown.NotRun = append(shown.NotRun, contracts.Place{File: "a.py", Line: line + 1})
	}
	return shown
}

func beginGaps(t *testing.T, changes ...func(*contracts.Spec)) *gapStory {
	s := &gapStory{story: &story{T: t}, shown: map[string]contracts.Shown{
		"comment": {Goal: contracts.GoalNotShown, Measured: true},
		"prose":   {Goal: contracts.GoalNotShown, Measured: true, Unmeasured: []string{"a.css"}, UnmeasuredCount: 1},
	}}
	for unrun := range 9 {
		s.shown[fmt.Sprint("unshown", unrun)] = measured(contracts.GoalNotShown, unrun)
		s.shown[fmt.Sprint("shown", unrun)] = measured(contracts.GoalShown, unrun)
	}
	goal := contracts.Text{Preview: "goal"}
	spec := contracts.Spec{
		Goal: goal, Aim: contracts.AimGoal, Base: snapshot("base"), Tasks: OneTask(goal), Parallel: 1,
		Checks: []contracts.Check{{ID: "1", Origin: contracts.FromUser}},
		Budget: contracts.Budget{USD: 1, Minutes: 10, Turns: 50},
		Models: contracts.Models{Implementer: &contracts.Model{}, Critic: &contracts.Model{}},
	}
	for _, change := range changes {
		change(&spec)
	}
	s.order(contracts.MissionSubmitted{Spec: spec})
	s.do(Work{Kind: Plan}, contracts.PlanFrozen{Plan: contracts.Plan{Tasks: spec.Tasks}})
	s.do(Work{Kind: Baseline}, contracts.BaselineRecorded{})
	return s
}

func twoTasks(spec *contracts.Spec) {
	spec.Tasks = []contracts.Task{{ID: "a", Goal: spec.Goal}, {ID: "b", Goal: spec.Goal}}
}

func snapshot(tree string) contracts.Snapshot {
	return contracts.Snapshot{Commit: "commit-" + tree, Tree: tree}
}

// claim spends a turn on claiming a tree, and runs the gate until an implementer is needed again or no work is due.
func (s *gapStory) claim(tree string, caveats ...string) {
	s.Helper()
	claim := contracts.TaskClaimed{Call: "call-" + tree, Snapshot: snapshot(tree), Caveats: caveats}
	s.implement(contracts.ModelRequested{}, contracts.ModelReplied{Cost: contracts.Cost{USD: 0.01}}, claim)
}

func (s *gapStory) implement(payloads ...contracts.Payload) {
	s.Helper()
	if !s.atWork() {
		s.Fatalf("no implementer is at work; %v is due", s.Due())
	}
	s.do(s.Due()[0], payloads...)
	for len(s.Due()) > 0 && !s.atWork() {
		w := s.Due()[0]
		s.do(w, s.answer(w)...)
	}
}

func (s *gapStory) atWork() bool {
	due := s.Due()
	return len(due) > 0 && due[0].Kind == Implement && s.Task(due[0].Task).Claim == nil
}

func (s *gapStory) answer(w Work) []contracts.Payload {
	gate := s.Gate(w.Task)
	switch w.Kind {
	case Implement:
		return []contracts.Payload{contracts.ClaimRefused{}}
	case Watch:
		return []contracts.Payload{contracts.StepsWatched{Tree: gate.To.Tree}}
	case Screen:
		return []contracts.Payload{contracts.ClaimScreened{}}
	case Verify:
		return []contracts.Payload{s.verify(gate)}
	case Probe:
		if s.NeedsProbes() {
			return []contracts.Payload{contracts.ProbesWritten{Probes: []contracts.Digest{"p"}}, contracts.ProbesRun{}}
		}
		return []contracts.Payload{contracts.ProbesRun{}}
	case Critique:
		var findings []contracts.Finding
		if slices.Contains(s.disliked, w.Tree) {
			findings = []contracts.Finding{{Rule: "reviewer", Severity: contracts.Refuse, Message: "it is wrong"}}
		}
		if gate.Scope == contracts.MissionScope {
			s.reviewed = append(s.reviewed, w.Tree)
		}
		return []contracts.Payload{contracts.ModelRequested{}, contracts.ModelReplied{}, s.NewVerdict(gate, findings)}
	case Merge:
		return []contracts.Payload{contracts.TaskAccepted{Onto: s.Head.Commit, Head: gate.To}}
	case Repair:
		return []contracts.Payload{contracts.TaskOpened{Task: contracts.Task{ID: fmt.Sprint("repair-", len(s.Tasks))}}}
	default:
		return []contracts.Payload{s.NewVerdict(gate, nil)}
	}
}

func (s *gapStory) verify(gate Gate) contracts.Verdict {
	shown, passes := s.shown[gate.To.Tree]
	if gate.Scope == contracts.TaskScope {
		return s.NewVerdict(gate, nil)
	}
	if !passes {
		return s.NewVerdict(gate, []contracts.Finding{{Severity: contracts.Refuse, Message: "a test fails"}})
	}
	var findings []contracts.Finding
	if shown.Goal == contracts.GoalNotShown {
		findings = append(findings, contracts.Finding{Rule: contracts.RuleGoalNotShown, Severity: contracts.Review})
	}
	if len(shown.NotRun) > 0 {
		findings = append(findings, contracts.Finding{Rule: contracts.RuleNotRun, Severity: contracts.Review})
	}
	verdict := s.NewVerdict(gate, findings)
	verdict.Shown = &shown
	return verdict
}

func (s *gapStory) ends(status contracts.Status, tree string) {
	s.Helper()
	s.seal(status)
	if s.Sealed.Result.Tree != tree {
		s.Fatalf("it ended on %s, want %s", s.Sealed.Result.Tree, tree)
	}
}

func TestGapsGoBackWhileThereIsProgress(t *testing.T) {
	for _, c := range []struct {
		name, claims string
		status       contracts.Status
		tree         string
	}{
		{"no gap", "shown0", contracts.Verified, "shown0"},
		{"closed at once", "unshown3 shown0", contracts.Verified, "shown0"},
		{"closed step by step", "unshown3 shown5 shown2 shown0", contracts.Verified, "shown0"},
		{"three rounds at most", "shown8 shown7 shown6 shown5", contracts.NeedsReview, "shown5"},
		{"claimed again unchanged", "unshown3 unshown3", contracts.NeedsReview, "unshown3"},
		{"only a comment", "comment comment", contracts.NeedsReview, "comment"},
		{"real work after a comment", "comment unshown4", contracts.NeedsReview, "unshown4"},
		{"nothing that a test could show", "prose", contracts.NeedsReview, "prose"},
		{"a refusal that is mended", "unshown3 broken shown0", contracts.Verified, "shown0"},
		{"the goal is lost", "shown3 unshown0", contracts.NeedsReview, "shown3"},
		{"more lines unrun", "shown3 shown2 shown4", contracts.NeedsReview, "shown2"},
		{"broken for good", "unshown3 broken broken broken", contracts.NeedsReview, "unshown3"},
	} {
		for _, merged := range []bool{false, true} {
			t.Run(fmt.Sprint(c.name, ", merged=", merged), func(t *testing.T) {
				s := beginGaps(t)
				if merged {
					s = beginGaps(t, twoTasks)
					s.claim("first")
				}
				for tree := range strings.FieldsSeq(c.claims) {
					s.claim(tree)
				}
				s.ends(c.status, c.tree)
				if !slices.Equal(s.reviewed, []string{c.tree}) {
					t.Errorf("the reviewer was paid for %v", s.reviewed)
				}
			})
		}
	}
}

func TestARoundThatStopsLeavesTheEarlierWorkForReview(t *testing.T) {
	for _, status := range []contracts.Status{contracts.OverBudget, contracts.Blocked, contracts.Failed} {
		for _, merged := range []bool{false, true} {
			s := beginGaps(t)
			if merged {
				s = beginGaps(t, twoTasks)
				s.claim("first")
			}
			s.claim("unshown3", "not checked by eye")
			halfway := snapshot("halfway")
			s.implement(contracts.ToolFinished{Snapshot: &halfway}, contracts.WorkStopped{Status: status, Reason: "why"})
			s.ends(contracts.NeedsReview, "unshown3")
			report := s.Report()
			if last := report.Reasons[len(report.Reasons)-1]; !strings.HasSuffix(last, "set aside: why") {
				t.Errorf("%s: the last reason is %q", status, last)
			}
			if !slices.Equal(s.Sealed.Attempts, []contracts.Snapshot{halfway}) {
				t.Errorf("%s: the round's work is lost: %v", status, s.Sealed.Attempts)
			}
			if len(report.Tasks) != len(s.Plan.Tasks) || len(report.Proof.Caveats) != 1 {
				t.Errorf("%s: tasks %v, caveats %q", status, report.Tasks, report.Proof.Caveats)
			}
		}
	}
}

func TestNoRoundStartsThatCannotBeWorkedOn(t *testing.T) {
	for name, change := range map[string]func(*contracts.Spec){
		"no turn":  func(spec *contracts.Spec) { spec.Budget.Turns = 1 },
		"no money": func(spec *contracts.Spec) { spec.Budget.USD = 0.02 },
		"no time":  func(spec *contracts.Spec) { spec.Budget.Minutes = 0.2 },
		"format 1": func(spec *contracts.Spec) { spec.Aim = "" },
	} {
		t.Run(name, func(t *testing.T) {
			s := beginGaps(t, change)
			s.claim("unshown3")
			s.ends(contracts.NeedsReview, "unshown3")
		})
	}
}

func TestARoundLeavesTimeForTheReview(t *testing.T) {
	s := beginGaps(t)
	s.claim("unshown3")
	s.now = s.now.Add(s.TimeLeft(s.now))
	s.implement(contracts.WorkStopped{Status: contracts.OverBudget})
	if left := s.TimeLeft(s.now); left < 2*time.Minute {
		t.Errorf("the review had %v", left)
	}
}

func TestWorkThatTheReviewerRefusedIsNotGoneBackTo(t *testing.T) {
	s := beginGaps(t)
	s.disliked = []string{"shown3"}
	s.claim("shown3")
	s.claim("shown3")
	s.claim("shown5")
	s.ends(contracts.NeedsReview, "shown5")
}

func TestARefusalOfRestoredWorkAnswersTheOpenCall(t *testing.T) {
	s := beginGaps(t)
	s.disliked = []string{"shown3"}
	s.claim("shown3")
	s.claim("shown5")
	var answered []string
	for _, entry := range s.Job(implement).Thread {
		if result, ok := entry.(contracts.ToolFinished); ok {
			answered = append(answered, result.Call)
		}
	}
	if !slices.Equal(answered, []string{"call-shown3", "call-shown5"}) || s.Task("main").Latest.Tree != "shown3" {
		t.Errorf("answered %v, and the files are %s", answered, s.Task("main").Latest.Tree)
	}
}
