package steps

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/verifier/rules"
)

const defaultRuns = 5

// comparisonsHold runs the checks that compare a number without the change and with it.
func comparisonsHold(ctx context.Context, t *trial) ([]rules.Finding, error) {
	comparisons, err := t.comparisons(ctx)
	var findings []rules.Finding
	for i, c := range comparisons {
		findings = append(findings, about(t.Comparisons[i], c.findings...)...)
	}
	return findings, err
}

// comparison is what became of a check that compares.
type comparison struct {
	result   contracts.CheckResult
	output   string
	findings []rules.Finding
}

func (t *trial) comparisons(ctx context.Context) ([]comparison, error) {
	return t.compared.get(func() ([]comparison, error) {
		var all []comparison
		for _, check := range t.Comparisons {
			c, err := t.compareFairly(ctx, check)
			if err != nil {
				return nil, err
			}
			if err := t.log.RecordResult(ctx, check, &c.result, c.output); err != nil {
				return nil, err
			}
			all = append(all, c)
		}
		return all, nil
	})
}

// compareFairly measures both sides with the base's scripts. If only the change's own give the ratio, it says so.
func (t *trial) compareFairly(ctx context.Context, check contracts.Check) (comparison, error) {
	fair, err := t.compare(ctx, check, t.Measured.Strict)
	if err != nil || !rules.Refuses(fair.findings) || len(t.Measured.Doubtful) == 0 {
		return fair, err
	}
	lenient, err := t.compare(ctx, check, t.Measured.Lenient)
	if err != nil || !lenient.result.Passed {
		return fair, err
	}
	const message = "comparison `%s` holds only with the change to %s, which may be what does the measuring"
	command := text.Line(check.Command, 120)
	doubt := rules.Review(contracts.RuleHelperChanged, message, command, text.Some(t.Measured.Doubtful, 5))
	lenient.findings = []rules.Finding{doubt.In(t.Measured.Doubtful[0])}
	return lenient, nil
}

// compare runs a check on the base and on a version in turns, so that a busy moment slows both alike.
func (t *trial) compare(ctx context.Context, check contracts.Check, changed Version) (comparison, error) {
	before := &side{name: "without the change", on: t.Base}
	after := &side{name: "with the change", on: changed}
	c := comparison{result: contracts.CheckResult{Check: check.ID, Tree: t.Head.ID}}
	runs := check.Runs
	if runs == 0 {
		runs = defaultRuns
	}
	for round := range runs {
		order := []*side{before, after}
		if round%2 == 1 {
			order = []*side{after, before}
		}
		for _, s := range order {
			run, err := t.lab.Run(ctx, Experiment{On: s.on, Check: check, Builds: t.buildsFor(len(t.Cases))})
			if err != nil {
				return c, err
			}
			c.result.Seconds += run.Seconds
			number, err := numberFrom(run)
			if err != nil {
				c.result.Exit = run.Exit
				c.output = run.Output
				c.findings = []rules.Finding{s.unmeasured(check, err).Showing(run.Output)}
				return c, nil
			}
			s.numbers = append(s.numbers, number)
		}
	}
	c.output = before.String() + after.String()
	compared := rules.Compare(check, before.numbers, after.numbers)
	c.result.Compared = &compared
	c.findings = rules.FallsShort(check, compared)
	c.result.Passed = c.findings == nil
	return c, nil
}

// side is one of the two versions in a comparison, and the numbers that it has printed.
type side struct {
	name    string
	on      Version
	numbers []float64
}

func (s *side) String() string {
	return s.name + ": " + strings.Trim(fmt.Sprint(s.numbers), "[]") + "\n"
}

// unmeasured refuses a change that cannot be measured. A base that cannot be is no fault of the change.
func (s *side) unmeasured(check contracts.Check, why error) rules.Finding {
	const message = "comparison `%s` gave no number %s: %v"
	command := text.Line(check.Command, 120)
	if s.on.Old {
		return rules.Review(contracts.RuleNotCompared, message, command, s.name, why)
	}
	return rules.Refuse(contracts.RuleCheckFailed, message, command, s.name, why)
}

func numberFrom(run *rules.Run) (float64, error) {
	if run.TimedOut {
		return 0, errors.New("it timed out")
	}
	if run.Exit != 0 {
		return 0, fmt.Errorf("it failed with exit code %d", run.Exit)
	}
	return rules.LastNumber(run.Output)
}
