package missionfile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/secret"
)

// WritePlan returns a plan in the form that ParsePlan reads.
func WritePlan(ctx context.Context, blobs blob.Store, p contracts.Plan) (string, error) {
	var out strings.Builder
	list := func(indent, key string, items []string) {
		if len(items) > 0 {
			out.WriteString(indent + key + ":\n" + indent + "  - " + strings.Join(items, "\n"+indent+"  - ") + "\n")
		}
	}
	list("", "setup", each(p.Setup, scalar))
	list("", "checks", each(p.Checks, writeCheck))
	out.WriteString("tasks:\n")
	for _, t := range p.Tasks {
		goal, err := blobs.GetText(ctx, t.Goal)
		if err != nil {
			return "", err
		}
		goal = strings.TrimSpace(goal)
		if strings.Contains(goal, "\n") && strconv.CanBackquote(strings.NewReplacer("\n", "", "`", "").Replace(goal)) {
			goal = "|\n      " + strings.ReplaceAll(goal, "\n", "\n      ")
		} else {
			goal = scalar(goal)
		}
		out.WriteString("  - id: " + scalar(t.ID) + "\n    goal: " + goal + "\n")
		if t.Skill.Name != "" {
			out.WriteString("    skill: " + scalar(t.Skill.Name) + "\n    input: " + t.Skill.Input + "\n")
		}
		list("    ", "after", each(t.After, scalar))
		list("    ", "checks", each(t.Checks, writeCheck))
		list("    ", "tests", each(t.Tests, scalar))
		list("    ", "files", each(t.Files, scalar))
	}
	return out.String(), nil
}

func each[T any](list []T, write func(T) string) (written []string) {
	for _, item := range list {
		written = append(written, write(item))
	}
	return written
}

func writeCheck(c contracts.Check) string {
	if sameCheck(c, contracts.Check{Kind: contracts.ShellCheck, Command: c.Command}) {
		return scalar(c.Command)
	}
	var keys []string
	add := func(given bool, key string, value any) {
		if given {
			keys = append(keys, fmt.Sprint(key, ": ", value))
		}
	}
	add(c.Advisory, "advisory", true)
	add(c.Higher, "better", betterHigher)
	add(c.Command != "", "command", strconv.Quote(c.Command))
	add(c.Skill.Input != "", "input", c.Skill.Input)
	add(true, "kind", c.Kind)
	add(c.NoWorse, "no_worse", true)
	add(c.Path != "", "path", strconv.Quote(c.Path))
	add(c.Pattern != "", "pattern", strconv.Quote(c.Pattern))
	add(c.Ratio != 0, "ratio", strconv.FormatFloat(c.Ratio, 'f', -1, 64))
	add(c.Runs != 0, "runs", c.Runs)
	add(c.Skill.Name != "", "skill", strconv.Quote(c.Skill.Name))
	add(c.Seconds > 0, "timeout", strconv.FormatFloat(c.Seconds, 'f', -1, 64))
	return "{" + strings.Join(keys, ", ") + "}"
}

func sameCheck(a, b contracts.Check) bool {
	b.ID, b.Origin, b.Skill.Library = a.ID, a.Origin, a.Skill.Library
	return a == b
}

// ParsePlan reads an edited plan.
func ParsePlan(path string, data []byte) (plan contracts.PlanRequest, err error) {
	r, root, err := open(path, data)
	if err != nil {
		return plan, err
	}
	r.mapping(root, fields{
		"setup":  func(n ast.Node) { plan.Setup = r.texts(n, nil) },
		"checks": func(n ast.Node) { plan.Checks = r.checks(n) },
		"tasks":  func(n ast.Node) { plan.Tasks = r.tasks(n) },
	})
	return plan, r.err()
}

// masked is what secret.Mask leaves.
const masked = "[masked]"

// Edit returns the order that gives a mission the plan that is asked for, or nil if it has that plan.
func Edit(
	ctx context.Context, blobs blob.Store, s *mission.State, by string, req contracts.PlanRequest,
) (contracts.Payload, error) {
	plan, err := editPlan(ctx, blobs, s.Plan, req)
	was, _ := WritePlan(ctx, blobs, s.Plan)
	now, _ := WritePlan(ctx, blobs, plan) // Each goal has just been read or stored.
	if err != nil || now == was {
		return nil, err
	}
	if strings.Count(now, masked) > strings.Count(was, masked) {
		return nil, errors.New("the plan has " + masked + " in the place of some text, as it does when it is printed; " +
			"put that text back, or use r1 plan --edit")
	}
	edit := contracts.PlanEdited{By: by, Contract: cmp.Or(req.Contract, s.Digest), Plan: plan}
	gainsToken := secret.HasToken(now) && !secret.HasToken(was)
	if data, _ := json.Marshal(edit); blobs.Held.Added(nil, data) || gainsToken {
		return nil, errors.New("the plan holds a credential, which the receipt would show; use a granted variable")
	}
	return edit, nil
}

// editPlan keeps the origin of what stays as it was. A new check is the operator's.
func editPlan(
	ctx context.Context, blobs blob.Store, was contracts.Plan, req contracts.PlanRequest,
) (p contracts.Plan, err error) {
	checks, badChecks := Checks(req.Checks)
	tasks, badTasks := Tasks(req.Tasks)
	errs := []error{badChecks, badTasks}
	adopt := func(owner string, given, old []contracts.Check) (checks []contracts.Check) {
		for i, c := range given {
			c.ID, c.Origin = fmt.Sprintf("%s:%d", owner, i+1), contracts.FromUser
			if at := slices.IndexFunc(old, func(o contracts.Check) bool { return sameCheck(o, c) }); at >= 0 {
				c.Origin, c.Skill = old[at].Origin, old[at].Skill
			} else if c.Kind == contracts.SkillCheck {
				errs = append(errs, errors.New("an edit cannot add a skill check, since skills are pinned when a mission starts"))
			}
			checks = append(checks, c)
		}
		return checks
	}
	p.Checks, p.Background = adopt("+plan", checks, was.Checks), was.Background
	if len(req.Setup) > 0 {
		p.Setup = req.Setup
	}
	for _, t := range tasks {
		var old contracts.Task
		if at := slices.IndexFunc(was.Tasks, func(o contracts.Task) bool { return o.ID == t.ID }); at >= 0 {
			old = was.Tasks[at]
		}
		goal, err := blobs.GetText(ctx, old.Goal)
		t.Checks = adopt(t.ID, t.Checks, old.Checks)
		if slices.Equal(strings.Fields(goal), strings.Fields(t.Goal.Preview)) {
			t.Goal = old.Goal
		} else if redacted := blobs.Held.RedactText(t.Goal.Preview); blobs.Held.Scrub(redacted) != redacted {
			err = fmt.Errorf("the goal of %s holds what looks like a credential, which the record would keep; "+
				"use a granted variable", t.ID)
		} else if err == nil {
			t.Goal, err = blobs.PutText(ctx, t.Goal.Preview)
		}
		if t.Skill.Name == old.Skill.Name && t.Skill.Input == old.Skill.Input {
			t.Skill = old.Skill
		}
		p.Tasks, errs = append(p.Tasks, t), append(errs, err)
	}
	return p, errors.Join(errs...)
}
