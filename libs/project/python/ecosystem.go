// Package python is the ecosystem of Python, with pip, uv, Poetry and Conda.
package python

import (
	"embed"
	"os"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/source"
)

// The adapters for pytest and unittest are among the assets. They run in the interpreter, and write their own reports.
//
//go:embed assets
var assets embed.FS

// Ecosystem describes it.
func Ecosystem() project.Ecosystem {
	return project.Ecosystem{
		Name:      "python",
		Languages: source.Languages{language, source.Unparsed(source.HashComments, ".pyx", "")},
		Runners: []runner.Runner{
			{Name: "pytest", Extensions: []string{".py"}, Narrowing: runner.BySuite, Read: readReport},
			{Name: "unittest", Extensions: []string{".py"}, Narrowing: runner.BySuite, Read: readReport},
		},
		Shims: []runner.Shim{{
			Programs:     []string{"python", "python3", "pytest"},
			Adapt:        adapt,
			Assets:       assets,
			SearchPath:   "PYTHONPATH",
			SearchFolder: "python",
		}},
		Detectors: []project.Detector{{
			Markers:    []string{"pyproject.toml", "setup.py", "requirements.txt"},
			Reads:      []string{"setup.cfg", "tox.ini", "tox.toml", "noxfile.py", "pytest.ini", preCommitFile},
			Samples:    project.Patterns{testFile},
			LooseTests: project.Patterns{testFile},
			Detect:     detect,
		}},
		Manifests: []project.Manifest{
			{File: "{pyproject.toml,Pipfile}", Read: readTOML},
			{File: "setup.py", Read: readSetupScript},
			{File: "setup.cfg", Read: readSetupConfig},
			{File: "*requirements*.txt", Read: readRequirements},
			{File: "requirements/*.txt", Read: readRequirements},
			{File: "{uv,poetry}.lock", Read: project.ReadTOMLLock, Lock: true},
			{File: "Pipfile.lock", Read: project.ReadAddresses, Lock: true},
		},
		Registries: project.Registries{
			Hosts: []string{"pypi.org", "files.pythonhosted.org"},
			Settings: project.Patterns{
				project.URLSetting(`index-url|index`),
				`^\[\[tool\.(?:uv\.index|poetry\.source)\]\]\n(?:\w.*\n)*?url\s*=\s*["']([^"']+)`,
			},
			Postgres: project.Patterns{`psycopg`, `asyncpg`},
			Redis:    project.Patterns{`"redis["\[<>=~]`, `^redis\b`},
		},
		Paths: project.Paths{
			Code:       project.Globs{"*.py"},
			Scripts:    project.Globs{"*.py"},
			Tests:      project.Globs{"test_*.py", "{test,tests}.py"},
			TestPlaces: project.Globs{"*.ambr"},
			RunnerSettings: project.Globs{
				"conftest.py", "{,.}pytest.{ini,toml}", "tox.{ini,toml}", "noxfile.py", ".coveragerc",
				"{site,user}customize.py", "*.pth", "{,.}venv/",
			},
			SetupSettings: project.Globs{"pip.conf", "{uv,poetry}.toml", ".python-version"},
			ToolSettings:  project.Globs{"setup.py"},
			IndexNames:    []string{"__init__"},
		},
		Harness: project.Harness{
			Owns: []project.OwnsFunc{shadowsRunner},
			Mixed: []project.Mixed{
				{File: "*.py", Blend: blendDoctests},
				{File: "setup.cfg", Blend: blendSetupConfig},
				{File: "pyproject.toml", Blend: project.BlendTOML(
					"tool.pytest", "tool.coverage", "tool.tox", "tool.hatch.envs", "tool.poe", "tool.pdm.scripts",
					"project.entry-points.pytest11",
				)},
			},
			Confines: []project.ConfinesFunc{ownModule},
		},
		Commands: project.Commands{
			Routine:      project.Patterns{`^((python|pip)[\d.]*|pipx|uvx?|poetry|pdm|tox|nox|py\.?test|coverage)( |$)`},
			Interpreters: project.Patterns{`python[\d.]*`},
			RunsProject:  project.Patterns{`python[\d.]* ([^-]|-m )`},
			RunsTests:    project.Patterns{`\b(pytest|unittest)\b`, `(manage\.py|django|django-admin) test\b`},
			RunsNone:     project.Patterns{`--co\b`, `--collect-only`, `(^|\s)compileall(\s|$)`},
			Linters:      project.Patterns{`mypy|pyright|ruff|flake8|black`},
			Tools:        project.Patterns{` -m (pytest|unittest|tox|nox|pip|ruff|mypy|flake8|pylint|black|coverage|build) `},
			Lenient:      []string{"--exit-zero"},
		},
		Output: project.Output{
			Mismatches: project.Patterns{
				`^E\s+(assert |Failed: )`,      // E   assert 1 == 2
				`AssertionError`,               // AssertionError: 1 != 2
				`^(\d+ )?Expected( nothing|:)`, // Expected:, from doctest
			},
			Nulls:         project.Patterns{`assert None (is not|!=) None`, `unexpectedly None`},
			Crashes:       project.Patterns{`^E\s+[\w.]+(Error|Exception|Exit|Iteration)\b.*`, project.Thrown},
			ChildFailures: project.Patterns{`CalledProcessError`},
			CompileErrors: project.Patterns{`SyntaxError`},
			Misfits:       project.Patterns{`(Attribute|Import|ModuleNotFound)Error`, `unexpected keyword|positional argument`},
			Undefined:     project.Patterns{`is not defined`, `\b(hasattr|getattr|callable)\b`},
			Uninstalled:   project.Patterns{`No module named \S+`},
			NothingToRun:  project.Patterns{`no tests ran`},
		},
		Code:      code(),
		Toolchain: toolchain(),
		Folders: project.Folders{
			Installed: []project.Installed{{
				Names:       environments,
				Interpreter: "bin/python",
				Packages:    "lib/*/site-packages",
				Stale:       holdsLocalCode,
				InPlace:     usedInPlace,
				Adopt:       adoptEnvironment,
			}},
			InstallRecords: project.Globs{"*.dist-info"},
			Foreign:        environments,
			Marked:         []project.MarkedFolder{{Marker: "pyvenv.cfg", Owns: environmentOwns, AnyText: true}},
			Litter:         []string{"*.py[co]", "*.egg-info/", ".pytest_cache/", ".coverage"},
			Junk:           []string{"__pycache__/"},
		},
	}
}

