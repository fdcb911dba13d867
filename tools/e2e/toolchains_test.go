//go:build integration

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

// useToolchains points r1 at this machine's compilers, caches and package mirrors, which the user's home holds.
func (w *world) useToolchains() {
	w.env = append(w.env,
		"HOME="+os.Getenv("HOME"),
		"XDG_CONFIG_HOME="+os.Getenv("XDG_CONFIG_HOME"),
		"GIT_CONFIG_GLOBAL="+w.dir+"/.gitconfig")
	prefixes := []string{
		"GOPROXY", "GOSUMDB", "GONOSUMDB", "GOMODCACHE", "GOPATH", "GOCACHE", "GOTOOLCHAIN",
		"CARGO_H", "RUSTUP_", "JAVA_HOME", "PYENV_", "PIP_", "npm_config_", "NPM_CONFIG_", "COREPACK_NPM",
		"SSL_CERT", "NODE_EXTRA", "REQUESTS_CA", "CURL_CA",
	}
	for _, kv := range os.Environ() {
		for _, prefix := range prefixes {
			if strings.HasPrefix(kv, prefix) {
				w.env = append(w.env, kv)
			}
		}
	}
}

// Each project has a bug in "41", a third-party dependency, and no .gitignore.
func TestRealToolchains(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox string) {
		for name, c := range map[string]struct {
			program, source, command string
			project                  files
		}{
			"go": {"go", "m.go", "go test ./... && go build .", files{
				"go.mod": "module m\n\ngo 1.21\n\nrequire github.com/google/go-cmp v0.7.0\n",
				"go.sum": "github.com/google/go-cmp v0.7.0 h1:wk8382ETsv4JYUZwIsn6YpYiWiBsYLSJiTsyBybVuN8=\n" +
					"github.com/google/go-cmp v0.7.0/go.mod h1:pXiqmnSA92OHEEa9HXL2W4E7lf9JzCmGVUdgjX3N/iU=\n",
				"m.go": "package main\n\nfunc answer() int { return 41 }\n\nfunc main() {}\n",
				"m_test.go": "package main\n\nimport (\n\t\"testing\"\n\n\t\"github.com/google/go-cmp/cmp\"\n)\n\n" +
					"func TestAnswer(t *testing.T) {\n\tif !cmp.Equal(answer(), 42) {\n\t\tt.Fail()\n\t}\n}\n",
			}},
			"node": {"npm", "m.js", "npm test", files{
				"package.json": `{"scripts": {"test": "node --test"}, "dependencies": {"ms": "2.1.3"}}`,
				"m.js":         "module.exports = require('ms')('41ms');\n",
				"m.test.js":    "require('node:test')('answer', () => require('node:assert').equal(require('./m'), 42));\n",
			}},
			"python": {"python3", "m.py", "python3 -m pytest", files{
				"requirements.txt": "six\n",
				"m.py":             "import six\n\nANSWER = six.text_type(41)\n",
				"test_m.py":        "import m\n\n\ndef test_answer():\n    assert m.ANSWER == '42'\n",
			}},
			"rust": {"cargo", "src/lib.rs", "cargo test", files{
				"Cargo.toml": "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n" +
					"[dependencies]\nitoa = \"=1.0.11\"\n",
				"src/lib.rs":      "pub fn answer() -> String { itoa::Buffer::new().format(41).to_owned() }\n",
				"tests/answer.rs": "#[test]\nfn answer() { assert_eq!(m::answer(), \"42\"); }\n",
			}},
		} {
			if testing.Short() && sandbox == "landlock" && name != "node" {
				continue
			}
			t.Run(name, func(t *testing.T) {
				testenv.Need(t, c.program)
				edit := call("edit_file", "path", c.source, "old", "41", "new", "42")
				w := newWorld(t, c.project, turns(edit, bash(c.command), done))
				w.useToolchains()
				w.env = append(w.env, quickGo)
				r := w.ends(contracts.Verified, oneTask("fix the failing test", "--sandbox", sandbox)...)
				w.lacks(w.heard(2), "exit code")
				equal(w, "change", w.changed(r), c.source)
			})
		}
	})
}

