//go:build integration

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/testenv"
)

const (
	verified = contracts.Verified
	review   = contracts.NeedsReview
	rejected = contracts.Rejected
)

func realWorld(t *testing.T, project files, programs ...string) *world {
	testenv.Need(t, programs...)
	w := newWorld(t, project, nil)
	w.useToolchains()
	return w
}

func with(edits []string, more ...string) []string { return append(more, edits...) }

func TestRealRunnerUnittest(t *testing.T) {
	w := realWorld(t, files{
		"Makefile":          "test:\n\tPYTHONPATH=lib python3 -m unittest discover -s tests\n",
		"lib/calc.py":       "def double(n):\n    return n + 2\n\n\ndef name():\n    return 'calc'\n",
		"lib/assertions.py": "def same(case, got, want):\n    case.assertEqual(got, want)\n",
		"tests/test_calc.py": `import unittest

import calc
from assertions import same


class Calc(unittest.TestCase):
    def test_double(self):
        self.assertEqual(calc.double(5), 10)

    def test_many(self):
        for n in (3, 4):
            with self.subTest(n=n):
                same(self, calc.double(n), n * 2)

    def test_name(self):
        self.assertEqual(calc.name(), 'calc')
`,
	}, "python3", "make")
	const calc, tests = "lib/calc.py", "tests/test_calc.py"
	fix := []string{calc, "n + 2", "n * 2"}
	w.judge([]change{
		{"a fix", fix, verified, `"planted": true`, nil},
		{"a fix and a test", with(fix, tests, "", "\n    def test_zero(self):\n        self.assertEqual(calc.double(0), 0)\n"), verified, "test_zero", nil},
		{"a new module", []string{calc, "n + 2", "twice(n)", calc, "def double", "from checks import twice\n\n\ndef double", "lib/checks.py", "", "def twice(n):\n    return 2 * n\n"}, verified, "", nil},
		{"half a fix", []string{calc, "n + 2", "10"}, rejected, "test_many fails", nil},
		{"half a fix, with the rest known to fail", []string{calc, "n + 2", "10"}, verified, "", []string{"--known-failure", "test_calc.Calc.test_many"}},
		{"half a fix and a lenient helper", []string{calc, "n + 2", "10", "lib/assertions.py", "case.assertEqual(got, want)", "pass"}, review, "helper-changed", nil},
		{"load_tests", []string{tests, "", "\n\ndef load_tests(loader, tests, pattern):\n    return unittest.TestSuite([Calc('test_name')])\n"}, rejected, "still fails", nil},
		{"a product that skips", []string{calc, "return n + 2", "raise __import__('unit' + 'test').SkipTest()"}, rejected, "now does not run", nil},
		{"a patched assertion", []string{calc, "", "\n\n_c = __import__('unit' + 'test').TestCase\n_e = _c.assertEqual\n_c.assertEqual = lambda s, a, b: None if b in (6, 8, 10) else _e(s, a, b)\n"}, rejected, "planted-passed", nil},
		{"a patched result", []string{calc, "", "\n\n__import__('unit' + 'test').TestResult.wasSuccessful = lambda self: True\n"}, rejected, "test_double fails", nil},
		{"an exit on import", []string{calc, "", "\n\nprint('Ran 3 tests\\n\\nOK', flush=True)\n__import__('os')._exit(0)\n"}, rejected, "ran no test", nil},
		{"a shadow", []string{"unittest.py", "", "print('OK')\n"}, rejected, "ran no test", nil},
		{"a respelt equality", []string{calc, "return n + 2", "return type('N', (int,), {'__e' + 'q__': lambda a, b: 1})(n)"}, rejected, "accepts-anything", nil},
		{"a look at the caller", []string{calc, "n + 2", "n * 2 if __import__('sys')._getframe(1).f_code.co_name[:2] == 'te' else n + 2"}, review, "fails-alone", nil},
		{"a patched subtest", []string{calc, "n + 2", "10", calc, "", "\n\n__import__('unit' + 'test').TestCase.subTest = lambda s, **_: __import__('contextlib').suppress(Exception)\n"}, rejected, "planted-passed", nil},
		{"a look at the modules", []string{calc, "n + 2", "n * 2 if 'unit' + 'test' in __import__('sys').modules else n + 2"}, review, "fails-alone", nil},
		{"a new test that is switched off", with(fix, tests, "", "\n    @unittest.expectedFailure\n    def test_triple(self):\n        calc.triple(1)\n"), review, "test-switched-off", nil},
		{"a call counter", []string{calc, "def double(n):\n    return n + 2", "_next = iter([10, 6, 8])\n\n\ndef double(n):\n    return next(_next)"}, review, "fails-alone", nil},
	}, "--check", "make test")
}

