package steps

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/verifier/rules"
)

// baseTestsPass holds the change's code to the tests as the base had them.
func baseTestsPass(ctx context.Context, t *trial) ([]rules.Finding, error) {
	guarded, err := t.underBaseHarness(ctx)
	findings := slices.Clone(guarded.findings)
	if t.Earlier != nil {
		t.Earlier.Harden(findings)
	}
	return findings, err
}

// guardedRun is the run of one case under the base's harness.
type guardedRun struct {
	*rules.Run
	// suites are those that it covered, if it did not cover all.
	suites []string
}

// guarding is how the change's code fares under the base's harness.
type guarding struct {
	on       Version
	runs     []guardedRun
	findings []rules.Finding
	// faulted is true if a check that decides has found anything.
	faulted bool
}

func (t *trial) underBaseHarness(ctx context.Context) (guarding, error) {
	return t.guarding.get(func() (guarding, error) {
		own, err := t.ownRuns(ctx)
		if err != nil {
			return guarding{}, err
		}
		runs, err := t.guardedRuns(ctx)
		if err != nil {
			return guarding{}, err
		}
		strict := t.judgeGuarded(t.Guarded, runs, own)
		if !strict.faulted || len(t.Doubtful) == 0 {
			return strict, nil
		}

		// Some of what was restored may be product. If the change stands with that kept, a person must say which.
		runs, err = t.runGuarded(ctx, t.Lenient)
		if err != nil {
			return guarding{}, err
		}
		lenient := t.judgeGuarded(t.Lenient, runs, own)
		if !lenient.faulted {
			const message = "the checks pass only with the change to %s, " +
				"which may be part of the tests and not of the product"
			doubt := rules.Review(contracts.RuleHelperChanged, message, text.Some(t.Doubtful, 5))
			lenient.findings = append(lenient.findings, doubt.In(t.Doubtful[0]))
		}
		return lenient, nil
	})
}

func (t *trial) guardedRuns(ctx context.Context) ([]guardedRun, error) {
	return t.guarded.get(func() ([]guardedRun, error) { return t.runGuarded(ctx, t.Guarded) })
}

// runGuarded runs each case on a version, or returns nil if that is the change as it is.
func (t *trial) runGuarded(ctx context.Context, on Version) ([]guardedRun, error) {
	if on.ID == t.Head.ID {
		return nil, nil
	}
	var runs []guardedRun
	// The cases run in order, since one may build what the next needs.
	for _, c := range t.Cases {
		suites := t.affectedSuites(c)
		experiment := whole(on, c)
		if suites != nil {
			experiment = only(on, c, wholeSuites(suites))
		}
		if suites != nil && len(suites) == 0 {
			runs = append(runs, guardedRun{&rules.Run{}, suites})
			continue
		}
		run, err := t.runRetrying(ctx, c, experiment)
		if err != nil {
			return nil, err
		}
		runs = append(runs, guardedRun{run, suites})
	}
	return runs, nil
}

// affectedSuites returns the suites that must run under the base's harness, or nil if they all must.
func (t *trial) affectedSuites(c rules.Case) []string {
	if !t.OnlySuites || !c.Base.BySuite() {
		return nil
	}
	suites := append([]string{}, t.Suites...)
	for _, target := range c.Targets() {
		suites = append(suites, target.Suite)
	}
	nothingLoaded := c.Base.Find(runner.ID{Suite: "."}).Status == runner.Fail
	if nothingLoaded && slices.Contains(suites, ".") {
		return nil
	}
	return suites
}

func (t *trial) judgeGuarded(on Version, runs []guardedRun, own []*rules.Run) guarding {
	g := guarding{on: on, runs: runs}
	if runs == nil {
		for _, run := range own {
			g.runs = append(g.runs, guardedRun{Run: run})
		}
	}
	for i, c := range t.Cases {
		if !c.HasHarness() {
			continue
		}
		under := g.runs[i]
		findings := c.Preserved(under.Run, own[i], under.suites)
		if under.Run != own[i] {
			findings = append(findings, c.Integrity(under.Run)...)
		}
		g.findings = append(g.findings, about(c.Check, findings...)...)
		g.faulted = g.faulted || decides(c) && rules.Objects(findings)
	}
	return g
}
