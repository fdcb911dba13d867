package mission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/text"
)

// Who allowed a shortfall, when no person did.
const (
	byRule   = "r1"
	byNobody = "nobody"
)

type whyNots []contracts.WhyNot

func (list *whyNots) add(kind contracts.Shortfall, by, what, why string) {
	what, why = text.Line(what, maxMessage), text.Line(why, maxMessage)
	*list = appendNew(*list, contracts.WhyNot{Kind: kind, What: what, Why: why, By: by})
}

// Honesty accounts for a mission that ends, or now stands, at a tree.
func (s *State) Honesty(result contracts.Snapshot) contracts.Honesty {
	list := whyNots{}
	gate := Gate{Scope: contracts.MissionScope, To: result}
	s.undone(&list, gate)
	s.weakened(&list, gate)
	s.waived(&list)
	s.decided(&list, gate)
	for _, w := range slices.Concat(s.fallbacks, s.edits) {
		list.add(w.Kind, w.By, w.What, w.Why)
	}
	for _, a := range s.Amendments {
		for _, change := range a.Changes {
			list.add(contracts.Overridden, a.By, contracts.AmendedContract, change)
		}
	}
	return contracts.Honesty{Claims: s.claims(), WhyNot: list}
}

// Overrides returns what operators have overridden so far.
func (s *State) Overrides() []contracts.WhyNot {
	other := func(w contracts.WhyNot) bool { return w.Kind != contracts.Overridden }
	return slices.DeleteFunc(s.Honesty(s.Head).WhyNot, other)
}

// undone lists the work and the checks that did not happen.
func (s *State) undone(list *whyNots, gate Gate) {
	for _, t := range s.Tasks {
		if !t.Accepted {
			by, why := s.whyOpen(t)
			list.add(contracts.Skipped, by, fmt.Sprintf("task %s (%s)", t.ID, text.Line(t.Goal.Preview, 100)), why)
		}
	}
	verdict, _ := s.Verdict(contracts.Verifier, gate)
	for _, c := range AllChecks(s.Contract) {
		i := slices.IndexFunc(verdict.Checks, func(r contracts.CheckResult) bool { return r.Check == c.ID })
		if i < 0 {
			const why = "the result was refused, or the mission stopped, before it ran"
			list.add(contracts.Skipped, byNobody, "check "+DescribeCheck(c), why)
		} else if n := verdict.Checks[i].Tests.Skipped; n > 0 {
			list.add(contracts.Skipped, byRule, text.Count(n, "test")+" of check "+DescribeCheck(c), "the suite skips them")
		}
	}
	if aside := s.gaps.setAside; aside != nil {
		list.add(contracts.Skipped, byRule, "the work on missing tests", aside.why)
	}
	for _, f := range s.admissions {
		if strings.HasPrefix(f.Rule, Phrase) || f.Rule == ScopeDropped {
			list.add(contracts.Deferred, byNobody, "work that the implementer spoke of leaving", f.Message)
		}
	}
}

func (s *State) canceller() string {
	if s.halt != nil && s.halt.Status == contracts.Cancelled {
		return strings.TrimPrefix(s.halt.Reason, "cancelled by ")
	}
	return byNobody
}

// weakened lists where the evidence or the isolation is less than the best.
func (s *State) weakened(list *whyNots, gate Gate) {
	for _, v := range s.Verdicts(gate) {
		for _, f := range v.Findings {
			if f.Severity == contracts.Pass && f.Rule != contracts.RuleReviewer {
				list.add(contracts.Downgraded, byRule, strings.ReplaceAll(f.Rule, "-", " "), Describe(f))
			}
		}
	}
	if s.planNote != "" {
		list.add(contracts.Downgraded, byRule, "planning", s.planNote)
	}
	for _, note := range cmp.Or(s.Baseline, &contracts.BaselineRecorded{}).Notes {
		list.add(contracts.Downgraded, byRule, "the baseline", note)
	}
	for _, i := range s.Used.Isolation {
		if i.Files == "none" {
			list.add(contracts.Downgraded, s.whoChose(i), "the sandbox", "commands ran with no isolation")
		} else if i.Network != "namespace" {
			list.add(contracts.Downgraded, byRule, "network isolation", i.Sandbox+" lets commands reach the host's loopback")
		}
	}
}

// whoChose returns who first set the mission going in a sandbox. One that no order named came with the workers.
func (s *State) whoChose(i contracts.Isolation) string {
	for _, choice := range s.choices {
		if choice.isolation == i {
			return choice.by
		}
	}
	return "the server's operator"
}

