// Package missionfile reads mission files and r1.yaml. Every fault is reported with its file and line.
package missionfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/goccy/go-yaml/ast"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/pack"
)

// File is what a file, or a command line, says about a mission. A nil or zero field was not given.
type File struct {
	Goal string
	// Refactor is the operator's word that behaviour should not change. A repository's defaults never have it.
	Refactor     bool
	Setup        []string
	Checks       []contracts.Check
	HiddenChecks []hidden.Check
	// Tasks hold their whole goals as previews.
	Tasks                               []contracts.Task
	KnownFailures, MayChange, Protected []string
	contracts.Grants
	NoPublicRegistries bool
	Services           []contracts.Service
	// Packs are NAME, NAME@VERSION or NAME>=VERSION.
	Packs []string

	contracts.Limits
	Parallel int
	// Agent names another agent program, and Notify is a command for this machine. A repository can give neither.
	Agent, Notify string

	// Warnings are about the file's text.
	Warnings []string
}

// Parse reads a mission file.
func Parse(path string, data []byte) (File, error) { return parse(path, data, true) }

func parse(path string, data []byte, private bool) (f File, err error) {
	r, root, err := open(path, data)
	if err != nil {
		return f, err
	}
	keys := r.grants(&f.Grants)
	maps.Copy(keys, fields{
		"goal":   func(n ast.Node) { f.Goal = r.text(n) },
		"setup":  func(n ast.Node) { f.Setup = r.texts(n, nil) },
		"checks": func(n ast.Node) { f.Checks = r.checks(n) },
		"hidden_checks": func(n ast.Node) {
			f.HiddenChecks = r.hiddenChecks(n)
			if !private && f.HiddenChecks != nil {
				r.fault(n, "a check in the repository is not hidden; move hidden_checks to a mission file outside it")
			}
		},
		"refactor":          func(n ast.Node) { f.Refactor = r.refactor(n, private) },
		"name":              func(ast.Node) {}, // deadreckon's files have one.
		"known_failures":    func(n ast.Node) { f.KnownFailures = r.texts(n, nil) },
		"may_change":        func(n ast.Node) { f.MayChange = r.texts(n, nil) },
		"protected":         func(n ast.Node) { f.Protected = r.texts(n, ValidGlob) },
		"public_registries": func(n ast.Node) { f.NoPublicRegistries = !r.truth(n) },
		"services":          func(n ast.Node) { f.Services = r.services(n) },
		"packs":             func(n ast.Node) { f.Packs = r.texts(n, validPack) },
		"tasks":             func(n ast.Node) { f.Tasks = r.tasks(n) },
		"parallel":          func(n ast.Node) { f.Parallel = r.count(n) },
		"budget": func(n ast.Node) {
			r.mapping(n, fields{
				"usd":     func(n ast.Node) { f.USD = new(r.number(n, 0)) },
				"minutes": func(n ast.Node) { f.Minutes = r.number(n, 0.001) },
				"turns":   func(n ast.Node) { f.Turns = r.count(n) },
			})
		},
	})
	for key, value := range map[string]*string{"agent": &f.Agent, "notify": &f.Notify} {
		keys[key] = func(n ast.Node) {
			*value = r.text(n)
			if !private {
				r.fault(n, "a repository cannot choose what runs on your machine; give --%s, or set R1_%s", key, strings.ToUpper(key))
			}
		}
	}
	r.mapping(root, keys)
	f.Warnings = r.warnings
	return f, r.err()
}

// refactor reads the key of that name. In a repository's defaults it would excuse every later mission from showing
// its goal, so there it only earns a warning.
func (r *reader) refactor(n ast.Node, private bool) bool {
	declared := r.truth(n)
	if declared && !private {
		const advice = "refactor is ignored here, since it describes one change and not a repository; pass --refactor"
		r.warnings = append(r.warnings, fmt.Sprintf("%s:%d: %s", r.path, n.GetToken().Position.Line, advice))
		return false
	}
	return declared
}

func (r *reader) tasks(list ast.Node) (tasks []contracts.Task) {
	nodes, before := r.items(list), len(r.faults)
	for i, node := range nodes {
		t := contracts.Task{ID: fmt.Sprint("task-", i+1)}
		if _, plain := r.value(node).(ast.ScalarNode); plain {
			t.Goal.Preview = r.text(node)
		} else {
			r.mapping(node, fields{
				"id":     func(n ast.Node) { t.ID = r.text(n) },
				"goal":   func(n ast.Node) { t.Goal.Preview = r.text(n) },
				"after":  func(n ast.Node) { t.After = append(t.After, r.texts(n, nil)...) },
				"checks": func(n ast.Node) { t.Checks = r.checks(n) },
				"tests":  func(n ast.Node) { t.Tests = append(t.Tests, r.texts(n, nil)...) },
				"skill":  func(n ast.Node) { t.Skill.Name = r.text(n) },
				"input":  func(n ast.Node) { t.Skill.Input = r.json(n) },
				"files":  func(n ast.Node) { t.Files = append(t.Files, r.texts(n, ValidGlob)...) },
			})
		}
		if t.Skill.Name != "" {
			t.Skill.Input, t.Goal.Preview = cmp.Or(t.Skill.Input, "{}"), cmp.Or(t.Goal.Preview, "Run the skill "+t.Skill.Name)
		} else if t.Skill.Input != "" {
			r.fault(node, "only a task that names a skill has an input")
		}
		tasks = append(tasks, t)
	}
	if err := mission.CheckTasks(tasks); err != nil && len(r.faults) == before {
		all := []error{err}
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			all = joined.Unwrap()
		}
		for _, err := range all {
			if fault := (*mission.TaskError)(nil); errors.As(err, &fault) {
				r.fault(nodes[fault.Index], "%v", fault)
			}
		}
	}
	return tasks
}

func validPack(need string) error {
	_, err := pack.ParseNeed(need)
	return err
}

// ValidGlob returns an error unless a glob can be matched.
func ValidGlob(glob string) error {
	if !doublestar.ValidatePattern(glob) {
		return fmt.Errorf("%q is not a valid glob; check its brackets", glob)
	}
	return nil
}

// Over returns f with what it does not say taken from defaults. Protection and grants add up.
func (f File) Over(defaults File) File {
	f.Agent, f.Notify = cmp.Or(f.Agent, defaults.Agent), cmp.Or(f.Notify, defaults.Notify)
	f.Refactor = f.Refactor || defaults.Refactor
	f.Goal, f.USD = cmp.Or(f.Goal, defaults.Goal), cmp.Or(f.USD, defaults.USD)
	f.Minutes, f.Turns, f.Parallel = cmp.Or(f.Minutes, defaults.Minutes), cmp.Or(f.Turns, defaults.Turns), cmp.Or(f.Parallel, defaults.Parallel)
	f.Setup, f.Tasks = or(f.Setup, defaults.Setup), or(f.Tasks, defaults.Tasks)
	f.Checks, f.HiddenChecks = or(f.Checks, defaults.Checks), or(f.HiddenChecks, defaults.HiddenChecks)
	f.KnownFailures, f.MayChange = or(f.KnownFailures, defaults.KnownFailures), or(f.MayChange, defaults.MayChange)
	f.Packs, f.Services, f.NoPublicRegistries = or(f.Packs, defaults.Packs), or(f.Services, defaults.Services), f.NoPublicRegistries || defaults.NoPublicRegistries
	f.Protected, f.Grants = slices.Concat(defaults.Protected, f.Protected), grant.Join(defaults.Grants, f.Grants)
	return f
}

func or[T any](given, otherwise []T) []T {
	if given != nil {
		return given
	}
	return otherwise
}
