package critic

import (
	"context"
	"fmt"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/deps"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/agent"
)

// dependencies notes what a change adds, and has a person look at new install scripts and sources.
func dependencies(_ context.Context, c *change) (findings []contracts.Finding, _ error) {
	for _, manifest := range c.needs {
		note := "adds " + text.Some(manifest.Added, 20)
		if manifest.Locked {
			note = fmt.Sprintf("locks %s: %s", text.Count(len(manifest.Added), "new package"), text.Some(manifest.Added, 8))
		}
		if manifest.Added != nil {
			findings = append(findings, finding(contracts.RuleNewDependency, contracts.Pass, manifest.File, 0, note))
		}
		for _, risk := range manifest.Risks {
			findings = append(findings, finding(contracts.RuleSupplyChain, contracts.Review, manifest.File, 0, risk))
		}
	}
	return findings, nil
}

// dependencyList shows a critic every new dependency, in about limit bytes for each lock file.
func dependencyList(changes []deps.Change, limit int) string {
	var lines []string
	for _, c := range changes {
		if all := strings.Join(c.Added, ", "); c.Locked && all != "" {
			lines = append(lines, c.File+", with indirect ones: "+text.Ends(all, limit))
		} else if all != "" {
			lines = append(lines, c.File+": "+all)
		}
	}
	return agent.Section("New dependencies", agent.Bullets(lines))
}
