package missionfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
)

// each maps a list, and keeps the difference between none and an empty one.
func each[A, B any](list []A, convert func(A) B) []B {
	if list == nil {
		return nil
	}
	converted := make([]B, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func checkRequest(c contracts.Check) contracts.CheckRequest {
	request := contracts.CheckRequest{
		Kind: c.Kind, Command: c.Command, Path: c.Path, Pattern: c.Pattern,
		Skill: c.Skill.Name, Input: json.RawMessage(c.Skill.Input),
		Seconds: c.Seconds, Advisory: c.Advisory, NoWorse: c.NoWorse, Ratio: c.Ratio,
	}
	if c.Higher {
		request.Better = betterHigher
	}
	if c.Runs != 0 {
		request.Runs = &c.Runs
	}
	return request
}

// Submission returns what the file says, as a server takes it.
func (f File) Submission() contracts.Submission {
	return contracts.Submission{
		Goal: f.Goal, Refactor: f.Refactor,
		Setup: f.Setup, Checks: each(f.Checks, checkRequest), KnownFailures: f.KnownFailures, MayChange: f.MayChange,
		Protected: f.Protected, Grants: f.Grants, NoPublicRegistries: f.NoPublicRegistries, Services: f.Services, Packs: f.Packs, Budget: f.Limits, Parallel: f.Parallel, Agent: f.Agent,
		HiddenChecks: each(f.HiddenChecks, func(c hidden.Check) contracts.HiddenRequest {
			return contracts.HiddenRequest{Check: checkRequest(c.Check), Files: c.Files, Outside: c.Outside, Named: c.Named}
		}),
		Tasks: each(f.Tasks, func(t contracts.Task) contracts.TaskRequest {
			return contracts.TaskRequest{
				ID: t.ID, Goal: t.Goal.Preview, After: t.After, Checks: each(t.Checks, checkRequest), Tests: t.Tests, Files: t.Files, Skill: t.Skill.Name, Input: json.RawMessage(t.Skill.Input),
			}
		}),
	}
}

// faults collects what is wrong with a submission, by the key that it is under.
type faults []error

func (f *faults) add(key string, err error) {
	if err != nil {
		*f = append(*f, fmt.Errorf("%s: %w", key, err))
	}
}

func (f *faults) all(key string, values []string, valid func(string) error) {
	for _, value := range values {
		f.add(key, valid(value))
	}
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
		Kind: cmp.Or(c.Kind, contracts.ShellCheck), Origin: contracts.FromUser,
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
	return check, nil
}

func (f *faults) check(c contracts.CheckRequest) contracts.Check {
	check, err := Check(c)
	f.add("checks", err)
	return check
}

func (f *faults) hidden(h contracts.HiddenRequest) hidden.Check {
	if h.Check.Skill != "" {
		f.add("hidden_checks", errors.New("a skill cannot be a hidden check, since every run of one is in the log"))
	}
	if h.Check.Kind == contracts.CompareCheck {
		f.add("hidden_checks", errors.New(noHiddenRatios))
	}
	path := func(file contracts.File) string { return file.Path }
	f.all("hidden_checks", each(h.Files, path), func(path string) error {
		if !filepath.IsLocal(path) {
			return fmt.Errorf("%.200q is not a path inside the repository", path)
		}
		return nil
	})
	f.all("hidden_checks", slices.Concat(each(h.Outside, path), h.Named), func(path string) error {
		if !filepath.IsAbs(path) || !filepath.IsLocal(path[1:]) {
			return fmt.Errorf("%.200q is not an absolute path", path)
		}
		return nil
	})
	return hidden.Check{Check: f.check(h.Check), Files: h.Files, Outside: h.Outside, Named: h.Named}
}

// FromSubmission holds a submission to the rules for a mission file.
func FromSubmission(s contracts.Submission) (File, error) {
	var wrong faults
	f := File{
		Goal: s.Goal, Refactor: s.Refactor,
		Setup: s.Setup, Checks: each(s.Checks, wrong.check), HiddenChecks: each(s.HiddenChecks, wrong.hidden),
		KnownFailures: s.KnownFailures, MayChange: s.MayChange, Protected: s.Protected, Packs: s.Packs, Limits: s.Budget, Parallel: s.Parallel,
		Grants: s.Grants, NoPublicRegistries: s.NoPublicRegistries, Agent: s.Agent,
	}
	for i, t := range s.Tasks {
		if t.Skill != "" {
			t.Goal = cmp.Or(t.Goal, "Run the skill "+t.Skill)
		} else if len(t.Input) > 0 {
			wrong.add("tasks", errors.New("only a task that names a skill has an input"))
		}
		wrong.all("tasks", t.Files, ValidGlob)
		f.Tasks = append(f.Tasks, contracts.Task{
			ID: cmp.Or(t.ID, fmt.Sprint("task-", i+1)), Goal: contracts.Text{Preview: t.Goal}, After: t.After, Checks: each(t.Checks, wrong.check),
			Tests: t.Tests, Files: t.Files, Skill: skillCall(t.Skill, t.Input),
		})
	}
	wrong.add("tasks", mission.CheckTasks(f.Tasks))
	wrong.all("protected", s.Protected, ValidGlob)
	services, err := Services(s.Services)
	f.Services, wrong = services, append(wrong, grant.Vet(s.Grants))
	wrong.add("services", err)
	wrong.all("packs", s.Packs, validPack)
	return f, errors.Join(wrong...)
}
