// The frame around the pages: navigation, signing in, and keeping the open page fresh.

const main = h("main", { id: "main", tabindex: -1 });
const links = h("nav", { "aria-label": "Console" });
const person = h("span", { class: "person" });

/** @type {(Live & {key?: string, open?(tab: string): void}) | null} */
let current = null;
let queued = 0, refreshing = false, due = Infinity, timer = 0;
let following = new AbortController();

/** Has the open page refreshed within some milliseconds. Only one refresh runs at a time. */
function wake(delay = 0) {
  if (Date.now() + delay >= due) return;
  due = Date.now() + delay;
  clearTimeout(timer);
  if (!refreshing) timer = setTimeout(refresh, delay);
}

/** Milliseconds between refreshes when no event calls for one, so that the page does not depend on its stream. */
const idle = { visible: 10_000, hidden: 60_000 };

async function refresh() {
  refreshing = true;
  due = Infinity;
  const page = current;
  if (page) await watched("page", async () => page.refresh());
  refreshing = false;
  if (due < Infinity) timer = setTimeout(refresh, Math.max(document.hidden ? idle.visible : 0, due - Date.now()));
  if (!current || report) return;
  refreshBar();
  wake(document.hidden ? idle.hidden : idle.visible);
}

let barDue = 0, refreshingBar = false;

/** Reads who is signed in, and how many missions wait for them. */
async function refreshBar() {
  if (refreshingBar || Date.now() < barDue) return;
  refreshingBar = true;
  barDue = Date.now() + idle.visible;
  const read = await watched("bar", async () => {
    if (!person.firstChild) {
      const server = await get("v1/server");
      fill(person, h("span", {}, server.caller.person), h("button", { class: "quiet", onclick: signOut }, "Sign out"));
    }
    queued = (await waiting()).length;
    drawLinks();
  });
  refreshingBar = false;
  if (!read) barDue = 0;
  else if (barDue === 0) wake();
}

function signOut() {
  drafts.clear();
  forms.clear();
  planPanels.clear();
  fill(announcements);
  signIn();
}

/** Ends the reads of the page that the person is leaving, so that none holds up the next. */
function leave() {
  reading.abort();
  reading = new AbortController();
  readAt = undefined;
}

function drawLinks() {
  const here = location.hash.split("/")[1] || "missions";
  redraw(links, [here, queued, !current], () => current && ["missions", "review", "packs"].map((name) =>
    h("a", { id: `go-${name}`, href: `#/${name}`, "aria-current": name === here && "page" }, name[0].toUpperCase() + name.slice(1),
      name === "review" && queued > 0 && h("span", { class: "count" }, queued))));
}

function route() {
  const [, section = "", id = "", tab = ""] = location.hash.split("/");
  const mission = report?.view.mission.mission ?? (section === "missions" && /^[\w-]+$/.test(id) ? id : "");
  const key = mission || section, first = !current;
  if (current?.key !== key) {
    leave();
    current = { key, ...(mission ? missionPage(mission) : section === "review" ? reviewQueue() : section === "packs" ? packList() : missionList()) };
    document.title = "r1";
    fill(main, current.node);
    scrollTo(0, 0);
    if (!first) main.focus({ preventScroll: true });
  }
  current.open?.(tab);
  forgetTroubles();
  if (!report) drawLinks();
  wake();
}

/** A hidden tab keeps no connection, since a browser has only a few for each server. */
function listen() {
  following.abort();
  following = new AbortController();
  if (!refreshing) due = Infinity; // A tab that comes back into view does not wait out a hidden one's delay.
  if (current && !document.hidden && !report) follow(() => { barDue = 0; wake(300); }, following.signal);
  wake();
}

/** @param {string} [why] */
function signIn(why) {
  current = null;
  leave();
  troubles.clear();
  drawTrouble();
  barDue = 0;
  token.set("");
  listen();
  drawLinks();
  fill(person);
  const input = h("input", { type: "password", id: "token", required: true, autocomplete: "current-password", pattern: "\\s*[!-~]+\\s*" });
  /** @param {Event} event */
  const onsubmit = (event) => { event.preventDefault(); token.set(input.value.trim()); enter(); };
  fill(main, h("form", { class: "card sign-in", onsubmit }, h("h1", {}, "Sign in"), h("label", { for: "token" }, "Your token"), input,
    h("button", { class: "primary" }, "Sign in"), why && h("p", { class: "outcome bad", role: "alert" }, why),
    h("p", { class: "meta" }, h("span", {}, "It comes from ", h("code", {}, "r1 token issue"), ", and is kept until you close this tab."))));
  input.focus();
}

async function enter() {
  const given = /^#token=([\w.~+/=-]+)/.exec(location.hash);
  if (given) {
    token.set(given[1]);
    history.replaceState(null, "", "#/missions");
  }
  if (!token.get()) return signIn();
  route();
  listen();
}

function themeButton() {
  const root = document.documentElement;
  const dark = () => (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "")) === "dark";
  /** @param {() => unknown} use */
  const store = (use) => { try { use(); } catch { /* A file may be denied storage. */ } };
  store(() => localStorage["r1-theme"] && (root.dataset.theme = localStorage["r1-theme"]));
  const onclick = () => { root.dataset.theme = dark() ? "light" : "dark"; store(() => (localStorage["r1-theme"] = root.dataset.theme)); };
  return h("button", { class: "quiet", id: "theme", "aria-label": "Switch between light and dark", onclick },
    svg("svg", { width: 16, height: 16, viewBox: "0 0 16 16", "aria-hidden": "true" },
      svg("circle", { cx: 8, cy: 8, r: 6.5, fill: "none", stroke: "currentColor", "stroke-width": 1.5 }), svg("path", { d: "M8 1.5a6.5 6.5 0 0 1 0 13z", fill: "currentColor" })));
}

function start() {
  document.body.append(
    h("button", { class: "skip", onclick: () => main.focus() }, "Skip to content"),
    h("header", { class: "bar" }, h("div", {}, h("span", { class: "logo" }, "r1"),
      report ? h("span", { class: "meta" }, "Mission report") : links, person, themeButton())),
    main, h("div", { class: "notices" }, announcements, trouble));
  trackAim();
  addEventListener("hashchange", () => (report || (current && !location.hash.startsWith("#token=")) ? route() : enter()));
  document.addEventListener("visibilitychange", listen);
  if (report) route();
  else enter();
}
