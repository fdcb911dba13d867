// Making elements. Every text becomes a text node; nothing here parses markup.

/** @template {Element} E @param {E} node @param {Attributes} attributes @param {Child[]} children @returns {E} */
function dress(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(node, children);
}

/** @template {Element} E @param {E} node @param {Child[]} children @returns {E} */
function fill(node, ...children) {
  const all = document.createDocumentFragment();
  /** @param {Child} child */
  const add = (child) => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child instanceof Node) all.append(child);
    else if (child || child === 0) all.append(visible(String(child)));
  };
  add(children);
  node.replaceChildren(all);
  return node;
}

/** Shows the characters that would otherwise reorder the text around them. @param {string} text */
function visible(text) {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (c) => `<U+${c.charCodeAt(0).toString(16).toUpperCase()}>`);
}

/** @template {keyof HTMLElementTagNameMap} K @param {K} tag @param {Attributes} [attributes] @param {Child[]} children */
function h(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
function svg(tag, attributes, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Fills a node only when its data has changed, so that focus, selection and scrolling survive. @param {Element} node @param {unknown} data @param {() => Child} draw */
function redraw(node, data, draw) {
  const key = JSON.stringify(data);
  if (drawn.get(node) === key) return;
  const focused = node.contains(document.activeElement) ? document.activeElement : null;
  drawn.set(node, key);
  fill(node, draw());
  const heir = focused?.id ? document.getElementById(focused.id) : null;
  heir?.focus({ preventScroll: true });
  if (heir instanceof HTMLInputElement && focused instanceof HTMLInputElement) {
    heir.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  }
}
/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Returns what a map holds under a key, making it the first time.
 * @template V @param {Map<string, V>} map @param {string} key @param {() => V} make
 */
function kept(map, key, make) {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

/** @type {Record<string, string>} */
const tones = {
  verified: "good", accepted: "good", pass: "good", passed: "good", authentic: "good", running: "busy", started: "busy", new: "busy",
  needs_review: "warn", review: "warn", blocked: "warn", over_budget: "warn", unproven: "warn", challenged: "warn", gone: "warn",
  "handed back": "warn", "set aside": "warn",
  rejected: "bad", failed: "bad", fail: "bad", refuse: "bad", refused: "bad", revoked: "bad",
};

/** @param {string} word */
function badge(word) {
  return h("span", { class: `badge ${tones[word] ?? ""}` }, word.replace("_", " "));
}

/** @param {Child} title @param {Child[]} children */
function card(title, ...children) {
  return h("section", { class: "card" }, title && h("h2", {}, title), children);
}

/** @param {Child[]} words */
function empty(...words) {
  return h("p", { class: "empty" }, words);
}

/** @param {Pair[]} pairs */
function facts(pairs) {
  return h("dl", { class: "facts" }, pairs.map(([label, value], i) => [label !== pairs[i - 1]?.[0] && h("dt", {}, label), h("dd", {}, value)]));
}

/** @param {string} text */
function output(text) {
  return h("pre", { tabindex: text.length > 600 && 0 }, text.trimEnd());
}

/** A disclosure whose content is made when it is first opened. @param {Child} summary @param {() => Child} draw */
function folded(summary, draw, open = false) {
  const body = h("div");
  const show = () => redraw(body, true, draw);
  if (open) show();
  return h("details", { open, ontoggle: show }, h("summary", {}, summary), body);
}

/** A long list, drawn a page at a time. @template T @param {T[]} items @param {(item: T) => Child} draw @param {number} size @param {HTMLElement} list */
function paged(items, draw, size, list = h("div")) {
  let shown = 0;
  const more = h("button", { class: "more", onclick: () => next() });
  const next = () => {
    list.append(...fill(h("div"), items.slice(shown, (shown += size)).map(draw)).childNodes);
    fill(more, `Show more (${count(items.length - shown)} left)`).hidden = shown >= items.length;
  };
  next();
  return [list, more];
}

/** @param {number} n */
const count = (n) => n.toLocaleString("en");
/** @param {number} usd */
const dollars = (usd) => "$" + usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2);
/** @param {string} text */
const firstLine = (text) => text.trim().split("\n")[0];
/** @param {string} time */
const clock = (time) => h("time", { datetime: time, title: new Date(time).toLocaleString() }, new Date(time).toTimeString().slice(0, 8));

/** @param {number} seconds */
function duration(seconds) {
  const s = Math.round(seconds), m = Math.floor(s / 60);
  if (s < 60) return `${s}s`;
  return m < 60 ? `${m}m ${s % 60}s`.replace(" 0s", "") : `${Math.floor(m / 60)}h ${m % 60}m`.replace(" 0m", "");
}

/** @param {string} time */
function when(time) {
  return h("time", { datetime: time }, new Date(time).toLocaleString(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" }));
}
