package detect

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/testenv"
)

func TestDetect(t *testing.T) {
	const pip = "python3 -m venv .venv && .venv/bin/python -m pip install -q "
	const ifMissing = "python3 -c 'import pytest' 2>/dev/null || " +
		"{ python3 -m venv --system-site-packages .venv && .venv/bin/python -m pip install -q pytest; }"
	for name, c := range map[string]struct {
		files                   files
		installed, check, setup string
	}{
		"nothing": {files: files{"README": ""}},
		"go":      {files: files{"go.mod": "module m", "a_test.go": "", "Makefile": "test:"}, check: "go test ./..."},
		"go modules": {
			files: files{"go.mod": "require x v1.0.0", "a_test.go": ""}, check: "go test ./...", setup: "go mod download",
		},
		"npm": {
			files: files{
				"package.json": `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}`, "package-lock.json": "",
			},
			check: "npm test", setup: "npm ci",
		},
		"npm installed": {
			files:     files{"package.json": `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}`},
			installed: "node_modules", check: "npm test",
		},
		"npm placeholder": {
			files: files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`},
		},
		"CMake with a copy of GoogleTest": {
			files: files{
				"CMakeLists.txt": "include(CTest)\noption(A_BUILD_TESTS \"\" OFF)\noption(A_FUZZ_TESTS \"\" OFF)",
				"test/a.cc":      "", "test/googletest/CMakeLists.txt": "option(gtest_build_tests \"\" OFF)",
				"test/googletest/test/leak_test.py": "import pytest",
			},
			check: "cmake -S . -B build -DCMAKE_BUILD_TYPE=Debug -DA_BUILD_TESTS=ON && cmake --build build && " +
				"cd build && ctest --output-on-failure --no-tests=error",
		},
		"CMake with no tests": {files: files{"CMakeLists.txt": "# enable_testing()", "test/a.c": ""}},
		"Composer installed": {
			files: files{"composer.json": "{}", "phpunit.xml.dist": "", "a.php": ""}, installed: "vendor",
			check: "vendor/bin/phpunit",
		},
		"node alone": {files: files{"a.test.mjs": ""}, check: "node --test"},
		"pytest": {
			files: files{"tests/test_a.py": "def test_a(): pass"}, check: "python3 -m pytest", setup: ifMissing,
		},
		"side by side": {
			files: files{
				"package.json": `{"devDependencies": {"prettier": "3"}}`, "api/go.mod": "module m", "api/a_test.go": "",
				"web/package.json": "{}", "web/a.test.js": "",
			},
			check: "cd api && go test ./...;cd web && node --test", setup: "npm install --no-package-lock",
		},
		"uv members": {
			files: files{"pyproject.toml": "[tool.uv.workspace]", "a/test_x.py": "import pytest", "b/test_x.py": ""},
			check: "python3 -m pytest --import-mode=importlib", setup: ifMissing,
		},
		"unittest": {
			files: files{"tests/test_a.py": "class A(unittest.TestCase): pass"},
			check: "python3 -m unittest discover -s tests",
		},
		"unittest in several folders": {
			files: files{
				"tests/unit/test_a.py": "class A: pass", "tests/slow/db/__init__.py": "",
				"tests/slow/db/test_b.py": "class B: pass", "examples/test_c.py": "class C: pass", "tools/test_d.py": "",
			},
			check: "python3 -m unittest discover -s tests/slow && python3 -m unittest discover -s tests/unit",
		},
		"python extras": {
			files: files{"test_a.py": "import pytest", "pyproject.toml": "[project]\noptional-dependencies = {test = ['mock']}"},
			check: "python3 -m pytest", setup: pip + "-e '.[test]' pytest",
		},
		"requirements": {
			files: files{"test_a.py": "import unittest", "requirements.txt": "six"}, check: "python3 -m unittest",
			setup: pip + "-r requirements.txt",
		},
		"saved on Windows": {files: files{"Makefile": "\ufefftest:\r\n\ttrue\r\n"}, check: "make test"},
		"rust":             {files: files{"Cargo.toml": "[package]\n[dependencies]\n"}, check: "cargo test"},
		"rust crates": {
			files: files{"Cargo.toml": "[package]\n[dependencies]\nserde = '1'"}, check: "cargo test", setup: "cargo fetch",
		},
		"maven": {
			files: files{"pom.xml": ""}, check: "mvn -B -o test",
			setup: "mvn -B -q test '-Dtest=*#onlyFetch' -Dsurefire.failIfNoSpecifiedTests=false " +
				"-DfailIfNoTests=false -Dmaven.test.failure.ignore=true && mvn -B -q clean",
		},
		"make": {files: files{"Makefile": "test := x\ncheck: all\n"}, check: "make check"},
	} {
		r := testenv.NewRepo(t, c.files)
		repo, err := git.Open(t.Context(), r.Dir, r.Env)
		if err != nil {
			t.Fatal(err)
		}
		tree, _ := repo.Tree(t.Context(), "HEAD")
		p, err := Detect(t.Context(), tree, strings.Fields(c.installed), "")
		check, setup := strings.Join(p.Checks, ";"), strings.Join(p.Setup, ";")
		if err != nil || check != c.check || setup != c.setup || strings.Join(p.Borrowed, " ") != c.installed {
			t.Errorf("%s: got %+v, %v", name, p, err)
		}
	}
}

func TestAnEnvironmentWithACopyOfTheProjectIsFrozen(t *testing.T) {
	for record, want := range map[string]bool{
		`{"url": "file:///x", "dir_info": {}}`: true, `{"url": "file:///x", "dir_info": {"editable": true}}`: false,
		`{"url": "file:///build/x.whl", "archive_info": {}}`: false,
	} {
		r := testenv.NewRepo(t, map[string]string{".venv/lib/python3/site-packages/x-1.dist-info/direct_url.json": record})
		if Frozen(r.Dir, ".venv") != want {
			t.Errorf("%s: want %v", record, want)
		}
	}
}

func FuzzProjectFiles(f *testing.F) {
	f.Add("go.work", "go 1.26\nuse (\n./a\n\"./b c\"\n)\n", "api")
	f.Add("package.json",
		`{"scripts": {"test": "jest"}, "workspaces": ["a"], "packageManager": "pnpm@10.1.0", "dependencies": {"pg": "8"}}`,
		".")
	f.Add("pyproject.toml",
		"[dependency-groups]\ntest = ['a>=1', {include-group = 'b'}]\n[[tool.uv.index]]\nurl = 'https://a.example/simple'\n",
		"it's")
	f.Add("Cargo.toml", "[workspace]\n[dependencies]\na = '1'\n", "-a")
	f.Add("pom.xml", "<modules><module>a</module></modules>", "a b")
	f.Add(".npmrc", "registry=https://a.example/\n//a.example/:_authToken=${TOKEN}\n", "a")
	f.Fuzz(func(t *testing.T, name, content, dir string) {
		if !fs.ValidPath(dir) || strings.Contains(dir+content, "\x00") || !utf8.ValidString(content) {
			return
		}
		paths, texts := []string{name, "a_test.go", "test_a.py"}, map[string]string{name: content}
		slices.Sort(paths)
		for _, above := range []*project.Folder{nil, {Dir: ".", Paths: paths, Text: texts}} {
			p := survey{}.sum(inspect(&project.Folder{Dir: dir, Paths: paths, Text: texts, Above: above}, everyDetector))
			for _, command := range slices.Concat(p.Checks, p.Setup, p.Fallback) {
				parsed, err := syntax.NewParser().Parse(strings.NewReader(command), "")
				if err != nil {
					t.Fatalf("%q: %v", command, err)
				}
				syntax.Walk(parsed, func(n syntax.Node) bool {
					if _, runs := n.(*syntax.CmdSubst); runs {
						t.Errorf("a file's text became a command in %q", command)
					}
					return true
				})
			}
		}
		if err := grant.Vet(wants(texts, []string{name}, everything).Grants); err != nil {
			t.Errorf("r1 init would write a grant that r1 refuses: %v", err)
		}
	})
}
