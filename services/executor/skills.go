package executor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/invoke"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/agent"
	"github.com/r1/r1/services/internal/skillcall"
	"github.com/r1/r1/services/internal/worker"
)

// library returns the skills now in force. They come from the log, never from the workspace.
func (a *assignment) library(ctx context.Context) (_ *skill.Library, err error) {
	if now := a.State().Library; a.skills == nil || now != a.skillsDigest {
		a.skills, err = skill.Thaw(ctx, a.Blobs, now)
		a.skillsDigest = now
	}
	return a.skills, err
}

func (a *assignment) skillTools() []agent.Tool {
	run := agent.NewTool("r1_invoke", "Run a deterministic skill.", a.runSkill)
	run.Effects = true
	return []agent.Tool{agent.NewTool("load_skill", "Read a skill by name, or search the skills.", a.loadSkill), run}
}

// describe returns a line about each skill, with the input of one that can be run.
func describe(ctx context.Context, l *skill.Library, skills []*skill.Skill) string {
	var lines []string
	for _, s := range skills {
		if !s.Deterministic() {
			lines = append(lines, fmt.Sprintf("%s (load_skill): %s", s.Name, text.Line(s.Description, 300)))
		} else if takes := inputOf(ctx, l, s); takes != "" {
			lines = append(lines, fmt.Sprintf("%s (r1_invoke with %s): %s", s.Name, takes, text.Line(s.Description, 300)))
		}
	}
	return agent.Bullets(lines)
}

// inputOf returns the type of a deterministic skill's input, or "" if it cannot run in a mission.
func inputOf(ctx context.Context, l *skill.Library, s *skill.Skill) string {
	if takes := l.Takes(s); takes != "" {
		return takes
	}
	if p, err := l.Program(ctx, s); err == nil && invoke.ForWork(l, p) == nil {
		return p.Inputs.String()
	}
	return ""
}

func (a *assignment) suggestions(ctx context.Context) (string, error) {
	l, err := a.library(ctx)
	if err != nil {
		return "", err
	}
	suggested := slices.DeleteFunc(l.Usable(), func(s *skill.Skill) bool { return !slices.Contains(l.Suggested, s.Name) })
	return agent.Section("Skills that may help", describe(ctx, l, suggested)), nil
}

type loadArgs struct {
	Name  string `json:"name,omitempty"`
	File  string `json:"file,omitempty"`
	Query string `json:"query,omitempty"`
}

const maxFound = 10

func (a *assignment) loadSkill(ctx context.Context, _ string, args loadArgs) (agent.Output, error) {
	l, err := a.library(ctx)
	if err != nil {
		return agent.Output{}, err
	}
	s, _ := l.Find(args.Name)
	if s != nil && s.Deterministic() {
		return agent.Output{Text: cmp.Or(describe(ctx, l, []*skill.Skill{s}), "It cannot run here.\n") + s.Text}, nil
	}
	if s != nil {
		return a.invoke(ctx, l, s, string(graph.Encode(graph.Record{"file": args.File})))
	}
	var found []*skill.Skill
	for _, r := range skill.Rank(l.Usable(), args.Name+" "+args.Query, nil) {
		if len(found) < maxFound && (r.Score > 0 || args.Name+args.Query == "") {
			found = append(found, r.Skill)
		}
	}
	out := agent.Output{Text: cmp.Or(describe(ctx, l, found), "No skill matches."), IsError: args.Name != ""}
	if out.IsError {
		out.Text = fmt.Sprintf("There is no skill named %q.\n%s", args.Name, out.Text)
	}
	return out, nil
}

type invokeArgs struct {
	Capability string          `json:"capability"`
	Input      json.RawMessage `json:"input,omitempty"`
}

func (a *assignment) runSkill(ctx context.Context, _ string, args invokeArgs) (agent.Output, error) {
	l, err := a.library(ctx)
	if err != nil {
		return agent.Output{}, err
	}
	s, _ := l.Find(args.Capability)
	if s == nil {
		return agent.Failure("There is no skill named %q; load_skill can search for one.", args.Capability), nil
	}
	out, err := a.invoke(ctx, l, s, string(args.Input))
	if err != nil {
		return out, err
	}
	return a.withSnapshot(ctx, out)
}

// maxSkillText is more than other results get, since half a skill is of little use.
const maxSkillText = 4 * agent.MaxOutput

func (a *assignment) invoke(ctx context.Context, l *skill.Library, s *skill.Skill, input string) (agent.Output, error) {
	call := skillcall.InMission(a.Job, a.space, l, s, invoke.ForWork)
	call.Input = input
	report, err := call.Run(ctx)
	limit := maxSkillText
	if s.Deterministic() {
		limit = agent.MaxOutput
	}
	if err != nil {
		return agent.Output{}, err
	}
	return shown(report.Shown(), limit, report.Err != nil), skillcall.Ended(ctx, report)
}

// outsideTools returns the tools of the operator's MCP servers.
func (a *assignment) outsideTools(ctx context.Context) (tools []agent.Tool, err error) {
	if a.State().Spec.MCPServers == nil {
		return nil, nil
	}
	offered, err := a.Outside(ctx, a.Work)
	if err != nil {
		return nil, worker.Stopf(contracts.Failed, "%v", err)
	}
	for _, t := range offered {
		tool := agent.RawTool(t.Tool, func(ctx context.Context, call llm.Part) (agent.Output, error) {
			said, failed := t.Call(ctx, call)
			return shown(said, agent.MaxOutput, failed), context.Cause(ctx)
		})
		tool.Effects = true
		tools = append(tools, tool)
	}
	return tools, nil
}

// bySkill does a task that names a deterministic skill.
func (a *assignment) bySkill(ctx context.Context) error {
	name := a.task.Skill.Name
	if a.refused && len(a.task.Refused) > 0 {
		const format = "the gate refused what the skill %s did, and it would do the same again"
		return worker.Stopf(contracts.Rejected, format, name)
	}
	call, err := skillcall.Frozen(ctx, a.Job, a.space, a.task.Skill, invoke.ForWork)
	if err != nil {
		return err
	}
	report, err := call.Run(ctx)
	if err != nil {
		return err
	}
	if err := skillcall.Ended(ctx, report); err != nil {
		return err
	}
	if !report.Passed() {
		return worker.Stopf(contracts.Blocked, "the skill %s failed: %s", name, strings.TrimSpace(report.Shown()))
	}
	return a.claim(ctx, "", "Run the skill "+name)
}

func shown(said string, limit int, failed bool) agent.Output {
	return agent.Output{Text: cmp.Or(text.Ends(text.Plain(said), limit), "[no output]"), IsError: failed}
}
