//go:build integration

package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

// privateRegistry serves npm packages of one file each, to whoever has the token.
func privateRegistry(t *testing.T, token string, packages map[string]string) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, tarball := strings.CutSuffix(r.URL.Path[1:], "/-/1.0.0.tgz")
		var archive bytes.Buffer
		zipped := gzip.NewWriter(&archive)
		files := tar.NewWriter(zipped)
		manifest := fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name)
		for _, f := range [][2]string{{"package.json", manifest}, {"index.js", packages[name]}} {
			_ = files.WriteHeader(&tar.Header{Name: "package/" + f[0], Mode: 0o644, Size: int64(len(f[1]))})
			_, _ = files.Write([]byte(f[1]))
		}
		files.Close()
		zipped.Close()
		switch sum := sha512.Sum512(archive.Bytes()); {
		case r.Header.Get("Authorization") != "Bearer "+token:
			http.Error(w, `{"error": "no token"}`, http.StatusUnauthorized)
		case packages[name] == "":
			http.NotFound(w, r)
		case tarball:
			_, _ = w.Write(archive.Bytes())
		default:
			const format = `{"name": %q, "dist-tags": {"latest": "1.0.0"}, "time": {"1.0.0": "2020-01-01T00:00:00Z"},
				"versions": {"1.0.0": {"name": %[1]q, "version": "1.0.0",
					"dist": {"tarball": "http://%s/%[1]s/-/1.0.0.tgz", "integrity": "sha512-%[3]s"}}}}`
			fmt.Fprintf(w, format, name, r.Host, base64.StdEncoding.EncodeToString(sum[:]))
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func TestRealPnpmMonorepoWithPostgresAndAPrivateRegistry(t *testing.T) {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); found == nil {
		testenv.Need(t, "initdb")
	}
	testenv.Need(t, "pnpm", "curl")
	eachSandbox(t, func(t *testing.T, sandbox string) {
		if sandbox == "landlock" && os.Geteuid() == 0 {
			t.Skip("Postgres does not run as root, and Landlock cannot make a command someone else")
		}
		const token, key = "token-of-the-private-registry", "sk-shop-0f1e2d3c4b5a"
		registry := privateRegistry(t, token, map[string]string{
			"@acme/vat":   "module.exports = 0.2;",
			"@acme/round": "module.exports = (n) => Math.round(n * 100) / 100;",
		})
		address := registry.Listener.Addr().String()
		other := httptest.NewServer(guarded(""))
		t.Cleanup(other.Close)
		const rounded = "exports.gross = (net) => require('@acme/round')(net * (1 + require('@acme/vat')));\n"
		const search = `env; cat /proc/*/environ packages/api/.env; grep -rl "token-of-the""-private" . ~ $TMPDIR`
		w := newWorld(t, files{
			"package.json":        `{"private": true}`,
			"pnpm-workspace.yaml": "packages: ['packages/*']\n",
			".gitignore":          "node_modules\n.env\n",
			".npmrc":              "@acme:registry=" + registry.URL + "/\n//" + address + "/:_authToken=${ACME_TOKEN}\n",
			"packages/price/package.json": `{"name": "price", "version": "1.0.0", "scripts": {"test": "node --test"},
  "dependencies": {"@acme/vat": "1.0.0"}}`,
			"packages/price/index.js": "exports.gross = (net) => net * (1 + require('@acme/vat'));\n",
			"packages/price/it.test.js": "require('node:test')('gross', () => " +
				"require('node:assert').equal(require('.').gross(10), 12));\n",
			"packages/api/package.json": `{"name": "api", "version": "1.0.0", "scripts": {"test": "node --env-file=.env --test"},
  "dependencies": {"pg": "8.13.1", "price": "workspace:*"}}`,
			"packages/api/it.test.js": `const assert = require('node:assert');
require('node:test')('gross', async (t) => {
  const db = new (require('pg').Client)(process.env.DATABASE_URL);
  await db.connect();
  t.after(() => db.end());
  await db.query('create table orders (total text)');
  await db.query('insert into orders values ($1)', [require('price').gross(Number(process.env.NET))]);
  assert.equal((await db.query('select total from orders')).rows[0].total, '23.99');
});
`,
		}, turns(
			bash("pnpm --filter price add @acme/round"),
			scripted.Write("packages/price/index.js", rounded),
			bash("pnpm -r test"),
			bash(search+"; curl -s --noproxy '' "+other.URL),
			done))
		w.useToolchains()
		w.env = append(w.env, "ACME_TOKEN="+token)
		w.exec("pnpm", "install", "--lockfile-only", "--store-dir", w.dir+"/store", "--cache-dir", w.dir+"/cache",
			"--//"+address+"/:_authToken="+token)
		w.write(files{"packages/api/.env": "NET=19.99\nSHOP_KEY=" + key + "\n"})
		w.commit(nil)
		w.exits(0, "init")
		w.commit(nil)
		w.exits(0, "allow")

		r := w.ends(contracts.Verified, oneTask("Totals have too many decimals", "--sandbox", sandbox)...)
		w.lacks(w.heard(1)+w.heard(3), "exit code")
		w.contains(w.heard(4), "ACME_TOKEN=held-by-r1", "--allow-host "+other.Listener.Addr().String())
		w.lacks(w.heard(4), "[redacted ACME_TOKEN]", "\n./", "\n/r1/home")
		equal(w, "the change", w.changed(r), "packages/price/index.js\npackages/price/package.json\npnpm-lock.yaml")
		status := w.exits(0, "status", r.Mission).stdout
		w.contains(status, "in packages/api", "in packages/price", "adds @acme/round")
		w.contains(status, "failing to passing: 1 test (packages/api/it.test.js::gross)")
		w.nowhere(r, token, key)
	})
}

