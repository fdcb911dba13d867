// The task graph and the chart of spending.

/** Puts each task in the column after the last that it waits for. @param {Task[]} tasks */
function columnsOf(tasks) {
  const byID = new Map(tasks.map((t) => [t.id, t]));
  /** @type {Map<string, number>} */
  const depths = new Map();
  /** @param {string} id @returns {number} */
  const depth = (id) => {
    if (!depths.has(id)) depths.set(id, Math.max(-1, ...(byID.get(id)?.after ?? []).map(depth)) + 1);
    return depths.get(id) ?? 0;
  };
  /** @type {Task[][]} */
  const columns = [];
  for (const t of tasks) (columns[depth(t.id)] ??= []).push(t);
  return columns;
}

/** @param {Task} t @param {boolean} running */
function taskState(t, running) {
  if (t.state === "accepted") return t.evidence === "unproven" ? "unproven" : "accepted";
  return t.state === "waiting" ? "waiting" : running ? "running" : "stopped";
}

/** @param {Mission} m */
function taskGraph(m) {
  const width = 184, height = 54, gapX = 44, gapY = 12, columns = columnsOf(m.tasks);
  const places = new Map(columns.flatMap((column, x) => column.map((t, y) => [t.id, { x: 1 + x * (width + gapX), y: 1 + y * (height + gapY) }])));
  /** @param {string} id */
  const at = (id) => places.get(id) ?? { x: 0, y: 0 };
  /** @param {string} text @param {number} most */
  const fit = (text, most) => (text.length > most ? text.slice(0, most - 1).trimEnd() + "…" : text);
  const edges = m.tasks.flatMap((t) => (t.after ?? []).map((id) => {
    const x = at(id).x + width, y = at(id).y + height / 2, toX = at(t.id).x, toY = at(t.id).y + height / 2;
    return svg("path", { class: "edge", d: `M${x} ${y}H${toX - gapX}C${toX - gapX / 2} ${y} ${toX - gapX / 2} ${toY} ${toX} ${toY}` });
  }));
  const nodes = m.tasks.map((t) => {
    const state = taskState(t, m.status === "running");
    const label = `${t.id}, ${state}${t.after ? ", after " + t.after.join(" and ") : ""}: ${t.goal}`;
    return svg("g", { class: `node ${tones[state] ?? ""}`, transform: `translate(${at(t.id).x} ${at(t.id).y})`, role: "listitem", "aria-label": label },
      svg("title", {}, label), svg("rect", { width, height, rx: 8 }),
      svg("text", { x: 12, y: 22, class: "id" }, fit(t.id, 13)),
      svg("text", { x: width - 12, y: 22, class: "state", "text-anchor": "end" }, state),
      svg("text", { x: 12, y: 41, class: "goal" }, fit(firstLine(t.goal), 25)));
  });
  const rows = Math.max(...columns.map((column) => column.length));
  return h("div", { class: "graph", id: "graph", tabindex: 0, role: "group", "aria-label": "Task graph" },
    svg("svg", { width: columns.length * (width + gapX) - gapX + 2, height: rows * (height + gapY) - gapY + 2, role: "list" }, edges, nodes));
}

/** @param {Spent[]} points */
function spendChart(points) {
  const first = Date.parse(points[0].time), last = points[points.length - 1];
  const span = Math.max(1, Date.parse(last.time) - first);
  if (last.usd === 0) return empty("Nothing has been spent.");
  const line = "M0 100" + points.map((p) => `H${((Date.parse(p.time) - first) / span) * 100}V${100 - (p.usd / last.usd) * 100}`).join("");
  return h("figure", { class: "chart" },
    h("div", { class: "y" }, h("span", {}, dollars(last.usd)), h("span", {}, "$0")),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": `${dollars(last.usd)} spent over ${duration(span / 1000)}` },
      svg("path", { class: "area", d: line + "V100Z" }), svg("path", { class: "line", d: line })),
    h("figcaption", {}, clock(points[0].time), clock(last.time)));
}
