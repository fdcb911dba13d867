// The tab that shows the plan, and edits it. A draft remembers the contract that it was made from.

/** @param {string} id */
const hasPlanEdits = (id) => drafts.get(`${id}/plan`) !== undefined;

/** @type {Map<string, Panel>} */
const planPanels = new Map();

/** @param {string} id @returns {Panel} */
function planPanel(id) {
  const text = h("textarea", { class: "code", spellcheck: "false", "aria-label": "The plan, as YAML", oninput: keep });
  const row = buttonRow(id, text);
  const about = h("p", { class: "meta" });
  const stored = h("div");
  const node = card("", about, row.node, stored);
  /** The plan as it was last read, or nothing while a newer one is on its way. @type {string | undefined} */
  let plan;
  /** @type {View} */
  let view;
  let readFor = "", written = "";

  function keep() {
    const edited = text.value !== plan;
    if (!hasPlanEdits(id)) drafts.set(`${id}/contract`, view.mission.contract);
    drafts.set(`${id}/plan`, edited ? text.value : undefined);
    draw();
  }

  /** @param {string | undefined} contract the one that the text is to replace */
  async function save(contract) {
    const sent = text.value, from = view;
    const headers = { "Content-Type": "application/yaml" };
    /** @type {Mission} */
    const saved = await request(`v1/missions/${id}/plan?contract=${contract}`, { method: "PUT", headers, body: sent });
    drafts.set(`${id}/contract`, saved.contract);
    if (text.value === sent) drafts.set(`${id}/plan`);
    if (saved.contract !== contract) formOf(id).answer(from);
    if (saved.contract === contract) return "That is the plan as it was.";
    return saved.status === "paused" ? "Saved. The mission is paused until you resume it." : "Saved.";
  }

  async function discard() {
    if (!confirm("Discard your edits to the plan?")) return "";
    drafts.set(`${id}/plan`);
    draw();
    return "";
  }

  const madeFrom = () => (hasPlanEdits(id) ? drafts.get(`${id}/contract`) : view.mission.contract);
  const saving = { label: "Save plan", style: "primary", shortcut: true, act: () => save(madeFrom()) };
  const discarding = { label: "Discard edits", act: discard };
  /** @type {Map<string, Action>} */
  const replacements = new Map();
  const replacing = (contract = "") =>
    kept(replacements, contract, () => ({ label: "Replace theirs with mine", act: () => save(contract) }));

  function draw() {
    const m = view.mission, edited = hasPlanEdits(id);
    const editable = !report && !["running", "verified", "cancelled"].includes(m.status) && m.tasks.length > 0;
    const overtaken = edited && !row.busy() && drafts.get(`${id}/contract`) !== m.contract;
    const wanted = drafts.get(`${id}/plan`) ?? plan ?? "";
    if (wanted !== written && wanted !== text.value) text.value = wanted;
    written = wanted;
    if (wanted) text.rows = Math.min(24, wanted.split("\n").length + 1);
    text.readOnly = !edited && plan === undefined;
    row.node.hidden = !edited && (!editable || plan === "");
    row.offer([editable && plan !== undefined && (overtaken ? replacing(m.contract) : saving), edited && discarding]);

    let words = editable && "Accepted tasks must stay. The receipt names you, and every task that you drop.";
    if (overtaken) words = "Someone changed the plan meanwhile. Your text is in the box, and theirs is below.";
    if (edited && !editable) words = `Your edits are not saved, and cannot be while the mission is ${m.status}.`;
    fill(about, words).hidden = !words;
    const beside = overtaken || !editable || !plan;
    redraw(stored, [plan, beside], () => {
      if (plan === undefined) return empty("Loading…");
      return beside && (plan && m.tasks.length ? output(plan) : empty("There is no plan to show."));
    });
  }

  /** @param {View} now */
  function expire(now) {
    view = now;
    if (readFor !== now.versions.plan) plan = undefined;
    draw();
  }

  return {
    node,
    expire,
    async show(now) {
      expire(now);
      if (plan !== undefined) return;
      const section = await loadSection(id, "plan");
      plan = section.plan ?? "";
      readFor = now.versions.plan;
      expire(view);
    },
  };
}
