package mission

import (
	"slices"

	"github.com/r1/r1/contracts"
)

// Gate is a tree that awaits judgment, and what it is judged against.
type Gate struct {
	Scope contracts.Scope
	// Task is nil for the merged tree of a mission.
	Task     *Task
	From, To contracts.Snapshot
}

// Gate returns the gate for a task's claim, or for the mission's head if task is empty.
func (s *State) Gate(task string) Gate {
	t := s.Task(task)
	switch {
	case t == nil:
		return Gate{Scope: contracts.MissionScope, From: s.Spec.Base, To: s.Head}
	case t.Whole:
		return Gate{contracts.MissionScope, t, s.Spec.Base, t.Latest}
	}
	return Gate{contracts.TaskScope, t, t.Start, t.Latest}
}

// scopeTask returns the task that the gate's verdicts name.
func (g Gate) scopeTask() string {
	if g.Scope == contracts.TaskScope {
		return g.Task.ID
	}
	return ""
}

// Checks returns the checks that must pass at a gate, and those that must only not regress.
func (s *State) Checks(g Gate) (must, keep []contracts.Check) {
	if g.Scope == contracts.MissionScope {
		must = AllChecks(s.Contract)
	} else {
		must, keep = g.Task.Checks, Visible(slices.Concat(s.Spec.Checks, s.Plan.Checks))
	}
	for _, c := range Visible(must) {
		if c.NoWorse {
			keep = append(keep, c)
		}
	}
	return slices.DeleteFunc(slices.Clone(must), func(c contracts.Check) bool { return slices.Contains(keep, c) }), keep
}

// MustPass reports whether a check must pass at the end, however it did at base.
func MustPass(c contracts.Check) bool {
	return !c.Advisory && !c.NoWorse && c.Kind != contracts.LintCheck
}

// Visible leaves out the hidden checks.
func Visible(checks []contracts.Check) []contracts.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c contracts.Check) bool { return c.Kind == contracts.HiddenCheck })
}

// AllChecks returns every check of a contract, the tasks' own included.
func AllChecks(c contracts.Contract) []contracts.Check {
	checks := slices.Concat(c.Spec.Checks, c.Plan.Checks)
	for _, t := range c.Plan.Tasks {
		checks = append(checks, t.Checks...)
	}
	return checks
}

// NewVerdict returns the verdict that a list of findings amounts to at a gate.
func (s *State) NewVerdict(g Gate, findings []contracts.Finding) contracts.Verdict {
	return contracts.Verdict{
		Scope: g.Scope, Task: g.scopeTask(), Contract: s.Digest, Base: g.From.Commit, Tree: g.To.Tree,
		Result: worst(findings), Findings: shorten(findings),
	}
}

// Verdict returns the verdict that stands for a role at a gate.
func (s *State) Verdict(role contracts.Role, g Gate) (Signed, bool) {
	v, ok := s.verdicts[verdictKey{role, g.scopeTask(), g.To.Tree}]
	return v, ok
}

// Verdicts returns the verdicts given so far at a gate.
func (s *State) Verdicts(g Gate) (all []Signed) {
	for _, role := range Judges {
		if v, ok := s.Verdict(role, g); ok {
			all = append(all, v)
		}
	}
	return all
}

// Judgment is how far a gate has got.
type Judgment struct {
	// Next is the work that the gate waits for. When it is empty, Result is final.
	Next     Kind
	Result   contracts.Result
	Findings []contracts.Finding
	// Challenge is true when the claim is sent back only for signs that no check confirms.
	Challenge bool
	// Gaps is true when the work is sent back only for missing tests. Findings then lists those gaps, whose verdict
	// is still one of review.
	Gaps bool
	// Interrupted is true when the work is sent back only because an operator has spoken since it was done.
	Interrupted bool
}

// Judge takes a tree through the gate's stages. The critic costs money, so it
// sees only a tree that nothing else has refused, and whose gaps the executor has had its chance to close.
func (s *State) Judge(g Gate) Judgment {
	var phrases, findings []contracts.Finding
	if g.Task != nil && g.Task.Claim != nil {
		if g.Task.Claim.Screened == nil {
			return Judgment{Next: Screen}
		}
		harmless := func(f contracts.Finding) bool { return f.Severity != contracts.Refuse }
		phrases = slices.DeleteFunc(slices.Clone(g.Task.Claim.Screened.Findings), harmless)
	}
	if d, ok := s.reviews[g.To.Tree]; ok && !d.Approved {
		findings = append(findings, rejection(d))
	}
	for _, stage := range []Kind{Verify, Account} {
		v, ok := s.Verdict(stage.Role(), g)
		if !ok {
			return Judgment{Next: stage}
		}
		findings = append(findings, v.Findings...)
	}

	// The critic costs money, so whatever else sends the work back comes before it.
	_, probed := s.Probed[g.To.Tree]
	switch {
	case worst(findings) == contracts.Refuse:
		return Judgment{Result: contracts.Refuse, Findings: append(findings, phrases...)}
	case s.interrupted(g):
		return Judgment{Result: contracts.Refuse, Interrupted: true}
	case len(phrases) > 0 && !g.Task.Challenged:
		return Judgment{Result: contracts.Refuse, Findings: phrases, Challenge: true}
	case s.handsBackGaps(g):
		return Judgment{Result: contracts.Refuse, Findings: Gaps(findings), Gaps: true}
	case !probed && g.Scope == contracts.MissionScope && s.Spec.Models.Critic != nil:
		return Judgment{Next: Probe}
	}

	v, ok := s.Verdict(contracts.Critic, g)
	if !ok {
		return Judgment{Next: Critique}
	}
	findings = append(findings, v.Findings...)
	return Judgment{Result: worst(findings), Findings: findings}
}
