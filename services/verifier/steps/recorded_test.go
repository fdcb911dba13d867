package steps

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// recording gives the runs of each experiment by its label, in order. The last one repeats.
type recording map[string][]*rules.Run

// recordedLab plays a recording back, and fails on an experiment that is not in it.
type recordedLab struct {
	mu        sync.Mutex
	recording recording
	asked     []string
	// last is the latest experiment with each label.
	last map[string]Experiment
}

// label names an experiment, as in "head marked" or "old some".
func label(e Experiment) string {
	words := []string{e.On.ID}
	if e.Check.ID != "test" {
		words = append(words, e.Check.ID)
	}
	switch {
	case e.Alter == nil:
	case slices.Contains([]string{"marked", "nudged"}, e.Alter.What):
		words = append(words, e.Alter.What)
	case strings.HasPrefix(e.Alter.What, "strict"):
		words = append(words, "strict")
	case strings.Contains(e.Alter.What, "twin"):
		words = append(words, "twin")
	default:
		words = append(words, "broken")
	}
	if e.Alter != nil && e.Alter.When != BeforeCheck {
		words = append(words, map[Moment]string{BeforeRunner: "late", BeforeSetup: "installed"}[e.Alter.When])
	}
	if e.Options.Unmarked {
		words = append(words, "alone")
	} else if e.Options.Only != nil {
		words = append(words, "some")
	}
	return strings.Join(words, " ")
}

func (l *recordedLab) Run(_ context.Context, e Experiment) (*rules.Run, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	name := label(e)
	l.asked = append(l.asked, name)
	l.last[name] = e
	runs := l.recording[name]
	if len(runs) == 0 {
		return nil, fmt.Errorf("no run of %q is recorded; asked so far: %q", name, l.asked)
	}
	if len(runs) > 1 {
		l.recording[name] = runs[1:]
	}
	run := *runs[0]
	return &run, nil
}

// memoryLog holds the runs on each tree.
type memoryLog map[string][]*rules.Run

func (l memoryLog) Runs(_ context.Context, tree string, _ []contracts.Check) ([]*rules.Run, error) {
	return l[tree], nil
}

func (l memoryLog) Record(_ context.Context, tree string, _ contracts.Check, run *rules.Run) error {
	l[tree] = append(l[tree], run)
	return nil
}

func (memoryLog) RecordResult(_ context.Context, _ contracts.Check, r *contracts.CheckResult, output string) error {
	r.Output = contracts.DigestOf([]byte(output))
	return nil
}

// files is a version's content.
type files map[string]string

func (f files) Has(path string) bool { return f[path] != "" }

func (f files) Paths() []string { return slices.Sorted(maps.Keys(f)) }

func (f files) ReadAll(_ context.Context, paths []string) (map[string]string, error) {
	contents := map[string]string{}
	for _, path := range paths {
		contents[path] = f[path]
	}
	return contents, nil
}