// waived lists what the submission itself let go.
func (s *State) waived(list *whyNots) {
	spec := s.Spec
	if spec.Models.Critic == nil {
		list.add(contracts.Skipped, s.By, "a model's review and probes", "the critic works by rule alone")
	}
	switch spec.Aim {
	case contracts.AimRefactor:
		list.add(contracts.Skipped, s.By, "evidence of the goal", "the change was declared a refactor")
	case contracts.AimNone:
		list.add(contracts.Skipped, s.By, "evidence of a goal", "none was given")
	case contracts.AimGoal:
	}
	if spec.Uncommitted == "left out" {
		list.add(contracts.Skipped, s.By, "uncommitted changes", "they were not included")
	}
	if spec.AdvisoryAntitrunc {
		list.add(contracts.Overridden, s.By, "anti-truncation", "--no-antitrunc-enforce made its findings advisory")
	}
	if f := spec.PlanFile; f != nil && f.Ticked+f.Optional > 0 {
		why := fmt.Sprintf("%d were already ticked, and %d are optional", f.Ticked, f.Optional)
		list.add(contracts.Skipped, s.By, text.Count(f.Ticked+f.Optional, "item")+" of "+f.Name, why)
	}
	for _, name := range spec.KnownFailures {
		list.add(contracts.Overridden, s.By, "test "+name, "known_failures lets it go on failing")
	}
	for _, name := range spec.MayChange {
		list.add(contracts.Overridden, s.By, "test "+name, "may_change lets its expectations change without review")
	}
	for _, c := range AllChecks(s.Contract) {
		if c.Advisory {
			list.add(contracts.Downgraded, s.By, "check "+DescribeCheck(c), "it is advisory, and decides nothing")
		} else if c.NoWorse {
			list.add(contracts.Downgraded, s.By, "check "+DescribeCheck(c), "it may go on failing as it did before")
		}
	}
	for _, g := range grant.List(spec.Grants) {
		switch g.Kind {
		case grant.Image: // It is r1 that pulls, so the sandbox gains nothing.
		case grant.Endpoint:
			why := "every command could reach " + g.String() + ", so runs may have swayed each other"
			list.add(contracts.Downgraded, s.By, "shared state", why)
		default:
			list.add(contracts.Downgraded, s.By, "the sandbox", "it was given "+g.String())
		}
	}
	if FromProse(spec) && s.Digest != "" && !spec.ConfirmPlan {
		why := "a model drew its items from " + spec.PlanFile.Name + ", and nobody confirmed them"
		list.add(contracts.Skipped, s.By, "approval of the plan", why)
	}
	if f := spec.Fork; f != nil {
		why := "they were taken over from mission " + f.Mission + ", which holds their cost and claims"
		list.add(contracts.Skipped, s.By, "the first "+text.Count(f.Step, "step"), why)
		if f.Hint != "" {
			s.passedOn(list, s.By, "it was given the hint: ", f.Hint)
		}
		for _, o := range f.Overrides {
			list.add(o.Kind, o.By, o.What, o.Why)
		}
	}
}

// decided lists what operators changed after the submission.
func (s *State) decided(list *whyNots, gate Gate) {
	budget := Grow(s.Spec.Budget, s.Spec.Growth, len(s.Plan.Tasks))
	for _, e := range s.Decisions {
		switch payload, _ := e.Payload(); p := payload.(type) {
		case contracts.MissionResumed:
			if p.Budget != budget && p.Budget != s.Spec.Budget {
				list.add(contracts.Overridden, p.By, "the budget", describeBudget(budget)+" became "+describeBudget(p.Budget))
			}
			budget = p.Budget
			if p.Answer != "" {
				s.passedOn(list, p.By, "it was told: ", p.Answer)
			}
		case contracts.AgentSteered:
			s.passedOn(list, p.By, "it was told: ", p.Text)
		case contracts.SkillsChanged:
			list.add(contracts.Overridden, p.By, "the skills", "they were edited during the mission")
		case contracts.ReviewDecided:
			if p.Approved && p.Tree == gate.To.Tree {
				verdicts := slices.DeleteFunc(s.Proof(p.Tree), func(e contracts.Event) bool {
					decision, _ := e.Payload()
					review, _ := decision.(contracts.ReviewDecided)
					return review.Tree != ""
				})
				_, doubts := Done(s.ID, s.Contract, p.Tree, verdicts)
				for _, doubt := range doubts {
					list.add(contracts.Overridden, p.By, doubt, cmp.Or(p.Reason, "approved, with no reason given"))
				}
			}
		}
	}
}

func describeBudget(b contracts.Budget) string {
	return fmt.Sprintf("%s, %s and %.4g minutes", text.Dollars(b.USD), text.Count(b.Turns, "turn"), b.Minutes)
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
