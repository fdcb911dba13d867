package envelope

import (
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
)

// Policy is what a reader demands of a receipt beyond its being authentic. A zero field demands nothing.
type Policy struct {
	// Repository is the remote as HOST/PATH, or the folder's name.
	Repository string
	// Base is a commit's ID, or its start.
	Base string
	// Checks must each have decided the result, and passed. Setup lists the only setup commands allowed.
	Checks, Setup []string
	// Images lists the only images allowed, each with its digest or for any. An image can do all that setup can, so a
	// policy that limits Setup allows only these.
	Images []string
	// Sandbox, Network and KeyCustody list the values allowed.
	Sandbox, Network, KeyCustody  []string
	NoOverrides, FailingToPassing bool
	// GoalShown, AllLinesRun and Examined demand evidence, for which an operator's approval does not stand in.
	GoalShown, AllLinesRun, Examined bool
}

// Unmet lists the demands that a receipt does not meet.
func (p Policy) Unmet(r Receipt) (unmet []string) {
	demand := func(met bool, format string, args ...any) {
		if message := fmt.Sprintf(format, args...); !met && !slices.Contains(unmet, message) {
			unmet = append(unmet, message)
		}
	}
	among := func(what, value string, allowed []string) {
		demand(allowed == nil || slices.Contains(allowed, value),
			"%s %q is not among those allowed: %s", what, value, strings.Join(allowed, ", "))
	}
	said, results := r.Predicate, r.Verdict(contracts.Verifier).Checks
	spec := said.Contract.Spec
	demand(slices.Contains([]string{"", spec.Repository, spec.Remote}, p.Repository),
		"the repository is %s, and not %s", strings.TrimSpace(spec.Repository+" "+spec.Remote), p.Repository)
	demand(strings.HasPrefix(spec.Base.Commit, p.Base), "the base is %s, and not %s", spec.Base.Commit, p.Base)
	deciding := decidingChecks(said.Contract, results)
	for _, f := range r.Verdict(contracts.Verifier).Findings {
		demand(p.Setup == nil || f.Rule != contracts.RuleSetupReplaced, "another setup ran than the contract names")
	}
	for _, check := range p.Checks {
		demand(deciding[check].Passed, "the check `%s` is not among those that passed", check)
	}
	for _, command := range slices.Concat(spec.Setup.Commands, r.Predicate.Contract.Plan.Setup) {
		among("the setup command", command, p.Setup)
	}
	demand(p.allowsImage(spec.Image), "the image %q is not among those that the policy lists under images", spec.Image)
	for _, i := range said.Isolation {
		among("the sandbox", i.Sandbox, p.Sandbox)
		among("the network isolation", i.Network, p.Network)
	}
	among("the key custody", said.KeyCustody, p.KeyCustody)
	for _, entry := range said.Honesty.WhyNot {
		demand(!p.NoOverrides || entry.Kind != contracts.Overridden, "%s overrode %s: %s", entry.By, entry.What, entry.Why)
	}
	fixed := false
	for check, result := range deciding {
		fixed = fixed || result.FixedCount > 0 && (len(p.Checks) == 0 || slices.Contains(p.Checks, check))
	}
	demand(!p.FailingToPassing || fixed, "no test went from failing to passing")
	return append(unmet, p.unproven(said.RestsOn)...)
}

func (p Policy) allowsImage(pinned string) bool {
	if pinned == "" || p.Images == nil && p.Setup == nil {
		return true
	}
	named, _, _ := strings.Cut(pinned, "@")
	return slices.Contains(p.Images, pinned) || slices.Contains(p.Images, named)
}

// unproven lists the demands for evidence that a receipt's proof does not meet.
func (p Policy) unproven(proof *contracts.Proof) (unmet []string) {
	if proof == nil {
		if p.GoalShown || p.AllLinesRun || p.Examined {
			return []string{"the receipt is from a release that did not record what a result rests on"}
		}
		return nil
	}
	if p.GoalShown && proof.Goal == contracts.GoalNone {
		unmet = append(unmet, "no goal is shown, since the only claim is no regression")
	} else if p.GoalShown && proof.Goal != contracts.GoalShown {
		unmet = append(unmet, "no test shows the goal")
	}
	if p.AllLinesRun {
		unmet = append(unmet, unrun(proof.Shown)...)
	}
	if p.Examined && !proof.Examined {
		unmet = append(unmet, "the change was not examined by both probes and a model's review")
	}
	return unmet
}

func unrun(shown contracts.Shown) (unmet []string) {
	if !shown.Measured {
		unmet = append(unmet, "which statements the tests run was not measured")
	}
	if len(shown.NotRun) > 0 {
		unmet = append(unmet, "no test runs "+text.Some(mission.LineRanges(shown.NotRun), 5))
	}
	if len(shown.Unknown) > 0 {
		unmet = append(unmet, "it is not known whether a test runs "+text.Some(mission.LineRanges(shown.Unknown), 5))
	}
	return unmet
}

// decidingChecks returns the results of the checks that passed and had a say, by the names that a policy uses.
func decidingChecks(contract contracts.Contract, results []contracts.CheckResult) map[string]contracts.CheckResult {
	deciding := map[string]contracts.CheckResult{}
	for _, c := range mission.AllChecks(contract) {
		i := slices.IndexFunc(results, func(r contracts.CheckResult) bool {
			return r.Check == c.ID && r.Passed && !r.Inherited && (!c.NoWorse || r.Exit == 0 && r.Tests.Failed == 0)
		})
		if i < 0 || c.Advisory {
			continue
		}
		name := mission.DescribeCheck(c)
		if c.Kind == contracts.BuildCheck || c.Kind == contracts.LintCheck {
			// It is judged by its exit code alone, so it stands for no test.
			name = string(c.Kind) + ": " + name
		}
		deciding[name] = results[i]
	}
	return deciding
}
