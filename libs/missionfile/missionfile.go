// Package missionfile reads mission files and r1.yaml. Every fault is reported with its file and line.
package missionfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/goccy/go-yaml/ast"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/pack"
)

// File is a mission file, or a repository's defaults. A nil or zero field was not given.
type File struct {
	contracts.Submission
	// Notify is a command for this machine, which a repository cannot give.
	Notify string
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
		"image":  func(n ast.Node) { f.Image = r.image(n) },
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
				"usd":     func(n ast.Node) { f.Budget.USD = new(r.number(n, 0)) },
				"minutes": func(n ast.Node) { f.Budget.Minutes = r.number(n, 0.001) },
				"turns":   func(n ast.Node) { f.Budget.Turns = r.count(n) },
			})
		},
	})
	for key, value := range map[string]*string{"agent": &f.Agent, "notify": &f.Notify} {
		keys[key] = func(n ast.Node) {
			*value = r.text(n)
			if !private {
				const format = "a repository cannot choose what runs on your machine; give --%s, or set R1_%s"
				r.fault(n, format, key, strings.ToUpper(key))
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

func (r *reader) tasks(list ast.Node) (asked []contracts.TaskRequest) {
	nodes := r.items(list)
	before := len(r.faults)
	var tasks []contracts.Task
	for i, node := range nodes {
		request := r.task(node)
		task, err := Task(request, i)
		if err != nil && len(r.faults) == before {
			r.fault(node, "%v", err)
		}
		request.ID, request.Goal = task.ID, task.Goal.Preview
		asked = append(asked, request)
		tasks = append(tasks, task)
	}
	if len(r.faults) > before {
		return asked
	}
	for _, fault := range mission.TaskFaults(tasks) {
		r.fault(nodes[fault.Index], "%v", fault)
	}
	return asked
}

func (r *reader) task(node ast.Node) (t contracts.TaskRequest) {
	if _, plain := r.value(node).(ast.ScalarNode); plain {
		return contracts.TaskRequest{Goal: r.text(node)}
	}
	r.mapping(node, fields{
		"id":     func(n ast.Node) { t.ID = r.text(n) },
		"goal":   func(n ast.Node) { t.Goal = r.text(n) },
		"after":  func(n ast.Node) { t.After = append(t.After, r.texts(n, nil)...) },
		"checks": func(n ast.Node) { t.Checks = r.checks(n) },
		"tests":  func(n ast.Node) { t.Tests = append(t.Tests, r.texts(n, nil)...) },
		"skill":  func(n ast.Node) { t.Skill = r.text(n) },
		"input":  func(n ast.Node) { t.Input = []byte(r.json(n)) },
		"files":  func(n ast.Node) { t.Files = append(t.Files, r.texts(n, ValidGlob)...) },
	})
	return t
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

// Over returns a submission with what it does not say taken from defaults. Protection and grants add up.
func Over(s, defaults contracts.Submission) contracts.Submission {
	s.Goal = cmp.Or(s.Goal, defaults.Goal)
	s.Agent = cmp.Or(s.Agent, defaults.Agent)
	s.Image = cmp.Or(s.Image, defaults.Image)
	s.Parallel = cmp.Or(s.Parallel, defaults.Parallel)
	s.Budget.USD = cmp.Or(s.Budget.USD, defaults.Budget.USD)
	s.Budget.Minutes = cmp.Or(s.Budget.Minutes, defaults.Budget.Minutes)
	s.Budget.Turns = cmp.Or(s.Budget.Turns, defaults.Budget.Turns)
	s.Setup = or(s.Setup, defaults.Setup)
	s.Tasks = or(s.Tasks, defaults.Tasks)
	s.Checks = or(s.Checks, defaults.Checks)
	s.HiddenChecks = or(s.HiddenChecks, defaults.HiddenChecks)
	s.KnownFailures = or(s.KnownFailures, defaults.KnownFailures)
	s.MayChange = or(s.MayChange, defaults.MayChange)
	s.Packs = or(s.Packs, defaults.Packs)
	s.Services = or(s.Services, defaults.Services)
	s.Refactor = s.Refactor || defaults.Refactor
	s.NoPublicRegistries = s.NoPublicRegistries || defaults.NoPublicRegistries
	s.Protected = slices.Concat(defaults.Protected, s.Protected)
	s.Grants = grant.Join(defaults.Grants, s.Grants)
	return s
}

func or[T any](given, otherwise []T) []T {
	if given != nil {
		return given
	}
	return otherwise
}
