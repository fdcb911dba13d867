// What a person can do about a mission. Each mission has one form, which goes with the person from page to page.

/** @type {Map<string, ReturnType<typeof actionForm>>} */
const forms = new Map();

/** @param {string} id */
const formOf = (id) => kept(forms, id, () => actionForm(id));

/** The most of a reason that the server keeps, in bytes. */
const maxReason = 4000;

const unsavedPlan = "Your edits to the plan are not saved, so nothing was sent. Save or discard them in the Plan tab.";
const writtenEarlier = "The mission has changed since you began to write.";

/** Names what a mission waits for a person to judge or answer, if anything. @param {Mission} m */
function subjectOf(m) {
  if (m.status === "needs_review") return m.awaits_plan ? "plan" : "result";
  return m.status === "blocked" ? "question" : "";
}

/** @param {View} view */
function isFinal({ mission: m, steerable }) {
  return ["verified", "cancelled"].includes(m.status) || (m.status === "rejected" && !steerable);
}

/**
 * The status counts too, since a mission whose process is gone is shown as paused.
 * @param {View} a @param {View} [b]
 */
const sameStage = (a, b) => a.stage === b?.stage && a.mission.status === b.mission.status;

/** Says what the words in the box are for. @param {View} view */
function promptOf(view) {
  const m = view.mission;
  if (isFinal(view)) return "What you wrote, which was not sent";
  if (m.status === "running") return "Tell the agents something for their next turn";
  if (m.status === "blocked") return "Answer the agent";
  if (m.status !== "needs_review") return "Tell the agents something as they resume (optional)";
  if (!view.steerable) return "Your reason, for the receipt";
  return "Your reason, for the receipt and the agents";
}

/** The fields for new limits. @param {string} id */
function limitFields(id) {
  const fields = /** @type {const} */ ([["usd", "Dollars"], ["turns", "Turns"], ["minutes", "Minutes"]])
    .map(([key, label]) => {
      const input = h("input", { type: "number", min: key === "turns" ? 1 : 0, step: key === "turns" ? 1 : "any" });
      return { key, label, input: drafted(`${id}/${key}`, input) };
    });
  const edited = () => fields.filter(({ key }) => drafts.get(`${id}/${key}`) !== undefined);
  const node = h("div", { class: "limits" }, fields.map(({ label, input }) => h("label", {}, label, input)));
  return {
    node,
    /** @param {View} view */
    show(view) {
      const m = view.mission;
      const resumable = !isFinal(view) && !["running", "needs_review"].includes(m.status);
      node.hidden = m.status !== "over_budget" && !(resumable && edited().length > 0);
      for (const { key, input } of fields) input.value = drafts.get(`${id}/${key}`) ?? String(m.budget[key]);
    },
    read: () => Object.fromEntries(edited().map(({ key, label, input }) => {
      const value = input.valueAsNumber;
      if (input.validity.valid && (value > 0 || (value === 0 && key === "usd"))) return [key, value];
      input.focus();
      throw new Error(`${label} needs a ${key === "turns" ? "whole " : ""}number above zero.`);
    })),
    forget: () => fields.forEach(({ key }) => drafts.set(`${id}/${key}`)),
  };
}

