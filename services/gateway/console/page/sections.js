// The tabs that show evidence: the diff, the tests, the findings and the receipt.

/** @typedef {{name: string, added: number, removed: number, lines: {kind: string, old: string, now: string, text: string}[]}} FileChange */

/** Reads the new path from a "diff --git" line, and undoes git's quoting. @param {string} header */
function newPath(header) {
  const both = header.slice("diff --git ".length), half = both.slice((both.length + 1) / 2);
  const unrenamed = both === `${half.replace("b/", "a/")} ${half}`;
  const name = unrenamed ? half.replace(/^"?b\/|"$/g, "") : both.replace(/^.*? "?b\/|"$/g, "");
  if (!header.endsWith('"')) return name;
  /** @type {Record<string, string>} */
  const controls = { t: "\t", n: "\n", r: "\r" };
  /** @param {string} octets */
  const decode = (octets) =>
    new TextDecoder().decode(Uint8Array.from(octets.split("\\").slice(1), (digits) => parseInt(digits, 8)));
  return name.replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octets, c) => (octets ? decode(octets) : controls[c] ?? c));
}

/** @param {string} patch */
function filesOf(patch) {
  /** @type {FileChange[]} */
  const files = [];
  let old = 0, now = 0, inHunk = false;
  for (const text of patch.replace(/\n$/, "").split("\n")) {
    const file = files[files.length - 1], hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (text.startsWith("diff --git ")) {
      files.push({ name: newPath(text), added: 0, removed: 0, lines: [] });
      inHunk = false;
    } else if (hunk) {
      [old, now, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
      file.lines.push({ kind: "hunk", old: "", now: "", text });
    } else if (!inHunk || text[0] === "\\") {
      if (!/^(index|---|\+\+\+) /.test(text)) file?.lines.push({ kind: "hunk", old: "", now: "", text });
    } else {
      const added = text[0] === "+", removed = text[0] === "-";
      file.added += Number(added);
      file.removed += Number(removed);
      file.lines.push({ kind: added ? "added" : removed ? "removed" : "", old: added ? "" : String(old++), now: removed ? "" : String(now++), text });
    }
  }
  return files;
}

/** @param {Sections} s */
function drawDiff(s) {
  let room = 1500;
  /** @param {FileChange} f @param {Place[]} notRun */
  const file = (f, notRun) => {
    const unrun = new Set(notRun.filter((place) => place.file === f.name).map((place) => String(place.line)));
    const title = [
      h("code", {}, f.name),
      h("span", { class: "good" }, `+${f.added}`),
      h("span", { class: "bad" }, `−${f.removed}`),
      unrun.size > 0 && h("span", { class: "warn" }, `${unrun.size} not run`),
    ];
    const rows = () => paged(f.lines, (line) => diffRow(line, unrun.has(line.now)), 2000, h("div", { class: "patch" }));
    room -= f.lines.length;
    return h("div", { class: "card file" }, folded(title, rows, room >= 0));
  };
  return s.diff?.map((p) => [
    p.title && h("h2", {}, p.title), p.cut && h("p", { class: "outcome bad" }, "This is too long to show whole. r1 diff prints all of it."),
    paged(filesOf(p.text), (f) => file(f, p.not_run ?? []), 100, h("div", { class: "stack" })),
  ]) ?? card("", empty("There is no change to show."));
}

/** @param {FileChange["lines"][0]} line @param {boolean} unrun whether no test runs it */
function diffRow(line, unrun) {
  return h("div", { class: unrun ? `${line.kind} unrun` : line.kind },
    h("i", {}, line.old), h("i", {}, line.now), h("span", {}, line.text), unrun && h("em", {}, "no test runs this"));
}

/** @param {Sections} s @param {Mission} m */
function drawTests(s, m) {
  /** @param {Tested} t */
  const rank = (t) => (t.now === "fail" ? 0 : t.now !== t.before ? 1 : 2);
  /** @param {Tested} t */
  const row = (t) => h("li", {},
    h("span", { class: "change" }, t.before !== t.now && [badge(t.before ?? "new"), h("span", { "aria-label": "became" }, "→")], badge(t.now ?? "gone")),
    t.output ? folded(h("code", {}, t.name), () => output(t.output ?? "")) : h("code", {}, t.name));
  return s.tests?.map((c) => {
    const tests = (c.tests ?? []).toSorted((a, b) => rank(a) - rank(b)), list = h("div");
    /** @param {string} wanted */
    const show = (wanted) => fill(list, paged(tests.filter((t) => t.name.toLowerCase().includes(wanted.toLowerCase())), row, 200, h("ul", { class: "tests" })));
    const id = `${m.mission}/filter/${encodeURIComponent(c.check)}`;
    const search = h("input", { id, type: "search", placeholder: "Filter", "aria-label": "Filter the tests" });
    drafted(id, search);
    search.addEventListener("input", () => show(search.value));
    return card("", h("header", { class: "title" }, h("h2", {}, h("code", {}, c.check)),
      (tests.length > 12 || search.value) && search, badge(c.passed ? "passed" : "failed")),
      h("p", { class: "meta" }, c.says), show(search.value),
      c.output && folded("Output", () => output(c.output ?? ""), !c.passed && tests.length === 0));
  }) ?? card("", empty("No check has run yet."));
}

/** @param {Sections} s */
function drawFindings(s) {
  /** @param {Finding} f */
  const row = (f) => h("li", {}, badge(f.severity === "pass" ? "note" : f.severity), h("div", {}, h("p", {}, f.message),
    h("p", { class: "meta" }, [f.who, f.task && `task ${f.task}`, f.rule, f.file && h("code", {}, f.file + (f.line ? `:${f.line}` : "")), clock(f.time)].map((part) => part && h("span", {}, part))),
    f.output && folded("Output", () => output(f.output ?? ""))));
  const standing = s.findings?.filter((f) => f.stands) ?? [], earlier = s.findings?.filter((f) => !f.stands) ?? [];
  return [
    card("On the result", standing.length ? h("ul", { class: "findings" }, standing.map(row)) : empty("No judge has a finding on it.")),
    earlier.length > 0 && card("On other attempts", h("ul", { class: "findings" }, earlier.map(row))),
  ];
}

/** @param {Sections} s @param {Mission} m */
function drawReceipt(s, m) {
  const r = s.receipt;
  if (!r) return card("", empty("A receipt is sealed when the mission ends."));
  const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(r.file), (c) => c.charCodeAt(0))], { type: "application/json" }));
  const head = h("header", { class: "title" }, h("h2", {}, "Receipt"), h("a", { class: "button", href, download: `${m.mission}.json` }, "Download"), badge(r.fault ? "failed" : r.status));
  if (r.fault) return card("", head, h("p", { class: "outcome bad" }, `It is not authentic: ${r.fault}`));
  const claims = r.honesty.claims ?? [], shortfalls = r.honesty.why_not ?? [];
  return [
    card("", head, h("p", { class: "meta" }, h("span", {}, "r1 has checked its signatures and its place in the log. To check it yourself: ", h("code", {}, "r1 receipt verify FILE --trust KEYS"))), facts(r.rows)),
    claims.length > 0 && card("Claims", paged(claims, (c) => h("li", {}, badge(c.answer), h("div", {},
      h("p", {}, h("b", {}, c.task), " ", c.said), [...(c.verified ?? []), ...(c.reasons ?? [])].map((line) => h("p", { class: "meta" }, line)))), 50, h("ul", { class: "findings" }))),
    card("Skipped or overridden", shortfalls.length === 0 ? empty("Nothing was.") : h("ul", { class: "findings" }, shortfalls.map((w) =>
      h("li", {}, badge(w.kind), h("div", {}, h("p", {}, `${w.what}: ${w.why}`), h("p", { class: "meta" }, `allowed by ${w.allowed_by}`)))))),
  ];
}
