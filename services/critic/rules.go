package critic

import (
	"context"
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
)

// A rule reads a change, and returns what it has to say about it.
type rule func(context.Context, *change) ([]contracts.Finding, error)

// rules are applied in this order, before any model is asked.
var rules = []rule{
	guardedPaths,
	unlistedSubmodules,
	addedLines,
	wholeSources,
	dependencies,
	probes,
	openRejections,
	filters,
	lostSource,
}

func byRule(ctx context.Context, c *change) (all []contracts.Finding, err error) {
	for _, rule := range rules {
		findings, err := rule(ctx, c)
		if err != nil {
			return nil, err
		}
		all = append(all, findings...)
	}
	return all, nil
}

func finding(rule string, severity contracts.Result, file string, line int, message string) contracts.Finding {
	return contracts.Finding{Rule: rule, Severity: severity, File: file, Line: line, Message: message}
}

func openRejections(_ context.Context, c *change) ([]contracts.Finding, error) {
	return c.state.OpenRejections(c.gate), nil
}

func lostSource(_ context.Context, c *change) ([]contracts.Finding, error) {
	return c.state.LostSource(c.gate), nil
}

// probes makes sure that a person sees a failing probe unless the critic refuses the change.
func probes(_ context.Context, c *change) (findings []contracts.Finding, _ error) {
	s := c.state
	if s.Probes == nil || c.gate.Scope != contracts.MissionScope {
		return nil, nil
	}
	for _, failed := range s.Probed[c.gate.To.Tree].Failed {
		const format = "independent probe %d fails, so either it or the change is wrong; r1 hidden %s shows it"
		message := fmt.Sprintf(format, 1+slices.Index(s.Probes.Probes, failed.Probe), s.ID)
		f := finding(contracts.RuleProbeFailed, contracts.Review, "", 0, message)
		f.Evidence = []contracts.Digest{failed.Probe, failed.Output}
		findings = append(findings, f)
	}
	if s.Probes.Note != "" {
		findings = append(findings, finding(contracts.RuleNoProbes, contracts.Pass, "", 0, s.Probes.Note))
	}
	return findings, nil
}
