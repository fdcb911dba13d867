package mission

import (
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/canonical"
)

// Judges are the roles whose verdicts make a mission done.
var Judges = []contracts.Role{contracts.Verifier, contracts.Antitrunc, contracts.Critic}

// contractDigest returns the digest of a contract's RFC 8785 form.
func contractDigest(c contracts.Contract) contracts.Digest {
	data, _ := canonical.Marshal(c) // A contract that was decoded from JSON encodes again.
	return contracts.DigestOf(data)
}

// Done is the rule for done. It returns verified only if each judge has a
// mission-scope verdict on this mission, contract and tree that is a pass, or a
// review that an operator approved. The caller has checked the events' signatures.
func Done(id string, c contracts.Contract, tree string, events []contracts.Event) (contracts.Status, []string) {
	digest := contractDigest(c)
	verdicts := map[contracts.Role]contracts.Verdict{}
	approved, planApproved := false, false
	for _, e := range events {
		if e.Mission != id {
			continue
		}
		payload, _ := e.Payload() // What cannot be read grants nothing.
		switch p := payload.(type) {
		case contracts.Verdict:
			_, seen := verdicts[e.Role()]
			onThis := p.Contract == digest && p.Base == c.Spec.Base.Commit && p.Tree == tree
			if !seen && p.Scope == contracts.MissionScope && onThis {
				verdicts[e.Role()] = p
			}
		case contracts.ReviewDecided:
			if e.Role() != contracts.Operator || p.Contract != digest {
				continue
			}
			planApproved = planApproved || p.Approved && p.Tree == ""
			if p.Tree != tree {
				continue
			}
			approved = p.Approved
			if !approved {
				return contracts.Rejected, []string{rejection(p).Message}
			}
		}
	}
	return decide(c, verdicts, approved, planApproved)
}

func decide(
	c contracts.Contract, verdicts map[contracts.Role]contracts.Verdict, approved, planApproved bool,
) (contracts.Status, []string) {
	var refusals, missing, doubts []string
	for _, role := range Judges {
		switch v, ok := verdicts[role]; {
		case !ok:
			missing = append(missing, fmt.Sprintf("the %s has given no verdict on this tree", role))
		case v.Result == contracts.Review:
			doubts = append(doubts, explain(role, v)...)
		case v.Result != contracts.Pass:
			refusals = append(refusals, explain(role, v)...)
		}
	}
	if !slices.ContainsFunc(AllChecks(c), func(c contracts.Check) bool { return showsGoal(c, planApproved) }) {
		doubts = append(doubts, noCheckReason(c.Spec))
	}
	switch {
	case refusals != nil:
		return contracts.Rejected, refusals
	case missing != nil:
		return contracts.Rejected, missing
	case doubts != nil && !approved:
		return contracts.NeedsReview, doubts
	}
	return contracts.Verified, nil
}

func noCheckReason(spec contracts.Spec) string {
	if spec.Aim == "" { // The seals of format 1 hold these words, and must still be admitted.
		return "no check was given or detected, so nothing but a model's word shows that the goal is met"
	}
	return "no check was given or detected, so nothing shows that the change works"
}

func explain(role contracts.Role, v contracts.Verdict) []string {
	if why := reasons(v.Findings, v.Result); why != nil {
		return why
	}
	return []string{fmt.Sprintf("the %s's verdict is %s", role, v.Result)}
}

// showsGoal reports whether a check is the operator's measure of the goal.
func showsGoal(c contracts.Check, planApproved bool) bool {
	approved := c.Origin == contracts.FromPlanner && planApproved
	return (c.Origin == contracts.FromUser || c.Origin == contracts.FromR1 || approved) && MustPass(c)
}
