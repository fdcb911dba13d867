// Saying that the page may be out of date, or that an order failed. Both float, so that they move nothing.

const trouble = h("p", { class: "trouble", role: "alert" });
const announcements = h("ul", { role: "alert" });

/** What is wrong with each part of the page that reads from the server. @type {Map<string, string>} */
const troubles = new Map();

/** When the page was last read. @type {Date | undefined} */
let readAt;

function drawTrouble() {
  const [why] = troubles.values();
  const since = troubles.has("page") && readAt ? ` It is from ${readAt.toTimeString().slice(0, 8)}.` : "";
  const text = why && `${why.replace(/\.?$/, ".")} What you see may be out of date.${since} Trying again…`;
  redraw(trouble, text ?? "", () => text);
  document.body.classList.toggle("stale", troubles.has("page"));
  document.title = (troubles.has("page") ? "(stale) " : "") + document.title.replace(/^\(stale\) /, "");
}

/** Forgets the troubles of tabs, which say nothing about the one that is opened next. */
function forgetTroubles() {
  for (const part of troubles.keys()) if (part !== "page" && part !== "bar") troubles.delete(part);
  drawTrouble();
}

/**
 * Refreshes a part of the page, and reports whether that worked. The person is told while it is slow or fails.
 * @param {string} part @param {() => Promise<void>} read
 */
async function watched(part, read) {
  const slow = setTimeout(() => {
    if (!troubles.has(part)) troubles.set(part, "The server is slow to answer.");
    drawTrouble();
  }, timeouts.slow);
  try {
    await read();
    troubles.delete(part);
    if (part === "page") readAt = new Date();
    return true;
  } catch (error) {
    if (error instanceof SignedOut) {
      if (current) signIn("That token is not accepted. If this is r1 ui, open the link that it printed last.");
    } else if (!(error instanceof Abandoned)) {
      troubles.set(part, explain(error));
      wake(2000);
    }
    return false;
  } finally {
    clearTimeout(slow);
    drawTrouble();
  }
}

/** Tells of an order that failed after the person had left its page. @param {string} id @param {string} text */
function announce(id, text) {
  const line = h("li", {}, h("a", { href: `#/missions/${id}` }, id), " · ", text);
  line.append(h("button", { onclick: () => line.remove() }, "Dismiss"));
  announcements.append(line);
}
