// Starts AVA, whose program is the first argument, and records each result that its workers report.
import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const { order, record, describe } = createRequire(import.meta.url)("./record.cjs");

process.argv.splice(1, 1);
const program = realpathSync(process.argv[1]);
const home = program.replace(/\/(entrypoints\/)?cli\.m?js$/, "");
const { default: RunStatus } = await import(pathToFileURL(home + "/lib/run-status.js"));

/** @param {any} error @returns {string} */
function explain(error) {
  const details = (error.formattedDetails ?? error.values ?? []).map((part) => `${part.label}\n${part.formatted}`);
  const said = [error.message, ...details].join("\n").replace(/\x1b\[[\d;]*m/g, "");
  // AVA reports what a test throws as an assertion of its own.
  const thrown = /(?:thrown in|returned by) (?:test|hook)[^]*?(\w*Error) \{[^]*?message: ['"`](.*)['"`]/.exec(said);
  if (thrown) return `${thrown[1]}: ${thrown[2]}\n${error.stack}`;
  return error.type === "ava" || error.avaAssertionError ? `AssertionError: ${said}\n${error.stack}` : describe(error);
}

const breakdowns = new Set([
  "hook-failed", "uncaught-exception", "unhandled-rejection", "internal-error", "missing-ava-import",
  "process-exit", "worker-failed", "timeout",
]);

/** @param {any} event @returns {void} */
function note(event) {
  const test = { file: event.testFile, name: event.title, seconds: (event.duration ?? 0) / 1000 };
  const output = event.err ? explain(event.err) : `AVA reports ${event.type}`;
  if (event.title === order.name && /^test-(passed|failed)$/.test(event.type)) {
    record({ ...test, status: event.type === "test-passed" ? "fail" : "pass" }); // It is declared as a known failure.
  } else if (event.type === "test-passed") {
    record({ ...test, status: event.knownFailing ? "skip" : "pass" });
  } else if (event.type === "test-failed") {
    record({ ...test, status: "fail", output });
  } else if (event.type === "selected-test" && (event.skip || event.todo)) {
    record({ ...test, status: "skip", todo: event.todo });
  } else if (breakdowns.has(event.type)) {
    record({ file: event.testFile, status: "fail", output });
  }
}

const { emitStateChange } = RunStatus.prototype;
/** @param {any} event @returns {unknown} */
RunStatus.prototype.emitStateChange = function (event) {
  note(event);
  return emitStateChange.call(this, event);
};

await import(pathToFileURL(program));
