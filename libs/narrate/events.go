// Package narrate puts missions into words, for the terminal and the console alike. What it returns is plain text.
package narrate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
)

// Tone is how a line should strike its reader.
type Tone string

// The tones.
const (
	Plain Tone = ""
	Quiet Tone = "quiet"
	Good  Tone = "good"
	Warn  Tone = "warn"
	Bad   Tone = "bad"
)

// Line is one line of progress.
type Line struct {
	Who  string `json:"who"`
	Text string `json:"text"`
	Tone Tone   `json:"tone,omitempty"`
}

// Speaker names who does a piece of work.
func Speaker(w mission.Work) string {
	if w.Kind == mission.Implement {
		return w.Task
	}
	return cmp.Or(string(w.Kind.Role()), "r1")
}

// Event says what an event means to someone who is watching.
func Event(e journal.Entry, s *mission.State) []Line {
	switch p := e.Payload.(type) {
	case contracts.MissionSubmitted:
		return terms(s, p.Isolation)
	case contracts.MissionResumed:
		return resumedLines(p, s)
	case contracts.SetupProgressed:
		return setupLines(p)
	case contracts.AgentSteered:
		return []Line{{p.By, strings.TrimSpace("steers "+p.Task) + ": " + p.Text, Plain}}
	case contracts.PlanEdited:
		return []Line{{p.By, "edits the plan, which now has " + text.Count(len(p.Plan.Tasks), "task"), Plain}}
	}
	lines := workLines(mission.ParseWork(e.Event.Work), e.Payload, s)
	if why := s.JustWentBack(); why != "" {
		const wentBack = "the work on missing tests is set aside, and the earlier work stands: "
		lines = append(lines, Line{"r1", wentBack + why, Warn})
	}
	return lines
}

func resumedLines(p contracts.MissionResumed, s *mission.State) []Line {
	lines := terms(s, p.Isolation)
	if p.Amendment != nil {
		for _, change := range s.Amendments[len(s.Amendments)-1].Changes {
			lines = append(lines, Line{p.By, "amends the contract: " + change, Warn})
		}
	}
	if p.Answer != "" {
		lines = append(lines, Line{p.By, "answers: " + p.Answer, Plain})
	}
	return lines
}

// setupLines marks the start of a step, and the end of one that took a while. What it prints is for a terminal's
// last line.
func setupLines(p contracts.SetupProgressed) []Line {
	switch {
	case p.Ended && p.Seconds >= 1:
		return []Line{{"setup", fmt.Sprintf("`%s` took %v", p.Step, Seconds(p.Seconds)), Quiet}}
	case !p.Ended && p.Seconds == 0:
		return []Line{{"setup", "running `" + p.Step + "`", Quiet}}
	}
	return nil
}

// workLines narrates the planner's and the executor's events.
func workLines(w mission.Work, payload contracts.Payload, s *mission.State) (lines []Line) {
	say := func(c Tone, format string, args ...any) {
		lines = append(lines, Line{Speaker(w), fmt.Sprintf(format, args...), c})
	}
	switch p := payload.(type) {
	case contracts.PlanRevised:
		if len(p.Steps) == 0 {
			say(Warn, "no other way to task %s: %s", w.Task, cmp.Or(p.Note, "no steps were given"))
		}
		for _, t := range p.Steps {
			say(Plain, "before task %s is tried again, %s: %s", w.Task, t.ID, text.Line(text.FirstLine(t.Goal.Preview), 100))
		}
	case contracts.SkillsChanged:
		say(Plain, "your edit to the skills applies from the next turn")
	case contracts.SkillInvoked:
		if w.Kind == mission.Implement && p.Deterministic {
			say(Plain, "skill %s: %s", p.Skill.Name, cmp.Or(p.Error, p.Output.Preview))
		}
	case contracts.PlanFrozen:
		return append(planLines(s, p), budgetLines(s)...)
	case contracts.ModelReplied:
		for _, call := range p.Calls {
			say(Plain, "%s %s", call.Name, call.Preview)
		}
		if len(p.Calls) == 0 && w.Kind != mission.Probe {
			say(Plain, "says: %s", cmp.Or(p.Said, "(nothing)"))
		}
	case contracts.ModelFailed:
		if p.Window > 0 {
			say(Quiet, "the prompt was too long for %s, so it is being trimmed", p.Model)
		} else {
			say(Warn, "%s", p.Reason)
		}
		if p.Fallback != "" {
			say(Warn, "%s is down, so %s takes over", p.Model, p.Fallback)
		}
	case contracts.AgentAdvised:
		if p.Heard > 0 {
			say(Quiet, "has heard the operator")
		} else if p.Text.Preview != "" {
			say(Quiet, "r1 says: %s", p.Text.Preview)
		}
	case contracts.WorkFailed:
		say(Bad, "%s", p.Reason)
	case contracts.WorkStopped:
		say(Bad, "stopped: %s", p.Reason)
	case contracts.ClaimRefused:
		say(Warn, "%s", handedBack(p))
	case contracts.TaskRebased:
		say(Warn, "task %s conflicts with accepted work, and goes back", w.Task)
	case contracts.TaskOpened:
		say(Warn, "%s", repairOpened(p.Task.ID, s))
	case contracts.TaskAccepted:
		say(Plain, "task %s is accepted", w.Task)
	default:
		return gateLines(w, payload, s)
	}
	return lines
}

func handedBack(p contracts.ClaimRefused) string {
	if strings.HasPrefix(p.Message.Preview, mission.Interrupted) {
		return "the claim goes back to the executor, which has yet to hear the operator"
	}
	if p.Gaps {
		return "the claim goes back to the executor, for the tests that it lacks"
	}
	return "the claim goes back to the executor"
}

func repairOpened(task string, s *mission.State) string {
	if strings.HasPrefix(s.Task(task).Goal.Preview, mission.HearingGoal) {
		return "the operator has spoken since the last task, so task " + task + " will see to it"
	}
	if s.ClosesGaps(task) {
		return "the merged work lacks tests, so task " + task + " will add them"
	}
	return "the merged work was refused, so task " + task + " will repair it"
}

// Step says what an event has set going, if anything.
func Step(e journal.Entry, s *mission.State) (step string) {
	w := mission.ParseWork(e.Event.Work)
	switch p := e.Payload.(type) {
	case contracts.WorkStarted:
		step = activities[w.Kind]
	case contracts.TaskClaimed:
		step = "waiting for the gate"
		if s.Baseline == nil {
			step = activities[mission.Baseline]
		}
	case contracts.ModelRequested:
		step = "waiting for " + p.Model
	case contracts.ModelReplied:
		if len(p.Calls) > 0 {
			step = p.Calls[0].Name + " " + p.Calls[0].Preview
		}
	}
	if step == "" {
		return ""
	}
	return Speaker(w) + ": " + step
}

// Order says what an event means that a terminal leaves to the report at its end.
func Order(payload contracts.Payload) []Line {
	switch p := payload.(type) {
	case contracts.MissionPaused:
		return []Line{{p.By, "pauses the mission", Plain}}
	case contracts.MissionResumed:
		return []Line{{p.By, "resumes the mission", Plain}}
	case contracts.MissionCancelled:
		return []Line{{p.By, "cancels the mission", Plain}}
	case contracts.ReviewDecided:
		return []Line{{"review", Decision(p), Plain}}
	case contracts.MissionSealed:
		tones := map[contracts.Status]Tone{contracts.Verified: Good, contracts.NeedsReview: Warn}
		return []Line{{"ledger", "sealed as " + string(p.Status), cmp.Or(tones[p.Status], Bad)}}
	}
	return nil
}
