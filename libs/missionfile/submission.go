package missionfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
)

// A submission is held to the same rules whether it comes from a file, from flags or through the API.

// under says which key a fault is under.
func under(key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", key, err)
}

// Vet says what is wrong with a submission's image, globs, grants and packs. The rest is vetted as it is read.
func Vet(s contracts.Submission) error {
	errs := []error{grant.Vet(s.Grants), under("image", ValidImage(s.Image))}
	for _, glob := range s.Protected {
		errs = append(errs, under("protected", ValidGlob(glob)))
	}
	for _, need := range s.Packs {
		errs = append(errs, under("packs", validPack(need)))
	}
	return errors.Join(errs...)
}

func skillCall(name string, input json.RawMessage) contracts.SkillCall {
	if name != "" && len(input) == 0 {
		input = json.RawMessage("{}")
	}
	return contracts.SkillCall{Name: name, Input: string(input)}
}

// Check returns the check that is asked for.
func Check(c contracts.CheckRequest) (contracts.Check, error) {
	check := contracts.Check{
		Kind: cmp.Or(c.Kind, contracts.ShellCheck), Origin: cmp.Or(c.Origin, contracts.FromUser),
		Command: c.Command, Path: c.Path, Pattern: c.Pattern, Skill: skillCall(c.Skill, c.Input),
		Seconds: c.Seconds, Advisory: c.Advisory, NoWorse: c.NoWorse, Ratio: c.Ratio, Higher: c.Better == betterHigher,
	}
	if c.Kind == "" && c.Skill != "" {
		check.Kind = contracts.SkillCheck
	}
	if c.Runs != nil {
		check.Runs = *c.Runs
	}
	if fault := cmp.Or(vet(check), vetComparison(c)); fault != "" {
		return check, errors.New(fault)
	}
	if c.Seconds < 0 {
		return check, errors.New("a time limit cannot be negative")
	}
	if !slices.Contains([]contracts.Origin{contracts.FromUser, contracts.FromR1, contracts.FromPlanner}, check.Origin) {
		return check, errors.New("a check's origin is user, detected or planner")
	}
	return check, nil
}

// RequestFor undoes Check.
func RequestFor(c contracts.Check) contracts.CheckRequest {
	request := contracts.CheckRequest{
		Kind: c.Kind, Command: c.Command, Path: c.Path, Pattern: c.Pattern,
		Skill: c.Skill.Name, Input: json.RawMessage(c.Skill.Input),
		Seconds: c.Seconds, Advisory: c.Advisory, NoWorse: c.NoWorse, Ratio: c.Ratio,
	}
	if c.Origin != contracts.FromUser {
		request.Origin = c.Origin
	}
	if c.Higher {
		request.Better = betterHigher
	}
	if c.Runs != 0 {
		request.Runs = &c.Runs
	}
	return request
}

// Checks returns the checks that are asked for.
func Checks(asked []contracts.CheckRequest) ([]contracts.Check, error) {
	var checks []contracts.Check
	var errs []error
	for _, request := range asked {
		check, err := Check(request)
		checks = append(checks, check)
		errs = append(errs, under("checks", err))
	}
	return checks, errors.Join(errs...)
}

// Task returns the task that is asked for at an index of a list. It holds its whole goal as a preview.
func Task(t contracts.TaskRequest, index int) (contracts.Task, error) {
	checks, err := Checks(t.Checks)
	errs := []error{err}
	if t.Skill != "" {
		t.Goal = cmp.Or(t.Goal, "Run the skill "+t.Skill)
	} else if len(t.Input) > 0 {
		errs = append(errs, errors.New("only a task that names a skill has an input"))
	}
	for _, glob := range t.Files {
		errs = append(errs, ValidGlob(glob))
	}
	return contracts.Task{
		ID:     cmp.Or(t.ID, fmt.Sprint("task-", index+1)),
		Goal:   contracts.Text{Preview: t.Goal},
		After:  t.After,
		Checks: checks,
		Tests:  t.Tests,
		Files:  t.Files,
		Skill:  skillCall(t.Skill, t.Input),
	}, errors.Join(errs...)
}

// Tasks returns the tasks that are asked for.
func Tasks(asked []contracts.TaskRequest) ([]contracts.Task, error) {
	var tasks []contracts.Task
	var errs []error
	for i, request := range asked {
		task, err := Task(request, i)
		tasks = append(tasks, task)
		errs = append(errs, err)
	}
	errs = append(errs, mission.CheckTasks(tasks))
	return tasks, under("tasks", errors.Join(errs...))
}
