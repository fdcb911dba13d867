package mission

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
)

// account describes a task's claim, and what the gate has made of it.
func (s *State) account(t *Task, answer string) contracts.Claim {
	gate := s.Gate(t.ID)
	c := contracts.Claim{Task: t.ID, Said: t.Claim.Summary.Preview, Tree: t.Claim.Snapshot.Tree, Answer: answer}
	c.Verified = s.verified(gate)
	j := s.Judge(gate)
	c.Reasons = reasons(j.Findings, contracts.Refuse)
	switch {
	case j.Challenge:
		c.Answer = "challenged"
	case answer == "refused" && j.Interrupted:
		c.Answer = "interrupted"
	case answer == "refused" && j.onlyGaps():
		c.Answer = HandedBack
		c.Reasons = reasons(j.Findings, contracts.Review)
	}
	return c
}

// verified says how each check came out at a gate.
func (s *State) verified(g Gate) (lines []string) {
	verdict, _ := s.Verdict(contracts.Verifier, g)
	checks := AllChecks(s.Contract)
	for _, r := range verdict.Checks {
		i := slices.IndexFunc(checks, func(c contracts.Check) bool { return c.ID == r.Check })
		if i < 0 {
			continue
		}
		outcome := " failed"
		if r.Inherited {
			outcome = " failed as before"
		} else if r.Passed {
			outcome = " passed"
		}
		line := text.Line(DescribeCheck(checks[i]), 200) + outcome
		if r.Runners != nil {
			line += fmt.Sprintf(" (%s)", r.Tests)
		}
		if r.Compared != nil {
			line += ": " + DescribeCompared(checks[i], *r.Compared)
		} else if r.Shows != "" {
			line += ", " + string(r.Shows)
		}
		lines = append(lines, line)
	}
	return lines
}

// claims lists every claim made so far. A change from elsewhere claims its goal.
func (s *State) claims() []contracts.Claim {
	all := append([]contracts.Claim{}, s.answered...)
	for i, t := range s.Tasks {
		if t.Claim != nil {
			all = append(all, s.account(&s.Tasks[i], "not judged"))
		}
	}
	if gate := s.Gate(""); s.Spec.Change != nil {
		j := s.Judge(gate)
		answers := map[contracts.Result]string{"": "not judged", contracts.Refuse: "refused"}
		all = append(all, contracts.Claim{
			Said: s.Spec.Goal.Preview, Tree: gate.To.Tree, Answer: cmp.Or(answers[j.Result], "accepted"),
			Verified: s.verified(gate), Reasons: reasons(j.Findings, contracts.Refuse),
		})
	}
	return all
}
