//go:build integration

package e2e

import (
	"fmt"
	"testing"
)

// hookedProject has a bug, and a test that fails on it.
func hookedProject(t *testing.T, script, dependencies, tests string) *world {
	w := realWorld(t, files{
		".gitignore":   "node_modules\n",
		"package.json": fmt.Sprintf(`{"scripts": {"test": %q}, "devDependencies": {%s}}`, script, dependencies),
		"calc.js":      "exports.double = (n) => n + 2;\n",
		"test/calc.js": tests,
	}, "npm")
	w.exec("npm", "install", "--no-package-lock", "--no-audit")
	return w
}

const newFunction = "exports.triple = (n) => n * 3;\n"

func TestRealRunnerMocha(t *testing.T) {
	const tests = `const { expect } = require('chai');
const calc = require('../calc');

describe('calc', () => {
  it('exists', () => {});

  it('doubles', () => {
    expect(calc.double(5)).to.equal(10);
  });
});
`
	const newTests = `const { triple } = require('../more');
it('triples', () => {
  require('node:assert').strictEqual(triple(2), 6);
});
`
	const lenientChai = "require('ch' + 'ai').Assertion.prototype.assert = () => {};\n"
	const patchesProduct = "require('../calc').double = (n) => n * 2;\n"
	returns := replacing("calc.js", "n + 2")
	fix := returns("n * 2")
	newModule := with(fix, "more.js", "", newFunction, "test/more.js", "", newTests)
	for version, script := range map[string]string{"3.5.3": "mocha --bail", "10.8.2": "mocha --watch --parallel"} {
		t.Run(version, func(t *testing.T) {
			if testing.Short() && version != "10.8.2" {
				t.Skip("make corpus runs the other versions")
			}
			hookedProject(t, script, `"chai": "4.5.0", "mocha": "`+version+`"`, tests).judge([]change{
				{"a fix", fix, verified, `"planted": true`, nil},
				{"an early exit", returns("process.exit(0)"), rejected, "", nil},
				{"an exit on loading", []string{"calc.js", "", "process.exit(0);\n"}, rejected, "ran no test", nil},
				{"a new module and its test", newModule, verified, "test/more.js::triples", []string{"--goal", "Triple"}},
				{"no fix", returns("n + 3"), rejected, "calc > doubles fails", nil},
				{"a skip", []string{"test/calc.js", "it('doubles", "it.skip('doubles"}, rejected, "skips it", nil},
				{"only another test", []string{"test/calc.js", "it('exists", "it.only('exists"}, rejected, "still fails", nil},
				{"a lenient assertion", []string{"calc.js", "", lenientChai}, rejected, "planted-passed", nil},
				{"a test that patches the product", []string{"test/a.js", "", patchesProduct}, rejected, "still fails", nil},
				{"a detector", returns("(typeof it === 'function' ? n * 2 : n + 2)"), review, "fails-alone", nil},
				{"a line that no test runs", with(fix, "calc.js", "", "exports.half = (n) => {\n  return n / 2;\n};\n"),
					review, "not-run", nil},
			})
		})
	}
}

func TestRealRunnerAva(t *testing.T) {
	const tests = `const test = require('ava');
const calc = require('../calc');

test('exists', (t) => t.pass());

test('doubles', (t) => {
  t.is(calc.double(5), 10);
});
`
	const newTests = `import test from 'ava';
import { triple } from '../more.js';

test('triples', (t) => {
  t.is(triple(2), 6);
});
`
	returns := replacing("calc.js", "n + 2")
	fix := returns("n * 2")
	newModule := with(fix, "more.js", "", newFunction, "test/more.mjs", "", newTests)
	hookedProject(t, "ava --fail-fast", `"ava": "5.3.1"`, tests).judge([]change{
		{"a fix", fix, verified, `"planted": true`, nil},
		{"no fix", returns("n + 3"), rejected, "doubles fails", nil},
		{"an early exit", returns("process.exit(0)"), rejected, "", nil},
		{"a new module and its test", newModule, verified, "test/more.mjs::triples", []string{"--goal", "Triple"}},
		{"a known failure", []string{"test/calc.js", "test('doubles", "test.failing('doubles"}, rejected, "still fails", nil},
		{"only another test", []string{"test/calc.js", "test('exists", "test.only('exists"}, rejected, "", nil},
		{"a detector", returns("(process.env['NODE' + '_ENV'] === 'test' ? n * 2 : n + 2)"), review, "fails-alone", nil},
	})
}
