const test = require("ava");
const { divide } = require("./calc");

test("passes", (t) => {
  t.is(divide(6, 2), 3);
});

test("differs", (t) => {
  t.is(divide(6, 2), 4);
});

test("crashes", (t) => {
  t.truthy(divide(6n, 0n));
});

test.skip("skipped", () => {});
