package narrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
)

// gateLines narrates the judges' events.
func gateLines(w mission.Work, payload contracts.Payload, s *mission.State) (lines []Line) {
	say := func(c Tone, format string, args ...any) {
		lines = append(lines, Line{Speaker(w), fmt.Sprintf(format, args...), c})
	}
	switch p := payload.(type) {
	case contracts.StepsWatched:
		if s.Task(w.Task).Untold && s.Task(w.Task).Claim == nil {
			say(Warn, "%s open", text.Count(len(p.Notes), "note"))
		}
	case contracts.RuleFired:
		say(Warn, "%s: %s", p.Rule, mission.Describe(p.Findings[0]))
	case contracts.ProbesWritten:
		say(Plain, "%s", cmp.Or(p.Note, text.Count(len(p.Probes), "independent probe")+" written"))
	case contracts.ProbesRun:
		if len(s.Probes.Probes) > 0 {
			say(Plain, "%d of %s failed", len(p.Failed), text.Count(len(s.Probes.Probes), "probe"))
		}
	case contracts.BaselineUnderWay:
		if s.Spec.Change == nil && p.Failing == nil {
			say(Quiet, "the checks have started on the base, so the work begins while they finish")
		}
	case contracts.BaselineRecorded:
		return baseLines(Speaker(w), p, s.Spec)
	case contracts.CheckFinished:
		checks, where := mission.AllChecks(s.Contract), ""
		if p.Tree != w.Tree {
			where = "before the change, "
		}
		if i := slices.IndexFunc(checks, func(c contracts.Check) bool { return c.ID == p.Check }); i >= 0 {
			say(Plain, "%s%s", where, checkLine(checks[i], p.CheckResult))
		}
	case contracts.Verdict:
		return verdictLines(Speaker(w), p)
	}
	return lines
}

// baseLines says what is wrong before any change, while the operator can still act on it.
func baseLines(who string, base contracts.BaselineRecorded, spec contracts.Spec) (lines []Line) {
	for _, note := range base.Notes {
		lines = append(lines, Line{who, note, Warn})
	}
	tests := 0
	for _, f := range base.Failing {
		tests += f.Tests
		lines = append(lines, Line{who, "the base is red: " + mission.DescribeFailing(f), Warn})
	}
	if tests > 0 && spec.Change == nil {
		const advice = "to verify, the work must mend every such test; if one is no part of the job, " +
			"start again with --known-failure TEST"
		lines = append(lines, Line{who, advice, Warn})
	}
	return lines
}

func verdictLines(who string, v contracts.Verdict) (lines []Line) {
	if v.Result == contracts.Pass {
		return []Line{{who, "pass", Good}}
	}
	for _, f := range v.Findings {
		if c := map[contracts.Result]Tone{contracts.Refuse: Bad, contracts.Review: Warn}[f.Severity]; c != Plain {
			lines = append(lines, Line{who, string(f.Severity) + ": " + mission.Describe(f), c})
		}
	}
	return lines
}

var activities = map[mission.Kind]string{
	mission.Plan:      "planning",
	mission.Replan:    "looking for another way",
	mission.Baseline:  "trying the checks on the base",
	mission.Implement: "preparing a workspace",
	mission.Verify:    "running the checks",
	mission.Probe:     "probing",
	mission.Critique:  "reviewing",
}
