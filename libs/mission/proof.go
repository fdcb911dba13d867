package mission

import (
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
)

// maxCaveats limits those of a whole mission.
const maxCaveats = 40

// RestsOn says what the evidence shows of a tree. It returns nil for a mission of format 1, which measured none of
// this. An operator's approval changes only the summary, where it is named.
func (s *State) RestsOn(tree string) *contracts.Proof {
	if s.Format1() {
		return nil
	}
	gate := Gate{Scope: contracts.MissionScope, To: contracts.Snapshot{Tree: tree}}
	verdict, _ := s.Verdict(contracts.Verifier, gate)
	proof := &contracts.Proof{
		Shown:    ShownBy(s.Spec.Aim, verdict.Verdict),
		Examined: s.probedBlindly(tree) && s.reviewedByModel(gate),
		Caveats:  s.caveats(tree),
		LeftOut:  s.leftOut(),
	}
	proof.Summary = s.summarize(gate, *proof)
	return proof
}

// ShownBy returns what the verifier's verdict shows. With no verdict, or one that measured nothing, that is nothing.
func ShownBy(aim contracts.Aim, verdict contracts.Verdict) contracts.Shown {
	shown := contracts.Shown{Goal: contracts.GoalNotShown}
	if verdict.Shown != nil {
		shown = *verdict.Shown
	}
	if aim != contracts.AimGoal {
		shown.Goal = contracts.GoalNone
	} else if shown.Goal != contracts.GoalShown {
		shown.Goal = contracts.GoalNotShown
	}
	shown.NotRun = append([]contracts.Place{}, shown.NotRun...)
	return shown
}

func (s *State) probedBlindly(tree string) bool {
	_, run := s.Probed[tree]
	return run && s.Probes != nil && len(s.Probes.Probes) > 0
}

// reviewedByModel reports whether the critic asked a model about a gate's tree, and had its whole answer.
func (s *State) reviewedByModel(g Gate) bool {
	verdict, judged := s.Verdict(contracts.Critic, g)
	if !judged || MayLackReview(verdict.Verdict) {
		return false
	}
	return slices.ContainsFunc(s.jobs[verdict.Event.Work].Thread, func(entry contracts.Payload) bool {
		_, replied := entry.(contracts.ModelReplied)
		return replied
	})
}

// MayLackReview reports whether the critic's verdict says that its model gave no answer, or was cut where it would.
func MayLackReview(critic contracts.Verdict) bool {
	return slices.ContainsFunc(critic.Findings, func(f contracts.Finding) bool {
		return f.Rule == contracts.RuleReviewerUnavailable || f.Rule == contracts.RuleMore && f.Severity != contracts.Pass
	})
}

// noteCaveats records those of a claim. A claim on the same files as the last cannot take that one's caveats back.
func (t *Task) noteCaveats(claim contracts.TaskClaimed) {
	var caveats []string
	if t.caveatsOn == claim.Snapshot.Tree {
		caveats = slices.Clone(t.Caveats)
	}
	for _, caveat := range claim.Caveats {
		caveats = appendNew(caveats, caveat)
	}
	t.Caveats, t.caveatsOn = caveats, claim.Snapshot.Tree
}

// caveats lists what the executors admitted about the work in a tree.
func (s *State) caveats(tree string) (all []string) {
	for _, t := range s.Tasks {
		if !t.Accepted && t.caveatsOn != tree || t.Retry != "" {
			continue
		}
		for _, caveat := range t.Caveats {
			if len(s.Plan.Tasks) > 1 {
				caveat = t.ID + ": " + caveat
			}
			all = appendNew(all, caveat)
		}
	}
	if more := len(all) - maxCaveats; more > 0 {
		all = append(all[:maxCaveats], fmt.Sprintf("and %d more, which are in the log", more))
	}
	return all
}