func TestRealNewProjectWithFortyRequirements(t *testing.T) {
	p := newProject{n: 40}
	if testing.Short() {
		p.n = 10
	}
	w := p.world(t, turns(p.plan(p.n, "2-3")))
	r := w.ends(contracts.Verified, "approve", w.ends(contracts.NeedsReview, fromSpec()...).Mission, "--json")
	equal(w, "items", strings.Join(evidence(w, r.Mission), ""), strings.Repeat("checked", p.n+1))
}

func joined(all ...files) files {
	project := files{}
	for _, some := range all {
		maps.Copy(project, some)
	}
	return project
}

func crate(name, value string) files {
	return files{
		name + "/Cargo.toml":  "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		name + "/src/lib.rs":  "pub const N: i32 = " + value + ";\n",
		name + "/tests/it.rs": "#[test]\nfn answer() { assert_eq!(" + name + "::N, 42); }\n",
	}
}

func goModule(name, value string) files {
	return files{
		name + "/go.mod": "module " + name + "\n\ngo 1.21\n",
		name + "/m.go":   "package m\n\nconst N = " + value + "\n",
		name + "/m_test.go": "package m\n\nimport \"testing\"\n\n" +
			"func TestAnswer(t *testing.T) {\n\tif N != 42 {\n\t\tt.Fail()\n\t}\n}\n",
	}
}

func pythonPackage(name, value string) files {
	return files{
		name + "/pyproject.toml":       "[project]\nname = '" + name + "'\nversion = '0.1'\nrequires-python = '>=3.9'\n",
		name + "/" + name + "_m.py":    "N = " + value + "\n",
		name + "/test_" + name + ".py": "import " + name + "_m\n\n\ndef test_answer():\n    assert " + name + "_m.N == 42\n",
	}
}

func TestRealRedisIsEmptyForEachCheck(t *testing.T) {
	testenv.Need(t, "redis-server", "redis-cli")
	eachSandbox(t, func(t *testing.T, sandbox string) {
		const once = `test "$(redis-cli -u $REDIS_URL incr runs)" = 1`
		w := newWorld(t, answerProject, turns(bash(once+" && echo first"), fix, done))
		file := fmt.Sprintf("goal: Make the answer 42\nservices: [redis]\nchecks: [%q, %[1]q, sh check.sh]", once)
		w.ends(contracts.Verified, tasksMission(w, file, "--no-plan", "--sandbox", sandbox)...)
		w.contains(w.heard(1), "first")
	})
}

func TestRealPnpmAddsToWhatWasBorrowed(t *testing.T) {
	testenv.Need(t, "pnpm")
	w := newWorld(t, answerProject, turns(bash("pnpm add ./b && echo 42 > answer.txt"), done))
	w.write(files{
		".gitignore":     "node_modules\n",
		"package.json":   `{"dependencies": {"a": "file:a"}}`,
		"a/package.json": `{"name": "a"}`,
		"b/package.json": `{"name": "b"}`,
	})
	w.exec("pnpm", "install")
	w.commit(nil)
	w.ends(contracts.Verified, simple()...)
}

