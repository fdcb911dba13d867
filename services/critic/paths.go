package critic

import (
	"context"
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/text"
)

// guardedPaths refuses a change to a protected path, and questions one to the settings of the gate.
func guardedPaths(_ context.Context, c *change) (findings []contracts.Finding, _ error) {
	spec := c.state.Spec
	for _, p := range git.Changed(c.from.Files, c.to.Files) {
		setsGate := missionfile.NamesDefaults(p) || p == "acceptance.yaml" || p == ".deadreckon/acceptance.yaml"
		if mission.Covers(spec.Protected, p) {
			const message = "this path is protected; undo the change to it"
			findings = append(findings, finding(contracts.RuleProtectedPath, contracts.Refuse, p, 0, message))
		} else if setsGate && !mission.Covers(spec.MayChange, p) {
			const message = "this changes how later work will be judged"
			findings = append(findings, finding(contracts.RuleGateSettings, contracts.Review, p, 0, message))
		}
	}
	return findings, nil
}

// unlistedSubmodules refuses a change that keeps a submodule, but strikes it from .gitmodules.
func unlistedSubmodules(ctx context.Context, c *change) (findings []contracts.Finding, _ error) {
	if c.from.Files[git.Modules] == c.to.Files[git.Modules] {
		return nil, nil
	}
	before, _ := c.from.Read(ctx, git.Modules) // Either may be missing.
	after, _ := c.to.Read(ctx, git.Modules)
	for _, p := range c.to.Paths() {
		if c.to.Files[p].Mode == git.Gitlink && git.Lists(before, p) && !git.Lists(after, p) {
			const message = "this is still a submodule, but .gitmodules no longer lists it, so a clone would lack its files"
			findings = append(findings, finding(contracts.RuleSubmoduleUnlisted, contracts.Refuse, p, 0, message))
		}
	}
	return findings, nil
}

// filters questions a change that takes files out from under a filter such as git-crypt, or that puts files under one,
// which does not encrypt what is already committed.
func filters(ctx context.Context, c *change) (findings []contracts.Finding, err error) {
	add := func(rule, format string, paths []string) {
		if len(paths) > 0 {
			message := fmt.Sprintf(format, text.Line(text.Some(paths, 3), 500))
			findings = append(findings, finding(rule, contracts.Review, "", 0, message))
		}
	}
	exposed, err := git.Unguarded(ctx, c.from, c.to, c.state.Spec.Filters)
	if err != nil {
		return nil, err
	}
	add(contracts.RuleFilterRemoved,
		"the change takes the filter off %s, so your next commit could hold that in plain text", exposed)
	covered, err := git.Unguarded(ctx, c.to, c.from, c.state.Spec.Filters)
	unchanged := slices.DeleteFunc(covered, func(name string) bool { return c.from.Files[name] != c.to.Files[name] })
	add(contracts.RuleFilterAdded,
		"the change puts a filter on %s, which stays in plain text until you commit it again", unchanged)
	return findings, err
}
