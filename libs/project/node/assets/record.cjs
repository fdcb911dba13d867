// What the hooks for Mocha and AVA share: the order, and the file that takes one line of JSON for each result.
"use strict";
const { appendFileSync } = require("node:fs");
const { stringify } = JSON;

/** @type {{name: string, root: string, unmarked?: boolean, only?: {suite: string, name: string}[]}} */
exports.order = require("./order.json");

const results = process.env.R1_RESULTS;
delete process.env.R1_RESULTS;

/**
 * Writes a result at once, so that it outlasts an early exit. One with no name is that of a whole file.
 * @param {{file?: string, name?: string, status: string, todo?: boolean, output?: string, seconds?: number}} result
 * @returns {void}
 */
exports.record = (result) => appendFileSync(results, stringify(result) + "\n");

/** @param {any} error @returns {string} */
exports.describe = (error) => {
  const stack = String(error?.stack ?? "");
  const heading = error?.name ? `${error.name}: ${error.message}` : String(error?.message ?? error);
  return (stack.includes(error?.message) ? stack : `${heading}\n${stack}`).slice(0, 4000);
};
