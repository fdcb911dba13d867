// What a person has typed and not yet sent. It outlasts a redraw, a visit to another page and a reload of the tab.

const drafts = {
  /** @type {Record<string, string>} */
  all: JSON.parse((!report && sessionStorage.getItem("r1-drafts")) || "{}"),

  /** @param {string} key @returns {string | undefined} */
  get: (key) => drafts.all[key],

  /** Keeps a text, or with none forgets it. @param {string} key @param {string} [text] */
  set(key, text) {
    if (text === undefined) delete drafts.all[key];
    else drafts.all[key] = text;
    try {
      if (!report) sessionStorage.setItem("r1-drafts", JSON.stringify(drafts.all));
    } catch {
      // With the browser's storage full, it lasts as long as the page.
    }
  },

  clear: () => Object.keys(drafts.all).forEach((key) => drafts.set(key)),
};

/**
 * Has a field start with its draft, and keep what is typed in it.
 * @template {HTMLInputElement | HTMLTextAreaElement} F @param {string} key @param {F} field @returns {F}
 */
function drafted(key, field) {
  field.value = drafts.get(key) ?? field.value;
  field.addEventListener("input", () => drafts.set(key, field.value));
  return field;
}