/** @param {string} id */
function actionForm(id) {
  const words = drafted(`${id}/words`, h("textarea", { id: `words-${id}`, rows: 1 }));
  const limits = limitFields(id);
  const note = h("p", { class: "outcome" });
  const row = buttonRow(id, [words, limits.node]);
  row.node.append(note);

  /** The stage that was last shown for each subject. @type {Map<string, string>} */
  const seen = new Map();
  /** @type {View | undefined} */
  let shown;
  /** Whether the person's own order has ended the stage that is shown. */
  let answered = false;
  /** What has changed behind the person's back. It holds back one decision. */
  let surprise = "";
  let changedAt = 0;

  const said = () => words.value.trim();

  function needed() {
    if (said()) return said();
    words.focus();
    throw new Error("Write something for the agent first.");
  }

  /**
   * Sends an order that takes the words with it. What is typed meanwhile stays.
   * @param {() => Promise<unknown>} send
   */
  async function spend(send) {
    const sent = words.value;
    await send();
    if (words.value.startsWith(sent)) words.value = words.value.slice(sent.length).trimStart();
    drafts.set(`${id}/words`, words.value || undefined);
  }

  /** Notes that the person's own order has ended the stage of a view. @param {View} view */
  function answer(view) {
    answered = sameStage(view, shown);
    surprise = "";
    changedAt = 0;
    seen.clear();
    if (shown && !answered) seen.set(subjectOf(shown.mission), shown.stage);
  }

  /** Gives an order that holds only for a view. @param {View} view @param {string} path @param {object} body */
  async function decide(view, path, body) {
    const change = surprise || (Date.now() - changedAt < reaction && "The mission has just changed.");
    surprise = "";
    drawNote(view);
    if (change) throw new Error(`${change} Nothing was sent. Look again, and press again if you still mean it.`);
    await spend(() => post(path, body, view.stage));
    answer(view);
  }

  function requireSavedPlan() {
    if (hasPlanEdits(id)) throw new Error(unsavedPlan);
  }

  /** @param {View} view @returns {(Action | false)[]} */
  function reviewActions(view) {
    const m = view.mission;
    /** @param {string} path @param {string} reason */
    const judge = (path, reason) => {
      if (new Blob([reason]).size > maxReason) throw new Error(`A reason holds ${count(maxReason)} bytes. Shorten it.`);
      return decide(view, path, { reason, tree: m.awaits_plan ? undefined : m.tree, contract: m.contract });
    };
    const approve = async () => {
      requireSavedPlan();
      await judge(`v1/missions/${id}/approve`, said());
      return m.awaits_plan ? "You approved the plan." : "You approved it.";
    };
    const retry = async () => {
      requireSavedPlan();
      await judge(`console/missions/${id}/retry`, needed());
      return "Sent back with your reason. The new result will come back for review.";
    };
    const reject = async () => {
      await judge(`v1/missions/${id}/reject`, said());
      return "You rejected it.";
    };
    return [
      { label: m.awaits_plan ? "Approve plan" : "Approve", style: "primary", act: approve },
      view.steerable && !m.awaits_plan && { label: "Steer and retry", act: retry },
      { label: "Reject", style: "danger", act: reject },
    ];
  }

  /** @param {View} view @returns {(Action | false)[]} */
  function actionsOf(view) {
    const steer = async () => {
      const text = needed();
      await spend(() => post(`v1/missions/${id}/steer`, { text }));
      return "Sent.";
    };
    const pause = async () => {
      await post(`v1/missions/${id}/pause`);
      answer(view);
      return said() ? "Paused. What you wrote is kept, and Resume sends it." : "Paused.";
    };
    const resume = async () => {
      requireSavedPlan();
      await decide(view, `v1/missions/${id}/resume`, { ...limits.read(), answer: said() });
      limits.forget();
      return "Resumed.";
    };
    const end = async () => {
      const question = `End "${firstLine(view.mission.goal).slice(0, 80)}" for good? Its work stays on a branch.`;
      if (!confirm(visible(question))) return "";
      await post(`v1/missions/${id}/cancel`);
      return "Cancelled.";
    };
    const cancel = { label: "Cancel mission", style: "danger", act: end };
    const status = view.mission.status;
    if (isFinal(view)) return [];
    if (status === "needs_review") return reviewActions(view);
    if (status !== "running") {
      return [{ label: "Resume", style: "primary", shortcut: status === "blocked", act: resume }, cancel];
    }
    return [
      view.steerable && { label: "Steer", style: "primary", shortcut: true, act: steer },
      { label: "Pause", act: pause },
      cancel,
    ];
  }

  /** @param {View} view */
  function drawNote(view) {
    const m = view.mission;
    const unsent = said() && "The mission has ended, so what you wrote above was not sent.";
    const warning = isFinal(view) ? unsent : m.status !== "running" && !row.busy() && surprise;
    const hint = m.status === "rejected" && view.steerable && "If you resume, every model hears why it was rejected.";
    redraw(note, [warning, hint], () => warning || hint);
    note.classList.toggle("warn", Boolean(warning));
  }

  /** Works out whether a new stage could take the person by surprise. @param {View} view */
  function notice(view) {
    const subject = subjectOf(view.mission);
    if (shown && !answered) {
      row.tidy();
      if (row.node.contains(document.activeElement)) changedAt = Date.now();
      if (said()) surprise = writtenEarlier;
    }
    answered = false;
    if (!subject) return;
    if ((seen.get(subject) ?? view.stage) !== view.stage) surprise = `This is a new ${subject}, not the one you saw.`;
    seen.set(subject, view.stage);
  }

  return {
    node: row.node,
    answer,
    /** @param {View} view */
    show(view) {
      if (!sameStage(view, shown)) {
        notice(view);
        row.offer(actionsOf(view));
        limits.show(view);
        words.placeholder = words.ariaLabel = promptOf(view);
      }
      shown = view;
      if (!hasPlanEdits(id)) row.retract(unsavedPlan);
      if (!said() && surprise === writtenEarlier) surprise = "";
      const wanted = !isFinal(view) && (view.steerable || view.mission.status === "needs_review");
      words.hidden = !wanted && !said();
      drawNote(view);
    },
  };
}
