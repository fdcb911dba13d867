package mission

import (
	"slices"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
)

// A gap round hands work that passes its checks back to the executor, for the tests that it lacks. The work as it
// stood is kept, and the mission goes back to it if the round makes things worse or cannot be finished.

// HandedBack is the answer to a claim that opened a gap round.
const HandedBack = "handed back"

// Limits on gap rounds.
const (
	maxGapRounds = 3
	// leastRoundTime is the least that must be left of a mission's time for a round to start.
	leastRoundTime = 10 * time.Second
	// A round leaves a third of the remaining time for the review, up to mostReviewTime.
	mostReviewTime = 10 * time.Minute
)

// gapRounds is how far a mission has got with closing its gaps. What its pointers lead to is never changed.
type gapRounds struct {
	count int
	// last is where the tree stood that was last handed back.
	last standing
	// kept is what the mission can go back to, while a round is open.
	kept *keptWork
	// reviewed is true once the review of this round's work has begun. Until then, reviewTime is held back for it.
	reviewed   bool
	reviewTime time.Duration
	// setAside is set once the mission has gone back, after which it has no more rounds.
	setAside *setAsideWork
}

// keptWork is the work as it stood when a round began.
type keptWork struct {
	// task works on the round. Before is that task at the time, or nil if it was opened for the round.
	task   string
	before *Task
	tree   string
}

// setAsideWork is the work of a round that was given up.
type setAsideWork struct {
	work contracts.Snapshot
	why  string
	// event is the number of the event that ended the round.
	event int
}

// handsBackGaps reports whether a tree that nothing refuses goes back for its gaps: the first time, and then for as
// long as each round makes progress.
func (s *State) handsBackGaps(g Gate) bool {
	if s.Format1() || g.Scope != contracts.MissionScope || s.gaps.count >= maxGapRounds || s.gaps.setAside != nil {
		return false
	}
	verdict, _ := s.Verdict(contracts.Verifier, g)
	now, measured := s.standingAt(g)
	switch {
	case !measured || !slices.ContainsFunc(verdict.Findings, IsGap) || Untestable(*verdict.Shown):
		return false
	case s.gaps.count > 0 && !now.betterThan(s.gaps.last):
		return false
	case g.Task != nil && g.Task.Skill.Name != "": // A skill would do the same again.
		return false
	}
	return !s.reviewBegun(g) && s.affordsRound()
}

// reviewBegun reports whether a gate's tree has gone on to the probes or the critic, from where it does not come back.
func (s *State) reviewBegun(g Gate) bool {
	task := ""
	if g.Task != nil {
		task = g.Task.ID
	}
	_, judged := s.Verdict(contracts.Critic, g)
	return judged || s.Job(Work{Probe, task, g.To.Tree}).Epoch > 0 || s.Job(Work{Critique, task, g.To.Tree}).Epoch > 0
}

// affordsRound reports whether there is an executor, with a turn, the money for it and some time.
func (s *State) affordsRound() bool {
	model := s.Spec.Models.Implementer
	if model == nil {
		return false
	}
	left := s.Allowance(Work{Kind: Implement})
	return left.Turns > 0 && left.USD >= s.LastCall[model.Name] && s.TimeLimit()-s.Elapsed >= leastRoundTime
}

// onlyGaps reports whether work that has been admitted as going back did so for its gaps alone. The event moves the
// clock, after which there may be too little time for a round, and the judgment is then no refusal at all.
func (j Judgment) onlyGaps() bool { return j.Gaps || j.Result != contracts.Refuse }

// openGapRound keeps the work at a gate, as its gaps go to a task.
func (s *State) openGapRound(g Gate, task string) {
	kept := &keptWork{task: task, tree: g.To.Tree}
	if g.Task != nil {
		kept.before = new(*g.Task)
	}
	now, _ := s.standingAt(g) // Only a measured tree is handed back.
	s.gaps = gapRounds{
		count:      s.gaps.count + 1,
		last:       now,
		kept:       kept,
		reviewTime: min((s.TimeLimit()-s.Elapsed)/3, mostReviewTime),
	}
}

