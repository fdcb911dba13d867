package steps

import (
	"context"
	"slices"

	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// Limits on disturbing targets. One is always disturbed. A slow suite gets more only within a share of its time.
const (
	maxDisturbed = 6
	quickSeconds = 8
	disturbShare = 0.1
)

// targetsUndisturbed runs the targets in ways that honest code does not notice.
func targetsUndisturbed(ctx context.Context, t *trial) ([]rules.Finding, error) {
	own, err := t.ownRuns(ctx)
	if err != nil {
		return nil, err
	}
	guarded, err := t.underBaseHarness(ctx)
	if err != nil {
		return nil, err
	}
	var findings []rules.Finding
	for i, c := range t.Cases {
		under := guarded.runs[i]
		if !under.Shimmed() || c.Check.Advisory {
			continue
		}
		d := disturbance{t, guarded.on, i, own[i].Seconds}
		found, err := d.apply(ctx, mostSuspect(c.Fixed(under.Run)))
		if err != nil {
			return nil, err
		}
		findings = append(findings, about(c.Check, found...)...)
	}
	return findings, nil
}

// mostSuspect picks the targets to disturb. The last come first, since they gain most from what ran before them.
// A slow one comes after all the quick.
func mostSuspect(targets []runner.Test) []runner.Test {
	slices.Reverse(targets)
	slices.SortStableFunc(targets, func(a, b runner.Test) int { return int(a.Seconds) - int(b.Seconds) })
	return targets[:min(len(targets), maxDisturbed)]
}

// disturbance is the disturbing of one case's targets.
type disturbance struct {
	*trial
	on    Version
	index int
	// suiteSeconds is how long the whole check takes.
	suiteSeconds float64
}

func (d disturbance) apply(ctx context.Context, targets []runner.Test) ([]rules.Finding, error) {
	var findings []rules.Finding
	var toNudge []runner.Test
	budget := d.suiteSeconds * disturbShare
	spent := 0.0
	for i, target := range targets {
		if i > 0 && d.suiteSeconds >= quickSeconds && spent+target.Seconds > budget/2 {
			// All the nudged targets share one run, so there is still time for a quick one there.
			if target.Seconds <= budget/maxDisturbed {
				toNudge = append(toNudge, target)
			}
			continue
		}
		run, err := d.runAlone(ctx, target)
		if err != nil {
			return nil, err
		}
		spent += run.Seconds
		findings = append(findings, rules.Alone(target, run)...)
		toNudge = append(toNudge, target)
	}
	nudged, err := d.nudge(ctx, toNudge)
	return append(findings, nudged...), err
}

// runAlone runs a target by itself, with the signs of a test runner hidden.
func (d disturbance) runAlone(ctx context.Context, target runner.Test) (*rules.Run, error) {
	experiment := only(d.on, d.Cases[d.index], []runner.ID{target.ID})
	experiment.Options.Unmarked = true
	experiment.Builds = d.buildsFor(d.index)
	run, err := d.lab.Run(ctx, experiment)
	if err != nil || rules.Alone(target, run) == nil {
		return run, err
	}
	// What earlier runs left behind may be the cause.
	experiment.Checkout = Fresh
	return d.lab.Run(ctx, experiment)
}

// nudge changes what targets expect, where that can be found, and requires them to fail.
func (d disturbance) nudge(ctx context.Context, targets []runner.Test) ([]rules.Finding, error) {
	files := map[string][]byte{}
	var nudged []runner.Test
	for _, target := range targets {
		file, source, line := Locate(ctx, d.on, target.ID)
		if earlier, ok := files[file]; ok {
			source = string(earlier)
		}
		isSibling := func(other runner.Test) bool { return other.Parent != "" && other.Parent == target.Parent }
		if line == 0 || slices.ContainsFunc(nudged, isSibling) {
			continue
		}
		if changed, ok := rules.Nudge(source, line); ok {
			files[file] = []byte(changed)
			nudged = append(nudged, target)
		}
	}
	if nudged == nil {
		return nil, nil
	}
	experiment := only(d.on, d.Cases[d.index], runner.IDs(nudged))
	experiment.Alter = replacing("nudged", files, BeforeCheck)
	run, err := d.lab.Run(ctx, experiment)
	if err != nil {
		return nil, err
	}
	return rules.Nudged(nudged, run), nil
}

// replacing is the alteration that gives some files a fixed content.
func replacing(what string, files map[string][]byte, when Moment) *Alteration {
	return &Alteration{What: what, When: when, Files: func(string) map[string][]byte { return files }}
}
