package narrate

import (
	"fmt"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/text"
)

// terms states the limits and conditions that are really in force.
func terms(s *mission.State, isolation contracts.Isolation) []Line {
	spec := s.Spec
	lines := []Line{{"mission", fmt.Sprintf("%s on %s at %.8s", s.ID, spec.Repository, spec.Base.Commit), Plain}}
	add := func(who, text string) { lines = append(lines, Line{who, text, Plain}) }
	if spec.Fork != nil {
		add("fork", fmt.Sprintf("of mission %s after step %d", spec.Fork.Mission, spec.Fork.Step))
	}
	switch spec.Aim {
	case contracts.AimRefactor:
		add("claim", "no regression, since this is declared a refactor")
	case contracts.AimNone:
		add("claim", "no regression, since no goal is given")
	case contracts.AimGoal: // The goal is shown by itself.
	}
	lines = append(lines, projectTerms(spec)...)
	reviewer := llm.ByRule
	if spec.Models.Critic != nil {
		reviewer = spec.Models.Critic.Name
	}
	if m := spec.Models.Implementer; m != nil {
		if spec.Agent != nil {
			add("agent", spec.Agent.Name)
		}
		add("model", m.Name+", reviewed by "+reviewer)
		for _, next := range spec.Models.Fallbacks {
			add("fallback", next.Name)
		}
		limits := Limits(s)
		if s.Digest == "" && mission.Grow(s.Budget, spec.Growth, mission.MaxTasks) != s.Budget {
			limits += ", which a large plan raises"
		}
		add("limits", limits)
	}
	for _, service := range spec.Services {
		add("service", serviceName(service))
	}
	for _, g := range grant.List(spec.Grants) {
		add("grant", g.String())
	}
	for _, pin := range spec.Packs {
		add("pack", pin.String()+", "+SignedBy(pin))
	}
	for _, pin := range s.Skills {
		if pin.Why != "" && spec.Models.Implementer != nil {
			add("skill", pin.Name+": "+pin.Why)
		}
	}
	if spec.MCPServers != nil {
		add("mcp", text.Some(spec.MCPServers, 10)+", outside the sandbox")
	}
	if isolation.Sandbox != "" {
		add("sandbox", isolation.Sandbox)
	}
	return lines
}

// projectTerms states how the project is set up and checked, and with which toolchains.
func projectTerms(spec contracts.Spec) (lines []Line) {
	add := func(who, text string) { lines = append(lines, Line{who, text, Plain}) }
	if spec.Image != "" {
		add("image", spec.Image)
	}
	for _, v := range spec.Versions {
		if v.Pinned {
			add("version", v.Tool+" "+strings.Join(v.Any, " or ")+" (from "+v.From+")")
		}
	}
	for _, c := range spec.Checks {
		who, check := "check", mission.DescribeCheck(c)+detected(c.Origin == contracts.FromR1, c.From)
		if c.Kind == contracts.LintCheck {
			who = "lint"
		} else if c.NoWorse {
			check += ", must not get worse"
		}
		add(who, check)
	}
	for _, what := range spec.LeftOut {
		add("left out", what)
	}
	for _, command := range spec.Setup.Commands {
		add("setup", command+detected(spec.Setup.Detected, strings.Join(spec.Setup.From, ", ")))
	}
	if spec.Setup.Borrowed != nil {
		add("setup", "a copy of your "+text.Some(spec.Setup.Borrowed, 5))
	}
	return lines
}

func serviceName(s contracts.Service) string {
	if s.Image == "" {
		return s.Name
	}
	return s.Name + " from " + s.Image
}

// Limits states a mission's budget.
func Limits(s *mission.State) string {
	return fmt.Sprintf("%s, %s, %v", text.Dollars(s.Budget.USD), text.Count(s.Budget.Turns, "turn"), s.TimeLimit())
}

// budgetLines says how a plan and the budget fit, before any work on it is paid for.
func budgetLines(s *mission.State) (lines []Line) {
	if s.Budget != s.Spec.Budget {
		lines = append(lines, Line{"limits", Limits(s) + ", for " + text.Count(len(s.Tasks), "task"), Plain})
	}
	if warning := s.Outgrown(); warning != "" {
		lines = append(lines, Line{"warning", warning, Warn})
	}
	return lines
}

// detected says that r1 chose a command, and from which files if it is not the ecosystem's usual one.
func detected(is bool, from string) string {
	switch {
	case !is:
		return ""
	case from == "":
		return " (detected)"
	}
	return " (detected, from " + from + ")"
}

func planLines(s *mission.State, p contracts.PlanFrozen) (lines []Line) {
	if p.Note != "" {
		return []Line{{"planner", p.Note, Warn}}
	}
	for _, t := range p.Plan.Tasks {
		if t.Goal != s.Spec.Goal {
			after := ""
			if len(t.After) > 0 {
				after = " (after " + strings.Join(t.After, ", ") + ")"
			}
			lines = append(lines, Line{"task", t.ID + after + ": " + text.Line(text.FirstLine(t.Goal.Preview), 100), Plain})
		}
	}
	for _, command := range p.Plan.Setup {
		lines = append(lines, Line{"setup", command + " (added by the planner)", Plain})
	}
	for _, c := range mission.AllChecks(s.Contract) {
		if c.Origin == contracts.FromPlanner {
			lines = append(lines, Line{"check", c.Command + " (added by the planner)", Plain})
		}
	}
	return lines
}
