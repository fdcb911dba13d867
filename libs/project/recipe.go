package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/ci"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// Recipe is how one kind of project in a folder is set up, tested and linted. Any part may be empty.
type Recipe struct {
	Check Choice
	// Others are further tests that CI runs. They must only not get worse, since they may not suit a sandbox.
	Others []Choice
	Lints  []Choice
	Setup  []Choice
	// Fallback is a setup that asks for less. It is tried only if the first fails on the base.
	Fallback []string
	// LeftOut is what the project's automation does and r1 does not, in a few words each.
	LeftOut []Choice
	// Versions are those of a toolchain that the project is tested with.
	Versions []contracts.Versions
}

// Choice is a command, with the file that it was learnt from. From is empty for an ecosystem's usual command.
type Choice struct{ Command, From string }

// Usually makes a way to detect from one that knows only an ecosystem's usual commands. Either may be empty.
func Usually(commands func(*Folder) (check, setup string)) func(*Folder) Recipe {
	return func(f *Folder) Recipe {
		check, setup := commands(f)
		r := Recipe{Check: Choice{Command: check}}
		r.AddSetup(setup, "")
		return r
	}
}

// AddSetup adds a command to the setup, unless it is empty.
func (r *Recipe) AddSetup(command, from string) {
	if command != "" {
		r.Setup = append(r.Setup, Choice{command, from})
	}
}

// Step is a command with its job.
type Step struct {
	Job ci.Job
	ci.Command
}

// Steps lists the commands of some jobs that a function accepts, as it returns them.
func Steps(jobs []ci.Job, accept func(ci.Command) (ci.Command, bool)) (steps []Step) {
	for _, job := range jobs {
		for _, c := range job.Commands {
			if c, ok := accept(c); ok {
				steps = append(steps, Step{job, c})
			}
		}
	}
	return steps
}

// Everyday leaves out the steps of special jobs. It returns nil if none is left.
func Everyday(steps []Step) (everyday []Step) {
	for _, step := range steps {
		if !step.Job.IsExotic() {
			everyday = append(everyday, step)
		}
	}
	return everyday
}

// SetupJob returns the job to learn a folder's setup from. That is the first step's, or else the devcontainer's.
func SetupJob(f *Folder, tests ...Step) ci.Job {
	if len(tests) > 0 && tests[0].Job.File != "" {
		return tests[0].Job
	}
	if at := slices.IndexFunc(f.Jobs, func(job ci.Job) bool { return job.OnlySetsUp }); at >= 0 {
		return f.Jobs[at]
	}
	return ci.Job{}
}

// ActionSteps lists the uses of an action as steps that run a command, with the arguments in one of its inputs.
func ActionSteps(f *Folder, action, command, input, otherwise string) (steps []Step) {
	for _, job := range f.Jobs {
		for _, a := range job.Using(action) {
			if path.Clean(a.Input("working-directory")) != f.Dir {
				continue
			}
			for _, c := range ci.Parse(ci.NoFiles, command+" "+cmp.Or(a.Input(input), otherwise), f.Dir, nil) {
				steps = append(steps, Step{job, c})
			}
		}
	}
	return steps
}

// plumbing lists the programs that a script may use to make sense of a linter's output.
var plumbing = strings.Fields("[ cat diff echo exit false find git grep printf read set tee test tr true wc xargs")

// AddLints adds the steps that run a linter. It returns those that can run outside CI, and names the rest as left out.
func (r *Recipe) AddLints(steps []Step) (added []Step) {
	var others []Step
	for _, step := range steps {
		command := step.String()
		if step.Wrapped {
			command = wholeScript(step, steps)
		} else if !ci.IsKnown(step.Words...) {
			command = ""
		}
		if command == "" || step.Job.IsExotic() || slices.ContainsFunc(added, step.isVariantOf) {
			others = append(others, step)
			continue
		}
		r.Lints = append(r.Lints, Choice{command, step.Job.File})
		added = append(added, step)
	}
	for _, step := range others {
		if !slices.ContainsFunc(added, func(s Step) bool { return slices.Equal(s.Words, step.Words) }) {
			r.LeaveOut(step)
		}
	}
	return added
}

// LeaveOut names a step that r1 does not take.
func (r *Recipe) LeaveOut(step Step) {
	r.LeftOut = append(r.LeftOut, Choice{"`" + text.Line(step.String(), 80) + "`", step.Job.File})
}

// isVariantOf reports whether a step differs from another only in its numbers, as one for another version does.
func (s Step) isVariantOf(other Step) bool {
	without := func(step Step) string { return digits().ReplaceAllString(step.String(), "") }
	return s.String() != other.String() && without(s) == without(other)
}

