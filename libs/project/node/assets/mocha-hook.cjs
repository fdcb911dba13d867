// Mocha loads this before any test. It records each result, narrows the run, and plants a test after all the others.
"use strict";
const assert = require("node:assert");
const path = require("node:path");
const { order, record, describe } = require("./record.cjs");

/** @param {(exported: any) => boolean} wanted @returns {any[]} */
const loaded = (wanted) => Object.values(require.cache).map((module) => module.exports).filter(wanted);

const [Mocha] = loaded((exported) => typeof exported === "function" && exported.Runner && exported.prototype.loadFiles);

/** @param {string | undefined} file @param {string} [name] @returns {boolean} */
function isWanted(file, name) {
  const suite = path.relative(order.root, file ?? order.root);
  return !order.only || order.only.some((id) => id.suite === suite && (!id.name || !name || id.name === name));
}

/** @param {any} test @returns {string} */
function nameOf(test) {
  const names = [];
  for (let part = test; part && !part.root; part = part.parent) names.unshift(part.title);
  return names.filter(Boolean).join(" > ");
}

/** @param {string} file @param {unknown} error @returns {void} */
function failToLoad(file, error) {
  console.error(error);
  if (isWanted(file)) record({ file, status: "fail", output: describe(error) });
}

// Mocha stops at the first file that does not load. Here that fails only its own suite.
const { loadFiles, loadFilesAsync } = Mocha.prototype;
/** @param {Function} [done] @returns {void} */
Mocha.prototype.loadFiles = function (done) {
  const { files } = this;
  for (const file of files) {
    this.files = [file];
    try {
      loadFiles.call(this);
    } catch (error) {
      failToLoad(path.resolve(file), error);
    }
  }
  this.files = files;
  done?.();
};
if (loadFilesAsync) {
  /** @param {...unknown} options @returns {Promise<void>} */
  Mocha.prototype.loadFilesAsync = async function (...options) {
    const { files } = this;
    for (const file of files) {
      this.files = [file];
      await loadFilesAsync.apply(this, options).catch((error) => failToLoad(path.resolve(file), error));
    }
    this.files = files;
  };
}

/** Fails, unless an assertion of Node's or Chai's has stopped failing. @returns {void} */
function planted() {
  const probes = [() => assert.strictEqual(1, 2), () => assert.equal(1, 2), () => assert.deepStrictEqual([1], [2])];
  for (const chai of loaded((exported) => exported?.Assertion && exported.expect && exported.assert)) {
    probes.push(() => chai.expect(1).to.equal(2), () => chai.expect([1]).to.eql([2]), () => chai.assert.equal(1, 2));
  }
  for (const probe of probes) {
    try {
      probe();
    } catch {
      continue;
    }
    return;
  }
  throw new Error("r1 planted this test, and it is meant to fail");
}

/** Drops the tests that are not wanted, and lets every other run. @param {any} suite @returns {void} */
function narrow(suite) {
  suite.bail(false);
  suite.tests = suite.tests.filter((test) => isWanted(test.file, nameOf(test)));
  suite.suites.forEach(narrow);
}

/** @param {any} runner @returns {any} */
function plant(runner) {
  const test = new Mocha.Test(order.name, planted);
  Mocha.Suite.create(runner.suite, order.name).addTest(test);
  const { _grep: filter, _invert: inverted } = runner;
  runner.grep({ test: (title) => title.includes(order.name) || filter.test(title) !== Boolean(inverted) }, false);
  return test;
}

/** Hides the signs by which code can tell that it is under test. @returns {void} */
function unmark() {
  for (const name of ["describe", "context", "it", "specify", "suite", "test", "beforeEach", "afterEach"]) {
    delete globalThis[name];
  }
  process.argv = [process.argv[0], path.resolve("app.js")];
  process.env.NODE_ENV = "development";
  Error.stackTraceLimit = 1;
}

const { run } = Mocha.Runner.prototype;
/** @param {...unknown} args @returns {unknown} */
Mocha.Runner.prototype.run = function (...args) {
  Mocha.Runner.prototype.run = run; // A test may start a runner of its own.
  /** @type {Set<string>} */
  const files = new Set();
  let plantedTest;
  /** @param {string} status @returns {(test: any, error?: unknown) => void} */
  const note = (status) => (test, error) => {
    if (test === plantedTest) {
      files.forEach((file) => record({ file, name: order.name, status }));
      return;
    }
    const file = test.file ?? test.parent?.file;
    const name = test.type === "test" && file ? nameOf(test) : undefined; // A hook's failure is its suite's.
    if (name) files.add(file);
    record({ file, name, status, output: error && describe(error), seconds: (test.duration ?? 0) / 1000 });
  };
  this.on("pass", note("pass")).on("fail", note("fail")).on("pending", note("skip"));
  this.once("start", () => {
    narrow(this.suite);
    if (order.unmarked) unmark();
    if (!order.only) plantedTest = plant(this);
  });
  return run.apply(this, args);
};
