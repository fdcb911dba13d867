package critic

import (
	"fmt"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/deps"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/agent"
)

// aboutDependencies notes what a change adds, and has a person look at new install scripts and sources.
func aboutDependencies(changes []deps.Change) (findings []contracts.Finding) {
	for _, c := range changes {
		note := contracts.Finding{Rule: contracts.RuleNewDependency, Severity: contracts.Pass, File: c.File, Message: "adds " + text.Some(c.Added, 20)}
		if c.Locked {
			note.Message = fmt.Sprintf("locks %s: %s", text.Count(len(c.Added), "new package"), text.Some(c.Added, 8))
		}
		if c.Added != nil {
			findings = append(findings, note)
		}
		for _, risk := range c.Risks {
			findings = append(findings, contracts.Finding{Rule: contracts.RuleSupplyChain, Severity: contracts.Review, File: c.File, Message: risk})
		}
	}
	return findings
}

// dependencyList shows a reviewer every new dependency, in about limit bytes for each lock file.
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
