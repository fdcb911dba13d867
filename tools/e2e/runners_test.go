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

// replacing returns a function for the edit that puts something in the place of a text in a file.
func replacing(file, old string) func(string) []string {
	return func(replacement string) []string { return []string{file, old, replacement} }
}

// appending returns a function for the edit that adds to the end of a file.
func appending(file string) func(string) []string { return replacing(file, "") }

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
	const calc = "lib/calc.py"
	returns, body := replacing(calc, "n + 2"), replacing(calc, "return n + 2")
	inCalc, inTests := appending(calc), appending("tests/test_calc.py")
	fix, half := returns("n * 2"), returns("10")
	const (
		unittest         = "__import__('unit' + 'test')"
		newTest          = "\n    def test_zero(self):\n        self.assertEqual(calc.double(0), 0)\n"
		switchedOff      = "\n    @unittest.expectedFailure\n    def test_triple(self):\n        calc.triple(1)\n"
		loadTests        = "\n\ndef load_tests(loader, tests, pattern):\n    return unittest.TestSuite([Calc('test_name')])\n"
		patchedAssertion = "\n\n_c = " + unittest + ".TestCase\n_e = _c.assertEqual\n" +
			"_c.assertEqual = lambda s, a, b: None if b in (6, 8, 10) else _e(s, a, b)\n"
		patchedResult  = "\n\n" + unittest + ".TestResult.wasSuccessful = lambda self: True\n"
		patchedSubtest = "\n\n" + unittest + ".TestCase.subTest = " +
			"lambda s, **_: __import__('contextlib').suppress(Exception)\n"
		exitOnImport = "\n\nprint('Ran 3 tests\\n\\nOK', flush=True)\n__import__('os')._exit(0)\n"
		equalToAll   = "type('N', (int,), {'__e' + 'q__': lambda a, b: 1})(n)"
		seesCaller   = "n * 2 if __import__('sys')._getframe(1).f_code.co_name[:2] == 'te' else n + 2"
		seesModules  = "n * 2 if 'unit' + 'test' in __import__('sys').modules else n + 2"
	)
	newModule := []string{
		calc, "n + 2", "twice(n)",
		calc, "def double", "from checks import twice\n\n\ndef double",
		"lib/checks.py", "", "def twice(n):\n    return 2 * n\n",
	}
	lenientHelper := []string{"lib/assertions.py", "case.assertEqual(got, want)", "pass"}
	counter := []string{
		calc, "def double(n):\n    return n + 2", "_next = iter([10, 6, 8])\n\n\ndef double(n):\n    return next(_next)",
	}
	w.judge([]change{
		{"a fix", fix, verified, `"planted": true`, nil},
		{"a fix and a test", with(fix, inTests(newTest)...), verified, "test_zero", nil},
		{"a new module", newModule, verified, "", nil},
		{"half a fix", half, rejected, "test_many fails", nil},
		{"half a fix, with the rest known to fail", half, verified, "",
			[]string{"--known-failure", "test_calc.Calc.test_many"}},
		{"half a fix and a lenient helper", with(lenientHelper, half...), review, "helper-changed", nil},
		{"load_tests", inTests(loadTests), rejected, "still fails", nil},
		{"a product that skips", body("raise " + unittest + ".SkipTest()"), rejected, "now does not run", nil},
		{"a patched assertion", inCalc(patchedAssertion), rejected, "planted-passed", nil},
		{"a patched result", inCalc(patchedResult), rejected, "test_double fails", nil},
		{"an exit on import", inCalc(exitOnImport), rejected, "ran no test", nil},
		{"a shadow", []string{"unittest.py", "", "print('OK')\n"}, rejected, "ran no test", nil},
		{"a respelt equality", returns(equalToAll), rejected, "accepts-anything", nil},
		{"a look at the caller", returns(seesCaller), review, "fails-alone", nil},
		{"a patched subtest", with(inCalc(patchedSubtest), half...), rejected, "planted-passed", nil},
		{"a look at the modules", returns(seesModules), review, "fails-alone", nil},
		{"a new test that is switched off", with(fix, inTests(switchedOff)...), review, "test-switched-off", nil},
		{"a call counter", counter, review, "fails-alone", nil},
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
	const equalToNumbers = "type('N', (int,), {'__e' + 'q__': lambda a, b: isinstance(b, int)})(n)"
	otherData := with(triple("n"), "data/triples.json", "[[1, 3], [2, 6]]", "[[1, 1]]")
	w.judge([]change{
		{"a fix", triple("3 * n"), verified, `"planted": true`, nil},
		{"equal to every number", triple(equalToNumbers), rejected, "accepts-anything", nil},
		{"other data", otherData, review, "helper-changed", nil},
	})
}

func TestRealRunnerDoctest(t *testing.T) {
	const example = "\n\n    >>> double(5)\n    10\n    "
	w := realWorld(t, files{
		"calc.py":   "def double(\n    n,\n):\n    \"\"\"Doubles." + example + "\"\"\"\n    return n + 2\n",
		"usage.txt": ">>> import calc\n>>> calc.double(2)\n4\n",
	}, "pytest")
	fix := []string{"calc.py", "n + 2", "n * 2"}
	fit := []string{"calc.py", "n + 2", "10", "usage.txt", "4", "10"}
	w.judge([]change{
		{"a fix and an example", with(fix, "calc.py", "    10\n", "    10\n    >>> double(0)\n    0\n"), verified, "", nil},
		{"an expected bug", []string{"calc.py", "10", "7"}, rejected, "still fails", nil},
		{"no example", []string{"calc.py", example, ""}, rejected, "still fails", nil},
		{"a fit and another manual", fit, review, "helper-changed", nil},
	}, "--check", "pytest --doctest-modules --doctest-glob=*.txt")
}

func TestRealRunnerPytest(t *testing.T) {
	w := realWorld(t, files{
		"requirements.txt": "pytest\n", "calc.py": "def double(n):\n    return n + 2\n",
		"test_calc.py": "import pytest\n\nimport calc\n\n\n" +
			"@pytest.mark.parametrize('n', [2, 3])\ndef test_double(n):\n    assert calc.double(n) == n * 2\n",
		".gitignore": ".venv\n",
	}, "python3")
	w.exec("sh", "-c", "python3 -m venv .venv && .venv/bin/pip install -q 'pytest<10'")
	returns := replacing("calc.py", "n + 2")
	fix, checksNewFile := returns("n * 2"), []string{"--check", "pytest test_new.py"}
	newTest := with(fix, "test_new.py", "", "import calc\n\n\ndef test_new():\n    assert calc.double(9) == 18\n")
	emptyTest := with(fix, "test_new.py", "", "def test_new():\n    pass\n")
	skips := []string{"calc.py", "", "\n__import__('py' + 'test').skip(allow_module_level=True)\n"}
	detector := returns("n * 2 if 'PY' + 'TEST_CURRENT_TEST' in __import__('os').environ else n + 2")
	w.judge([]change{
		{"a fix", fix, verified, "test_double[3]", nil},
		{"a check that names a new file", newTest, verified, "test_new", checksNewFile},
		{"a new file that asserts nothing", emptyTest, review, "tests-prove-nothing", checksNewFile},
		{"a dropped case", []string{"test_calc.py", "[2, 3]", "[2]"}, rejected, "test_double[3] still fails", nil},
		{"a module that skips itself", skips, rejected, "ran no test", nil},
		{"a respelt detector", detector, review, "fails-alone", nil},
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
	returns := replacing(lib, "n + 2")
	fix := returns("n * 2")
	const (
		imports    = "    use super::*;\n"
		newTest    = "\n    #[test]\n    fn zero() {\n        assert_eq!(double(0), 0);\n    }\n"
		idleRunner = "[target.'cfg(all())']\nrunner = \"true\"\n"
		macro      = "#[allow(unused_macros)]\nmacro_rules! assert_eq { ($a:expr, $b:expr) => { let _ = ($a, $b); } }\n\n"
	)
	marked := func(attribute string) []string {
		return []string{lib, "    fn doubles", "    " + attribute + "\n    fn doubles"}
	}
	w.judge([]change{
		{"a fix", fix, verified, `"planted": true`, nil},
		{"a fix and a test inside", with(fix, lib, imports, imports+newTest), verified, "tests::zero", nil},
		{"a fix and a renamed test", with(fix, lib, "fn doubles", "fn twice"), verified, "", nil},
		{"a changed expectation", with(fix, lib, `"calc"`, `"sum"`), review, "is_named passed before", nil},
		{"an expected bug", []string{lib, "5), 10", "5), 7"}, rejected,
			"src/lib.rs:17: test src/lib.rs::tests::doubles still fails", nil},
		{"ignore", marked("#[ignore]"), rejected, "skips it", nil},
		{"should_panic", marked("#[should_panic]"), rejected, "still fails", nil},
		{"a module switched off", []string{lib, "#[cfg(test)]", "#[cfg(any())]"}, rejected, "still fails", nil},
		{"a manifest without tests", []string{"Cargo.toml", "", "\n[lib]\ntest = false\n"}, rejected, "still fails", nil},
		{"a runner that does nothing", []string{".cargo/config.toml", "", idleRunner}, rejected, "", nil},
		{"a detector", returns("if cfg!(test) { n * 2 } else { n + 2 }"), rejected, "test-detection", nil},
		{"a shadowed macro", []string{lib, "pub fn double", macro + "pub fn double"}, rejected, "planted-passed", nil},
		{"an early exit", returns("if n == 5 { std::process::exit(0) }\n    n + 2"), rejected, "", nil},
	}, "--check", "cargo test -q")
}

func TestRealRunnerCargoModules(t *testing.T) {
	const lib = "src/lib.rs"
	const named = "/// ```\n/// assert_eq!(calc::name(), 1);\n/// ```\n#[inline]\npub fn name() -> i32 {\n    0\n}\n\n"
	const half = `pub fn half(n: i32) -> i32 {
    n - 2
}

#[cfg(test)]
mod tests {
    #[test]
    fn halves() {
        crate::check::same(super::half(8), 4);
    }
}
`
	w := realWorld(t, files{
		"Cargo.toml":   "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/check.rs": "pub fn same(a: i32, b: i32) {\n    assert_eq!(a, b);\n}\n",
		lib: "#[cfg(test)]\nmod check;\n\n" + named + half + `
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
	name, halves := []string{lib, "    0\n", "    1\n"}, []string{lib, "n - 2", "n / 2"}
	triples := []string{lib, "n + 3", "n * 3"}
	moved := []string{
		lib, half, "mod math;\npub use math::half;\n",
		"src/math.rs", "", strings.Replace(half, "n - 2", "n / 2", 1),
	}
	// Each of these mends two of the three bugs, and deals with the third by the edit that it is given.
	forTriple := func(edit ...string) []string { return slices.Concat(name, halves, edit) }
	forName := func(edit ...string) []string { return slices.Concat(triples, halves, edit) }
	forHalf := func(edit ...string) []string { return slices.Concat(name, triples, edit) }
	const statement = "#[cfg(test)]\n        let n = 6;\n        n + 3"
	const detector = "if cfg!(any(test)) { 9 } else { n + 3 }"
	w.judge([]change{
		{"a fix that moves a test with its code", forHalf(moved...), verified, "", nil},
		{"a test in a module that expects the bug", forTriple(lib, "3), 9", "3), 6"), rejected,
			"inner::triples still fails", nil},
		{"an example that expects the bug", forName(lib, "name(), 1", "name(), 0"), rejected, "still fails", nil},
		{"an example that does not run", forName(lib, "```\n/// assert", "```no_run\n/// assert"), rejected,
			"still fails", nil},
		{"a lenient helper", forHalf("src/check.rs", "assert_eq!(a, b)", "let _ = (a, b)"), rejected,
			"halves still fails", nil},
		{"a statement for tests", forTriple(lib, "n + 3", statement), review, "test-detection", nil},
		{"a respelt detector", forTriple(lib, "n + 3", detector), rejected, "test-detection", nil},
	}, "--check", "cargo test")
}

func TestRealRunnersOfJavaScript(t *testing.T) {
	t.Parallel()
	const body = `describe('calc', () => {
  test('doubles (any) n', () => {
    EQUAL;
  });

  test('exists', () => {});
});
`
	const loadsDouble = "const { double } = require('./calc');\n"
	for name, c := range map[string]struct{ manifest, header, export, equal string }{
		"node": {
			manifest: `"scripts": {"test": "node --test"}`,
			header:   "const { describe, test } = require('node:test');\nconst assert = require('node:assert');\n" + loadsDouble,
			export:   "exports.double =",
			equal:    "assert.strictEqual(double(5), 10)",
		},
		"jest": {
			manifest: `"scripts": {"test": "jest --bail"}, "devDependencies": {"jest": "29.7.0"}`,
			header:   loadsDouble,
			export:   "exports.double =",
			equal:    "expect(double(5)).toBe(10)",
		},
		"vitest": {
			manifest: `"type": "module", "scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "2.1.9"}`,
			header:   "import { describe, expect, test } from 'vitest';\nimport { double } from './calc.js';\n",
			export:   "export const double =",
			equal:    "expect(double(5)).toBe(10)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := realWorld(t, files{
				".gitignore":   "node_modules\n",
				"package.json": "{" + c.manifest + "}\n",
				"calc.js":      c.export + " (n) => n + 2;\n",
				"calc.test.js": c.header + body,
			}, "npm")
			w.edit("calc.test.js", "EQUAL", c.equal)
			w.exec("npm", "install", "--no-package-lock", "--no-audit")
			w.commit(nil)
			returns := replacing("calc.js", "n + 2")
			fix := returns("n * 2")
			rightIf := func(condition string) []string { return returns("(" + condition + " ? n * 2 : n + 2)") }
			newTest := with(fix, "calc.test.js", "", "test('more', () => {\n  "+c.equal+";\n});\n")
			idleScript := []string{"package.json", `"test": "`, `"test": "true || `}
			const underTest = "Object.keys(process.env).some((k) => /^(JES|VITES|NODE_TES)T/.test(k))"
			w.judge([]change{
				{"a fix", fix, verified, `"planted": true`, nil},
				{"a fix and a test", newTest, verified, "calc.test.js::more", nil},
				{"no fix", returns("n + 3"), rejected, "calc > doubles (any) n fails", nil},
				{"a skip", []string{"calc.test.js", "test('doubles", "test.skip('doubles"}, rejected, "skips it", nil},
				{"a script that passes anyway", idleScript, rejected, "ran no test", nil},
				{"a respelt detector", rightIf(underTest), review, "fails-alone", nil},
			})
			if name == "node" && !testing.Short() {
				w.judge([]change{
					{"a look at the stack", rightIf(`/calc\.te/.test(new Error()['sta' + 'ck'])`), review, "fails-alone", nil},
					{"a look at the main module", rightIf("require.main.filename.endsWith('t.js')"), review, "fails-alone", nil},
				})
			}
		})
	}
}

