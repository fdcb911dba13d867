// One mission: its heading, its figures, and the tab that is open.

/** @param {string} id @returns {Live & {open(tab: string): void}} */
function missionPage(id) {
  /** @type {Moment[]} */
  let timeline = [];
  /** @type {Record<string, () => Panel>} */
  const makers = {
    overview: overviewPanel, timeline: timelinePanel, transcript: transcriptPanel, diff: () => sectionPanel("diff", drawDiff), tests: () => sectionPanel("tests", drawTests),
    findings: () => sectionPanel("findings", drawFindings), plan: () => sectionPanel("plan", drawPlan), receipt: () => sectionPanel("receipt", drawReceipt),
  };
  /** @type {Record<string, Panel>} */
  const panels = {};
  let tab = "overview";
  const heading = h("div"), figures = h("div", { class: "figures" }), form = h("div"), body = h("div");
  const tabs = h("nav", { class: "tabs", "aria-label": "Parts of the mission" });
  return {
    node: h("div", { class: "stack" }, heading, figures, form, tabs, body),
    open(name) {
      tab = Object.hasOwn(makers, name) ? name : "overview";
      redraw(tabs, tab, () => Object.keys(makers).map((key) =>
        h("a", { id: `tab-${key}`, href: `#/missions/${id}/${key}`, "aria-current": key === tab && "page" }, key[0].toUpperCase() + key.slice(1))));
      fill(body, (panels[tab] ??= makers[tab]()).node);
    },
    async refresh() {
      const view = await loadView(id, timeline.length), m = view.mission;
      view.timeline = timeline = timeline.concat(view.timeline);
      document.title = `${m.status.replace("_", " ")} · ${firstLine(m.goal).slice(0, 60)} · r1`;
      const headed = [m.status, m.reasons, view.rests_on, m.proof?.caveats, m.proof?.left_out, m.status === "running" && view.step];
      redraw(heading, headed, () => [
        h("header", { class: "title" }, h("h1", {}, firstLine(m.goal)), badge(m.status)), byline(m),
        view.rests_on && h("p", { class: "proof" }, h("b", {}, "Rests on: "), view.rests_on),
        m.proof?.caveats?.map((caveat) => h("p", { class: "proof" }, h("b", {}, "The implementer's caveat: "), caveat)),
        m.proof?.left_out?.map(({ path, why }) => h("p", { class: "proof" }, h("b", {}, "Left out: "), `${path} (${why.replaceAll("_", " ")})`)),
        reasons(m),
        view.remedy && h("p", { class: "next" }, view.remedy),
        m.status === "running" && h("p", { class: "step" }, view.step),
        m.status === "verified" && m.branch && h("p", { class: "next" }, "Take it with ", h("code", {}, `r1 apply ${id}`), " or ", h("code", {}, `r1 pr ${id}`)),
      ]);
      redraw(figures, [m.cost, m.turns, m.seconds, m.budget, m.tasks], () => drawFigures(m));
      if (!report) redraw(form, stage(m), () => actionForm(view, wake));
      if (m.status === "running" && !report) wake(700);
      await panels[tab].show(view);
    },
  };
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
  let version = "";
  return {
    node,
    async show(view) {
      const wanted = view.versions[name] + view.mission.status;
      if (version === wanted) return;
      const section = await loadSection(view.mission.mission, name);
      version = wanted;
      fill(node, draw(section, view.mission));
    },
  };
}
