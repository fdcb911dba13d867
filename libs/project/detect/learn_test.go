package detect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/testenv"
)

type files = map[string]string

const workflow = ".github/workflows/ci.yml"

// running returns a workflow with one job, which runs each of some scripts.
func running(scripts ...string) string {
	written := "on: [push]\njobs:\n  test:\n    steps:\n"
	for _, script := range scripts {
		written += fmt.Sprintf("    - run: %q\n", script)
	}
	return written
}

func treeOf(t *testing.T, content files) *git.Tree {
	r := testenv.NewRepo(t, content)
	repo, err := git.Open(t.Context(), r.Dir, r.Env)
	if err != nil {
		t.Fatal(err)
	}
	tree, err := repo.Tree(t.Context(), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// lesson is a project, with its checks and its lints, and a part of each other thing that is detected.
type lesson struct {
	files                 files
	check, others, lints  string
	setup, left, versions string
}

func learn(t *testing.T, lessons map[string]lesson) {
	for name, want := range lessons {
		p, err := Detect(t.Context(), treeOf(t, want.files), nil, "")
		isRight := strings.Join(p.Checks, " ; ") == want.check && strings.Join(p.Lints, " ; ") == want.lints &&
			strings.Join(p.Others, " ; ") == want.others &&
			strings.Contains(strings.Join(p.Setup, " ; ")+"$", want.setup) &&
			strings.Contains(strings.Join(p.LeftOut, " ; "), want.left) &&
			strings.Contains(fmt.Sprint(p.Versions), want.versions)
		if err != nil || !isRight {
			t.Errorf("%s: got %+v, %v", name, p, err)
		}
	}
}

func TestLearnGo(t *testing.T) {
	const formats = "out=$(gofmt -l .)\ntest -z \"$out\""
	learn(t, map[string]lesson{
		"tags and linters": {
			files: files{
				"go.mod": "module m", "a_test.go": "",
				workflow: running("go test -race -v -tags=db ./...", "go vet ./...", formats, "gofmt -l ."),
			},
			check: "go test -tags db ./...", lints: "go vet ./... ; set -e\n" + formats, left: "the race detector (in .github",
		},
		"a module that CI tests apart": {
			files: files{
				"go.mod": "module m", "a_test.go": "", "x/go.mod": "module x", "x/a_test.go": "", "y/go.mod": "module y",
				"y/a_test.go": "", workflow: running("go test ./...", "cd x && go test ./..."),
			},
			check: "go test ./... ; cd x && go test ./...",
		},
		"a linter that only CI can run": {
			files: files{
				"go.mod": "module m", "a_test.go": "", workflow: running("go vet $PACKAGES", "apt install z", "go test"),
			},
			check: "go test ./...", left: "`go vet …`, `apt install z`",
		},
	})
}

func TestLearnRust(t *testing.T) {
	learn(t, map[string]lesson{
		"the widest features": {
			files: files{"Cargo.toml": "", workflow: "env: {RUSTFLAGS: -Dwarnings}\n" + running(
				"cargo test", "cargo test --features 'a b'", "cargo +nightly test --all-features",
				"cargo fmt --check", "cargo clippy",
			)},
			check: "cargo test --features 'a,b'", lints: "cargo fmt --check ; cargo clippy -- -Dwarnings",
		},
		"a nightly job": {
			files: files{
				"Cargo.toml": "", workflow: running("cargo test --all-features") + "    - uses: a/rust-toolchain@nightly",
			},
			check: "cargo test",
		},
	})
}

func TestLearnNode(t *testing.T) {
	manifest := func(scripts string) string { return `{"devDependencies": {"a": "1"}, "scripts": {` + scripts + `}}` }
	learn(t, map[string]lesson{
		"linters that the tests do not run": {
			files: files{
				"package.json": manifest(`"test": "run-s types unit", "unit": "jest", "types": "tsc", "lint": "eslint .",
					"format": "prettier --write ."`),
				workflow: running("npm install --legacy-peer-deps", "npm run types", "npm run lint", "npm run format", "npm test") +
					"    - {uses: actions/setup-node@v4, with: {node-version: 22.x}}",
			},
			check: "npm test", lints: "npm run lint", setup: "--no-package-lock --legacy-peer-deps", versions: "node [22]",
		},
		"a script that only CI names": {
			files: files{
				"package.json": manifest(`"verify": "vitest run"`), workflow: "env: {TZ: UTC}\n" + running("yarn verify"),
			},
			check: "TZ=UTC npm run verify",
		},
		"a runner that CI starts itself": {
			files: files{"package.json": manifest(""), workflow: running("npx mocha spec/*.js")}, check: "npx mocha spec/*.js",
		},
		"a test script that only lints": {
			files: files{"package.json": manifest(`"test": "eslint .", "test:unit": "mocha"`)}, check: "npm run test:unit",
		},
		"an audit after the tests": {
			files: files{"package.json": manifest(`"test": "tape t", "posttest": "npm audit"`)},
			check: "npm test --ignore-scripts", left: "need the network",
		},
		"a runner that watches unless it is in CI": {
			files: files{"package.json": manifest(`"test": "react-scripts test"`)}, check: "CI=true npm test",
		},
		"tests of the build": {
			files: files{"package.json": manifest(`"test": "mocha", "build": "tsc"`), "test/a.js": "require('../dist/a')"},
			check: "npm run build && npm test",
		},
		"tests of the source": {
			files: files{
				"package.json": manifest(`"test": "mocha", "build": "tsc"`), "test/a.js": "require('../lib/a')", "lib/a.js": "",
			},
			check: "npm test",
		},
	})
}

const djangoTox = `[tox]
envlist =
    py{310,311}-dj{42,52}
# A comment does not end the list.
    py312-dj{52,60,main}, flake8

[testenv]
extras = api
setenv = DJANGO_SETTINGS_MODULE = tests.settings
deps =
    dj42: Django>=4.2,<5
    dj52: Django>=5.2,<6
    dj60: Django>=6
    djmain: https://example.com/main.zip
    {[base]deps}
commands = coverage run -m django test --parallel {posargs:tests}

[base]
deps = freezegun

[testenv:flake8]
deps = flake8==7.0
commands = flake8 shop
`

func TestLearnPython(t *testing.T) {
	const test, packaged = "def test_a(): pass", "[project]\nname = 'a'\n"
	learn(t, map[string]lesson{
		"what CI installs and selects": {
			files: files{"pyproject.toml": packaged, "tests/test_a.py": test, "ci/needs.txt": "", workflow: running(
				`python -m pip install -U pip tox -r ci/needs.txt -e ".[fast, yaml]" "six==${{ matrix.six }}"`,
				`MODE=ci pytest -n auto --cov a --junitxml=x.xml -m "not net" tests`,
			)},
			check: "MODE=${MODE-ci} python3 -m pytest -m 'not net' tests",
			setup: "-e '.[fast,yaml]' -r ci/needs.txt six pytest$",
		},
		"steps that share the tests out": {
			files: files{"a/test_a.py": test, "b/test_b.py": test, workflow: running("pytest a", "pytest b")},
			check: "python3 -m pytest",
		},
		"a service's address": {
			files: files{"test_a.py": test, ".gitlab-ci.yml": "test:\n  image: python:3.9-slim\n  services: [postgres]\n" +
				"  variables: {DATABASE_URL: 'postgres://db', MODE: ci}\n  script: pytest"},
			check: "MODE=${MODE-ci} python3 -m pytest", left: "the service postgres", versions: "python [3.9]",
		},
		"tox and Django": {
			files: files{"pyproject.toml": packaged, "tests/test_a.py": "", "tox.ini": djangoTox},
			check: "DJANGO_SETTINGS_MODULE=${DJANGO_SETTINGS_MODULE-tests.settings} python3 -m django test tests",
			lints: "flake8 shop",
			setup: `-e '.[api]' Django freezegun 'Django>=5.2,<6; python_version in "3.10 3.11"' ` +
				`'Django>=6; python_version in "3.12"' ; .venv/bin/python -m pip install -q flake8==7.0 || true`,
		},
		"tox saved on Windows": {
			files: files{
				"test_a.py": test, "tox.ini": "\ufeff[testenv]\r\ndeps =\r\n\r\n  mock # old\r\ncommands = py.test\r\n",
			},
			check: "python3 -m pytest", setup: "install -q mock pytest$",
		},
		"tox in TOML": {
			files: files{"test_a.py": test, "pyproject.toml": packaged + "[tool.tox.env_run_base]\nextras = ['x']\n" +
				"commands = [['pytest', {replace = 'posargs'}]]"},
			check: "python3 -m pytest", setup: "-e '.[x]' pytest$",
		},
		"nox": {
			files: files{
				"test_a.py": test, "pyproject.toml": packaged + "[dependency-groups]\nt = ['a', {include-group = 'u'}]\nu = ['b']",
				"noxfile.py": "def docs(session):\n  session.install('sphinx')\ndef tests(session):\n" +
					"  session.install('-e.', *dependency_groups(P, 't'),  # it's (\n pin('x'))\n  session.run('pytest', env={})",
			},
			check: "python3 -m pytest", setup: "-e . a b pytest$",
		},
		"uv": {
			files: files{
				"test_a.py": test, "uv.lock": "", "pyproject.toml": packaged + "[dependency-groups]\nlint = ['ruff']",
				workflow: running("uv sync --all-extras --group lint", "uv run pytest", "uvx ruff@0.9 check ."),
			},
			check: "python3 -m pytest", lints: "ruff check .",
			setup: "uv sync --frozen --all-packages --all-extras --group lint ;",
		},
		"extras in setup.py": {
			files: files{"test_a.py": test, "setup.py": "EXTRAS = {'tests': ['a']}\nsetup(extras_require=EXTRAS)"},
			check: "python3 -m pytest", setup: "-e '.[tests]' pytest$",
		},
		"pre-commit": {
			files: files{"test_a.py": test, ".pre-commit-config.yaml": "repos:\n- rev: v0.6.9\n" +
				"  hooks: [{id: ruff, args: [--fix]}, {id: codespell}]"},
			check: "python3 -m pytest", lints: "ruff check --force-exclude --no-fix", setup: "ruff==0.6.9", left: "codespell",
		},
		"a Django site": {
			files: files{"manage.py": "", "requirements.txt": "Django", "shop/tests.py": "from django.test import TestCase"},
			check: "python3 manage.py test",
		},
		"a Django site with pytest": {
			files: files{"manage.py": "", "requirements.txt": "pytest-django", "shop/test_a.py": "import django"},
			check: "python3 -m pytest",
		},
		"the versions that it allows": {
			files: files{"test_a.py": test, "pyproject.toml": packaged + "requires-python = '>=3.12,<3.14'"},
			check: "python3 -m pytest", versions: "python [3.12 3.13]",
		},
	})
}

func TestAChangeToCIInstallsNothing(t *testing.T) {
	content := files{"test_a.py": "def test_a(): pass", workflow: running("pip install mock", "pytest")}
	base := treeOf(t, content)
	content[workflow] = running("pip install other", "pytest")
	p, err := Changed(t.Context(), base, treeOf(t, content), nil, "")
	if err != nil || len(p.Setup) != 1 || !strings.HasSuffix(p.Setup[0], " mock pytest") ||
		p.From[p.Setup[0]] != workflow {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestLearnFromADevcontainerAndFromTasks(t *testing.T) {
	const test, devcontainer = "def test_a():\n    pass\n", ".devcontainer/devcontainer.json"
	learn(t, map[string]lesson{
		"an extra that only a devcontainer installs": {
			files: files{
				"test_a.py": test, "pyproject.toml": "[project]\nname = 'a'\n", "up.sh": "pip install -e '.[qa]'\n",
				devcontainer: `{"postCreateCommand": {"a": ["bash", "up.sh"], "b": "pip install six"}, /* c */}`,
			},
			check: "python3 -m pytest", setup: "-e '.[qa]' six pytest$",
		},
		"a flag of npm": {
			files: files{
				"package.json": `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}`,
				devcontainer:   `{"onCreateCommand": "npm install --legacy-peer-deps"}`,
			},
			check: "npm test", setup: "--legacy-peer-deps$",
		},
		"a task named like a linter, and a linter for each version": {
			files: files{"test_a.py": test, workflow: running("uvx --with tox-uv tox -e ruff", "pytest",
				"mypy --python-version=3.13 .", "mypy --python-version=3.9 .")},
			check: "python3 -m pytest", lints: "mypy --python-version=3.13 .", left: "--python-version=3.9",
		},
	})
}

func TestACheckIsNoNarrowerThanCI(t *testing.T) {
	const test = "def test_a():\n    pass\n"
	const oneEntry = "    strategy: {matrix: {os: [a, b], include: [{os: a, args: -k smoke}]}}\n"
	const scripts = `{"scripts": {"test": "jest unit", "test:api": "jest api", "test:e2e": "jest e2e", "cov": "jest"}}`
	learn(t, map[string]lesson{
		"short tests first": {
			files: files{"go.mod": "module m", "a_test.go": "", workflow: running(
				"go test -short ./...", "go test ./...", "go test -tags slow ./...", "go mod tidy -diff", "shellcheck a.sh")},
			check: "go test ./...", others: "go test -tags slow ./...", left: "`go mod tidy`, `shellcheck`",
		},
		"a member that is tested apart": {
			files: files{"Cargo.toml": "[workspace]", workflow: running(
				"cargo test --workspace --exclude near --exclude far", "cargo test -p near")},
			check: "cargo test --workspace --exclude far",
		},
		"a workflow for each folder": {
			files: files{
				"a/test_a.py": test, "b/test_b.py": test,
				workflow: running("pytest a"), ".github/workflows/more.yml": running("pytest b"),
			},
			check: "python3 -m pytest",
		},
		"an option for one entry of a matrix": {
			files: files{"test_a.py": test, workflow: running("pytest ${{ matrix.args }}") + oneEntry},
			check: "python3 -m pytest",
		},
		"several scripts": {
			files: files{
				"package.json": scripts, workflow: running("npm test", "npm run test:api", "npm run test:e2e", "npm run cov"),
			},
			check: "npm test", others: "npm run test:api", left: "`npm run test:e2e`",
		},
		"a token among the variables": {
			files: files{"test_a.py": test, workflow: "env: {PAT: ghp_" + strings.Repeat("a1B2", 9) + "}\n" + running("pytest")},
			check: "python3 -m pytest",
		},
	})
}
