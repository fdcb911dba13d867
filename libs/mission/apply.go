package mission

import (
	"maps"
	"slices"
	"time"

	"github.com/r1/r1/contracts"
)

// maxFailures is how often a piece of work may fail in a row before the mission does.
const maxFailures = 3

// Apply folds an admitted event, whose data is p, into the state.
func (s *State) Apply(e contracts.Event, p contracts.Payload) {
	if s.Seq > 0 && s.Status() == contracts.Running && s.workedUntil(e, p) {
		s.Elapsed += max(0, e.Time.Sub(s.Last)-time.Duration(max(0, e.Slept))*time.Millisecond)
	}
	switch p.(type) {
	case contracts.SkillsChanged, contracts.AgentSteered, contracts.MissionCollected:
	default:
		s.Last = e.Time
	}
	s.Seq++
	s.SharedKeys = s.SharedKeys || e.SharedKeys
	if e.Work == "" {
		s.applyOrder(e, p)
	} else {
		w, job := ParseWork(e.Work), s.jobs[e.Work]
		s.applyLease(&job, w, e, p)
		s.applyConversation(&job, w, e, p)
		s.applyProgress(&job, w, e, p)
		job.trackShift(e, p)
		s.jobs[e.Work] = job
		s.followGapRound(w, p)
	}
	s.countRounds()
}

// workedUntil reports whether someone was at work on the mission until an event, so that its clock ran.
func (s *State) workedUntil(e contracts.Event, p contracts.Payload) bool {
	_, paused := p.(contracts.MissionPaused)
	_, taken := p.(contracts.WorkStarted)
	switch {
	case e.Role() == contracts.Operator && !paused: // It may come long after the last worker died.
		return false
	case e.Work == "":
		return s.onShift()
	}
	return ParseWork(e.Work).Kind.Leased() && !taken // Otherwise the work was waiting in a queue.
}

// applyOrder folds the operator's and the ledger's events.
func (s *State) applyOrder(e contracts.Event, payload contracts.Payload) {
	if e.Role() == contracts.Operator && s.Seq > 1 {
		s.Decisions = append(s.Decisions, e)
	}
	switch p := payload.(type) {
	case contracts.MissionSubmitted:
		s.submit(e, p)
	case contracts.SkillsChanged:
		s.useSkills(p.Skills, p.Library)
	case contracts.AgentSteered:
		s.say(p)
	case contracts.PlanEdited:
		s.eachJob(s.forfeit)
		s.edit(p)
		s.gaps = gapRounds{}
	case contracts.MissionPaused:
		s.Paused = true
		s.eachJob(func(j *Job) { j.Repeated, j.Open = "", Shift{} })
	case contracts.MissionResumed:
		// Whoever names a sandbox is about to do the work, so the calls in flight have lost their workers.
		if s.Status() != contracts.Running || p.Isolation.Sandbox != "" {
			s.eachJob(s.forfeit)
		}
		s.Paused, s.Budget = false, p.Budget
		s.Sealed, s.halt = nil, nil
		clear(s.Windows) // The server may have been given a larger one.
		clear(s.down)
		s.say(contracts.AgentSteered{By: p.By, Text: p.Answer})
		s.chose(p.By, p.Isolation)
		s.forgetFaults()
		if p.Amendment != nil {
			s.amend(p.By, *p.Amendment)
		}
		s.eachJob(func(j *Job) { j.stop, j.failures, j.Starts = nil, 0, 0 })
		for i := range s.Tasks {
			if t := &s.Tasks[i]; t.hopeless() != "" {
				t.Refused = nil
			}
		}
	case contracts.MissionCancelled:
		s.Paused, s.Sealed = false, nil
		s.halt = &contracts.WorkStopped{Status: contracts.Cancelled, Reason: "cancelled by " + p.By}
		s.eachJob(s.forfeit)
	case contracts.ReviewDecided:
		s.Sealed = nil
		s.reviews[p.Tree] = p
		s.planApproved = s.planApproved || p.Approved && p.Tree == ""
		s.noteDecision(p)
		if !p.Approved {
			s.halt = &contracts.WorkStopped{Status: contracts.Rejected, Reason: rejection(p).Message}
			s.gaps = gapRounds{} // Work that follows a rejection has rounds of its own.
		}
	case contracts.MissionSealed:
		s.Sealed, s.Receipt = &p.Ending, p.Receipt
	case contracts.MissionCollected:
		s.Collected = true
	}
}

