package mission

import (
	"cmp"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
)

// Kind is a kind of work.
type Kind string

// The kinds of work, in the order that a claim meets them.
const (
	Plan      Kind = "plan"
	Baseline  Kind = "baseline"
	Implement Kind = "implement"
	Watch     Kind = "watch"
	Screen    Kind = "screen"
	Verify    Kind = "verify"
	Account   Kind = "account"
	Probe     Kind = "probe"
	Critique  Kind = "critique"
	Merge     Kind = "merge"
	Repair    Kind = "repair"
	Replan    Kind = "replan"
)

// Role returns who does this kind of work.
func (k Kind) Role() contracts.Role {
	switch k {
	case Plan, Merge, Repair, Replan:
		return contracts.Planner
	case Implement:
		return contracts.Executor
	case Watch, Screen, Account:
		return contracts.Antitrunc
	case Baseline, Verify, Probe:
		return contracts.Verifier
	case Critique:
		return contracts.Critic
	}
	return ""
}

// Leased reports whether the work needs a lease. The other kinds are one quick event, which the ledger admits only
// while it is due.
func (k Kind) Leased() bool { return slices.Contains(leases.Work, string(k)) }

var leases, _ = contracts.KindOf(contracts.WorkStarted{}.EventType())

// Work is one piece of work. Task is empty for work on the whole mission, and
// Tree is set for work at the gate.
type Work struct {
	Kind       Kind
	Task, Tree string
}

// String returns the name that events carry.
func (w Work) String() string {
	return strings.TrimRight(string(w.Kind)+"/"+w.Task+"/"+w.Tree, "/")
}

// ParseWork undoes String.
func ParseWork(name string) Work {
	kind, rest, _ := strings.Cut(name, "/")
	task, tree, _ := strings.Cut(rest, "/")
	return Work{Kind(kind), task, tree}
}

// Due lists the work that can be done now.
func (s *State) Due() []Work {
	if s.Seq == 0 || s.Status() != contracts.Running || s.halt != nil || s.Job(Work{Kind: Baseline}).stop != nil {
		return nil
	}
	return slices.DeleteFunc(s.wanted(), func(w Work) bool {
		return s.Job(w).stop != nil || s.awaitsBase(w)
	})
}

// IsDue reports whether w can be done now.
func (s *State) IsDue(w Work) bool { return slices.Contains(s.Due(), w) }

// wanted lists the next step of everything unfinished, including steps that were given up.
func (s *State) wanted() []Work {
	if s.Digest == "" && s.baseFirst && s.Baseline == nil && Planned(s.Spec) {
		return []Work{{Kind: Baseline}, {Kind: Plan}}
	}
	if s.Digest == "" {
		return []Work{{Kind: Plan}}
	}
	if s.AwaitsPlan() {
		return nil
	}
	var work []Work
	if s.Baseline == nil {
		work = append(work, Work{Kind: Baseline})
	}
	var busy []Task
	for _, t := range s.Tasks {
		if t.Start.Commit == "" || t.Accepted || t.Retry != "" {
			continue
		}
		if t.Claim == nil && t.unwatched() {
			work = append(work, Work{Kind: Watch, Task: t.ID})
		}
		if s.mayReplan(t) {
			work = append(work, Work{Kind: Replan, Task: t.ID})
		}
		if w := s.next(t); s.Job(w).stop != nil {
			work = append(work, w)
		} else if len(busy) < s.Spec.Parallel {
			work, busy = append(work, w), append(busy, t)
		}
	}
	for _, t := range s.startable(busy, s.Spec.Parallel-len(busy)) {
		work = append(work, Work{Kind: Implement, Task: t.ID})
	}
	if s.allAccepted() {
		gate := s.Gate("")
		if j := s.Judge(gate); j.Next != "" {
			work = append(work, Work{Kind: j.Next, Tree: gate.To.Tree})
		} else if j.Result == contracts.Refuse && s.Spec.Models.Implementer != nil {
			work = append(work, Work{Kind: Repair, Tree: gate.To.Tree})
		}
	}
	return work
}

// next returns the next step of a task that is under way.
func (s *State) next(t Task) Work {
	if t.Claim == nil {
		return Work{Kind: Implement, Task: t.ID}
	}
	switch j := s.Judge(s.Gate(t.ID)); {
	case j.Next == Screen && t.unwatched():
		return Work{Kind: Watch, Task: t.ID}
	case j.Next != "":
		return Work{j.Next, t.ID, t.Claim.Snapshot.Tree}
	case j.Result == contracts.Refuse:
		return Work{Kind: Implement, Task: t.ID}
	}
	return Work{Merge, t.ID, t.Claim.Snapshot.Tree}
}

// unwatched reports whether a task's files have changed, or its executor has spoken, since the detector last looked.
func (t Task) unwatched() bool {
	return t.spoke > t.Watched.Entries || t.Latest.Tree != cmp.Or(t.Watched.Tree, t.Start.Tree)
}

// SaidOnTheWay reports whether an executor's reply has words that may not end up in a claim's summary. Text alone is
// a claim at once for another agent program, and in format 1.
func (s *State) SaidOnTheWay(p contracts.ModelReplied) bool {
	isClaim := len(p.Calls) == 0 && (s.Spec.Agent != nil || s.Format1())
	return p.Said != "" && !isClaim
}

func (s *State) ready(t Task) bool {
	return !slices.ContainsFunc(t.After, func(id string) bool { return !s.Task(id).Accepted })
}

func (s *State) allAccepted() bool {
	return !slices.ContainsFunc(s.Tasks, func(t Task) bool { return !t.Accepted })
}
