package critic

import (
	"context"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/internal/git"
	"github.com/r1/r1/internal/text"
)

// aboutFilters sends to review a change that takes files out from under a filter such as git-crypt.
func aboutFilters(ctx context.Context, own contracts.Filters, c change) ([]contracts.Finding, error) {
	exposed, err := git.Unguarded(ctx, c.from, c.to, own)
	if err != nil || len(exposed) == 0 {
		return nil, err
	}
	message := "the change takes the filter off " + text.Line(text.Some(exposed, 3), 500) +
		", so your next commit could hold that in plain text"
	return []contracts.Finding{{Rule: "filter-removed", Severity: contracts.Review, Message: message}}, nil
}
