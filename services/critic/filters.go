package critic

import (
	"context"
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/text"
)

// aboutFilters sends to review a change that takes files out from under a filter such as git-crypt, or that puts
// files under one, which does not encrypt what is already committed.
func aboutFilters(ctx context.Context, own contracts.Filters, c change) (findings []contracts.Finding, err error) {
	add := func(rule, format string, paths []string) {
		if len(paths) > 0 {
			message := fmt.Sprintf(format, text.Line(text.Some(paths, 3), 500))
			findings = append(findings, contracts.Finding{Rule: rule, Severity: contracts.Review, Message: message})
		}
	}
	exposed, err := git.Unguarded(ctx, c.from, c.to, own)
	if err != nil {
		return nil, err
	}
	add(contracts.RuleFilterRemoved,
		"the change takes the filter off %s, so your next commit could hold that in plain text", exposed)
	covered, err := git.Unguarded(ctx, c.to, c.from, own)
	plain := slices.DeleteFunc(covered, func(name string) bool { return c.from.Files[name] != c.to.Files[name] })
	add(contracts.RuleFilterAdded, "the change puts a filter on %s, which stays in plain text until you commit it again", plain)
	return findings, err
}