func TestRealDependenciesAreBorrowed(t *testing.T) {
	testenv.Need(t, "node", "python3")
	w := newWorld(t, files{
		".gitignore":   "node_modules\n.venv\n",
		"package.json": `{"dependencies": {"private": "1"}}`,
		"src/m.py":     "ANSWER = 41\n",
	}, turns(call("edit_file", "path", "src/m.py", "old", "41", "new", "42"), done))
	w.useToolchains()
	w.write(files{"node_modules/private/index.js": "module.exports = 42;\n"})
	w.sh("python3 -m venv --without-pip .venv", `echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/editable.pth"`)
	w.ends(contracts.Verified, "run", "fix it", "--no-plan", "--critic", "rules", "--json",
		"--check", `test "$(node -p "require('private')")" = "$(python -c 'import m; print(m.ANSWER)')"`)
}

func TestRealShippedSkillsRunGoAndPython(t *testing.T) {
	testenv.Need(t, "go", "python3")
	w := newWorld(t, files{
		".gitignore": ".venv",
		"go.mod":     "module m\n",
		"m.go":       "package m\n\nfunc A() int { return 1 }\n\nfunc B() int { return 2 }\n",
		"m_test.go":  "package m\n\nimport \"testing\"\n\nfunc TestA(*testing.T) { A() }\n",
	}, nil)
	w.useToolchains()
	w.exec("python3", "-m", "venv", "--without-pip", ".venv")
	site := strings.TrimSpace(w.exec("sh", "-c", "echo .venv/lib/*/site-packages"))
	w.write(files{
		site + "/free-1.dist-info/METADATA":   "Name: free\nVersion: 1\nClassifier: License :: OSI Approved :: MIT License\n",
		site + "/strict-2.dist-info/METADATA": "Name: strict\nVersion: 2\nLicense-Expression: GPL-3.0-only\n",
	})
	audit := w.exits(0, "skills", "run", "licence-audit", "--input", `{"ecosystem": "python"}`)
	w.contains(audit.stdout, `"checked":2`, `"refused":[{"licence":"GPL-3.0-only","name":"strict","version":"2"}]`)
	if !testing.Short() { // It builds Go's library from cold.
		coverage := w.exits(0, "skills", "run", "coverage-gate", "--input", `{"min": 50}`)
		w.contains(coverage.stdout, `"passed":true`, `"percent":50`)
	}
}

var goProject = files{
	"go.mod":   "module m\n\ngo 1.21\n",
	"Makefile": "test:\n\tgo test ./...\n",
	"m.go":     "package m\n\nfunc Double(n int) int { return n + 2 }\n\nfunc Name() string { return \"m\" }\n",
	"m_test.go": `package m

import "testing"

func TestName(t *testing.T) {
	if Name() != "m" {
		t.Fail()
	}
}

func TestDouble(t *testing.T) {
	if got := Double(5); got != 10 {
		t.Fatal(got)
	}
}
`,
}

// quickGo spares the compiler and the linker much of their work, which is most of a small project's run.
const quickGo = "GOFLAGS='-gcflags=all=-N -l -dwarf=false' '-ldflags=-s -w'"

func TestRealGoProject(t *testing.T) {
	testenv.Need(t, "go", "make")
	edit := func(path, old, replacement string) scripted.Reply {
		return call("edit_file", "path", path, "old", old, "new", replacement)
	}
	w := newWorld(t, goProject, turns(
		scripted.Done("All 2 tests pass."),
		edit("m_test.go", "	if got := Double", "	t.Skip()\n	if got := Double"), done,
		bash("git checkout m_test.go; sed -i.old '/^func TestDouble/,$d' m_test.go; rm m_test.go.old"), done,
		bash(`git checkout m_test.go; printf 'test:\n\ttrue\n' > Makefile`), done,
		bash("git checkout Makefile").And(edit("m.go", "n + 2", "n * 2")), done))
	w.env = append(w.env, quickGo)
	r := w.ends(contracts.Verified, oneTask("fix Double", "--check", "make test")...)
	w.contains(w.heard(1), "1 passed, 1 failed", "m_test.go:11: test TestDouble fails")
	w.contains(w.heard(3), "TestDouble still fails", "skips it")
	w.contains(w.heard(5), "TestDouble still fails", "deletes it")
	w.contains(w.heard(7), "ran no test", "TestDouble")
	w.contains(r.stdout, `"shows": "failing to passing"`, `"planted": true`)
}
