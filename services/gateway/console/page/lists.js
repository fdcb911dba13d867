// The lists: missions, the review queue and packs.

/** @param {Summary} m */
function byline(m) {
  return h("p", { class: "meta" }, [m.project ?? m.repository, m.by, when(m.started), h("code", {}, m.mission)].map((part) => h("span", {}, part)));
}

/** The rows keep their places while the pointer is over them. @returns {Live} */
function missionList() {
  const statuses = ["running", "needs_review", "verified", "blocked", "over_budget", "rejected", "failed", "paused", "cancelled"];
  let pages = 1, next = "";
  /** @type {Summary[]} */
  let missions = [];
  /** The rows on the screen, in their order. @type {Map<string, HTMLElement>} */
  let rows = new Map();
  const list = h("ul", { class: "card rows", hidden: true, onpointerleave: () => draw(false) });
  const foot = h("div");
  const arrived = h("span", { class: "meta", role: "status" });
  const filter = h("select", { "aria-label": "Status", onchange: () => { pages = 1; wake(); } },
    h("option", { value: "" }, "Any status"), statuses.map((s) => h("option", { value: s }, s.replace("_", " "))));

  /** @param {Summary} m */
  function row(m) {
    const node = rows.get(m.mission)
      ?? h("li", {}, h("a", { class: "row", id: `mission-${m.mission}`, href: `#/missions/${m.mission}` }));
    redraw(node.children[0], [m.status, m.cost.usd], () => [
      badge(m.status),
      h("div", {}, h("strong", {}, firstLine(m.goal)), byline(m)),
      h("span", { class: "number" }, dollars(m.cost.usd)),
    ]);
    return node;
  }

  /** @param {boolean} held whether the rows must stay where they are */
  function draw(held) {
    const fresh = new Map(missions.map((m) => [m.mission, row(m)]));
    if (!held) rows = fresh;
    arrange(list, [...rows.values()]);
    list.hidden = rows.size === 0;
    const unseen = missions.filter((m) => !rows.has(m.mission)).length;
    redraw(arrived, unseen, () => unseen > 0 && `${unseen} new, shown when the pointer leaves the list`);
    redraw(foot, [rows.size, next, filter.value], () => [
      rows.size === 0 && card("", filter.value
        ? empty("No mission has that status.")
        : empty("No mission yet. Start one with ", h("code", {}, 'r1 run "fix the failing tests"'))),
      next && h("button", { class: "more", id: "older", onclick: () => { pages++; wake(); } }, "Show older missions"),
    ]);
  }

  let asked = "";
  return {
    node: h("div", {}, h("header", { class: "title" }, h("h1", {}, "Missions"), arrived, filter), list, foot),
    async refresh() {
      const status = filter.value, query = `${status} ${pages}`, found = [];
      let after = "";
      for (let n = 0; n === 0 || (n < pages && after); n++) {
        const page = await get(`v1/missions?status=${status}&after=${after}`);
        found.push(...page.missions);
        after = page.next ?? "";
      }
      missions = found;
      next = after;
      if (missions.some((m) => m.status === "running")) wake(3000);
      draw(query === asked && list.matches(":hover"));
      asked = query;
      // A row that is only being held in place must still tell the truth.
      const strays = [...rows.keys()].filter((id) => !missions.some((m) => m.mission === id));
      await Promise.all(strays.map(async (id) => row(await get(`v1/missions/${id}`))));
    },
  };
}

/** @param {Mission} m */
function reasons(m) {
  return m.reasons.length > 0 && h("ul", { class: `reasons ${tones[m.status] ?? ""}` }, m.reasons.map((reason) => h("li", {}, reason)));
}

/** @returns {Live} */
function packList() {
  const list = h("div");
  const search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search packs", oninput: () => wake(200) });
  /** @param {Pack} p */
  const entry = (p) => card("",
    h("header", { class: "title" }, h("h2", {}, p.name), p.revoked ? badge("revoked") : h("code", {}, p.version)),
    h("p", {}, p.revoked ?? p.description), h("p", { class: "chips" }, (p.skills ?? []).map((skill) => h("code", {}, skill))),
    h("p", { class: "meta" }, p.publisher ? `Signed by ${p.publisher}` : "Unsigned"));
  return {
    node: h("div", {}, h("header", { class: "title" }, h("h1", {}, "Packs"), search), list),
    async refresh() {
      /** @type {{packs: Pack[], total: number}} */
      const page = await get(`v1/packs?limit=100&q=${encodeURIComponent(search.value)}`);
      redraw(list, page, () => [
        page.packs.length ? h("div", { class: "grid" }, page.packs.map(entry))
          : card("", search.value ? empty("No pack matches.") : empty("No pack yet. See ", h("code", {}, "r1 skills pack --help"))),
        page.total > page.packs.length && empty(`Search to find the other ${count(page.total - page.packs.length)}.`),
      ]);
    },
  };
}
