// A row of buttons that give orders, and the line that says what came of the last.

/**
 * @typedef {object} Action
 * @property {string} label
 * @property {string} [style]
 * @property {boolean} [shortcut] Ctrl-Enter presses it. That is only for sending what was typed, never for a decision.
 * @property {() => Promise<string>} act Returns what to tell the person.
 */

/** @param {string} id the mission's @param {Child} fields */
function buttonRow(id, fields) {
  const row = h("div", { class: "buttons" });
  const outcome = h("p", { class: "outcome", role: "status" });
  /** @type {Action[]} */
  let offered = [];
  /** @type {Map<Action, HTMLElement>} */
  let buttons = new Map();
  let busy = false;

  /** @param {string} text */
  const say = (text, tone = "") => dress(outcome, { class: `outcome ${tone}` }, [text]);

  /** @param {Action} action */
  async function run(action) {
    if (busy) return;
    busy = true;
    say("Sending…");
    try {
      say(await action.act());
    } catch (error) {
      const text = `${action.label}: ${explain(error)}`;
      say(text, "bad");
      if (!node.isConnected) announce(id, text);
    }
    busy = false;
    wake();
  }

  /** @param {Action} action */
  function button(action) {
    /** @param {MouseEvent} click */
    const onclick = (click) => {
      if (click.detail > 1) return; // The second half of a double click may land on the next stage's button.
      if (!missed(click, made)) run(action);
      else if (!busy) say("The page changed under your pointer, so nothing was sent. Look, and press again.", "warn");
    };
    const title = action.shortcut && "Ctrl-Enter";
    const made = h("button", { class: action.style, title, onclick }, action.label);
    return made;
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key !== "Enter" || event.isComposing) return;
    const onButton = event.target instanceof HTMLButtonElement;
    const shortcut = (event.ctrlKey || event.metaKey) && !onButton;
    if (shortcut || (onButton && event.repeat)) event.preventDefault();
    if (!shortcut || event.repeat) return;
    const action = offered.find((action) => action.shortcut);
    const written = event.target instanceof HTMLTextAreaElement && event.target.value.trim() !== "";
    if (action && written && row.checkVisibility()) run(action);
    else if (!busy) say("Nothing was sent. Choose with one of the buttons.", "warn");
  }

  const node = h("div", { class: "actions", tabindex: -1, onkeydown }, fields, row, outcome);
  return {
    node,
    busy: () => busy,
    /** Takes away an error that has a text, once its cause is gone. @param {string} text */
    retract: (text) => outcome.textContent?.endsWith(text) && say(""),
    /** Takes away the last outcome, unless it is an error, which stays until the next order. */
    tidy: () => busy || outcome.classList.contains("bad") || say(""),
    /** Lays out the buttons. The focus never passes from one action to another. @param {(Action | false)[]} actions */
    offer(actions) {
      const focused = row.contains(document.activeElement);
      offered = actions.filter((action) => action !== false);
      buttons = new Map(offered.map((action) => [action, buttons.get(action) ?? button(action)]));
      arrange(row, [...buttons.values()]);
      if (focused && !row.contains(document.activeElement)) node.focus({ preventScroll: true });
    },
  };
}
