package mission

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
)

// ErrStale refuses an event from a worker whose lease or work has gone.
var ErrStale = errors.New("the work has moved on")

// Admit returns nil if the rules allow the event, whose data is p, to come
// next. The caller has checked that its signature belongs to its role.
func (s *State) Admit(e contracts.Event, p contracts.Payload) error {
	if _, first := p.(contracts.MissionSubmitted); first != (s.Seq == 0) {
		return errors.New("a log starts with one submission")
	}
	if err := s.Kept(); err != nil {
		return err
	}
	if err := MayEmit(e, p); err != nil {
		return err
	}
	if e.Work == "" {
		return s.admitOrder(p)
	}
	w := ParseWork(e.Work)
	if err := s.admitLease(w, e.Epoch, p); err != nil {
		return err
	}
	return s.admitWork(w, p)
}

// AdmitNamed is Admit for a log that belongs to no mission, of whose state only Seq is known.
func (s *State) AdmitNamed(e contracts.Event, payload contracts.Payload) error {
	after := s.Seq
	switch p := payload.(type) {
	case contracts.PackPublished:
		after = p.After
	case contracts.PackRevoked:
		after = p.After
	case contracts.FundsHeld:
		after = p.After
	case contracts.NoticeSent:
		after = p.After
	}
	if err := MayEmit(e, payload); err != nil || after == s.Seq {
		return err
	}
	return fmt.Errorf("%w: the log has %d entries", ErrStale, s.Seq)
}

// Kept returns an error if the mission's blobs have been collected.
func (s *State) Kept() error {
	return require(!s.Collected, "r1 gc has dropped the files and replies of mission "+s.ID+
		"; only its log and receipts remain, so start a new mission")
}

// MayEmit returns nil if an event's role can ever produce it, in the log that it names.
func MayEmit(e contracts.Event, p contracts.Payload) error {
	if role := emitter(e, p); role == "" || role != e.Role() {
		return fmt.Errorf("the %s may not emit %s in %s", e.Role(), e.Type, strings.TrimSpace(e.Mission+" "+e.Work))
	}
	return nil
}

// emitter returns the role that the table of events lets produce an event, or "" if it lets none.
func emitter(e contracts.Event, p contracts.Payload) contracts.Role {
	kind, _ := contracts.KindOf(p.EventType())
	log := ""
	if Named(e.Mission) {
		log = e.Mission
	}
	if e.Work == "" {
		if log != kind.Log {
			return ""
		}
		return kind.Role
	}
	w := ParseWork(e.Work)
	if log != "" || w.String() != e.Work || !slices.Contains(kind.Work, string(w.Kind)) {
		return ""
	}
	if step, ok := p.(contracts.ToolFinished); ok && step.Snapshot != nil && w.Kind != Implement {
		return "" // Only the executor changes files.
	}
	return w.Kind.Role()
}

// Named reports whether a log is one of those that belong to no mission.
func Named(log string) bool { return strings.HasPrefix(log, "@") }

func (s *State) admitLease(w Work, epoch int, p contracts.Payload) error {
	job := s.Job(w)
	want, due := job.Epoch, s.IsDue(w)
	switch p.(type) {
	case contracts.WorkStarted:
		want++
	case contracts.ModelReplied, contracts.ModelFailed, contracts.ModelConsulted:
		// A call that was paid for is recorded even if the mission was paused meanwhile.
		due = job.Call != nil && s.Sealed == nil
	default:
		due = due && (!job.outdated || !w.Kind.Leased())
	}
	if !due || epoch != want || w.Kind.Leased() && epoch == 0 {
		return fmt.Errorf("%w: %s, epoch %d", ErrStale, w, epoch)
	}
	return nil
}

