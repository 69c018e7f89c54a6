// Keep the scroll position, the focus and what was typed with each entry of the browser's history.
// They are not in the address, which would put names in the list of visited pages.

const FOCUSABLE = "main :is(a, button:enabled, input, select, summary)";
let timer = 0, entry = location.href;

/** @returns {Record<string, any>} */
export const recalled = () => history.state ?? {};

/** @param {Record<string, any>} values */
export const remember = (values) => history.replaceState({ ...recalled(), ...values }, "");

/** @param {Element} control */
const keyOf = (control) => control.id || control.getAttribute("href") || control.ariaLabel || control.textContent;

const controls = (selector = FOCUSABLE) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

export function currentPlace() {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const inGrid = controls("main .grid input").indexOf(focused);
  return { scroll: window.scrollY, focus: controls().includes(focused) ? keyOf(focused) : null, inGrid };
}

/** Where the control has gone, the focus goes to the same place in its grid. @param {Record<string, any>} place */
export function returnTo({ scroll = 0, focus = null, inGrid = -1 }) {
  const grid = controls("main .grid input"), same = focus && controls().find((control) => keyOf(control) === focus);
  const target = same || grid[Math.min(inGrid, grid.length - 1)] || controls("main")[0];
  if (!document.querySelector("dialog")) target.focus({ preventScroll: true });
  window.scrollTo(0, scroll);
  entry = location.href;
}

function note() {
  clearTimeout(timer);
  if (entry === location.href && !document.querySelector("dialog")) remember(currentPlace());
}

history.scrollRestoration = "manual";
for (const kind of ["scroll", "focusin"]) {
  window.addEventListener(kind, () => {
    clearTimeout(timer);
    timer = window.setTimeout(note, 200);
  });
}
for (const kind of ["click", "beforeunload"]) window.addEventListener(kind, note, true);