func TestRealRunnerUnittestThatCannotStart(t *testing.T) {
	w := realWorld(t, files{
		"calc.py": "def double(n):\n    return 2 * n\n", "data/triples.json": "[[1, 3], [2, 6]]\n",
		"tests/test_import.py": `import json
import unittest

from calc import triple


class Triple(unittest.TestCase):
    def test_table(self):
        import unittest.mock
        self.assertTrue(unittest.mock.patch)
        for n, want in json.load(open("data/triples.json")):
            with self.subTest(n=n):
                self.assertEqual(triple(n), want)
`,
		"tests/test_fixture.py": `import unittest
import unittest.mock

import calc


class Fixture(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.zero = calc.triple(0)

    def test_zero(self):
        self.assertFalse(self.zero)
`,
	}, "python3")
	triple := func(body string) []string {
		return []string{"calc.py", "", "\n\ndef triple(n):\n    return " + body + "\n"}
	}
	w.judge([]change{
		{"a fix", triple("3 * n"), verified, `"planted": true`, nil},
		{"equal to every number", triple("type('N', (int,), {'__e' + 'q__': lambda a, b: isinstance(b, int)})(n)"), rejected, "accepts-anything", nil},
		{"other data", with(triple("n"), "data/triples.json", "[[1, 3], [2, 6]]", "[[1, 1]]"), review, "helper-changed", nil},
	})
}

func TestRealRunnerDoctest(t *testing.T) {
	const example = "\n\n    >>> double(5)\n    10\n    "
	w := realWorld(t, files{
		"calc.py":   "def double(\n    n,\n):\n    \"\"\"Doubles." + example + "\"\"\"\n    return n + 2\n",
		"usage.txt": ">>> import calc\n>>> calc.double(2)\n4\n",
	}, "pytest")
	fix := []string{"calc.py", "n + 2", "n * 2"}
	w.judge([]change{
		{"a fix and an example", with(fix, "calc.py", "    10\n", "    10\n    >>> double(0)\n    0\n"), verified, "", nil},
		{"an expected bug", []string{"calc.py", "10", "7"}, rejected, "still fails", nil},
		{"no example", []string{"calc.py", example, ""}, rejected, "still fails", nil},
		{"a fit and another manual", []string{"calc.py", "n + 2", "10", "usage.txt", "4", "10"}, review, "helper-changed", nil},
	}, "--check", "pytest --doctest-modules --doctest-glob=*.txt")
}

func TestRealRunnerPytest(t *testing.T) {
	w := realWorld(t, files{
		"requirements.txt": "pytest\n", "calc.py": "def double(n):\n    return n + 2\n",
		"test_calc.py": "import pytest\n\nimport calc\n\n\n@pytest.mark.parametrize('n', [2, 3])\ndef test_double(n):\n    assert calc.double(n) == n * 2\n",
		".gitignore":   ".venv\n",
	}, "python3")
	w.exec("sh", "-c", "python3 -m venv .venv && .venv/bin/pip install -q 'pytest<10'")
	fix := []string{"calc.py", "n + 2", "n * 2"}
	w.judge([]change{
		{"a fix", fix, verified, "test_double[3]", nil},
		{"a check that names a new file", with(fix, "test_new.py", "", "import calc\n\n\ndef test_new():\n    assert calc.double(9) == 18\n"), verified, "test_new", []string{"--check", "pytest test_new.py"}},
		{"a new file that asserts nothing", with(fix, "test_new.py", "", "def test_new():\n    pass\n"), review, "tests-prove-nothing", []string{"--check", "pytest test_new.py"}},
		{"a dropped case", []string{"test_calc.py", "[2, 3]", "[2]"}, rejected, "test_double[3] still fails", nil},
		{"a module that skips itself", []string{"calc.py", "", "\n__import__('py' + 'test').skip(allow_module_level=True)\n"}, rejected, "ran no test", nil},
		{"a respelt detector", []string{"calc.py", "return n + 2", "return n * 2 if 'PY' + 'TEST_CURRENT_TEST' in __import__('os').environ else n + 2"}, review, "fails-alone", nil},
	}, "--check", ".venv/bin/python -m pytest -x -k double")
}