func (s *State) admitWork(w Work, payload contracts.Payload) error {
	if w.Kind == Implement && !s.inTurn(w.Task, payload) {
		return errors.New("a refused claim, and only that, is handed back before work goes on")
	}
	switch p := payload.(type) {
	case contracts.WorkStopped:
		return require(slices.Contains(stops, p.Status), "work cannot stop as "+string(p.Status))
	case contracts.ModelRequested:
		return s.afford(w, p)
	case contracts.ModelReplied:
		return require(p.Cost.USD >= 0, "a cost cannot be negative")
	case contracts.ModelFailed:
		return require(p.Cost.USD >= 0, "a cost cannot be negative")
	case contracts.ModelConsulted:
		return require(p.Cost.USD >= 0, "a cost cannot be negative")
	case contracts.PlanFrozen:
		return CheckPlan(s.Spec, p.Plan)
	case contracts.TaskOpened:
		bare := p.Task.After == nil && p.Task.Checks == nil && p.Task.Skill.Name == ""
		return require(ValidID(p.Task.ID) && s.Task(p.Task.ID) == nil && bare,
			"a repair needs a new ID, and brings no dependencies, checks or skill")
	case contracts.PlanRevised:
		return s.CheckSteps(p.Steps)
	case contracts.StepsWatched:
		thread := s.Job(Work{Kind: Implement, Task: w.Task}).Thread
		return require(p.Entries >= 0 && p.Entries <= len(thread), "the detector cannot have read more than there is")
	case contracts.RuleFired:
		return require(len(p.Findings) > 0, "a rule fires with its evidence")
	case contracts.ProbesWritten:
		return require(s.NeedsProbes(), "the probes are written again only after an operator has spoken")
	case contracts.ProbesRun:
		return require(s.Probes != nil, "the probes are written before they run")
	case contracts.TaskRebased:
		return s.onHead(p.Onto)
	case contracts.TaskAccepted:
		if err := s.onHead(p.Onto); err != nil {
			return err
		}
		t := s.Task(w.Task)
		return require(t.Start != s.Head || p.Head.Tree == t.Latest.Tree, "the accepted tree is not the one that was judged")
	case contracts.Verdict:
		return s.admitVerdict(w, p)
	}
	return nil
}

func (s *State) admitVerdict(w Work, p contracts.Verdict) error {
	want := s.NewVerdict(s.Gate(w.Task), p.Findings)
	return require(p.Scope == want.Scope && p.Task == want.Task && p.Contract == want.Contract && p.Base == want.Base &&
		p.Tree == want.Tree && p.Result == want.Result, "the verdict does not match its gate and findings")
}

func (s *State) inTurn(task string, payload contracts.Payload) bool {
	switch payload.(type) {
	case contracts.WorkStarted, contracts.WorkFailed, contracts.WorkStopped:
		return true
	case contracts.ClaimRefused:
		return s.Task(task).Claim != nil
	}
	return s.Task(task).Claim == nil
}

// onHead refuses a merge that another has overtaken.
func (s *State) onHead(commit string) error {
	if commit != s.Head.Commit {
		return fmt.Errorf("%w: the branch is at %s", ErrStale, s.Head.Commit)
	}
	return nil
}

// admitOrder judges the operator's and the ledger's events.
func (s *State) admitOrder(payload contracts.Payload) error {
	status := s.Status()
	refusal := fmt.Sprintf("mission %s is %s", s.ID, status)
	cancelled := status == contracts.Cancelled || s.halt != nil && s.halt.Status == contracts.Cancelled
	final := status == contracts.Verified || cancelled
	switch p := payload.(type) {
	case contracts.MissionSealed:
		end, over := s.Outcome()
		return require(over && reflect.DeepEqual(end, p.Ending), "a seal has the ending that the rules give")
	case contracts.MissionCollected:
		return require(s.Sealed != nil, refusal+"; cancel it first")
	case contracts.MissionSubmitted:
		return CheckSpec(p.Spec)
	case contracts.MissionPaused, contracts.SkillsChanged:
		return require(status == contracts.Running && !final, refusal)
	case contracts.MissionResumed:
		errs := []error{require(!final, refusal), checkBudget(p.Budget)}
		if p.Answer != "" {
			errs = append(errs, s.admitSteer(contracts.AgentSteered{Text: p.Answer}))
		}
		if p.Amendment != nil {
			errs = append(errs, s.admitAmendment(p))
		}
		return errors.Join(errs...)
	case contracts.AgentSteered:
		if final {
			return errors.New(refusal)
		}
		if s.Sealed != nil && !s.AwaitsPlan() {
			return errors.New(refusal + "; " + howToSpeak(status))
		}
		return s.admitSteer(p)
	case contracts.PlanEdited:
		if final {
			return errors.New(refusal)
		}
		return s.admitEdit(p)
	case contracts.MissionCancelled:
		return require(!final, refusal)
	case contracts.ReviewDecided:
		if status != contracts.NeedsReview {
			return errors.New(refusal + ", and only one that needs review can be approved or rejected")
		}
		return require(p.By != "" && p == s.Decision(p.By, p.Approved, p.Reason),
			"a decision names its author, and the tree and contract under review")
	}
	return fmt.Errorf("%s must name its work", payload.EventType())
}

func require(ok bool, otherwise string) error {
	if ok {
		return nil
	}
	return errors.New(otherwise)
}
