package python

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	testFile     = `(^|/)(test_\w*|\w*_test|tests?)\.py$`
	requirements = `^(requirements([-_/](dev|tests?|testing))?|(dev|tests?)[-_/]requirements)\.txt$`
	uvWorkspace  = "[tool.uv.workspace]"
	// maxFolders keeps a collection of samples from becoming a check.
	maxFolders = 12
)

var (
	// bareTest matches a test that only pytest finds.
	bareTest = lazy.Regexp(`(?m)^(async )?def test|^class Test\w*(\(\))?:`)
	samples  = project.Globs{".?*/", "{example,sample,doc}{,s}/", "{testdata,fixtures,vendor,third_party,node_modules}/"}
)

func isPackaged(f *project.Folder) bool { return f.Has("pyproject.toml", "setup.py") }

func detect(f *project.Folder) (check, setup string) {
	tests := f.Matching(testFile)
	if len(tests) > 0 && (isPackaged(f) || !f.Has("go.mod", "Cargo.toml", "package.json", "pom.xml")) {
		check = checkFor(f, tests)
	}
	if f.Above.Says("pyproject.toml", uvWorkspace) {
		return check, ""
	}
	if f.Dir != "." { // Only the root's environment is on PATH.
		check = strings.ReplaceAll(check, "python3 -m ", `PATH="$PWD/.venv/bin:$PWD/venv/bin:$PATH" python3 -m `)
	}
	if slices.Contains(f.Installed, ".venv") || slices.Contains(f.Installed, "venv") {
		return check, ""
	}
	return check, setupFor(f, strings.Contains(check, "pytest"))
}

// checkFor picks unittest only where nothing asks for pytest, which may not be installed.
func checkFor(f *project.Folder, tests []string) string {
	all := strings.Join(slices.Collect(maps.Values(f.Text)), "\n")
	asksForPytest := strings.Contains(all, "pytest") || len(f.Matching(`(^|/)(conftest\.py|pytest\.ini)$`)) > 0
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

func setupFor(f *project.Folder, needsPytest bool) string {
	const (
		pip       = "&& .venv/bin/python -m pip install -q "
		getUV     = "command -v uv >/dev/null || pip install -q uv; "
		getPoetry = "command -v poetry >/dev/null || { python3 -m venv ~/poetry && ~/poetry/bin/pip install -q poetry && " +
			"ln -s ~/poetry/bin/poetry ~/.local/bin; }; "
	)
	var manifest pyproject
	_ = toml.Unmarshal([]byte(f.Text["pyproject.toml"]), &manifest) // What can be read of it will do.
	extra, group := manifest.forTests()
	switch install := pipArguments(f, manifest); {
	case f.Has("uv.lock"):
		return getUV + "uv sync --frozen --all-packages" + option("--extra", extra) + option("--group", group)
	case f.Has("poetry.lock"):
		return getPoetry + "poetry install" + option("--extras", extra)
	case install != nil:
		if needsPytest {
			install = append(install, "pytest")
		}
		return "python3 -m venv .venv " + pip + strings.Join(install, " ")
	case needsPytest:
		return "python3 -c 'import pytest' 2>/dev/null || { python3 -m venv --system-site-packages .venv " + pip + "pytest; }"
	}
	return ""
}

func option(flag, value string) string {
	if value == "" {
		return ""
	}
	return " " + flag + " " + value
}

type pyproject struct {
	Project struct {
		Dependencies []string
		Extras       map[string][]string `toml:"optional-dependencies"`
	}
	// An entry is a requirement, or a table that names another group.
	Groups map[string][]any `toml:"dependency-groups"`
}

// forTests returns the extra, or else the group, that holds what the tests need.
func (p pyproject) forTests() (extra, group string) {
	for _, name := range []string{"test", "tests", "testing", "dev"} {
		if len(p.Project.Extras[name]) > 0 {
			return name, ""
		}
		if len(p.Groups[name]) > 0 {
			return "", name
		}
	}
	return "", ""
}

// pipArguments returns what pip must install for the tests to run, or nil if they need nothing.
func pipArguments(f *project.Folder, manifest pyproject) (args []string) {
	extra, group := manifest.forTests()
	declares := len(manifest.Project.Dependencies) > 0 || f.Says("pyproject.toml", "[tool.poetry.dependencies]") ||
		f.Says("setup.py", "install_requires") || f.Says("setup.cfg", "install_requires")
	if extra != "" {
		args = []string{"-e", text.Quote(".[" + extra + "]")}
	} else if isPackaged(f) && (declares || len(f.Matching(`^src/.*\.py$`)) > 0) {
		args = []string{"-e", "."}
	}
	for _, entry := range manifest.Groups[group] {
		if requirement, ok := entry.(string); ok {
			args = append(args, text.Word(requirement))
		}
	}
	for _, file := range f.Matching(requirements) {
		args = append(args, "-r", file)
	}
	return args
}
