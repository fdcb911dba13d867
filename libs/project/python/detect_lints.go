package python

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ci"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/safeyaml"
)

const preCommitFile = ".pre-commit-config.yaml"

var linters = project.Patterns{`^(ruff|black|isort|flake8|pycodestyle|pyflakes|pylint|mypy)$`}

func asLinter(c ci.Command) (ci.Command, bool) {
	c, found := from(c, linters)
	isFormatter := c.Starts("black") || c.Starts("isort") || c.Starts("ruff", "format")
	onlyLooks := c.Has("--check", "--check-only", "-c") || c.Starts("ruff") && c.Has("--diff")
	if !found || isFormatter && !onlyLooks || c.Has("--version", "--fix", "--exit-zero") {
		return c, false
	}
	// CI keeps its packages outside the checkout, and flake8 would look through them.
	if c.Starts("flake8") && (c.Has(".") || len(c.Words) == 1) {
		c = c.Before("--extend-exclude=.venv,venv")
	}
	return c, true
}

// addLints adds the linters of some jobs and of pre-commit, and returns their steps.
func addLints(r *project.Recipe, f *project.Folder, jobs []ci.Job) []project.Step {
	hooks, unknown := preCommitJob(f.Text[preCommitFile])
	if unknown != nil {
		r.LeftOut = append(r.LeftOut, project.Choice{Command: "the hooks " + text.Some(unknown, 4), From: preCommitFile})
	}
	steps := slices.Concat(
		project.Steps(jobs, asLinter),
		project.ActionSteps(f, "astral-sh/ruff-action", "ruff", "args", "check"),
		project.ActionSteps(f, "psf/black", "black .", "options", "--check"),
	)
	for _, hook := range project.Steps([]ci.Job{hooks}, asLinter) {
		isSame := func(s project.Step) bool {
			return s.Program() == hook.Program() && s.Has("format") == hook.Has("format")
		}
		if !slices.ContainsFunc(steps, isSame) {
			steps = append(steps, hook)
		}
	}
	return r.AddLints(steps)
}

// hookCommands gives the command for each hook that r1 can run without pre-commit, which would clone each hook.
var hookCommands = map[string]string{
	"ruff":        "ruff check --force-exclude --no-fix",
	"ruff-check":  "ruff check --force-exclude --no-fix",
	"ruff-format": "ruff format --force-exclude --check",
	"black":       "black --check .",
	"isort":       "isort --check-only .",
	"flake8":      "flake8",
}

var release = project.Patterns{`\Av?(\d+(?:\.\d+)+)\z`}

// preCommitJob returns the hooks that r1 knows as a job which installs and runs them, and the names of the others.
func preCommitJob(content string) (job ci.Job, unknown []string) {
	var config struct {
		Repos []struct {
			Rev   string
			Hooks []struct {
				ID    string
				Args  []string
				Needs []string `yaml:"additional_dependencies"`
			}
		}
	}
	_ = safeyaml.Unmarshal([]byte(content), &config) // What can be read of it will do.
	job = ci.Job{File: preCommitFile, Name: "hooks"}
	for _, repo := range config.Repos {
		for _, hook := range repo.Hooks {
			words := strings.Fields(hookCommands[hook.ID])
			if len(words) == 0 {
				add(&unknown, text.Line(hook.ID, 40))
				continue
			}
			tool := words[0]
			if version := release.Captures(repo.Rev); version != nil {
				tool += "==" + version[0][0]
			}
			install := ci.NewCommand("pip", "install", tool)
			args := slices.DeleteFunc(hook.Args, func(arg string) bool { return strings.Contains(arg, "fix") })
			job.Commands = append(job.Commands, install.Before(hook.Needs...), ci.NewCommand(words...).Before(args...))
		}
	}
	return job, unknown
}