func (s *State) submit(e contracts.Event, p contracts.MissionSubmitted) {
	s.ID, s.Started, s.TraceParent = e.Mission, e.Time, e.TraceParent
	s.By, s.Request = p.By, p.Request
	s.baseFirst = p.BaseFirst
	s.Spec, s.Budget = p.Spec, p.Spec.Budget
	s.Checkout, s.SkillDirs = p.Checkout, p.SkillDirs
	s.Used.Isolation = []contracts.Isolation{}
	s.packed = map[contracts.Digest]bool{}
	s.chose(p.By, p.Isolation)
	s.useSkills(p.Skills, p.Library)
	s.Head = s.keep(p.Spec.Base)
	if p.Spec.Change != nil {
		s.Head = s.keep(*p.Spec.Change)
	}
	s.LastCall, s.Windows = map[string]float64{}, map[string]int{}
	s.Probed = map[string]contracts.ProbesRun{}
	s.down = map[string]time.Time{}
	s.jobs, s.verdicts = map[string]Job{}, map[verdictKey]Signed{}
	s.evidence, s.reviews = map[evidenceKey]contracts.CheckResult{}, map[string]contracts.ReviewDecided{}
	s.inheritWords(p.Spec.Fork)
}

// applyLease folds the events that start and end a worker's shift.
func (s *State) applyLease(job *Job, w Work, e contracts.Event, payload contracts.Payload) {
	switch p := payload.(type) {
	case contracts.WorkStarted:
		s.forfeit(job)
		s.confined(p.Isolation)
		job.Epoch, job.outdated = e.Epoch, false
		if t := s.Task(w.Task); w.Kind == Implement && len(job.Thread) == 0 && t.Latest == t.Start {
			t.Start, t.Latest = s.Head, s.Head
		}
		if len(job.Thread) == 0 {
			job.heard = s.wordsInBrief(w)
		}
	case contracts.WorkFailed:
		s.forfeit(job)
		job.failures++
		if job.failures >= maxFailures {
			s.stop(job, w, contracts.WorkStopped{Status: contracts.Failed, Reason: p.Reason})
		}
	case contracts.WorkStopped:
		s.forfeit(job)
		s.stop(job, w, p)
		if len(job.Thread) > 0 {
			job.Thread = append(job.Thread, p)
		}
	}
}

