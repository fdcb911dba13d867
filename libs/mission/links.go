package mission

import (
	"strings"

	"github.com/r1/r1/contracts"
)

// Links works out how each event of a mission relates to earlier ones. The zero Links is ready.
type Links struct {
	// latest holds the address of the last event of each type, of each type for each task, and of each piece of work.
	latest map[string]contracts.Digest
	// about holds the verdicts and other findings on each tree.
	about map[string][]contracts.Digest
}

// maxEvidence keeps an event small. The latest are kept.
const maxEvidence = 50

func (l *Links) last(p contracts.Payload, task string) contracts.Digest {
	return l.latest[p.EventType()+"/"+task]
}

// For returns the links of the event that comes next.
func (l *Links) For(s *State, e contracts.Event, payload contracts.Payload) (links contracts.Entry) {
	w := ParseWork(e.Work)
	links.Cause = l.cause(w, payload)
	tree := ""
	switch p := payload.(type) {
	case contracts.WorkStarted, contracts.TaskClaimed, contracts.StepsWatched:
		links.Supersedes = l.latest[e.Type+"/"+e.Work]
	case contracts.SkillsChanged:
		links.Supersedes = l.last(p, "")
	case contracts.MissionResumed, contracts.MissionCancelled:
		links.Supersedes = l.latest["halt"]
	case contracts.ReviewDecided:
		tree = p.Tree
	case contracts.MissionSealed:
		links.Supersedes, tree = l.last(p, ""), p.Result.Tree
	case contracts.Verdict, contracts.TaskAccepted, contracts.TaskOpened:
		tree = w.Tree
	case contracts.ClaimRefused:
		tree = s.Task(w.Task).Latest.Tree
	}
	var evidence []string
	for _, d := range l.about[tree][max(0, len(l.about[tree])-maxEvidence):] {
		evidence = append(evidence, string(d))
	}
	links.Evidence = strings.Join(evidence, " ")
	return links
}

// cause is the previous event of the same work, or else the event that called for the work.
func (l *Links) cause(w Work, payload contracts.Payload) contracts.Digest {
	_, starts := payload.(contracts.WorkStarted)
	claim := l.last(contracts.TaskClaimed{}, w.Task)
	switch payload.(type) {
	case contracts.MissionSealed:
		return l.latest["any"]
	case contracts.ReviewDecided:
		return l.latest["halt"]
	case contracts.ClaimRefused:
		return claim
	}
	switch {
	case w.Kind == "":
		return "" // A person's own decision.
	case w.Kind.Leased() && !starts:
		return l.latest[w.String()]
	case w.Kind == Watch:
		return l.latest[Work{Kind: Implement, Task: w.Task}.String()]
	case claim != "":
		return claim
	}
	return l.latest["advance"]
}

// Note takes account of an event, which is stored under an address.
func (l *Links) Note(e contracts.Event, payload contracts.Payload, address contracts.Digest) {
	if l.latest == nil {
		l.latest, l.about = map[string]contracts.Digest{}, map[string][]contracts.Digest{}
	}
	w := ParseWork(e.Work)
	keys, tree := []string{"any", e.Work, e.Type + "/" + e.Work, e.Type + "/" + w.Task}, ""
	switch p := payload.(type) {
	case contracts.MissionSubmitted, contracts.PlanFrozen, contracts.PlanEdited, contracts.PlanRevised,
		contracts.TaskAccepted, contracts.TaskOpened:
		keys = append(keys, "advance")
	case contracts.MissionPaused, contracts.MissionSealed:
		keys = append(keys, "halt")
	case contracts.MissionResumed:
		delete(l.latest, "halt")
		if p.Amendment != nil {
			keys = append(keys, "advance")
			clear(l.about) // It was found under another contract.
		}
	case contracts.Verdict, contracts.ClaimScreened, contracts.RuleFired, contracts.ProbesRun:
		tree = w.Tree
	case contracts.CheckFinished:
		tree = p.Tree
	case contracts.ReviewDecided:
		tree = p.Tree
	}
	for _, key := range keys {
		l.latest[key] = address
	}
	if tree != "" {
		l.about[tree] = append(l.about[tree], address)
	}
}
