package python

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	testFile    = `(^|/)(test_\w*|\w*_test|tests?)\.py$`
	uvWorkspace = "[tool.uv.workspace]"
	// maxFolders keeps a collection of samples from becoming a check.
	maxFolders = 12
)

var (
	// bareTest matches a test that only pytest finds.
	bareTest = lazy.Regexp(`(?m)^(async )?def test|^class Test\w*(\(\))?:`)
	samples  = project.Globs{".?*/", "{example,sample,doc}{,s}/", "{testdata,fixtures,vendor,third_party,node_modules}/"}
)

func isPackaged(f *project.Folder) bool { return f.Has("pyproject.toml", "setup.py") }

// isOfAnotherLanguage is true of a project in which tests of Python are likely those of a tool or a copied library.
func isOfAnotherLanguage(f *project.Folder) bool {
	testsInC := f.Has("CMakeLists.txt") && len(f.Matching(`(?i)test.*\.(c|cc|cpp|cxx)$`)) > 0
	return testsInC || f.Has("go.mod", "Cargo.toml", "package.json", "pom.xml", "build.gradle", "build.gradle.kts")
}

func detect(f *project.Folder) (r project.Recipe) {
	manifest := readPyproject(f)
	jobs := slices.Concat(f.Jobs, toxJobs(f), noxJobs(f))
	steps := project.Everyday(project.Steps(jobs, asTests))
	tests := f.Matching(testFile)
	isPython := isPackaged(f) || !isOfAnotherLanguage(f)
	switch {
	case len(steps) > 0 && len(f.Matching(`\.py$`)) > 0:
		r.Check = learntCheck(f, steps, tests)
		for _, step := range steps {
			if step.Program() != steps[0].Program() {
				r.LeaveOut(step)
			}
		}
	case len(tests) > 0 && isPython:
		r.Check.Command = usualCheck(f, tests)
	}

	var lints []project.Step
	if r.Check.Command != "" {
		lints = addLints(&r, f, jobs)
		wantVersions(&r, f, manifest)
	}
	isMember := f.Above.Says("pyproject.toml", uvWorkspace)
	if !isMember && !slices.Contains(f.Installed, ".venv") && !slices.Contains(f.Installed, "venv") {
		addSetup(&r, f, manifest, steps, lints)
	}
	if f.Dir != "." && !isMember {
		r.Check.Command = withOwnEnvironment(r.Check.Command)
		for i, lint := range r.Lints {
			r.Lints[i].Command = withOwnEnvironment(lint.Command)
		}
	}
	return r
}

// withOwnEnvironment is for a command in a subfolder, since only the root's environment is on PATH.
func withOwnEnvironment(command string) string {
	const search = `PATH="$PWD/.venv/bin:$PWD/venv/bin:$PATH"`
	switch {
	case command == "":
		return ""
	case strings.ContainsAny(command, "&|;\n"):
		return "export " + search + "; " + command
	}
	return search + " " + command
}

// learntCheck runs the tests as the first step does. If the steps share them out, it runs them all.
func learntCheck(f *project.Folder, steps []project.Step, tests []string) project.Choice {
	first, usual := steps[0], ""
	if len(tests) > 0 {
		usual = usualCheck(f, tests)
	}
	command := testCommand(f, first.Command, true)
	differs := func(s project.Step) bool {
		return s.Program() == first.Program() && testCommand(f, s.Command, true) != command
	}
	if slices.ContainsFunc(steps, differs) {
		command = testCommand(f, first.Command, false)
	}
	isPlain := command == "python3 -m pytest" || command == "python3 -m unittest"
	if isPlain && strings.HasPrefix(usual, command) {
		command = usual
	}
	return first.Learnt(command, usual)
}

// usualCheck picks unittest only where nothing asks for pytest, which may not be installed.
func usualCheck(f *project.Folder, tests []string) string {
	all := strings.Join(slices.Collect(maps.Values(f.Text)), "\n")
	asksForPytest := strings.Contains(all, "pytest") || len(f.Matching(`(^|/)(conftest\.py|pytest\.ini)$`)) > 0
	if command := djangoCheck(f, all); command != "" {
		return command
	}
	if !asksForPytest && !bareTest.MatchString(all) && strings.HasPrefix(path.Base(tests[0]), "test") {
		return unittestCheck(f, tests)
	}
	names := map[string]bool{}
	for _, test := range tests {
		names[path.Base(test)] = true
	}
	if strings.Contains(all, uvWorkspace) && len(names) < len(tests) {
		return "python3 -m pytest --import-mode=importlib" // Otherwise two members' files of one name clash.
	}
	return "python3 -m pytest"
}

// forPytest matches the signs that pytest knows how to set Django up.
var forPytest = project.Patterns{`pytest[-_]django`, `^DJANGO_SETTINGS_MODULE\s*=`, `pytest\.mark\.django_db`}

// djangoCheck returns the command for a project whose tests need Django's own runner, or "".
func djangoCheck(f *project.Folder, texts string) string {
	if !strings.Contains(texts, "django") || forPytest.Match(texts) || len(f.Matching(`(^|/)conftest\.py$`)) > 0 {
		return ""
	}
	if scripts := f.Matching(`^(tests?/)?run_?tests\.py$`); len(scripts) > 0 {
		return "python3 " + scripts[0]
	}
	if f.Has("manage.py") {
		return "python3 manage.py test"
	}
	if scripts := slices.DeleteFunc(f.Matching(`^\w+/manage\.py$`), samples.Match); len(scripts) > 0 {
		return "python3 " + scripts[0] + " test " + path.Dir(scripts[0])
	}
	if f.Has("tests/settings.py") {
		return "python3 -m django test --settings tests.settings"
	}
	return ""
}

// unittestCheck starts discovery once for each folder of tests, since that enters only packages.
func unittestCheck(f *project.Folder, tests []string) string {
	var runs []string
	for _, test := range tests {
		dir := path.Dir(test)
		for dir != "." && f.Has(dir+"/__init__.py") {
			dir = path.Dir(dir)
		}
		code, wasRead := f.Text[test]
		mayHoldTests := (!wasRead || strings.Contains(code, "class ")) && !samples.Match(dir+"/test.py")
		if mayHoldTests && !slices.Contains(runs, discoverIn(dir)) && len(runs) < maxFolders {
			runs = append(runs, discoverIn(dir))
		}
	}
	if dir := path.Dir(tests[0]); runs == nil && !f.Has(dir+"/__init__.py") {
		return discoverIn(dir)
	}
	return cmp.Or(strings.Join(runs, " && "), discoverIn("."))
}

func discoverIn(dir string) string {
	if dir == "." {
		return "python3 -m unittest"
	}
	return "python3 -m unittest discover -s " + text.Word(dir)
}
