package ci

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

type workflow struct {
	On       either[map[string]either[trigger]]
	Env      variables
	Defaults defaults
	Jobs     map[string]either[githubJob]
}

type trigger struct{ Branches, Tags values }

type defaults struct {
	Run struct {
		Dir string `yaml:"working-directory"`
	}
}

type githubJob struct {
	RunsOn    values `yaml:"runs-on"`
	If        values
	MayFail   values `yaml:"continue-on-error"`
	Env       variables
	Defaults  defaults
	Container either[container]
	Services  map[string]either[container]
	Strategy  struct{ Matrix matrix }
	Steps     []githubStep
}

type container struct{ Image string }

type githubStep struct {
	Run, Uses, Shell, If values
	MayFail              values `yaml:"continue-on-error"`
	Dir                  string `yaml:"working-directory"`
	Env, With            variables
}

// matrix gives all the values of each key, with those that "include" adds.
type matrix map[string]values

func (m *matrix) UnmarshalYAML(unmarshal func(any) error) error {
	var keys map[string]values
	var added struct{ Include []map[string]values }
	_ = unmarshal(&keys) // An expression may stand for the matrix, or for any part of it.
	_ = unmarshal(&added)
	*m = matrix{}
	for _, table := range append([]map[string]values{keys}, added.Include...) {
		for key, list := range table {
			(*m)[key] = append((*m)[key], list...)
		}
	}
	delete(keys, "include")
	for key, list := range *m {
		if keys[key] == nil && len(keys)+len(added.Include) > 1 { // Other combinations may leave it unset.
			(*m)[key] = append(list, "")
		}
	}
	return nil
}

// IsWorkflow reports whether a path is that of a GitHub workflow.
func IsWorkflow(name string) bool {
	return path.Dir(name) == ".github/workflows" && (path.Ext(name) == ".yml" || path.Ext(name) == ".yaml")
}

func readGitHub(files Files) (jobs []Job) {
	for _, file := range files.Paths {
		if !IsWorkflow(file) {
			continue
		}
		var w workflow
		decode(files.Read(file), &w)
		if !w.guardsChanges() {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(w.Jobs)) {
			if job := w.Jobs[name].Full; job.counts() {
				jobs = append(jobs, w.read(files, file, name))
			}
		}
	}
	return jobs
}

// guardsChanges reports whether a workflow runs for a pull request or a branch, and not just for a release or by the
// clock.
func (w workflow) guardsChanges() bool {
	events := slices.Concat(w.On.Short, slices.Collect(maps.Keys(w.On.Full)))
	push := w.On.Full["push"].Full
	return slices.ContainsFunc(events, func(event string) bool {
		if event == "push" {
			return push.Tags == nil || push.Branches != nil
		}
		return slices.Contains([]string{"pull_request", "merge_group", "workflow_call"}, event)
	})
}

var (
	otherSystem = lazy.Regexp(`(?i)^(windows|macos)`)
	// elsewhere matches a condition that holds only on another system or compiler, for a release, or after a failure.
	elsewhere = lazy.Regexp(`(?i)(==|[^!](startsWith|contains)\([^,]*,)\s*'(win|mac|darwin|nightly|beta|pypy|refs/tags|` +
		`release|schedule)|failure\(\)|^ false$`)
)

func (j githubJob) counts() bool {
	return !otherSystem.MatchString(j.RunsOn.one()) && decides(j.If, j.MayFail)
}

func (s githubStep) counts() bool {
	shell, _, _ := strings.Cut(s.Shell.one(), " ")
	return slices.Contains([]string{"", "bash", "sh"}, shell) && decides(s.If, s.MayFail)
}

func decides(condition, mayFail values) bool {
	return mayFail.one() != "true" && !elsewhere.MatchString(" "+condition.one())
}

func (w workflow) read(files Files, file, name string) Job {
	written := w.Jobs[name].Full
	job := Job{File: file, Name: name, Image: cmp.Or(written.Container.Full.Image, written.Container.Short.one())}
	for _, service := range slices.Sorted(maps.Keys(written.Services)) {
		job.Services = append(job.Services, written.Services[service].Full.Image)
	}
	for _, step := range withLocalActions(files, written.Steps) {
		if !step.counts() {
			continue
		}
		e := expressions{written.Strategy.Matrix, environ(w.Env, written.Env, step.Env)}
		if step.Uses != nil {
			job.Actions = append(job.Actions, e.action(step))
		}
		var env []string
		for _, variable := range e.env {
			env = append(env, e.fill(variable))
		}
		dir := cmp.Or(step.Dir, written.Defaults.Run.Dir, w.Defaults.Run.Dir)
		job.Commands = append(job.Commands, Parse(files, e.fill(step.Run.one()), e.fill(dir), env)...)
	}
	return job
}

// withLocalActions puts the steps of the repository's own actions in their place.
func withLocalActions(files Files, steps []githubStep) (all []githubStep) {
	for _, step := range steps {
		dir, isLocal := strings.CutPrefix(step.Uses.one(), "./")
		if !isLocal || !step.counts() {
			all = append(all, step)
			continue
		}
		var action struct{ Runs struct{ Steps []githubStep } }
		decode(cmp.Or(files.Read(path.Join(dir, "action.yml")), files.Read(path.Join(dir, "action.yaml"))), &action)
		all = append(all, action.Runs.Steps...)
	}
	return all
}

// expressions holds what a step's ${{ expressions }} can refer to.
type expressions struct {
	matrix matrix
	env    []string
}

var expression = lazy.Regexp(`(?s)\$\{\{\s*(.*?)\s*\}\}`)

// all returns the values that an expression can have.
func (e expressions) all(reference string) []string {
	if key, ok := strings.CutPrefix(reference, "matrix."); ok {
		return e.matrix[key]
	}
	if name, ok := strings.CutPrefix(reference, "env."); ok {
		if value, set := lookup(e.env, name); set && !expression.MatchString(value) {
			return []string{value}
		}
	}
	if reference == "github.workspace" {
		return []string{"."}
	}
	return nil
}

// fill replaces each expression in a text with its value, if it has just one.
func (e expressions) fill(written string) string {
	return expression().ReplaceAllStringFunc(written, func(match string) string {
		if all := e.all(expression().FindStringSubmatch(match)[1]); len(all) == 1 {
			return all[0]
		}
		return Unknown
	})
}

func (e expressions) action(step githubStep) Action {
	name, version, _ := strings.Cut(step.Uses.one(), "@")
	action := Action{Name: strings.ToLower(name), Version: version, With: map[string][]string{}}
	for input, value := range step.With.Full {
		action.With[input] = []string{e.fill(value.one())}
		if m := expression().FindStringSubmatch(value.one()); m != nil && m[0] == value.one() {
			action.With[input] = e.all(m[1])
		}
	}
	return action
}