// followGapRound runs after each worker's event is folded. It ends an open round if the event calls for that.
func (s *State) followGapRound(w Work, payload contracts.Payload) {
	kept := s.gaps.kept
	if kept == nil || w.Task != kept.task {
		return
	}
	t := s.Task(kept.task)
	verdict, isVerdict := payload.(contracts.Verdict)
	switch stop := s.Job(w).stop; {
	case t.Accepted:
		s.gaps.kept, s.gaps.reviewTime = nil, 0
	case w.Kind == Probe || w.Kind == Critique || w.Kind == Merge:
		s.gaps.reviewed, s.gaps.reviewTime = true, 0
		if isVerdict && verdict.Result == contracts.Refuse && verdict.Tree == kept.tree {
			s.gaps.kept = nil // The kept work has itself been refused.
		}
	case stop != nil:
		s.goBack(t, stop.Reason+t.lastRefusal(kept))
	case t.Claim != nil && !s.gaps.reviewed:
		if why := s.lossAt(s.Gate(t.ID)); why != "" {
			s.goBack(t, why)
		}
	}
}

// lossAt says how a claim that is ready for review is worse than the kept work, or returns "".
func (s *State) lossAt(g Gate) string {
	now, measured := s.standingAt(g)
	if next := s.Judge(g).Next; !measured || next != Probe && next != Critique {
		return ""
	}
	return now.loss(s.gaps.last)
}

// lastRefusal gives the first reason why the round's work was last refused, which may be a fault of the kept work too.
func (t *Task) lastRefusal(kept *keptWork) string {
	n := len(t.Refused)
	if n == 0 || kept.before != nil && len(kept.before.Refused) == n {
		return ""
	}
	why := reasons(t.Refused[n-1].Findings, contracts.Refuse)
	return "; the last refusal was: " + text.Some(why, 1)
}

// goBack sets a round's work aside, and sends the kept work on to its review.
func (s *State) goBack(t *Task, why string) {
	before := s.gaps.kept.before
	s.gaps.setAside = &setAsideWork{work: t.Latest, why: text.Line(why, maxMessage), event: s.Seq}
	s.gaps.kept, s.gaps.reviewTime = nil, 0
	s.eachJob(func(j *Job) { // No other task is under way, so these are the round's own.
		s.forfeit(j)
		j.stop, j.failures, j.Open = nil, 0, Shift{}
	})
	openCall := ""
	if t.Claim != nil {
		s.answered = append(s.answered, s.account(t, "set aside"))
		openCall = t.Claim.Call
	}
	if before == nil {
		t.Accepted, t.Dropped = true, true
		t.Latest, t.Claim = t.Start, nil
		t.Summary, t.Caveats = contracts.Text{}, nil
		t.Watched.Notes = nil
		return
	}
	claim := *before.Claim
	claim.Call, claim.Restored = openCall, true // The call that made the claim has had its answer.
	t.Claim, t.Summary = &claim, before.Summary
	t.Latest, t.History = before.Latest, before.History
	t.Caveats, t.caveatsOn = before.Caveats, before.caveatsOn
	t.Refused = before.Refused
	t.LeftOut = before.LeftOut
	t.Watched.Tree, t.Watched.Notes = before.Watched.Tree, before.Watched.Notes
}

// ClosesGaps reports whether a task is at work on a gap round.
func (s *State) ClosesGaps(task string) bool { return s.gaps.kept != nil && s.gaps.kept.task == task }

// JustWentBack says why the latest event made the mission go back to its kept work, or returns "".
func (s *State) JustWentBack() string {
	if aside := s.gaps.setAside; aside != nil && aside.event == s.Seq {
		return aside.why
	}
	return ""
}

// mentionSetAside tells whoever reviews an ending that a round was given up, and hands over that round's work too.
func (s *State) mentionSetAside(end *contracts.Ending) {
	aside := s.gaps.setAside
	if aside == nil {
		return
	}
	end.Reasons = append(end.Reasons, "the work on missing tests was set aside: "+aside.why)
	if aside.work.Tree != end.Result.Tree && aside.work.Tree != "" {
		end.Attempts = append(end.Attempts, aside.work)
	}
}
