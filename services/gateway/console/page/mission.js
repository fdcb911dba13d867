// One mission: its heading, its figures, and the tab that is open.

/** @param {string} id @returns {Live & {open(tab: string): void}} */
function missionPage(id) {
  /** @type {Moment[]} */
  let timeline = [];
  /** @type {Record<string, () => Panel>} */
  const makers = {
    overview: overviewPanel, timeline: timelinePanel, transcript: transcriptPanel, diff: () => sectionPanel("diff", drawDiff), tests: () => sectionPanel("tests", drawTests),
    findings: () => sectionPanel("findings", drawFindings),
    plan: () => kept(planPanels, id, () => planPanel(id)),
    receipt: () => sectionPanel("receipt", drawReceipt),
  };
  /** @type {Record<string, Panel>} */
  const panels = {};
  let tab = "overview";
  const heading = h("div"), figures = h("div", { class: "figures" }), form = h("div"), body = h("div");
  const tabs = h("nav", { class: "tabs", "aria-label": "Parts of the mission" });
  const node = h("div", { class: "stack" }, heading, figures, form, tabs, body);
  /** @type {View | undefined} */
  let shown;
  /** The tabs that are being read. A slow one holds up neither the others nor the heading. @type {Set<string>} */
  const loading = new Set();

  /** @param {View} view */
  function draw(view) {
    const m = view.mission;
    document.title = `${m.status.replace("_", " ")} · ${firstLine(m.goal).slice(0, 60)} · r1`;
    const headed = [m.status, m.reasons, view.rests_on, view.remedy, m.proof, m.status === "running" && view.step];
    redraw(heading, headed, () => drawHeading(view));
    redraw(figures, [m.cost, m.turns, m.seconds, m.budget, m.tasks], () => drawFigures(m));
    for (const panel of Object.values(panels)) panel.expire?.(view);
    if (report) return;
    formOf(id).show(view);
    arrange(form, [formOf(id).node]);
  }

  /** @param {string} name @param {View} view */
  async function load(name, view) {
    if (loading.has(name)) return;
    loading.add(name);
    await watched(name, async () => panels[name].show(view));
    loading.delete(name);
    if (shown && shown !== view && name === tab && node.isConnected) load(name, shown);
  }

  return {
    node,
    open(name) {
      tab = Object.hasOwn(makers, name) ? name : "overview";
      redraw(tabs, tab, () => Object.keys(makers).map((key) =>
        h("a", { id: `tab-${key}`, href: `#/missions/${id}/${key}`, "aria-current": key === tab && "page" }, key[0].toUpperCase() + key.slice(1))));
      panels[tab] ??= makers[tab]();
      if (shown) panels[tab].expire?.(shown);
      // The plan's tab may be left from an earlier visit, so it waits for the mission to be read.
      body.hidden = !shown;
      fill(body, panels[tab].node);
    },
    async refresh() {
      const view = await loadView(id, timeline.length);
      view.timeline = timeline = timeline.concat(view.timeline);
      shown = view;
      steadily(node, () => draw(view));
      body.hidden = false;
      if (view.mission.status === "running" && !report) wake(700);
      load(tab, view);
    },
  };
}

/** @param {View} view */
function drawHeading(view) {
  const m = view.mission;
  /** @param {string} label @param {string} text */
  const proof = (label, text) => h("p", { class: "proof" }, h("b", {}, `${label}: `), text);
  /** @param {string} verb */
  const command = (verb) => h("code", {}, `r1 ${verb} ${m.mission}`);
  return [
    h("header", { class: "title" }, h("h1", {}, firstLine(m.goal)), badge(m.status)),
    byline(m),
    view.rests_on && proof("Rests on", view.rests_on),
    m.proof?.caveats?.map((caveat) => proof("The executor's caveat", caveat)),
    m.proof?.left_out?.map(({ path, why }) => proof("Left out", `${path} (${why.replaceAll("_", " ")})`)),
    reasons(m),
    view.remedy && h("p", { class: "next" }, view.remedy),
    m.status === "running" && h("p", { class: "step" }, view.step),
    m.status === "verified" && m.branch
      && h("p", { class: "next" }, "Take it with ", command("apply"), " or ", command("pr")),
  ];
}

