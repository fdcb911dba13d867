// A reporter for node --test that writes one line of JSON for each result.
import { inspect } from "node:util";

/**
 * @param {AsyncIterable<{type: string, data: {name: string, nesting: number, file?: string, message?: string,
 *   skip?: boolean | string, todo?: boolean | string, details?: {type?: string, duration_ms: number, error?: Error}}}>} events
 * @returns {AsyncGenerator<string>}
 */
export default async function* report(events) {
  /** @type {string[]} */
  const names = [];
  /** @type {Map<string | undefined, string>} */
  const stderr = new Map();
  for await (const { type, data } of events) {
    if (type === "test:start") {
      names.splice(data.nesting, names.length, data.name);
    } else if (type === "test:stderr") {
      stderr.set(data.file, ((stderr.get(data.file) ?? "") + data.message).slice(-3000));
    } else if (type === "test:pass" || type === "test:fail") {
      const error = data.details?.error;
      yield JSON.stringify({
        file: data.file,
        names: [...names.slice(0, data.nesting), data.name],
        failed: type === "test:fail",
        skipped: (data.skip ?? false) !== false,
        todo: (data.todo ?? false) !== false,
        group: data.details?.type === "suite",
        inherited: error?.failureType === "subtestsFailed",
        seconds: (data.details?.duration_ms ?? 0) / 1000,
        output: error ? String(error.cause?.stack ?? inspect(error.cause ?? error)).slice(0, 4000) : "",
        stderr: error ? stderr.get(data.file) ?? stderr.get(data.name) : "",
      }) + "\n";
    }
  }
}
