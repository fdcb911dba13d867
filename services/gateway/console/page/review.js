// The review queue. A card keeps its place for as long as the page is open: new ones join at the end, and one that
// no longer waits stays, without its buttons, until the person clears it.

const waitingStatuses = ["needs_review", "blocked", "over_budget"];
const maxCards = 20;

/** The missions that wait for a person. @returns {Promise<Summary[]>} */
async function waiting() {
  const pages = await Promise.all(waitingStatuses.map((status) => get(`v1/missions?status=${status}&limit=100`)));
  return pages.flatMap((page) => page.missions);
}

/** @param {string} id */
function reviewCard(id) {
  const about = h("div", { class: "about" });
  const form = formOf(id);
  const node = card("", about);
  /** @param {string} tab @param {string} label */
  const link = (tab, label) => h("a", { id: `${tab}-${id}`, href: `#/missions/${id}/${tab}` }, label);
  /** @param {Mission} m */
  const reading = (m) => (m.awaits_plan
    ? link("plan", "Read the plan")
    : [link("diff", "Read the diff"), link("tests", "Tests"), link("transcript", "Transcript")]);
  return {
    node,
    waits: true,
    final: false,
    /** @param {View} view */
    show(view) {
      const m = view.mission;
      this.waits = waitingStatuses.includes(m.status);
      this.final = isFinal(view);
      if (node.isConnected) node.style.minHeight = `${node.getBoundingClientRect().height}px`;
      node.classList.toggle("settled", !this.waits);
      redraw(about, [view.stage, m.status], () => [
        h("header", { class: "title" }, h("h2", {}, link("overview", firstLine(m.goal))), badge(m.status)),
        byline(m),
        this.waits ? [reasons(m), h("p", { class: "links" }, reading(m))] : h("p", {}, "This no longer waits for you."),
      ]);
      form.show(view);
      if (form.node.parentNode !== node) node.append(form.node);
    },
  };
}

/** @returns {Live} */
function reviewQueue() {
  /** @type {Map<string, ReturnType<typeof reviewCard>>} */
  const cards = new Map();
  const list = h("div", { class: "stack" });
  const summary = h("span", { class: "meta", role: "status" });
  const rest = h("div");
  const clear = h("button", { class: "idle", onclick: sweep }, "Clear finished");
  let total = 0;

  function sweep() {
    for (const [id, { waits }] of cards) if (!waits) cards.delete(id);
    main.focus({ preventScroll: true });
    draw();
  }

  function draw() {
    const all = [...cards.values()], open = all.filter((c) => c.waits).length;
    arrange(list, all.map((c) => c.node));
    clear.classList.toggle("idle", open === all.length);
    const words = total > 0 ? `${count(total)} waiting` : all.length > 0 && "Nothing is waiting for you.";
    redraw(summary, words, () => words);
    redraw(rest, [all.length, total - open], () => [
      all.length + total === 0 && card("", empty("Nothing is waiting for you.")),
      open >= maxCards && total > open && empty(`${total - open} more will follow as you decide on these.`),
    ]);
  }

  return {
    node: h("div", {}, h("header", { class: "title" }, h("h1", {}, "Review"), summary, clear), list, rest),
    async refresh() {
      const ids = new Set((await waiting()).map((m) => m.mission));
      const staying = [...cards.keys()].filter((id) => ids.has(id));
      const joining = [...ids].filter((id) => !cards.has(id)).slice(0, Math.max(0, maxCards - staying.length));
      const changing = [...cards].filter(([id, c]) => ids.has(id) || !c.final);
      const wanted = [...changing.map(([id]) => id), ...joining];
      const loads = await Promise.allSettled(wanted.map((id) => loadView(id, Number.MAX_SAFE_INTEGER)));
      if (!list.isConnected) return; // The forms belong to another page by now.
      total = ids.size;
      steadily(list, () => {
        loads.forEach((load, i) => {
          if (load.status === "fulfilled") kept(cards, wanted[i], () => reviewCard(wanted[i])).show(load.value);
        });
        draw();
      });
      const failed = loads.find((load) => load.status === "rejected");
      if (failed) throw failed.reason;
    },
  };
}
