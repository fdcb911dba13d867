// Where the page gets its data: the server, or the report that it is part of.

/** @type {(Sections & {view: View}) | null} */
const report = JSON.parse(document.getElementById("report")?.textContent || "null");

// The token goes in a header and never in a cookie, so a page on another origin has nothing to ride on.
const token = {
  get: () => sessionStorage.getItem("r1-token") ?? "",
  /** @param {string} value */
  set: (value) => sessionStorage.setItem("r1-token", value),
};

class SignedOut extends Error {}
/** The server gave no answer. */
class Unanswered extends Error {}
/** The person left the page that was asking. */
class Abandoned extends Error {}

/** Milliseconds until a request is called slow, until a read or an order is given up, and until a quiet stream is. */
const timeouts = { slow: 3000, read: 8000, longestRead: 120_000, order: 20_000, stream: 25_000 };

/** @param {string} path @param {RequestInit} init */
async function send(path, init) {
  const headers = { ...init.headers, Authorization: `Bearer ${token.get()}` };
  const response = await fetch(path, { ...init, credentials: "same-origin", headers });
  if (response.ok) return response;
  const said = (await response.json().catch(() => null))?.error ?? `The server answered ${response.status}.`;
  throw response.status === 401 ? new SignedOut(said) : new Error(said);
}

/** Returns the server's JSON, all of which must come in time. @param {string} path @param {RequestInit} init */
async function exchange(path, init, limit = timeouts.order) {
  const late = AbortSignal.timeout(limit);
  try {
    const response = await send(path, { ...init, signal: AbortSignal.any(init.signal ? [late, init.signal] : [late]) });
    return await response.json();
  } catch (error) {
    if (init.signal?.aborted) throw new Abandoned();
    if (late.aborted) throw new Unanswered("The server is not answering.");
    throw error instanceof TypeError ? new Unanswered("The server is out of reach.") : error;
  }
}

/** Gives an order. @param {string} path @param {RequestInit} init */
async function request(path, init) {
  try {
    return await exchange(path, init);
  } catch (error) {
    if (!(error instanceof Unanswered)) throw error;
    throw new Error(`${error.message} The order may have been taken all the same, so check before you repeat it.`);
  }
}

/** @param {string} path @param {object} body @param {string} stage if given, the order holds only at this stage */
function post(path, body = {}, stage = "") {
  const headers = { "Content-Type": "application/json", "R1-Console-Stage": stage };
  return request(path, { method: "POST", headers, body: JSON.stringify(body) });
}

/** Ends the reads of the open page. */
let reading = new AbortController();

/** How long each path is given. It grows after a time-out, so that a slow answer is not cut off for ever. */
const allowances = /** @type {Map<string, number>} */ (new Map());

/** @param {string} path */
async function get(path) {
  const key = path.split("?")[0], limit = allowances.get(key) ?? timeouts.read, began = Date.now();
  try {
    // Without no-store, a browser holds a request back until an earlier one for the same address is answered.
    return await exchange(path, { signal: reading.signal, cache: "no-store" }, limit);
  } finally {
    allowances.set(key, Math.min(timeouts.longestRead, Math.max(timeouts.read, 2 * (Date.now() - began))));
  }
}

/** @param {unknown} error */
const explain = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} id @param {number} after @returns {Promise<View>} */
const loadView = async (id, after) => (report ? { ...report.view, timeline: report.view.timeline.slice(after) } : get(`console/missions/${id}?after=${after}`));

/** @param {string} id @param {string} name @returns {Promise<Sections>} */
const loadSection = async (id, name) => report ?? get(`console/missions/${id}/${name}`);

const transcriptPage = 50;

/** @param {string} id @param {string} who @param {number} from @returns {Promise<Speech[]>} */
async function loadTranscript(id, who, from) {
  if (report) return (report.transcript ?? []).filter((entry) => entry.who === who).slice(from, from + transcriptPage);
  return (await loadSection(id, `transcript?who=${encodeURIComponent(who)}&from=${from}`)).transcript ?? [];
}

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Calls back whenever any mission starts, stops or is decided, until the signal aborts. @param {() => void} changed @param {AbortSignal} signal */
async function follow(changed, signal) {
  while (!signal.aborted) {
    const silent = new AbortController();
    let watchdog = 0;
    const watch = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => silent.abort(), timeouts.stream); // A live stream is never this quiet.
    };
    try {
      watch();
      const init = { signal: AbortSignal.any([signal, silent.signal]) };
      const reader = (await send("v1/events?after=now&type=mission,review,plan,task", init)).body?.getReader();
      while (reader && !(await reader.read()).done) {
        watch();
        changed();
      }
    } catch {
      // Refreshing reports a server that is away.
    }
    clearTimeout(watchdog);
    await sleep(2000);
    if (!signal.aborted) changed();
  }
}