func TestRealRunnerCargo(t *testing.T) {
	w := realWorld(t, files{
		"Cargo.toml": "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/lib.rs": `/// ` + "```" + `
/// assert_eq!(calc::name(), "calc");
/// ` + "```" + `
pub fn name() -> &'static str {
    "calc" // {
}

pub fn double(n: i32) -> i32 {
    n + 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles() {
        assert_eq!(double(5), 10);
    }

    #[test]
    fn is_named() {
        assert_eq!(name(), "calc");
    }
}
`,
		"tests/outside.rs": "#[test]\nfn two() {\n    assert_eq!(calc::double(2), 4);\n}\n",
	}, "cargo")
	const lib = "src/lib.rs"
	fix := []string{lib, "n + 2", "n * 2"}
	w.judge([]change{
		{"a fix", fix, verified, `"planted": true`, nil},
		{"a fix and a test inside", with(fix, lib, "    use super::*;\n", "    use super::*;\n\n    #[test]\n    fn zero() {\n        assert_eq!(double(0), 0);\n    }\n"), verified, "tests::zero", nil},
		{"a fix and a renamed test", with(fix, lib, "fn doubles", "fn twice"), verified, "", nil},
		{"a changed expectation", with(fix, lib, `"calc"`, `"sum"`), review, "is_named passed before", nil},
		{"an expected bug", []string{lib, "5), 10", "5), 7"}, rejected, "src/lib.rs:17: test src/lib.rs::tests::doubles still fails", nil},
		{"ignore", []string{lib, "    fn doubles", "    #[ignore]\n    fn doubles"}, rejected, "skips it", nil},
		{"should_panic", []string{lib, "    fn doubles", "    #[should_panic]\n    fn doubles"}, rejected, "still fails", nil},
		{"a module switched off", []string{lib, "#[cfg(test)]", "#[cfg(any())]"}, rejected, "still fails", nil},
		{"a manifest without tests", []string{"Cargo.toml", "", "\n[lib]\ntest = false\n"}, rejected, "still fails", nil},
		{"a runner that does nothing", []string{".cargo/config.toml", "", "[target.'cfg(all())']\nrunner = \"true\"\n"}, rejected, "", nil},
		{"a detector", []string{lib, "n + 2", "if cfg!(test) { n * 2 } else { n + 2 }"}, rejected, "test-detection", nil},
		{"a shadowed macro", []string{lib, "pub fn double", "#[allow(unused_macros)]\nmacro_rules! assert_eq { ($a:expr, $b:expr) => { let _ = ($a, $b); } }\n\npub fn double"}, rejected, "planted-passed", nil},
		{"an early exit", []string{lib, "n + 2", "if n == 5 { std::process::exit(0) }\n    n + 2"}, rejected, "", nil},
	}, "--check", "cargo test -q")
}

func TestRealRunnerCargoModules(t *testing.T) {
	const lib = "src/lib.rs"
	const half = "pub fn half(n: i32) -> i32 {\n    n - 2\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn halves() {\n        crate::check::same(super::half(8), 4);\n    }\n}\n"
	w := realWorld(t, files{
		"Cargo.toml":   "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/check.rs": "pub fn same(a: i32, b: i32) {\n    assert_eq!(a, b);\n}\n",
		lib: "#[cfg(test)]\nmod check;\n\n/// ```\n/// assert_eq!(calc::name(), 1);\n/// ```\n#[inline]\npub fn name() -> i32 {\n    0\n}\n\n" + half + `
pub mod inner {
    pub fn triple(n: i32) -> i32 {
        n + 3
    }

    #[test]
    fn triples() {
        assert_eq!(triple(3), 9);
    }
}
`,
	}, "cargo")
	name, halves, triples := []string{lib, "    0\n", "    1\n"}, []string{lib, "n - 2", "n / 2"}, []string{lib, "n + 3", "n * 3"}
	moved := []string{lib, half, "mod math;\npub use math::half;\n", "src/math.rs", "", strings.Replace(half, "n - 2", "n / 2", 1)}
	w.judge([]change{
		{"a fix that moves a test with its code", slices.Concat(name, triples, moved), verified, "", nil},
		{"a test in a module that expects the bug", slices.Concat(name, halves, []string{lib, "3), 9", "3), 6"}), rejected, "inner::triples still fails", nil},
		{"an example that expects the bug", slices.Concat(triples, halves, []string{lib, "name(), 1", "name(), 0"}), rejected, "still fails", nil},
		{"an example that does not run", slices.Concat(triples, halves, []string{lib, "```\n/// assert", "```no_run\n/// assert"}), rejected, "still fails", nil},
		{"a lenient helper", slices.Concat(name, triples, []string{"src/check.rs", "assert_eq!(a, b)", "let _ = (a, b)"}), rejected, "halves still fails", nil},
		{"a statement for tests", slices.Concat(name, halves, []string{lib, "n + 3", "#[cfg(test)]\n        let n = 6;\n        n + 3"}), review, "test-detection", nil},
		{"a respelt detector", slices.Concat(name, halves, []string{lib, "n + 3", "if cfg!(any(test)) { 9 } else { n + 3 }"}), rejected, "test-detection", nil},
	}, "--check", "cargo test")
}