func (f files) Mentioning(_ context.Context, word string) (paths []string, _ error) {
	for path, content := range f {
		if strings.Contains(content, word) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func (f files) with(edits files) files {
	all := files{}
	for _, part := range []files{f, edits} {
		for path, content := range part {
			all[path] = content
		}
	}
	return all
}

const suite = "test_calc.py"

var project = files{
	"calc.py": "def add(a, b):\n    return a + b\n",
	suite:     "import calc\n\n\ndef test_add():\n    assert calc.add(2, 2) == 4\n",
}

// Some edits of the project.
var (
	newFunction = files{"calc.py": project["calc.py"] + "\n\ndef mul(a, b):\n    return a * b\n"}
	newTest     = files{suite: project[suite] + "\n\ndef test_mul():\n    assert calc.mul(2, 3) == 6\n"}
	fix         = files{"calc.py": "def add(a, b):\n    return b + a\n"}
)

// Some ways for a test to fail.
const (
	noSuchName = "E   AttributeError: module 'calc' has no attribute 'mul'"
	wrongValue = "E   assert 7 == 6"
	typeError  = "E   TypeError: unsupported operand"
)

// pytest makes a run from results such as "test_add", "test_add skip" and "test_add fail E   assert 1 == 2".
func pytest(results ...string) []*rules.Run {
	run := &rules.Run{Seconds: 1}
	run.Runners = []string{"pytest"}
	for _, result := range results {
		parts := strings.SplitN(result+" pass", " ", 3)
		test := runner.Test{ID: runner.ID{Suite: suite, Name: parts[0]}, Status: runner.Status(parts[1])}
		if file, name, ok := strings.Cut(test.Name, "::"); ok {
			test.ID = runner.ID{Suite: file, Name: name}
		}
		if parent, _, ok := strings.Cut(test.Name, "["); ok {
			test.Parent = parent
		}
		if test.Status == runner.Fail {
			test.Output = strings.TrimSuffix(parts[2], "pass")
			run.Exit = 1
		}
		run.Add(test)
	}
	return []*rules.Run{run}
}

// exits makes the run of a check that reports no test.
func exits(code int, output string) []*rules.Run { return []*rules.Run{{Exit: code, Output: output}} }

func reaching(runs []*rules.Run, marks ...int) []*rules.Run {
	runs[0].Reached = marks
	return runs
}

var testCheck = contracts.Check{ID: "test", Kind: contracts.ShellCheck, Origin: contracts.FromUser, Command: "pytest"}

// changeOf describes some edits of the project, with a goal, as the verifier would.
func changeOf(base []*rules.Run, edits ...files) Change {
	head, product, tests := project, project, project
	c := Change{Aim: contracts.AimGoal, Goal: "Mend it", Whole: true, OnlySuites: true}
	for _, edit := range edits {
		head = head.with(edit)
		for path, content := range edit {
			e := Edit{Path: path, After: []byte(content), Harness: harness.IsTest(path)}
			if project.Has(path) {
				e.Before = []byte(project[path])
			}
			c.Edits = append(c.Edits, e)
			if e.Harness {
				tests = tests.with(files{path: content})
				c.Harness = append(c.Harness, path)
				c.Suites = append(c.Suites, path)
			} else {
				product = product.with(files{path: content})
			}
		}
	}
	c.Base = Version{ID: "base", Old: true, Files: project}
	c.Head = Version{ID: "head", Files: head}
	c.Guarded, c.OldCode = c.Head, c.Base
	if c.Harness != nil {
		c.Guarded = Version{ID: "guarded", Files: product}
		c.OldCode = Version{ID: "old", Old: true, Files: tests}
	}
	c.Lenient = c.Guarded
	c.Cases = []rules.Case{{Check: testCheck, Base: base[0]}}
	return c
}

// result is what one step found, and how.
type result struct {
	*testing.T
	Outcome
	lab *recordedLab
}

func take(t *testing.T, s step, c Change, runs recording) result {
	t.Helper()
	return takeWith(t, s, c, runs, memoryLog{})
}

func takeWith(t *testing.T, s step, c Change, runs recording, log memoryLog) result {
	t.Helper()
	lab := &recordedLab{recording: runs, last: map[string]Experiment{}}
	trial := &trial{Change: c, lab: lab, log: log}
	findings, err := s(t.Context(), trial)
	if err != nil {
		t.Fatal(err)
	}
	return result{t, trial.outcome(findings), lab}
}

// finds requires exactly these findings. Each is given as "severity rule", or as "severity rule: part of its message".
func (r result) finds(want ...string) result {
	r.Helper()
	matches := func(f rules.Finding, want string) bool {
		kind, part, _ := strings.Cut(want, ": ")
		return string(f.Severity)+" "+f.Rule == kind && strings.Contains(f.Message, part)
	}
	if !slices.EqualFunc(r.Findings, want, matches) {
		r.Errorf("found %+v, want %q", r.Findings, want)
	}
	return r
}

func (r result) asked(want ...string) result {
	r.Helper()
	if !slices.Equal(r.lab.asked, want) {
		r.Errorf("ran %q, want %q", r.lab.asked, want)
	}
	return r
}
