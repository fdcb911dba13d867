// Telling a press that was meant for a button from one that was meant for whatever was there a moment before.

/** How long a person needs, in milliseconds, to notice that the page has changed. */
const reaction = 700;

/** Where the pointer last came to rest, and the button that was under it then. */
const aim = { x: NaN, y: NaN, button: /** @type {Element | null | undefined} */ (null) };

function trackAim() {
  const settle = () => {
    if (!Number.isNaN(aim.x)) aim.button = document.elementFromPoint(aim.x, aim.y)?.closest("button");
  };
  /** @param {PointerEvent} event */
  const moved = (event) => {
    const trembles = Math.hypot(event.clientX - aim.x, event.clientY - aim.y) < 3;
    if (trembles && aim.button) return;
    if (event.clientX === aim.x && event.clientY === aim.y) return;
    aim.x = event.clientX;
    aim.y = event.clientY;
    settle();
  };
  addEventListener("pointermove", moved, true);
  addEventListener("pointerdown", moved, true);
  // Scrolling by hand aims too. The page also scrolls when it shrinks, and that does not.
  let wheeled = 0;
  addEventListener("wheel", () => (wheeled = Date.now()), { passive: true });
  addEventListener("scroll", () => Date.now() - wheeled < reaction && settle());
}

/** @type {WeakMap<Element, number>} */
const settling = new WeakMap();

/** Has a button ignore the pointer until a person could have noticed it. @param {Element} button */
function unsettle(button) {
  clearTimeout(settling.get(button));
  button.ariaDisabled = "true";
  settling.set(button, setTimeout(() => (button.ariaDisabled = null), reaction));
}

/**
 * Draws live data, and unsettles each button that this adds or moves.
 * @param {Element} area @param {() => void} draw
 */
function steadily(area, draw) {
  const places = () => new Map([...area.querySelectorAll(".buttons button")]
    .filter((button) => button.checkVisibility())
    .map((button) => [button, button.getBoundingClientRect()]));
  const before = places();
  draw();
  if (before.size === 0) return;
  for (const [button, now] of places()) {
    const was = before.get(button);
    if (!was || Math.hypot(now.x - was.x, now.y - was.y) > 8) unsettle(button);
  }
}

/**
 * Reports whether a click landed on a button that came to the pointer.
 * @param {MouseEvent} click @param {Element} button
 */
function missed(click, button) {
  const byKeyboard = click.detail === 0;
  if (byKeyboard || (aim.button === button && !button.ariaDisabled)) return false;
  aim.button = button;
  return true;
}

/**
 * Makes a node's children these, and leaves alone those that are in place.
 * @param {Element} list @param {Element[]} nodes
 */
function arrange(list, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...list.children]) if (!wanted.has(child)) child.remove();
  nodes.forEach((node, i) => list.children[i] === node || list.insertBefore(node, list.children[i] ?? null));
}