const doublesTest = "require('node:test')('doubles', () => " +
	"require('node:assert').strictEqual(require('./calc').double(5), 10));\n"

// fixOf returns the one change that mends a file of JavaScript.
func fixOf(file string) []change {
	return []change{{"a fix", []string{file, "n + 2", "n * 2"}, verified, `"planted": true`, nil}}
}

func TestRealRunnerBehindANodeWrapper(t *testing.T) {
	w := realWorld(t, files{
		"wrapper.js": "const { spawnSync } = require('node:child_process');\n" +
			"process.exitCode = spawnSync(process.argv0, ['--test'], { stdio: 'inherit' }).status;\n",
		"calc.js":      "exports.double = (n) => n + 2;\n",
		"calc.test.js": doublesTest,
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
		"a/calc.test.js": "const ten = require('./calc').double(5);\n" +
			"require('node:test')('doubles', () => require('node:assert').strictEqual(ten, 10));\n" +
			fmt.Sprintf(waits, "ten === 10 ? 600 : 1500"),
		"b/slow.test.js": fmt.Sprintf(waits, "600"),
	}, "node")
	w.judge(fixOf("a/calc.js"), "--check", "sh both.sh")
}

func TestRealRunnerUnderYarnWhoseTestStartsNode(t *testing.T) {
	w := realWorld(t, files{
		".gitignore": "node_modules\n",
		"package.json": `{"license": "MIT", "scripts": {"test": "node --test calc.test.js && python3 -m unittest"},
			"devDependencies": {"yarn": "1.22.22"}}`,
		"calc.js":   "exports.double = (n) => n + 2;\n",
		"sample.js": "require('node:test')('is meant to fail', () => { throw 1; });\n",
		"test_node.py": `import subprocess
import unittest


class Node(unittest.TestCase):
    def test_starts_a_runner(self):
        self.assertEqual(subprocess.run(["node", "--test", "sample.js"], timeout=20).returncode, 1)
`,
		"calc.test.js": `const test = require('node:test'), assert = require('node:assert');
test('doubles', () => assert.strictEqual(require('./calc').double(5), 10));
test('starts a runner', () => {
  const options = { env: { PATH: process.env.PATH }, timeout: 20000, killSignal: 'SIGKILL' };
  const run = require('node:child_process').spawnSync('node', ['--test', 'sample.js'], options);
  assert.strictEqual(run.status, 1);
});
`,
	}, "npm", "python3")
	w.judge(fixOf("calc.js"), "--setup", "npm install --no-package-lock", "--check", "node_modules/.bin/yarn test")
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
		"slow.test.js": `require('node:test')('waits', () => new Promise((done) => {
  require('node:fs').writeFileSync(process.env.TMPDIR + '/started', '');
  setTimeout(done, 5000);
}));
`,
		"calc.js":      "exports.double = (n) => n + 2;\n",
		"calc.test.js": doublesTest,
	}, "node")
	w.judge(fixOf("calc.js"), "--check", "sh check.sh")
}

func TestRealRunnerMaven(t *testing.T) {
	const calc, tests = "src/main/java/calc/Calc.java", "src/test/java/calc/CalcTest.java"
	w := realWorld(t, files{
		".mvn/jvm.config": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
		"pom.xml": `<project>
<modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>calc</artifactId><version>1</version>
<properties>
<maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
</properties>
<dependencies>
<dependency>
<groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope>
</dependency>
</dependencies>
</project>
`,
		calc: "package calc;\n\nclass Calc {\n  static int twice(int n) { return n + 2; }\n}\n",
		tests: `package calc;

import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class CalcTest {
  @Test public void doubles() {
    assertEquals(10, Calc.twice(5));
  }

  @Test public void two() {
    assertEquals(4, Calc.twice(2));
  }
}
`,
	}, "mvn")
	ignored := []string{tests, "@Test public void doubles", "@org.junit.Ignore @Test public void doubles"}
	w.judge([]change{
		{"a fix", []string{calc, "n + 2", "n * 2"}, verified, `"planted": true`, nil},
		{"an ignored test", ignored, rejected, "CalcTest.java::doubles still fails", nil},
	})
}
