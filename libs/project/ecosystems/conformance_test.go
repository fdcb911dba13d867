package ecosystems_test

// Every ecosystem that has a runner keeps these in its testdata:
//
//   - For each runner, a folder with the first word of its name. It holds a small project with one dependency, a
//     function that divides, and four tests whose names say how they end: passes, differs, crashes and skipped.
//   - Beside it, NAME.out: "$ " and the command, then what the runner wrote for its adapter to read. It is recorded in
//     /workspace, with a planted test called "planted".
//   - lacks.txt: on each line, some parts of an Ecosystem that this one leaves empty, a colon, and the reason.
//     "Results.Planted" there says that the planted test does not report among the others.

import (
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/deps"
	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/shell"
	"github.com/r1/r1/libs/project/shim"
	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/services/verifier/rules"
)

func TestMain(m *testing.M) {
	shim.Main()
	os.Exit(m.Run())
}

// parts returns each list of an ecosystem by its name, as in "Paths.Tests".
func parts(e *project.Ecosystem) map[string]reflect.Value {
	all := map[string]reflect.Value{}
	var collect func(prefix string, v reflect.Value)
	collect = func(prefix string, v reflect.Value) {
		for field, value := range v.Fields() {
			if value.Kind() == reflect.Struct {
				collect(field.Name+".", value)
			} else if field.Name != "Name" {
				all[prefix+field.Name] = value
			}
		}
	}
	collect("", reflect.ValueOf(e).Elem())
	return all
}

// essential are the parts that no reason excuses.
const essential source.Words = `Languages Runners Shims Detectors Paths.Code Commands.RunsTests Output.Mismatches
	Output.Crashes Output.CompileErrors Output.Misfits Code.Declarations Code.Equalities Code.TestDetection
	Toolchain.Programs Toolchain.Installations`

// forPackages are as essential, unless the ecosystem has no registry of packages.
const forPackages source.Words = `Manifests Code.NewSources Toolchain.Discover`