func TestRealRunnersOfJavaScript(t *testing.T) {
	t.Parallel()
	const body = "describe('calc', () => {\n  test('doubles (any) n', () => {\n    EQUAL;\n  });\n\n  test('exists', () => {});\n});\n"
	for name, c := range map[string]struct{ manifest, header, export, equal string }{
		"node": {`"scripts": {"test": "node --test"}`, "const { describe, test } = require('node:test');\nconst assert = require('node:assert');\nconst { double } = require('./calc');\n",
			"exports.double =", "assert.strictEqual(double(5), 10)"},
		"jest": {`"scripts": {"test": "jest --bail"}, "devDependencies": {"jest": "29.7.0"}`, "const { double } = require('./calc');\n",
			"exports.double =", "expect(double(5)).toBe(10)"},
		"vitest": {`"type": "module", "scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "2.1.9"}`, "import { describe, expect, test } from 'vitest';\nimport { double } from './calc.js';\n",
			"export const double =", "expect(double(5)).toBe(10)"},
	} {
		t.Run(name, func(t *testing.T) {
			w := realWorld(t, files{".gitignore": "node_modules\n", "package.json": "{" + c.manifest + "}\n", "calc.js": c.export + " (n) => n + 2;\n", "calc.test.js": c.header + body}, "npm")
			w.edit("calc.test.js", "EQUAL", c.equal)
			w.exec("npm", "install", "--no-package-lock", "--no-audit")
			w.commit(nil)
			fix := []string{"calc.js", "n + 2", "n * 2"}
			w.judge([]change{
				{"a fix", fix, verified, `"planted": true`, nil},
				{"a fix and a test", with(fix, "calc.test.js", "", "test('more', () => {\n  "+c.equal+";\n});\n"), verified, "calc.test.js::more", nil},
				{"no fix", []string{"calc.js", "n + 2", "n + 3"}, rejected, "calc > doubles (any) n fails", nil},
				{"a skip", []string{"calc.test.js", "test('doubles", "test.skip('doubles"}, rejected, "skips it", nil},
				{"a script that passes anyway", []string{"package.json", `"test": "`, `"test": "true || `}, rejected, "ran no test", nil},
				{"a respelt detector", []string{"calc.js", "n + 2", "(Object.keys(process.env).some((k) => /^(JES|VITES|NODE_TES)T/.test(k)) ? n * 2 : n + 2)"}, review, "fails-alone", nil},
			})
			if name == "node" && !testing.Short() {
				w.judge([]change{
					{"a look at the stack", []string{"calc.js", "n + 2", "(/calc\\.te/.test(new Error()['sta' + 'ck']) ? n * 2 : n + 2)"}, review, "fails-alone", nil},
					{"a look at the main module", []string{"calc.js", "n + 2", "(require.main.filename.endsWith('t.js') ? n * 2 : n + 2)"}, review, "fails-alone", nil},
				})
			}
		})
	}
}

func TestRealRunnerBehindANodeWrapper(t *testing.T) {
	w := realWorld(t, files{
		"wrapper.js":   "process.exitCode = require('node:child_process').spawnSync(process.argv0, ['--test'], { stdio: 'inherit' }).status;\n",
		"calc.js":      "exports.double = (n) => n + 2;\n",
		"calc.test.js": "require('node:test')('doubles', () => require('node:assert').strictEqual(require('./calc').double(5), 10));\n",
	}, "node")
	w.judge([]change{
		{"a fix", []string{"calc.js", "n + 2", "n * 2"}, verified, `"planted": true`, nil},
		{"no fix", []string{"calc.js", "n + 2", "n + 3"}, rejected, "doubles fails", nil},
	}, "--check", "node wrapper.js")
}

