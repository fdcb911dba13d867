// Loaded before each test file of node --test. It notes the assertions as they
// are, and gives the planted line at the end of the file its test.
"use strict";
/** @type {{name: string, unmarked?: boolean}} */
const order = require("./order.json");
const assert = require("node:assert");

// A process that a test starts is not a test file.
if (process.env.NODE_TEST_CONTEXT) process.execArgv = process.execArgv.filter((arg) => !arg.endsWith(__filename));

/** @type {[object, string, unknown][]} */
const originals = [assert, assert.strict].flatMap((owner) => Object.keys(owner).map((key) => [owner, key, owner[key]]));

/** Fails, unless an assertion has been replaced. @returns {void} */
function planted() {
  if (require("node:assert") === assert && require("node:assert/strict") === assert.strict &&
      originals.every(([owner, key, original]) => owner[key] === original)) {
    assert.strictEqual(1, 2);
  }
}

// A failure marked todo is reported like any other, and leaves the exit code alone.
Object.defineProperty(globalThis, Symbol.for(order.name), {
  /** @param {(test: Function, options: object, body: Function) => void} declare */
  value: (declare) => declare(require("node:test"), { todo: true }, planted),
});

if (order.unmarked && process.env.NODE_TEST_CONTEXT) {
  require("node:test").before(() => {}); // The runner reads its variables when it is first used.
  for (const name of Object.keys(process.env).filter((name) => name.startsWith("NODE_TEST_"))) delete process.env[name];
  // Nor may the test file's name, or the runner, show in the stack or as the main module.
  const app = require("node:path").join(require("node:path").dirname(process.argv[1]), "app.js");
  Error.stackTraceLimit = 1;
  require("node:test").before(() => void (process.argv[1] = app));
  const { prototype } = require("node:module");
  const compile = prototype._compile;
  /** @param {...unknown} args @returns {unknown} */
  prototype._compile = function (...args) {
    if (this === process.mainModule) this.filename = app;
    return compile.apply(this, args);
  };
}
