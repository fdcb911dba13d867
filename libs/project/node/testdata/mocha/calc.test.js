const assert = require("node:assert");
const { divide } = require("./calc");

describe("divide", () => {
  it("passes", () => {
    assert.strictEqual(divide(6, 2), 3);
  });

  it("differs", () => {
    assert.strictEqual(divide(6, 2), 4);
  });

  it("crashes", () => {
    divide(6n, 0n);
  });

  it.skip("skipped", () => {});
});
