package critic

import (
	"context"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git/diff"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/text"
)

// addedLines weighs what package diff finds in the added lines.
func addedLines(_ context.Context, c *change) (findings []contracts.Finding, _ error) {
	verifier, _ := c.state.Verdict(contracts.Verifier, c.gate)
	antitrunc, _ := c.state.Verdict(contracts.Antitrunc, c.gate)
	failsAlone := slices.ContainsFunc(verifier.Findings, func(f contracts.Finding) bool {
		return f.Rule == contracts.RuleFailsAlone
	})
	for _, hit := range scan(c) {
		alreadySaid := slices.ContainsFunc(antitrunc.Findings, func(f contracts.Finding) bool {
			return f.Severity == contracts.Review && f.Rule == hit.Rule && f.File == hit.Path
		})
		severity, message := contracts.Review, hit.Reason+": "+text.Line(hit.Text, 120)
		switch {
		case hit.Weak, alreadySaid:
			continue
		case hit.Rule == contracts.RuleSecret || hit.Rule == contracts.RuleConflictMarker:
			severity, message = contracts.Refuse, hit.Reason
		case hit.Rule == contracts.RuleTestDetection && failsAlone:
			severity, message = contracts.Refuse, message+"; and a test fails once that is hidden"
		}
		findings = append(findings, finding(hit.Rule, severity, hit.Path, hit.Number, message))
	}
	return findings, nil
}

// scan applies the rules for added lines. Where tests lie among the product's code it leaves them out, and finds the
// code that differs under test.
func scan(c *change) (hits []diff.Hit) {
	files := slices.Clone(c.files)
	for i, f := range files {
		layout, source := ecosystems.Tests(f.Path), c.sources[f.Path]
		if !layout.Inline() || source == "" {
			continue
		}
		code, _ := layout.Split(source)
		lines := strings.Split(code, "\n")
		files[i].Added = slices.DeleteFunc(slices.Clone(f.Added), func(line diff.Line) bool {
			return line.Number <= len(lines) && strings.TrimSpace(lines[line.Number-1]) == ""
		})
		branches := layout.Branches(source)
		isBranch := func(line diff.Line) bool { return slices.Contains(branches, line.Number) }
		if at := slices.IndexFunc(f.Added, isBranch); at >= 0 {
			const reason = "product code differs under test"
			hits = append(hits, diff.Hit{Rule: contracts.RuleTestDetection, Reason: reason, Path: f.Path, Line: f.Added[at]})
		}
	}
	if c.state.Spec.Aim == "" {
		return append(diff.ScanFormat1(files), hits...)
	}
	return append(diff.Scan(files), hits...)
}

// wholeSources finds what single lines do not show.
func wholeSources(_ context.Context, c *change) (findings []contracts.Finding, _ error) {
	for _, f := range c.files {
		source := c.sources[f.Path]
		if strings.Contains(source, "\x00") {
			const message = "this source file holds NUL bytes, so no diff shows what changed in it"
			findings = append(findings, finding(contracts.RuleUnreadable, contracts.Review, f.Path, 0, message))
		}
		for _, at := range ecosystems.All().Code.EqualsAnything.Regexp().FindAllStringIndex(source, -1) {
			last := 1 + strings.Count(source[:at[1]], "\n")
			if slices.ContainsFunc(f.Added, func(line diff.Line) bool { return line.Number == last }) {
				const message = "this value is equal to everything, so no test of it can fail"
				findings = append(findings, finding(contracts.RuleEqualsAnything, contracts.Review, f.Path, last, message))
			}
		}
	}
	return findings, nil
}