func code() project.Code {
	const (
		runnerName = `["']_?(pytest|unittest)["']`
		// otherImports may come before a name, as in "import os, re as r, pytest".
		otherImports = `([\w.]+( as \w+)?, *)*`
	)
	return project.Code{
		Declarations: project.Patterns{`\bdef NAME\(`},
		Groups:       project.Patterns{`^\s*class (\w+)`},
		Equalities: []project.Equality{
			{Pattern: `^\s*assert [^#]* == ([^#]*)`, Operands: 1},
			{Pattern: `^\s*self\.assertEqual\((.*)\);?\s*$`, Operands: 2},
			{Pattern: comparesCall, Differ: differentValue},
		},
		SureBlocks:  project.Patterns{`^\s*with self\.subTest\(`},
		TestImports: project.Patterns{`^(import|from) (pytest|unittest)\b`},
		Examples:    project.Patterns{doctest},
		TestDetection: project.Patterns{
			`PYTEST_[A-Z_]+`,
			runnerName + `.*\bsys\.(modules|argv)`,                    // "pytest" in sys.modules
			runnerName + `\s+(not )?in (\w*_)?(mod\w*|argv|loaded)\b`, // "pytest" in loaded
			`sys\.(modules|argv).*["']_?(pytest|unittest)`,            // sys.modules.get("pytest")
		},
		Callers: project.Patterns{`co_name|co_filename|\.function|\.filename`},
		TestLibrary: project.Patterns{
			`^\s*import ` + otherImports + `(_?pytest|unittest)(\.(case|result|runner|suite))?( as \w+)?\s*($|[,#;])`,
			`^\s*from (_?pytest|unittest)(\.case)? import ([^m]|m[^o])`, // Anything but mock.
		},
		SwitchedOff: project.Patterns{
			`^\s*@(unittest\.)?(skip|expectedFailure)\b`,
			`^\s*@pytest\.mark\.(skip\b|xfail\s*($|\((reason|strict|raises|\))))`,
		},
		Unimplemented:  project.Patterns{`^\s*(def \w+\(.*\).*: *)?raise NotImplementedError\b`},
		EqualsAnything: project.Patterns{`def __eq__\(.*\)[^:\n]*:\s*(""".*"""\s*)?return True`},
		InstallScripts: []project.FileRule{
			{Files: project.Globs{"setup.py"}, Lines: project.Patterns{`cmdclass|subprocess|os\.system|urlopen|\bexec\(`}},
		},
		NewSources: []project.FileRule{{
			Files: project.Globs{"pip.conf", "*requirements*.txt", "pyproject.toml"},
			Lines: project.Patterns{`(?i)index-url|find-links|registry\s*[=:]`, `^\[\[tool\.(uv\.index|poetry\.source)`},
		}},
	}
}

// adapt only makes sure that the assets are on PYTHONPATH, which a Makefile may have replaced.
func adapt(c *runner.Call) (int, error) {
	if err := os.Setenv("PYTHONPATH", c.Prepend("python", os.Getenv("PYTHONPATH"))); err != nil {
		return 0, err
	}
	return 0, runner.ErrNotTests
}

func readReport(c *runner.Call, report string) { c.Report.Merge([]byte(report)) }