// applyConversation folds what a model and its tools did.
func (s *State) applyConversation(job *Job, w Work, e contracts.Event, payload contracts.Payload) {
	switch p := payload.(type) {
	case contracts.ModelRequested:
		job.Call, job.work, job.called = &p, w, e.Time
	case contracts.ModelReplied:
		s.charge(e.Time, w, contracts.Spend{Model: p.Model, Cost: p.Cost})
		s.LastCall[p.Model] = p.Cost.USD
		job.Call, job.Thread = nil, append(job.Thread, p)
		if w.Kind == Implement {
			s.Turns, s.Task(w.Task).Rebased = s.Turns+1, false
			if s.SaidOnTheWay(p) {
				s.Task(w.Task).spoke = len(job.Thread)
			}
			s.noteHeard(w, job.heard)
		}
	case contracts.ModelFailed:
		s.charge(e.Time, w, contracts.Spend{Model: p.Model, Failed: 1, Cost: p.Cost})
		job.Call = nil
		if p.Window > 0 {
			s.Windows[p.Model] = p.Window
		}
		if p.Fallback != "" {
			s.down[p.Model] = e.Time
			s.fallbacks = appendNew(s.fallbacks, contracts.WhyNot{
				Kind: contracts.Downgraded, By: s.By,
				What: "the model " + p.Model, Why: "it was down, so " + p.Fallback + " took over",
			})
		}
	case contracts.ModelConsulted:
		s.charge(e.Time, w, contracts.Spend{Model: p.Model, Cost: p.Cost})
		job.Call = nil
	case contracts.SkillInvoked:
		s.used(p.Skill)
	case contracts.ToolRepeated:
		job.Repeated = p.Call
	case contracts.ToolFinished:
		job.Thread = append(job.Thread, p)
		if p.Call != "" || p.Snapshot != nil || p.History == "" { // Using git alone is no progress.
			job.failures = 0
		}
		if p.Snapshot != nil {
			s.Task(w.Task).Latest = s.keep(*p.Snapshot)
		}
		if p.LeftOut != nil && w.Kind == Implement {
			s.Task(w.Task).LeftOut = p.LeftOut
		}
		if p.History != "" && w.Kind == Implement {
			s.Task(w.Task).History = p.History
		}
	case contracts.AgentAdvised:
		job.Thread = append(job.Thread, p)
		if p.Notes && w.Kind == Implement {
			s.Task(w.Task).Untold = false
		} else if p.Heard > 0 {
			job.heard = min(p.Heard, len(s.Words))
		}
	case contracts.SessionSaved:
		s.Task(w.Task).Session = p.Session
	}
}

func (s *State) stop(job *Job, w Work, why contracts.WorkStopped) {
	job.stop = &why
	if w.Kind == Baseline { // Nothing can be verified, so the mission ends at once.
		s.eachJob(s.forfeit)
	}
}

// applyProgress folds the events that move tasks through the gate.
func (s *State) applyProgress(job *Job, w Work, e contracts.Event, payload contracts.Payload) {
	t := s.Task(w.Task)
	switch p := payload.(type) {
	case contracts.PlanFrozen:
		s.Plan, s.planNote = p.Plan, p.Note
		s.Digest = contractDigest(s.Contract)
		if s.Budget == s.Spec.Budget {
			s.Budget = Grow(s.Budget, s.Spec.Growth, len(p.Plan.Tasks))
		}
		for _, task := range p.Plan.Tasks {
			s.Tasks = append(s.Tasks, Task{Task: task, Whole: len(p.Plan.Tasks) == 1})
		}
		s.inherit(s.Spec.Fork)
		s.measure()
	case contracts.PlanRevised:
		s.revise(w.Task, p)
	case contracts.TaskOpened:
		if gate := s.Gate(""); s.Judge(gate).onlyGaps() {
			s.openGapRound(gate, p.Task.ID)
		}
		s.Tasks = append(s.Tasks, Task{Task: p.Task, Whole: true})
	case contracts.BaselineUnderWay:
		s.baseUnderWay = &p
	case contracts.BaselineRecorded:
		s.Baseline = &p
	case contracts.CheckFinished:
		s.evidence[evidenceKey{p.Check, p.Tree}] = p.CheckResult
	case contracts.ProbesWritten:
		s.Probes, s.probesOutdated = &p, false
	case contracts.ProbesRun:
		s.Probed[w.Tree] = p
	case contracts.TaskClaimed:
		t.Claim, t.Summary = &Claim{TaskClaimed: p}, p.Summary
		t.Latest = s.keep(p.Snapshot)
		t.noteCaveats(p)
		t.LeftOut = p.LeftOut
		if t.Skill.Name == "" { // Another agent program may get to a claim with no call through r1.
			s.noteHeard(w, job.heard)
		}
	case contracts.StepsWatched:
		job.failures = 0
		t.Watched, t.Untold = p, len(p.Notes) > 0 && (t.Untold || len(newNotes(t.Watched.Notes, p.Notes)) > 0)
	case contracts.ClaimScreened:
		t.Claim = &Claim{TaskClaimed: t.Claim.TaskClaimed, Screened: &p}
		s.admissions = append(s.admissions, p.Findings...)
	case contracts.Verdict:
		s.verdicts[verdictKey{e.Role(), p.Task, p.Tree}] = Signed{p, e}
	case contracts.ClaimRefused:
		s.handBack(job, t, p)
	case contracts.TaskRebased:
		s.answered = append(s.answered, s.account(t, "conflicted"))
		name := Work{Kind: Implement, Task: t.ID}.String()
		implementer := s.jobs[name]
		implementer.Thread = append(implementer.Thread, answer(t.Claim, p.Message))
		s.jobs[name] = implementer
		t.Start, t.Latest = s.Head, s.keep(p.Snapshot)
		t.Claim, t.Refused, t.History = nil, nil, ""
		t.Rebased = true
	case contracts.TaskAccepted:
		s.answered = append(s.answered, s.account(t, "accepted"))
		t.Accepted, t.Claim = true, nil
		s.Head = s.keep(p.Head)
		if first := s.Task(t.Redoes); first != nil {
			first.Accepted, first.Summary = true, t.Summary
			first.Start, first.Latest = t.Start, t.Latest
		}
	}
}