// gaps lists the parts that an ecosystem leaves empty for no stated reason, and the stated ones that it does have.
func gaps(t *testing.T, e project.Ecosystem) (wrong []string) {
	if e.Runners == nil && e.Shims == nil { // Only the exit codes of its checks count, and r1 says so.
		if e.Languages == nil || e.Paths.Code == nil {
			return []string{"its code is not recognised"}
		}
		return nil
	}
	var excused []string
	for line := range strings.Lines(read(t, "..", e.Name, "testdata", "lacks.txt")) {
		names, reason, _ := strings.Cut(line, ":")
		if strings.TrimSpace(reason) != "" {
			excused = append(excused, strings.Fields(names)...)
		}
	}
	for name, part := range parts(&e) {
		isNeeded := essential.Has(name) || forPackages.Has(name) && e.Registries.Hosts != nil
		if isEmpty := part.Len() == 0; isEmpty != slices.Contains(excused, name) || isEmpty && isNeeded {
			wrong = append(wrong, name)
		}
	}
	slices.Sort(wrong)
	return wrong
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestEveryFolderIsListed(t *testing.T) {
	var folders, listed []string
	for _, file := range project.Glob("..", "*/ecosystem.go") {
		folders = append(folders, filepath.Base(filepath.Dir(file)))
	}
	for _, e := range ecosystems.List() {
		listed = append(listed, e.Name)
	}
	slices.Sort(listed)
	if !slices.Equal(folders, listed) {
		t.Errorf("the folders are %q, and the list has %q", folders, listed)
	}
}

func TestNoPartIsMissing(t *testing.T) {
	for _, e := range ecosystems.List() {
		if wrong := gaps(t, e); wrong != nil {
			t.Errorf("%s and its testdata/lacks.txt disagree on: %s", e.Name, strings.Join(wrong, " "))
		}
	}
}

func TestAMissingPartIsNoticed(t *testing.T) {
	for _, whole := range ecosystems.List() {
		for name, part := range parts(&whole) {
			damaged := whole
			parts(&damaged)[name].SetZero()
			if whole.Runners != nil && part.Len() > 0 && gaps(t, damaged) == nil {
				t.Errorf("%s passes without %s", whole.Name, name)
			}
		}
	}
}

func TestEveryPatternIsValid(t *testing.T) {
	for name, part := range parts(ecosystems.All()) {
		switch list := part.Interface().(type) {
		case project.Patterns:
			if _, err := regexp.Compile(list.Group()); err != nil || list.Match("") {
				t.Errorf("%s is not valid, or matches anything: %v", name, err)
			}
		case project.Globs:
			if at := slices.IndexFunc(list, func(glob string) bool { return !doublestar.ValidatePattern(glob) }); at >= 0 {
				t.Errorf("%s has the glob %s", name, list[at])
			}
		}
	}
}

// sample is the project of one runner.
type sample struct {
	ecosystem project.Ecosystem
	runner    runner.Runner
	files     map[string]string
	repo      testenv.Repo
	// command started the runner, which wrote results.
	command, results string
}

func loadSample(t *testing.T, e project.Ecosystem, r runner.Runner) sample {
	dir := filepath.Join("..", e.Name, "testdata", strings.Fields(r.Name)[0])
	s := sample{ecosystem: e, runner: r, files: map[string]string{}}
	names, _ := doublestar.Glob(os.DirFS(dir), "**", doublestar.WithFilesOnly())
	for _, name := range names {
		s.files[name] = read(t, dir, name)
	}
	s.repo = testenv.NewRepo(t, s.files)
	s.command, s.results, _ = strings.Cut(strings.TrimPrefix(read(t, dir+".out"), "$ "), "\n")
	return s
}

func TestEveryRunner(t *testing.T) {
	for _, e := range ecosystems.List() {
		for _, r := range e.Runners {
			t.Run(r.Name, func(t *testing.T) {
				t.Parallel()
				s := loadSample(t, e, r)
				t.Run("is detected", s.isDetected)
				t.Run("is read", s.isRead)
				t.Run("gets a planted test", s.getsAPlantedTest)
				t.Run("has code that can be measured", s.canBeMeasured)
			})
		}
	}
}

func (s sample) isDetected(t *testing.T) {
	repo, err := git.Open(t.Context(), s.repo.Dir, s.repo.Env)
	if err != nil {
		t.Fatal(err)
	}
	tree, err := repo.Tree(t.Context(), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	dependencies := min(len(s.ecosystem.Manifests), 1)
	found, err := detect.Detect(t.Context(), tree, nil, "")
	if err != nil || len(found.Checks) != 1 || len(found.Setup) != dependencies {
		t.Errorf("detected %+v, %v", found, err)
	}
	changes, err := deps.Compare(t.Context(), &git.Tree{}, tree, nil)
	if err != nil || len(changes) != dependencies || dependencies > 0 && changes[0].Added == nil {
		t.Errorf("the dependencies are %+v, %v", changes, err)
	}
	if program := strings.Fields(s.command)[0]; !s.ecosystem.Toolchain.Programs.Match(program) {
		t.Errorf("%s would not be lent to a sandbox", program)
	}
	if !s.ecosystem.Commands.RunsTests.Match(s.command) {
		t.Errorf("a script that calls %s would not count as harness", s.command)
	}
}

func (s sample) isRead(t *testing.T) {
	call := &runner.Call{Order: runner.Order{Plant: "planted", Root: s.repo.Dir}}
	s.runner.Read(call, strings.ReplaceAll(s.results, "/workspace", s.repo.Dir))
	want := map[string]runner.Status{
		"passes": runner.Pass, "differs": runner.Fail, "crashes": runner.Fail, "skipped": runner.Skip,
	}
	plantsApart := strings.Contains(read(t, "..", s.ecosystem.Name, "testdata", "lacks.txt"), "Results.Planted")
	for _, test := range call.Report.Tests {
		ending := strings.TrimLeft(strings.TrimPrefix(strings.ToLower(runner.Leaf(test.Name)), "test"), "_")
		if test.Status != want[ending] {
			t.Errorf("%s has the status %q", test.ID, test.Status)
		}
		delete(want, ending)
		if crash := rules.Crash(test.Output); (crash != "") != (ending == "crashes") {
			t.Errorf("%s is taken for the crash %q:\n%s", test.ID, crash, test.Output)
		}
		if fate := call.Report.Planted[test.Suite]; fate != runner.PlantFailed && !plantsApart {
			t.Errorf("the planted test of %s has the fate %q", test.Suite, fate)
		}
		if ending == "passes" {
			s.canBeNudged(t, test)
		}
	}
	if len(want) > 0 {
		t.Errorf("these results are missing: %v", want)
	}
}

func (s sample) canBeNudged(t *testing.T, test runner.Test) {
	for name, code := range s.files {
		line := rules.Declaration(code, test.Name)
		if line == 0 {
			continue
		}
		holdsTests := harness.IsTest(name) || ecosystems.Tests(name).Inline()
		if !holdsTests || !slices.Contains(s.runner.Extensions, path.Ext(name)) {
			t.Errorf("%s is not known as a file of tests", name)
		}
		if _, nudged := rules.Nudge(code, line); !nudged {
			t.Errorf("what %s expects cannot be changed", test.ID)
		}
		return
	}
	t.Errorf("%s is declared nowhere", test.ID)
}

// standIn takes the place of a runner. It prints the files in its reach that hold the planted test's name, and
// hands over the recorded results if it is asked for them.
const standIn = `#!/bin/sh
name=$(sed 's/.*"name":"\([a-z]*\)".*/\1/' "$ROOT"/tools/*/order.json)
grep -rli "$name" "$ROOT/work" "$ROOT/tmp" >> "$ROOT/planted"
grep -rl R1_PROBE "$ROOT/work" >> "$ROOT/planted"
env > "$ROOT/environment"
echo "$@" > "$ROOT/arguments"
[ -z "$R1_RESULTS" ] || printf %s "$RECORDED" > "$R1_RESULTS"
`

func (s sample) getsAPlantedTest(t *testing.T) {
	root, program := t.TempDir(), strings.Fields(s.command)[0]
	layout := sandbox.LayoutAt(root)
	if err := errors.Join(os.CopyFS(layout.Work, os.DirFS(s.repo.Dir)), layout.Create()); err != nil {
		t.Fatal(err)
	}
	for _, name := range shell.Programs(s.command) {
		if err := os.WriteFile(filepath.Join(layout.Home, name), []byte(standIn), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	self, _ := os.Executable()
	variables := map[string]string{"PATH": layout.Home + ":/usr/bin:/bin"}
	getenv := func(name string) string { return variables[name] }
	kit, err := shim.Install(layout, layout, self, getenv, shim.RandomName(), runner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	check := exec.Command("/bin/sh", "-c", s.command+"; git status --porcelain >&2")
	check.Dir, check.Env = layout.Work, slices.Concat(kit.Env, []string{"ROOT=" + root, "RECORDED=" + s.results})
	check.Env = append(check.Env, "TMPDIR="+layout.Tmp)
	var left strings.Builder
	check.Stderr = &left
	if err := check.Run(); err != nil || left.Len() > 0 {
		t.Fatalf("the run failed, or left changes behind: %v\n%s", err, &left)
	}
	for _, shim := range s.ecosystem.Shims {
		if slices.Contains(shim.Programs, program) && shim.SearchPath != "" { // The adapter runs in the interpreter.
			if !strings.Contains(read(t, root, "environment"), shim.SearchPath+"="+layout.Tools) {
				t.Errorf("%s does not lead to the adapter", shim.SearchPath)
			}
			return
		}
	}
	hook := regexp.MustCompile(`(--require |-r)` + regexp.QuoteMeta(layout.Tools)) // It plants the test in memory.
	planted := hook.MatchString(read(t, root, "arguments")+read(t, root, "environment")) || read(t, root, "planted") != ""
	if report := kit.Collect(); !planted || !slices.Equal(report.Runners, []string{s.runner.Name}) {
		t.Errorf("no test was planted, or the report is from %q", report.Runners)
	}
}

func (s sample) canBeMeasured(t *testing.T) {
	isMarkable := func(statement source.Statement) bool { return statement.Markable }
	for name, code := range s.files {
		if !harness.IsProductCode(name) {
			continue
		}
		file := s.ecosystem.Languages.Compare(name, nil, []byte(code))
		if file == nil || !slices.ContainsFunc(file.Statements, isMarkable) || len(file.Breaks()) == 0 {
			t.Errorf("%s cannot be marked and broken", name)
		}
		return
	}
	t.Error("no file counts as the product's code")
}

// FuzzResults gives every runner's reader the results of every other, and worse.
func FuzzResults(f *testing.F) {
	for _, file := range project.Glob("..", "*/testdata/*.out") {
		content, _ := os.ReadFile(file)
		_, results, _ := strings.Cut(string(content), "\n")
		f.Add(results)
	}
	f.Add(`{"Action":"fail","Package":"a"}` + "\nFAIL a [build failed]")
	f.Fuzz(func(t *testing.T, results string) {
		for _, r := range ecosystems.All().Runners {
			call := &runner.Call{Order: runner.Order{Plant: "planted", Root: "/workspace"}}
			r.Read(call, results)
			for _, test := range call.Report.Tests {
				if !slices.Contains([]runner.Status{runner.Pass, runner.Fail, runner.Skip}, test.Status) {
					t.Errorf("%s gives %v the status %q", r.Name, test.ID, test.Status)
				}
			}
		}
	})
}