var digits = lazy.Regexp(`\d+`)

// wholeScript returns the script around a linter whose exit code is not the job's, if that does nothing but lint.
func wholeScript(step Step, linters []Step) string {
	if step.Script == nil || step.Script.Dir != step.Dir {
		return ""
	}
	for _, program := range step.Script.Programs {
		isLinter := func(other Step) bool { return other.Script == step.Script && other.Program() == program }
		if !slices.Contains(plumbing, program) && !slices.ContainsFunc(linters, isLinter) {
			return ""
		}
	}
	if strings.Contains(step.Script.Text, "\n") {
		return "set -e\n" + step.Script.Text
	}
	return step.Script.Text
}

var (
	variableName = Patterns{`\A[A-Za-z_]\w*\z`}
	// ownVariables are those that r1 sets itself, or that only suit the CI service's machines and tools.
	ownVariables = Patterns{
		`^(PATH|HOME|CI|TERM|TMPDIR|PYTHON|NODE|OS|PYTHON(UNBUFFERED|DONTWRITEBYTECODE))$`,
		`(?i)COLOR|CACHE|COV|VERSION|TOKEN|PROXY|_DIR$|_HOME$`,
		`(?i)^(GO[A-Z1]*$|RUST|CARGO_|PIP_|UV_|TOX|NOX|POETRY_|NPM_|YARN_|GIT|SETUPTOOLS_|HUSKY|DEBIAN_)`,
	}
	// serviceVariables say how to reach a server, and serviceValues hold an address.
	serviceVariables = Patterns{`(?i)^PG|^DB|_DB|DATABASE|HOST|PORT|POSTGRES|MYSQL|MONGO|REDIS`}
	serviceValues    = Patterns{`://|localhost|127\.0\.0\.1`}
	// alwaysPassed are those that a sandbox gets from the user without a grant.
	alwaysPassed = Patterns{`^(TZ|LANG|LC_ALL)$`}
	searchPaths  = Patterns{`PATH$`}
)

// Variables returns the assignments that go before a command, so that it gets what a step's job sets for the project's
// own code. It is empty, or ends with a space.
func (s Step) Variables() string {
	set := map[string]string{}
	var names []string
	for _, variable := range s.Env {
		name, value, _ := strings.Cut(variable, "=")
		set[name] = value
		names = append(names, name)
	}
	var assignments strings.Builder
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		value := set[name]
		if searchPaths.Match(name) {
			value = strings.Trim(strings.ReplaceAll(value, ci.Unknown, ""), ":")
		}
		isForService := s.Job.Services != nil && (serviceVariables.Match(name) || serviceValues.Match(value))
		isUsable := value != "" && ci.IsKnown(value) && !strings.HasPrefix(value, "/") && !secret.HasToken(value)
		switch {
		case !variableName.Match(name) || !isUsable || ownVariables.Match(name) || isForService:
		case alwaysPassed.Match(name):
			assignments.WriteString(name + "=" + text.Word(value) + " ")
		default: // A grant or a service may have set it.
			assignments.WriteString(name + "=${" + name + "-" + text.Word(value) + "} ")
		}
	}
	return assignments.String()
}

// Learnt returns a command as one that came from a step, with its variables. If the step has added nothing to the
// usual command, that is returned.
func (s Step) Learnt(command, usual string) Choice {
	command = s.Variables() + command
	if command == usual {
		return Choice{Command: usual}
	}
	return Choice{command, s.Job.File}
}

var versionNumber = Patterns{`\Av?(\d+(?:\.\d+){0,2})(?:\.x)*(?:-[a-z]+)*\z`}

// Want notes versions of a toolchain, unless an earlier call has. It passes over those that are not numbers.
func (r *Recipe) Want(tool, from string, written ...string) {
	wanted := contracts.Versions{Tool: tool, From: from}
	for _, version := range written {
		if number := versionNumber.Captures(strings.TrimSpace(version)); number != nil {
			wanted.Any = append(wanted.Any, number[0][0])
		}
	}
	if wanted.Any != nil && r.Versions == nil {
		wanted.Any = slices.Compact(slices.Sorted(slices.Values(wanted.Any)))
		r.Versions = []contracts.Versions{wanted}
	}
}

// WantAsJob notes the versions that a job asks an action for, or that its image has.
func (r *Recipe) WantAsJob(job ci.Job, tool, input string) {
	for _, action := range job.Actions {
		r.Want(tool, job.File, action.With[input]...)
	}
	if tag, ok := strings.CutPrefix(path.Base(job.Image), tool+":"); ok {
		r.Want(tool, job.File, tag)
	}
}
