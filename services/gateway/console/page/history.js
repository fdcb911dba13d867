// The timeline and the transcript. Both may be very long, so they start at the end and grow either way.

/** Adds to the end of a list, and follows it if the reader was there. @param {Element} list @param {Node[]} nodes */
function extend(list, nodes) {
  const page = document.documentElement, following = scrollY > 0 && page.scrollHeight - scrollY - innerHeight < 40;
  list.append(...nodes);
  if (following && nodes.length) scrollTo(0, page.scrollHeight);
}

/** @returns {Panel} */
function timelinePanel() {
  const size = 200, list = h("ol", { class: "timeline" });
  /** @type {Moment[]} */
  let all = [], matching = all;
  let from = 0, to = 0;
  /** @param {Moment} m */
  const row = (m) => h("li", { class: m.tone }, clock(m.time), h("b", {}, m.who), h("span", {}, m.text));
  const earlier = h("button", { class: "more", onclick: () => { list.prepend(...matching.slice(Math.max(0, from - size), from).map(row)); from = Math.max(0, from - size); update(); } });
  const search = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the timeline", oninput: () => update(true) });
  const total = h("span", { class: "meta" });
  const update = (afresh = false) => {
    const wanted = search.value.toLowerCase();
    matching = wanted ? all.filter((m) => `${m.who} ${m.text}`.toLowerCase().includes(wanted)) : all;
    if (afresh || matching.length - to > size) {
      fill(list);
      from = to = Math.max(0, matching.length - size);
    }
    extend(list, matching.slice(to).map(row));
    to = matching.length;
    fill(total, `${count(to)} ${to === 1 ? "line" : "lines"}`);
    fill(earlier, `Show earlier (${count(from)} more)`).hidden = from === 0;
  };
  return { node: card("", h("header", { class: "title" }, total, search), earlier, list), show(view) { all = view.timeline; update(); } };
}

/** @param {Speech} entry */
function speech(entry) {
  /** @type {Record<string, string>} */
  const labels = { text: "says", thinking: "thinks", result: "result", r1: "r1" };
  return h("li", {}, entry.parts.map((p) => h("div", { class: `part ${p.kind} ${p.failed ? "bad" : ""}` },
    h("span", { class: "label" }, p.name || labels[p.kind], clock(entry.time)), ["call", "result"].includes(p.kind) ? output(p.text) : h("p", {}, p.text.trim()))));
}

/** @returns {Panel} */
function transcriptPanel() {
  const list = h("ol", { class: "transcript" }), none = empty("No model has been asked.");
  const speaker = h("select", { "aria-label": "Conversation", onchange: () => wake() });
  let id = "", who = "", from = 0, to = 0;
  const label = () => { fill(earlier, `Show earlier (${count(from)} more)`).hidden = from === 0; };
  const earlier = h("button", {
    class: "more", hidden: true,
    onclick: async () => {
      const end = from, start = Math.max(0, from - transcriptPage), asked = who;
      try {
        const entries = await loadTranscript(id, who, start);
        if (asked !== who || from !== end) return;
        list.prepend(...entries.slice(0, end - start).map(speech));
        from = start;
        label();
      } catch (error) {
        fill(earlier, `${explain(error)} Show earlier`);
      }
    },
  });
  return {
    node: card("", h("header", { class: "title" }, h("span", { class: "meta" }, "What the model said, and was told"), speaker), none, earlier, list),
    async show(view) {
      const tasks = view.mission.tasks.map((t) => t.id), names = [...new Set([...tasks, ...Object.keys(view.speakers)])].filter((name) => Object.hasOwn(view.speakers, name));
      const chosen = speaker.value || names[0];
      id = view.mission.mission;
      redraw(speaker, names, () => names.map((name) => h("option", { value: name, selected: name === chosen }, name)));
      none.hidden = !(speaker.hidden = names.length === 0);
      const length = view.speakers[chosen] ?? 0;
      if (chosen !== who || length - to > transcriptPage) {
        fill(list);
        who = chosen;
        from = to = Math.max(0, length - transcriptPage);
      }
      if (to < length) {
        const entries = await loadTranscript(id, who, to);
        to += entries.length;
        extend(list, entries.map(speech));
      }
      label();
    },
  };
}
