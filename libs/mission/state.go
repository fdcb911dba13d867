// Package mission holds the rules of a mission as pure functions, with no
// clock, I/O or randomness. Admit decides whether an event is allowed, Apply
// folds it into the State, Due lists the work to do and Outcome says how the
// mission ends once there is none.
package mission

import (
	"maps"
	"slices"
	"time"

	"github.com/r1/r1/contracts"
)

// State is a mission's log, folded. The zero State is a mission not yet submitted.
type State struct {
	ID string
	// Seq counts the events folded.
	Seq           int
	Started, Last time.Time
	// Elapsed is the time spent running, up to Last.
	Elapsed     time.Duration
	TraceParent string
	Checkout    string
	// By is who submitted the mission.
	By      string
	Request contracts.Digest

	contracts.Contract
	// Digest is empty until the contract is frozen.
	Digest contracts.Digest
	Budget contracts.Budget

	Skills    []contracts.Skill
	Library   contracts.Digest
	SkillDirs []string
	// Used holds every skill and isolation that the mission has run with.
	Used struct {
		Skills    []contracts.Skill
		Isolation []contracts.Isolation
	}

	// SharedKeys is true if any event came from a process that held the keys of several services.
	SharedKeys bool

	Tasks []Task
	// Head holds the accepted tasks.
	Head contracts.Snapshot
	// Packs hold every git object of the mission, the base first.
	Packs []contracts.Digest

	Cost    contracts.Cost
	Charges []Charge
	Turns   int
	// LastCall is what each model's latest reply cost.
	LastCall map[string]float64
	// Windows holds the context windows learnt from overflows.
	Windows map[string]int

	Baseline *contracts.BaselineRecorded
	Probes   *contracts.ProbesWritten
	// Probed holds what the probes found on each tree.
	Probed map[string]contracts.ProbesRun
	// Decisions holds the operator's events after submission.
	Decisions []contracts.Event
	Words     []contracts.Word
	// Amendments are those to the contract, the oldest first.
	Amendments []Amendment
	Paused     bool
	// Sealed is the current ending, and Receipt the latest receipt even if the mission went on.
	Sealed  *contracts.Ending
	Receipt contracts.Digest
	// Collected is true once the mission's blobs may be gone, after which nothing follows.
	Collected bool

	// answered holds every claim that has had its answer, and admissions what their summaries gave away.
	answered   []contracts.Claim
	admissions []contracts.Finding
	// edits and fallbacks are for the honesty record, and down holds when each model was last found so.
	edits, fallbacks []contracts.WhyNot
	down             map[string]time.Time
	planNote         string
	planApproved     bool
	// baseFirst is as in the submission, and baseUnderWay is set once the checks are known to start on the base.
	baseFirst    bool
	baseUnderWay *contracts.BaselineUnderWay
	// isolation is the one that was stated last.
	isolation contracts.Isolation
	choices   []sandboxChoice
	// packed is for Apply alone, so copies share it.
	packed   map[contracts.Digest]bool
	jobs     map[string]Job
	rounds   map[Work]int
	verdicts map[verdictKey]Signed
	evidence map[evidenceKey]contracts.CheckResult
	reviews  map[string]contracts.ReviewDecided
	gaps     gapRounds
	// rejections are the results that a person has turned down.
	rejections []rejected
	// probesOutdated is true if an operator has spoken since the probes were written.
	probesOutdated bool
	// halt is an operator's order to end.
	halt *contracts.WorkStopped
}