// handBack folds the answer to a claim that goes back to its executor.
func (s *State) handBack(job *Job, t *Task, p contracts.ClaimRefused) {
	s.answered = append(s.answered, s.account(t, "refused"))
	gate := s.Gate(t.ID)
	switch j := s.Judge(gate); {
	case j.Interrupted: // It is no attempt that failed.
	case j.Challenge:
		t.Challenged = true
	case j.onlyGaps():
		s.openGapRound(gate, t.ID)
	default:
		t.Refused = append(t.Refused, Attempt{t.Latest, j.Findings})
	}
	job.Thread = append(job.Thread, answer(t.Claim, p.Message))
	t.Claim = nil
	if why := t.hopeless(); why != "" {
		job.stop = &contracts.WorkStopped{Status: contracts.Rejected, Reason: why}
	}
}

// answer returns the entry that replies to a claim in the executor's thread.
func answer(c *Claim, message contracts.Text) contracts.Payload {
	if c.Call == "" {
		return contracts.AgentAdvised{Text: message}
	}
	return contracts.ToolFinished{Call: c.Call, Output: message, IsError: true}
}

// keep notes the pack that a snapshot brought.
func (s *State) keep(snapshot contracts.Snapshot) contracts.Snapshot {
	if snapshot.Pack != "" && !s.packed[snapshot.Pack] {
		s.Packs, s.packed[snapshot.Pack] = append(s.Packs, snapshot.Pack), true
	}
	return snapshot
}

func (s *State) eachJob(change func(*Job)) {
	for _, name := range slices.Sorted(maps.Keys(s.jobs)) { // Sums of money must not depend on map order.
		job := s.jobs[name]
		change(&job)
		s.jobs[name] = job
	}
}

func (s *State) useSkills(skills []contracts.Skill, library contracts.Digest) {
	s.Skills, s.Library = skills, library
	for _, skill := range skills {
		s.used(skill)
	}
}

func (s *State) used(skill contracts.Skill) {
	same := func(used contracts.Skill) bool { return used.Name == skill.Name && used.Digest == skill.Digest }
	if !slices.ContainsFunc(s.Used.Skills, same) {
		s.Used.Skills = append(s.Used.Skills, skill)
	}
}

func (s *State) confined(by contracts.Isolation) {
	if by.Sandbox != "" {
		s.Used.Isolation = appendNew(s.Used.Isolation, by)
		s.isolation = by
	}
}

// chose notes the sandbox that an operator's order names, if it names one.
func (s *State) chose(operator string, i contracts.Isolation) {
	s.confined(i)
	s.choices = append(s.choices, sandboxChoice{operator, i})
}
