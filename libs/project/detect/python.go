package detect

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

const pythonTests = `(^|/)(test_\w*|\w*_test|tests?)\.py$`

var (
	pythonTest   = lazy.Regexp(pythonTests)
	requirements = lazy.Regexp(`^(requirements([-_/](dev|tests?|testing))?|(dev|tests?)[-_/]requirements)\.txt$`)
	conftest     = lazy.Regexp(`(^|/)(conftest\.py|pytest\.ini)$`)
	bareTest     = lazy.Regexp(`(?m)^(async )?def test|^class Test\w*(\(\))?:`)
	sample       = lazy.Regexp(`(^|/)(\.[^/]+|examples?|samples?|docs?|testdata|fixtures|vendor|third_party|node_modules)(/|$)`)
	srcLayout    = lazy.Regexp(`^src/.*\.py$`)
)

func python(s *source) (check, setup string) {
	tests := s.matching(pythonTest)
	packaged := s.has("pyproject.toml") || s.has("setup.py")
	if len(tests) > 0 && (packaged || !s.has("go.mod") && !s.has("Cargo.toml") && !s.has("package.json") && !s.has("pom.xml")) {
		check = pythonCheck(s, tests)
	}
	if s.above != nil && strings.Contains(s.above.text["pyproject.toml"], "[tool.uv.workspace]") {
		return check, ""
	}
	if check != "" && s.dir != "." { // Only the root's environment is on PATH.
		check = strings.ReplaceAll(check, "python3 -m ", `PATH="$PWD/.venv/bin:$PWD/venv/bin:$PATH" python3 -m `)
	}
	extras, groups := testExtra(s)
	switch install := pipArguments(s, packaged); {
	case slices.Contains(s.installed, ".venv") || slices.Contains(s.installed, "venv"):
	case s.has("uv.lock"):
		setup = "command -v uv >/dev/null || pip install -q uv; uv sync --frozen --all-packages" + option("--extra", extras) + option("--group", groups)
	case s.has("poetry.lock"):
		setup = "command -v poetry >/dev/null || { python3 -m venv ~/poetry && ~/poetry/bin/pip install -q poetry && ln -s ~/poetry/bin/poetry ~/.local/bin; }; poetry install" + option("--extras", extras)
	case install != nil:
		if strings.Contains(check, "pytest") {
			install = append(install, "pytest")
		}
		setup = "python3 -m venv .venv && .venv/bin/python -m pip install -q " + strings.Join(install, " ")
	case strings.Contains(check, "pytest"):
		setup = "python3 -c 'import pytest' 2>/dev/null || { python3 -m venv --system-site-packages .venv && .venv/bin/python -m pip install -q pytest; }"
	}
	return check, setup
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

func (s *source) pyproject() (p pyproject) {
	_ = toml.Unmarshal([]byte(s.text["pyproject.toml"]), &p) // What can be read of it will do.
	return p
}

// testExtra returns the extra, or else the group, that holds what the tests need.
func testExtra(s *source) (extra, group string) {
	manifest := s.pyproject()
	for _, name := range []string{"test", "tests", "testing", "dev"} {
		if len(manifest.Project.Extras[name]) > 0 {
			return name, ""
		}
		if len(manifest.Groups[name]) > 0 {
			return "", name
		}
	}
	return "", ""
}

// pythonCheck picks unittest only where nothing asks for pytest, which may not be installed.
func pythonCheck(s *source, tests []string) string {
	all := strings.Join(slices.Collect(maps.Values(s.text)), "\n")
	if strings.Contains(all, "pytest") || bareTest.MatchString(all) || len(s.matching(conftest)) > 0 || !strings.HasPrefix(path.Base(tests[0]), "test") {
		if names := basenames(tests); strings.Contains(all, "[tool.uv.workspace]") && len(slices.Compact(names)) < len(tests) {
			return "python3 -m pytest --import-mode=importlib" // Otherwise two members' files of one name clash.
		}
		return "python3 -m pytest"
	}
	var runs []string
	for _, test := range tests {
		dir := path.Dir(test)
		for dir != "." && s.has(dir+"/__init__.py") { // Discovery enters only packages.
			dir = path.Dir(dir)
		}
		run := "python3 -m unittest"
		if dir != "." {
			run += " discover -s " + text.Word(dir)
		}
		if source, read := s.text[test]; !slices.Contains(runs, run) && (!read || strings.Contains(source, "class ")) && !sample.MatchString(dir) && len(runs) < maxRoots {
			runs = append(runs, run)
		}
	}
	if dir := path.Dir(tests[0]); runs == nil && dir != "." && !s.has(dir+"/__init__.py") {
		return "python3 -m unittest discover -s " + text.Word(dir)
	}
	return cmp.Or(strings.Join(runs, " && "), "python3 -m unittest")
}

func basenames(paths []string) (sorted []string) {
	for _, name := range paths {
		sorted = append(sorted, path.Base(name))
	}
	slices.Sort(sorted)
	return sorted
}

// pipArguments returns what pip must install for the tests to run, or nil if they need nothing.
func pipArguments(s *source, packaged bool) (args []string) {
	manifest, project := s.pyproject(), "."
	extra, group := testExtra(s)
	if extra != "" {
		project = text.Quote(".[" + extra + "]")
	}
	for _, entry := range manifest.Groups[group] {
		if requirement, ok := entry.(string); ok {
			args = append(args, text.Word(requirement))
		}
	}
	for _, file := range s.matching(requirements) {
		args = append(args, "-r", file)
	}
	declares := len(manifest.Project.Dependencies) > 0 || strings.Contains(s.text["setup.py"]+s.text["setup.cfg"], "install_requires") ||
		strings.Contains(s.text["pyproject.toml"], "[tool.poetry.dependencies]")
	if packaged && (declares || project != "." || len(s.matching(srcLayout)) > 0) {
		args = append([]string{"-e", project}, args...)
	}
	return args
}

// Frozen reports whether a folder of a checkout is a virtual environment with a copy of local code installed. Its tests
// would run that copy, whatever a change does.
func Frozen(checkout, dir string) bool {
	env := os.DirFS(filepath.Join(checkout, dir))
	records, _ := fs.Glob(env, "lib/*/site-packages/*.dist-info/direct_url.json") // The pattern is valid.
	return slices.ContainsFunc(records, func(name string) bool {
		var from struct {
			URL    string
			Folder *struct{ Editable bool } `json:"dir_info"`
		}
		data, _ := fs.ReadFile(env, name)
		_ = json.Unmarshal(data, &from) // One that cannot be read says nothing.
		place, _ := url.PathUnescape(from.URL)
		if from.Folder != nil {
			return !from.Folder.Editable
		}
		return strings.HasPrefix(place, "file://"+checkout+"/")
	})
}