/** @param {Mission} m */
function drawFigures(m) {
  /** @param {string} label @param {number} used @param {number} limit @param {(n: number) => string} say */
  const figure = (label, used, limit, say) => limit > 0 && h("div", { class: "card" },
    h("span", { class: "meta" }, label), h("p", {}, h("strong", {}, say(used)), ` of ${say(limit)}`), h("progress", { value: used, max: limit, "aria-label": label }));
  return [
    figure("Tasks accepted", m.tasks.filter((t) => t.state === "accepted").length, m.tasks.length, count), figure("Spent", m.cost.usd, m.budget.usd, dollars),
    figure("Turns", m.turns, m.budget.turns, count), figure("Time", m.seconds, m.budget.minutes * 60, duration),
  ];
}

/** @returns {Panel} */
function overviewPanel() {
  const graph = h("div"), evidence = h("div"), spend = h("div"), about = h("div");
  return {
    node: h("div", { class: "columns" }, h("div", { class: "stack" }, graph, evidence), h("div", { class: "stack" }, spend, about)),
    show(view) {
      const m = view.mission, traced = /^https?:\/\//.test(m.trace_url ?? "");
      redraw(graph, [m.tasks, m.status], () => m.tasks.length > 0 && card("Tasks", taskGraph(m)));
      redraw(evidence, view.evidence, () => card("Evidence", view.evidence.length === 0 ? empty("Nothing has been claimed yet.") : h("table", {},
        h("thead", {}, h("tr", {}, h("th", {}, "Claimed"), h("th", {}, "Verified"))),
        h("tbody", {}, view.evidence.map((row) => h("tr", {}, row.map((cell) => h("td", {}, cell))))))));
      redraw(spend, view.spend, () => card("Spend", spendChart(view.spend)));
      redraw(about, [view.facts, view.goal], () => card("Terms", facts(view.facts), traced && h("p", {}, h("a", { href: m.trace_url, rel: "noreferrer" }, "Open the trace")),
        view.goal.trim() !== firstLine(m.goal) && folded("The whole goal", () => output(view.goal))));
    },
  };
}

/** A tab that loads its section whenever that has changed. @param {string} name @param {(s: Sections, m: Mission) => Child} draw @returns {Panel} */
function sectionPanel(name, draw) {
  const node = h("div", { class: "stack" }, empty("Loading…"));
  /** The version and the stage that are drawn, and the latest view. */
  let version = "", stage = "", latest = /** @type {View | undefined} */ (undefined);
  /** @param {View} view */
  const versionOf = (view) => view.versions[name] + view.mission.status;
  /** @param {HTMLDetailsElement} fold */
  const nameOf = (fold) =>
    `${fold.closest(".card")?.querySelector("h2")?.textContent} ${fold.firstChild?.firstChild?.textContent}`;
  /** Whether each disclosure was open when it was last on the screen. @type {Map<string, boolean>} */
  const folds = new Map();

  /** @param {string} key @param {() => Child} content */
  function replace(key, content) {
    for (const fold of node.querySelectorAll("details")) folds.set(nameOf(fold), fold.open);
    redraw(node, key, content);
    for (const fold of node.querySelectorAll("details")) fold.open = folds.get(nameOf(fold)) ?? fold.open;
    version = key;
  }

  return {
    node,
    // The evidence of one stage never stands beside the buttons of another.
    expire(view) {
      latest = view;
      if (stage !== view.stage && version !== versionOf(view)) replace("", () => empty("Loading…"));
    },
    async show(view) {
      if (version === versionOf(view)) return;
      const section = await loadSection(view.mission.mission, name);
      if (latest && latest.stage !== view.stage) return;
      stage = view.stage;
      replace(versionOf(view), () => draw(section, view.mission));
    },
  };
}