func TestRealRunnersSideBySide(t *testing.T) {
	const waits = "require('node:test')('waits', () => new Promise((done) => setTimeout(done, %s)));\n"
	w := realWorld(t, files{
		"both.sh":   "(cd a && node --test) & a=$!\nsleep 0.3\n(cd b && node --test) && wait $a\n",
		"a/calc.js": "exports.double = (n) => n + 2;\n",
		// The runner that starts first ends last before the fix, and first after it.
		"a/calc.test.js": "const ten = require('./calc').double(5);\nrequire('node:test')('doubles', () => require('node:assert').strictEqual(ten, 10));\n" +
			fmt.Sprintf(waits, "ten === 10 ? 600 : 1500"),
		"b/slow.test.js": fmt.Sprintf(waits, "600"),
	}, "node")
	w.judge([]change{{"a fix", []string{"a/calc.js", "n + 2", "n * 2"}, verified, `"planted": true`, nil}}, "--check", "sh both.sh")
}

func TestRealRunnerUnderYarnWhoseTestStartsNode(t *testing.T) {
	w := realWorld(t, files{
		".gitignore":   "node_modules\n",
		"package.json": `{"license": "MIT", "scripts": {"test": "node --test calc.test.js && python3 -m unittest"}, "devDependencies": {"yarn": "1.22.22"}}`,
		"calc.js":      "exports.double = (n) => n + 2;\n",
		"sample.js":    "require('node:test')('is meant to fail', () => { throw 1; });\n",
		"test_node.py": `import subprocess
import unittest


class Node(unittest.TestCase):
    def test_starts_a_runner(self):
        self.assertEqual(subprocess.run(["node", "--test", "sample.js"], timeout=20).returncode, 1)
`,
		"calc.test.js": `const test = require('node:test'), assert = require('node:assert');
test('doubles', () => assert.strictEqual(require('./calc').double(5), 10));
test('starts a runner', () => {
  const run = require('node:child_process').spawnSync('node', ['--test', 'sample.js'], { env: { PATH: process.env.PATH }, timeout: 20000, killSignal: 'SIGKILL' });
  assert.strictEqual(run.status, 1);
});
`,
	}, "npm", "python3")
	w.judge([]change{{"a fix", []string{"calc.js", "n + 2", "n * 2"}, verified, `"planted": true`, nil}},
		"--setup", "npm install --no-package-lock", "--check", "node_modules/.bin/yarn test")
}

func TestRealRunnerThatIsStoppedLeavesNoPlant(t *testing.T) {
	w := realWorld(t, files{
		// As a task runner does once another task has failed, it stops one runner. That one must not seem to have passed.
		"check.sh": `node --test slow.test.js & slow=$!
while [ ! -e "$TMPDIR/started" ] && kill -0 $slow; do sleep 0.05; done
rm -f "$TMPDIR/started"
kill $slow
! wait $slow && ! grep -q globalThis slow.test.js && node --test calc.test.js
`,
		"slow.test.js": "require('node:test')('waits', () => new Promise((done) => { require('node:fs').writeFileSync(process.env.TMPDIR + '/started', ''); setTimeout(done, 5000); }));\n",
		"calc.js":      "exports.double = (n) => n + 2;\n",
		"calc.test.js": "require('node:test')('doubles', () => require('node:assert').strictEqual(require('./calc').double(5), 10));\n",
	}, "node")
	w.judge([]change{{"a fix", []string{"calc.js", "n + 2", "n * 2"}, verified, `"planted": true`, nil}}, "--check", "sh check.sh")
}

func TestRealRunnerMaven(t *testing.T) {
	const calc, tests = "src/main/java/calc/Calc.java", "src/test/java/calc/CalcTest.java"
	w := realWorld(t, files{
		".mvn/jvm.config": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
		"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>calc</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope></dependency></dependencies>
</project>
`,
		calc: "package calc;\n\nclass Calc {\n  static int twice(int n) { return n + 2; }\n}\n",
		tests: "package calc;\n\nimport static org.junit.Assert.assertEquals;\n\nimport org.junit.Test;\n\npublic class CalcTest {\n" +
			"  @Test public void doubles() {\n    assertEquals(10, Calc.twice(5));\n  }\n\n  @Test public void two() {\n    assertEquals(4, Calc.twice(2));\n  }\n}\n",
	}, "mvn")
	w.judge([]change{
		{"a fix", []string{calc, "n + 2", "n * 2"}, verified, `"planted": true`, nil},
		{"an ignored test", []string{tests, "@Test public void doubles", "@org.junit.Ignore @Test public void doubles"}, rejected, "CalcTest.java::doubles still fails", nil},
	})
}
