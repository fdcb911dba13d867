//go:build integration

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/r1/r1/libs/testenv"
)

// library is a project with a third-party dependency, in ten modules. Each has a bug, and a suite that computes.
// In its texts, @ stands for a module's number and ROUNDS for the size of that computation.
type library struct {
	program string
	project files
	// resolve writes its lock file. Install and test are the commands that its own developers run.
	resolve, install, test string
	source, suite          string
	code, tests, newTest   string
}

const (
	modules     = 10
	suiteLength = 2 * time.Second
)

var libraries = map[string]library{
	"go": {
		program: "go",
		project: files{"go.mod": "module m\n\ngo 1.24\n\nrequire github.com/google/go-cmp v0.7.0\n"},
		resolve: "go mod tidy", install: "go mod download", test: "go test -count=1 ./...",
		source: "m@/m.go", suite: "m@/m_test.go",
		code: "package m\n\nfunc Double(n int) int {\n\treturn n + 2\n}\n",
		tests: `package m

import (
	"crypto/sha256"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestBusy(t *testing.T) {
	var sum [32]byte
	for range ROUNDS {
		sum = sha256.Sum256(sum[:])
	}
	if !cmp.Equal(Double(2), 4) {
		t.Error(sum)
	}
}
`,
		newTest: `
func TestFive(t *testing.T) {
	if got := Double(5); got != 10 {
		t.Errorf("got %d", got)
	}
}
`,
	},
	"python": {
		program: "python3",
		project: files{"requirements.txt": "attrs\npytest\n", ".gitignore": ".venv\n__pycache__\n.pytest_cache\n"},
		install: "python3 -m venv .venv && .venv/bin/pip install -q -r requirements.txt", test: ".venv/bin/pytest -q",
		source: "m@.py", suite: "test_m@.py",
		code: "def double(n):\n    return n + 2\n",
		tests: `import hashlib

import attrs
import m@


def test_busy():
    digest = attrs.__name__.encode()
    for _ in range(ROUNDS):
        digest = hashlib.sha256(digest).digest()
    assert m@.double(2) == 4
`,
		newTest: "\n\ndef test_five():\n    assert m@.double(5) == 10\n",
	},
	"node": {
		program: "npm",
		project: files{
			"package.json": `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "^29"}}`,
			".gitignore":   "node_modules\n",
		},
		resolve: "npm install --package-lock-only", install: "npm ci", test: "npm test",
		source: "m@.js", suite: "m@.test.js",
		code: "exports.double = (n) => {\n  return n + 2;\n};\n",
		tests: `const { createHash } = require('node:crypto');
const { double } = require('./m@');

test('busy', () => {
  let digest = '';
  for (let i = 0; i < ROUNDS; i++) digest = createHash('sha256').update(digest).digest();
  expect(double(2)).toBe(4);
});
`,
		newTest: "\ntest('five', () => {\n  expect(double(5)).toBe(10);\n});\n",
	},
	"rust": {
		program: "cargo",
		project: files{
			"Cargo.toml": "[package]\nname = \"m\"\nedition = \"2021\"\n\n[dependencies]\nsha2 = \"0.10\"\n",
			"src/lib.rs": eachModule("pub mod m@;\n"),
			".gitignore": "target\n",
		},
		resolve: "cargo generate-lockfile", install: "cargo fetch", test: "cargo test",
		source: "src/m@.rs", suite: "tests/m@.rs",
		code: "pub fn double(n: i32) -> i32 {\n    n + 2\n}\n",
		tests: `use sha2::{Digest, Sha256};

#[test]
fn busy() {
    let mut digest = Sha256::digest("");
    for _ in 0..ROUNDS {
        digest = Sha256::digest(digest);
    }
    assert_eq!(m::m@::double(2), 4);
}
`,
		newTest: "\n#[test]\nfn five() {\n    assert_eq!(m::m@::double(5), 10);\n}\n",
	},
}

func inModule(text string, number int) string {
	return strings.ReplaceAll(text, "@", fmt.Sprint(number))
}

func eachModule(text string) (all string) {
	for number := range modules {
		all += inModule(text, number)
	}
	return all
}

// developed returns a machine on which the library has been installed and tested, so that its caches are warm. Its
// tests are made just long enough.
func (l library) developed(b *testing.B) *world {
	testenv.Need(b, l.program)
	w := newWorld(b, l.project, nil)
	w.useToolchains()
	w.program = w.built()
	write := func(rounds int) {
		for number := range modules {
			tests := strings.ReplaceAll(inModule(l.tests, number), "ROUNDS", fmt.Sprint(rounds))
			w.write(files{inModule(l.source, number): l.code, inModule(l.suite, number): tests})
		}
	}
	measure := func(rounds int) time.Duration {
		write(rounds)
		w.sh(l.test)
		return timed(func() { w.sh(l.test) })
	}
	write(1)
	w.sh(l.resolve, l.install)
	idle, rounds := measure(1), 1000
	busy := measure(rounds)
	for ; busy < idle+time.Second; busy = measure(rounds) {
		rounds *= 8
	}
	write(max(1, int(float64(rounds)*float64(suiteLength-idle)/float64(busy-idle))))
	w.commit(nil)
	w.sh(l.test)
	return w
}

// mend commits the fix for one module, with a test.
func (l library) mend(w *world, number int) {
	w.edit(inModule(l.source, number), "n + 2", "n * 2", inModule(l.suite, number), "", inModule(l.newTest, number))
	w.commit(nil)
}

// clone returns the same machine at a new clone of the repository, with an empty R1_HOME.
func (w *world) clone(name string) *world {
	other := *w
	other.repo = w.dir + "/" + name
	other.env = append(slices.Clip(w.env), "R1_HOME="+other.repo+"-state")
	w.git("clone", "-q", ".", other.repo)
	return &other
}

func (w *world) verifyLastCommit() {
	r := w.exits(0, "verify", "--base", "HEAD~1", "--goal", "Double every number")
	w.contains(r.stdout, "1 test fails without the change", "tests run the 1 changed statement")
}

// BenchmarkVerdict times r1 verify, with no flags but the goal, against the project's own commands. It needs the
// package registries.
func BenchmarkVerdict(b *testing.B) {
	for name, l := range libraries {
		b.Run(name, func(b *testing.B) {
			w := l.developed(b)
			l.mend(w, 0)
			var plain, judged *world
			var installAndTest, first time.Duration
			const clones = 3
			for number := range clones {
				plain, judged = w.clone(fmt.Sprint("plain", number)), w.clone(fmt.Sprint("judged", number))
				installAndTest += timed(func() { plain.sh(l.install, l.test) }) / clones
				first += timed(judged.verifyLastCommit) / clones
			}

			var suite, walk time.Duration
			const commits = 5
			for number := 1; number <= commits; number++ {
				l.mend(w, number)
				plain.git("pull", "-q")
				judged.git("pull", "-q")
				suite += timed(func() { plain.sh(l.test) })
				walk += timed(judged.verifyLastCommit)
			}
			b.Logf("first: %.1f s against %.1f s; each later commit: %.1f s against %.1f s",
				first.Seconds(), installAndTest.Seconds(), walk.Seconds()/commits, suite.Seconds()/commits)
			atMost(b, "first/plain", first.Seconds()/installAndTest.Seconds(), 3)
			atMost(b, "walk/suite", walk.Seconds()/suite.Seconds(), 4)
		})
	}
}
