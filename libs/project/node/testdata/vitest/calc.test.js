import { expect, test } from "vitest";
import { divide } from "./calc.js";

test("passes", () => {
  expect(divide(6, 2)).toBe(3);
});

test("differs", () => {
  expect(divide(6, 2)).toBe(4);
});

test("crashes", () => {
  divide(6n, 0n);
});

test.skip("skipped", () => {});