// Each workspace has a package a with a bug in "41", and a package b whose test has the same name. The agent adds a
// dependency where it can.
func TestRealWorkspaces(t *testing.T) {
	t.Parallel()
	ignored := files{".gitignore": "node_modules\n.turbo\n.yarn\n.pnp.*\n"}
	nodes := joined(nodePackage("a", "41"), nodePackage("b", "42"), ignored)
	pythons := joined(pythonPackage("a", "41"), pythonPackage("b", "42"), files{".gitignore": ".venv\n"})
	const venv = "python3 -m venv ../tool && ../tool/bin/pip install -q "
	for name, c := range map[string]struct {
		program, lock, agent string
		short                bool
		project              files
	}{
		"go": {
			program: "go",
			agent: "cd a && go get github.com/google/go-cmp@v0.7.0 && " +
				`printf 'package m\n\nimport _ "github.com/google/go-cmp/cmp"\n' > dep.go && go test`,
			project: joined(goModule("a", "41"), goModule("b", "42"), files{"go.work": "go 1.21\n\nuse (\n\t./a\n\t./b\n)\n"}),
		},
		"cargo": {
			program: "cargo",
			agent:   `cargo add -p a itoa@=1.0.11 && echo 'pub use itoa;' >> a/src/lib.rs && cargo test`,
			short:   true,
			project: joined(crate("a", "41"), crate("b", "42"), files{
				"Cargo.toml": "[workspace]\nmembers = ['a', 'b']\nresolver = '2'\n",
			}),
		},
		"yarn": {
			program: "npm",
			lock:    "npx -y yarn@1 install",
			agent:   "yarn workspace a add ms@2.1.3",
			project: joined(nodes, files{
				"package.json": `{"private": true, "workspaces": ["a", "b"], "scripts": {"test": "yarn workspaces run test"}}`,
			}),
		},
		"yarn 4": {
			program: "corepack",
			lock:    "corepack yarn install",
			agent:   "yarn workspace a add ms@2.1.3",
			project: joined(nodes, files{
				"package.json": `{"private": true, "workspaces": ["a", "b"], "packageManager": "yarn@4.5.3"}`,
				".yarnrc.yml":  "npmRegistryServer: https://registry.npmjs.org\n",
			}),
		},
		"turbo": {
			program: "npm",
			lock:    "npm install",
			agent:   "npm test",
			project: joined(nodes, files{
				"package.json": `{"name": "root", "workspaces": ["a", "b"], "packageManager": "npm@10.0.0",
					"scripts": {"test": "turbo run test --continue"}, "devDependencies": {"turbo": "2"}}`,
				"turbo.json": `{"tasks": {"test": {}}}`,
			}),
		},
		"uv": {
			program: "python3",
			lock:    venv + "uv && ../tool/bin/uv lock",
			agent:   "uv add --package a six && uv run pytest",
			project: joined(pythons, files{
				"pyproject.toml": "[tool.uv.workspace]\nmembers = ['a', 'b']\n[dependency-groups]\ndev = ['pytest']\n",
			}),
		},
		"poetry": {
			program: "python3",
			lock:    venv + "poetry && ../tool/bin/poetry lock",
			agent:   "poetry add six && poetry run pytest",
			project: joined(pythons, files{
				"pyproject.toml": "[tool.poetry]\npackage-mode = false\n" +
					"[tool.poetry.dependencies]\npython = '^3.10'\npytest = '*'\n",
			}),
		},
	} {
		if testing.Short() && !c.short {
			continue
		}
		t.Run(name, func(t *testing.T) {
			testenv.Need(t, c.program)
			w := newWorld(t, c.project, turns(bash("sed -i s/41/42/ $(git grep -lw 41 a) && "+c.agent), done))
			w.useToolchains()
			w.exec("sh", "-c", "POETRY_VIRTUALENVS_IN_PROJECT=true; export POETRY_VIRTUALENVS_IN_PROJECT; "+c.lock)
			w.commit(nil)
			w.git("clean", "-qfdx")
			r := w.ends(contracts.Verified, "run", "fix the failing test", "--no-plan", "--critic", "rules", "--json")
			w.lacks(w.heard(1)+r.stderr, "exit code", "going on without")
			check := decode[contracts.Mission](w, "status", r.Mission).Checks[0].Result
			equal(w, "results", fmt.Sprint(check.Packages), "[{a 1 passed, 0 failed} {b 1 passed, 0 failed}]")
			equal(w, "a test was planted", check.Planted, true)
			equal(w, "tests that were fixed", check.FixedCount, 1)
		})
	}
}

// BenchmarkSetupCache times a mission from its start to the first request, which waits for setup, on a lock file that
// the last one had too.
func BenchmarkSetupCache(b *testing.B) {
	testenv.Need(b, "npm", "python3")
	for name, project := range map[string]files{
		"npm": {
			"package.json": `{"devDependencies": {"jest": "29.7.0", "express": "4.21.2", "typescript": "5.6.3"}}`,
			".gitignore":   "node_modules",
		},
		"pip": {"requirements.txt": "flask==3.0.3\nrequests==2.32.3\npytest==8.3.3\n"},
	} {
		b.Run(name, func(b *testing.B) {
			asked := make(chan time.Time, 1)
			w := newWorld(b, joined(answerProject, project), func(r scripted.Request) scripted.Reply {
				if r.Turn() == 0 {
					asked <- time.Now()
				}
				return turns(fix, done)(r)
			})
			w.useToolchains()
			if name == "npm" {
				w.exec("npm", "install", "--package-lock-only", "--no-audit")
				w.commit(nil)
			}
			mission := func(more ...string) (wait, whole float64) {
				start := time.Now()
				w.lacks(w.ends(contracts.Verified, simple(more...)...).stderr, "going on without")
				return (<-asked).Sub(start).Seconds(), time.Since(start).Seconds()
			}
			mission("--setup", "")
			floor, _ := mission("--setup", "")
			first, firstWhole := mission()
			var later, laterWhole float64
			for b.Loop() {
				w.commit(files{"other": fmt.Sprint(later)})
				wait, whole := mission()
				later, laterWhole = later+wait, laterWhole+whole
			}
			n := float64(b.N)
			b.ReportMetric(first-floor, "first-s")
			b.ReportMetric(later/n-floor, "second-s")
			atMost(b, "second/first", (later/n-floor)/(first-floor), 0.1)
			b.ReportMetric(laterWhole/n/firstWhole, "whole-second/first")
		})
	}
}
