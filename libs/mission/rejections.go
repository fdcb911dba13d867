package mission

import (
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
)

// RejectionOpen is the rule of the finding that sends later work back to the person who rejected a result.
const RejectionOpen = "rejection-open"

// rejected is a result that a person turned down, with the checks that it had been held to.
type rejected struct {
	contracts.ReviewDecided
	checks []contracts.Check
}

func rejection(d contracts.ReviewDecided) contracts.Finding {
	message := strings.TrimSuffix("rejected by "+d.By+": "+d.Reason, ": ")
	return contracts.Finding{Rule: contracts.RuleOperator, Severity: contracts.Refuse, Message: message}
}

// noteDecision keeps a rejection, and passes on the reason for any decision that work may follow.
func (s *State) noteDecision(d contracts.ReviewDecided) {
	said := contracts.AgentSteered{By: d.By, Text: d.Reason}
	switch {
	case d.Tree != "" && d.Approved:
		return
	case d.Tree != "":
		s.rejections = append(s.rejections, rejected{d, AllChecks(s.Contract)})
		said.Text = "An earlier result was " + rejection(d).Message
	case !d.Approved:
		said.Text = "An earlier plan was " + rejection(d).Message
	}
	if d.Reason != "" {
		s.say(said)
	}
}

// Rejections returns the decisions by which a person turned down a result.
func (s *State) Rejections() (all []contracts.ReviewDecided) {
	for _, r := range s.rejections {
		all = append(all, r.ReviewDecided)
	}
	return all
}

// OpenRejections returns a finding for each rejection that nothing shows to be met at a gate. Only a person can read a
// reason, and a model's word that it is met grants nothing.
func (s *State) OpenRejections(g Gate) (findings []contracts.Finding) {
	if s.Format1() || g.Scope != contracts.MissionScope {
		return nil
	}
	for _, r := range s.rejections {
		if !s.shownMet(r, g) {
			message := "no check shows that this work answers why an earlier result was " + rejection(r.ReviewDecided).Message
			findings = append(findings, contracts.Finding{Rule: RejectionOpen, Severity: contracts.Review, Message: message})
		}
	}
	return findings
}

// shownMet reports whether the operator has since added a check that fails on the rejected tree and passes at the gate.
func (s *State) shownMet(r rejected, g Gate) bool {
	verdict, _ := s.Verdict(contracts.Verifier, g)
	return slices.ContainsFunc(AllChecks(s.Contract), func(c contracts.Check) bool {
		if c.Origin != contracts.FromUser || !showsGoal(c, false) || slices.Contains(r.checks, c) {
			return false
		}
		then, ran := s.Evidence(c.ID, r.Tree)
		passes := func(now contracts.CheckResult) bool { return now.Check == c.ID && now.Passed }
		return ran && !then.Passed && slices.ContainsFunc(verdict.Checks, passes)
	})
}
