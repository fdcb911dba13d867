const assert = require("node:assert");
const { test } = require("node:test");
const { divide } = require("./calc");

test("passes", () => {
  assert.strictEqual(divide(6, 2), 3);
});

test("differs", () => {
  assert.strictEqual(divide(6, 2), 4);
});

test("crashes", () => {
  divide(6n, 0n);
});

test.skip("skipped", () => {});
