package rules

import (
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
)

// VersionsChanged asks a person about a change that pins another version of a toolchain. A mission has one version for
// every run, so its checks cannot show what the move breaks.
func VersionsChanged(before, after []contracts.Versions) (findings []Finding) {
	for _, now := range after {
		isSame := func(was contracts.Versions) bool { return was.Tool == now.Tool && slices.Equal(was.Any, now.Any) }
		if !slices.ContainsFunc(before, isSame) {
			const message = "the change moves to %s %s; the checks ran on one version, both before and after it"
			f := Review(contracts.RuleVersionChanged, message, now.Tool, strings.Join(now.Any, " or "))
			findings = append(findings, f.In(now.From))
		}
	}
	return findings
}