// Task is a task's progress.
type Task struct {
	contracts.Task
	// Whole is true for a task that is judged on the whole contract.
	Whole bool
	// Start is zero until work begins. Latest is the last committed step.
	Start, Latest contracts.Snapshot
	Claim         *Claim
	// Refused lists the claims refused since an operator last resumed the mission.
	Refused []Attempt
	// Challenged is true once the executor has been asked about its wording.
	Challenged bool
	// Rebased is true until the executor has answered the news of a conflict.
	Rebased  bool
	Accepted bool
	// Summary is the executor's own account, from its last claim.
	Summary contracts.Text
	// Caveats are what the executor admitted in its claims on caveatsOn, the last tree that it claimed.
	Caveats   []string
	caveatsOn string
	// LeftOut is what the executor has made or changed, and Latest lacks.
	LeftOut []contracts.LeftOut
	// Dropped is true for a repair that was opened for missing tests and given up. It counts as accepted, with no work.
	Dropped bool
	// Inherited is the conversation that a fork starts with.
	Inherited contracts.Digest

	// Watched holds the detector's open notes. Untold is true if the executor has not had them all.
	Watched contracts.StepsWatched
	Untold  bool

	// Step is true for one of the planner's steps to another task. Retry is the task that does this one over, and Redoes
	// the reverse.
	Step          bool
	Retry, Redoes string
	// Session is what another agent program needs in order to resume.
	Session contracts.Digest
	// History is what the executor has done with git since Start.
	History contracts.Digest

	replanned bool
	// height is the length of the longest chain of tasks from this one.
	height int
	doubts []contracts.Finding
	// spoke is the length of the thread when the executor last said something beside a call.
	spoke int
}

// Claim is a claim at the gate.
type Claim struct {
	contracts.TaskClaimed
	Screened *contracts.ClaimScreened
	// Restored is true if r1 has gone back to this claim, and set later work aside.
	Restored bool
}

// Attempt is a refused claim.
type Attempt struct {
	Snapshot contracts.Snapshot
	Findings []contracts.Finding
}

// Job is the progress of one piece of work.
type Job struct {
	Epoch int
	// Call is the model call in flight.
	Call *contracts.ModelRequested
	// Thread holds the replies, results and advice of the job's conversation.
	Thread []contracts.Payload
	// Repeated is the tool call that has had its one repeat.
	Repeated string
	// Open is the shift of a worker that has not finished, and Starts counts the shifts since the job last got anywhere.
	Open   Shift
	Starts int
	// Relieved is the traceparent of the last shift that another ended by taking over.
	Relieved string

	work     Work
	called   time.Time
	failures int
	// heard counts the words of operators that the conversation has had.
	heard int
	stop  *contracts.WorkStopped
	// outdated is true if its lease was taken under an earlier contract.
	outdated bool
}

// Signed is a verdict with the event that carried it.
type Signed struct {
	contracts.Verdict
	Event contracts.Event
}

type sandboxChoice struct {
	by        string
	isolation contracts.Isolation
}

type verdictKey struct {
	role       contracts.Role
	task, tree string
}

type evidenceKey struct{ check, tree string }

// Clone returns a copy that later events do not change. The copy shares
// append-only slices with s, so it is for reading.
func (s *State) Clone() *State {
	c := *s
	c.Tasks = slices.Clone(s.Tasks)
	c.LastCall, c.Windows = maps.Clone(s.LastCall), maps.Clone(s.Windows)
	c.Probed, c.down = maps.Clone(s.Probed), maps.Clone(s.down)
	c.jobs, c.verdicts = maps.Clone(s.jobs), maps.Clone(s.verdicts)
	c.evidence, c.reviews = maps.Clone(s.evidence), maps.Clone(s.reviews)
	return &c
}

// Format1 reports whether the mission was submitted in format 1. It keeps the rules that it began under.
func (s *State) Format1() bool { return s.Spec.Aim == "" }

// Status says where the mission stands.
func (s *State) Status() contracts.Status {
	switch {
	case s.Sealed != nil:
		return s.Sealed.Status
	case s.Paused:
		return contracts.Paused
	}
	return contracts.Running
}

// Task returns the task with the given ID, or nil.
func (s *State) Task(id string) *Task {
	if i := slices.IndexFunc(s.Tasks, func(t Task) bool { return t.ID == id }); i >= 0 {
		return &s.Tasks[i]
	}
	return nil
}

// Job returns the progress of w.
func (s *State) Job(w Work) Job { return s.jobs[w.String()] }

// Evidence returns what a check is known to give on a tree.
func (s *State) Evidence(check, tree string) (contracts.CheckResult, bool) {
	r, ok := s.evidence[evidenceKey{check, tree}]
	return r, ok
}

// downFor is how long a model that was down is left alone.
const downFor = 5 * time.Minute

// IsDown reports whether a model's fallback is to be asked in its place.
func (s *State) IsDown(model string) bool { return s.Last.Sub(s.down[model]) < downFor }
