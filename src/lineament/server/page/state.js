// The one model of state: which revision is on the screen, and whether anything may act.
//
// From an action's request until its redraw, nothing else acts. Keys that were typed meanwhile were meant for what was
// on the screen before, so the keyboard stays locked until it has rested.

const REST_MILLISECONDS = 450;

export const state = {
  revision: 0,
  busy: false,
  pointerDown: false,
  /** @type {() => Promise<unknown>} */
  redraw: () => Promise.resolve(),
};
let lockedUntil = 0;

/** For a moment after the screen has changed by itself. */
export function pause() {
  lockedUntil = performance.now() + REST_MILLISECONDS;
}

/** Resolves with the result, once the page shows it.
 * @template Result @param {() => Promise<Result>} work @param {(result: Result) => unknown} [beforeRedraw] */
export async function exclusively(work, beforeRedraw) {
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  state.busy = true;
  main.ariaBusy = "true";
  try {
    const result = await work();
    beforeRedraw?.(result);
    return result;
  } finally {
    await state.redraw();
    state.busy = false;
    main.ariaBusy = "false";
  }
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

window.addEventListener("keydown", (event) => {
  const isForBrowser = event.key === "Tab" || /^F\d/.test(event.key) || event.altKey || ((event.ctrlKey || event.metaKey) && event.key !== "z");
  if (isForBrowser || !(state.busy || performance.now() < lockedUntil)) return;
  pause();
  swallow(event);
}, true);
window.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  // The second click of a double click may land on what the first one drew.
  if (target.closest("button, .grid label") && (state.busy || (event.detail > 1 && target.closest("button")))) swallow(event);
}, true);
for (const kind of ["pointerdown", "pointerup", "pointercancel"]) {
  window.addEventListener(kind, () => (state.pointerDown = kind === "pointerdown"), true);
}
