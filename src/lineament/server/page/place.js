// The address, and the scroll position, the focus and what was typed with each entry of the browser's history.
// They are not in the address, which would put names in the list of visited pages.

import { state, update } from "./state.js";

const FOCUSABLE = "main :is(a, button:enabled, input, select, textarea, summary)";
let timer = 0, entry = location.href;

/** @returns {Route} */
export function currentRoute() {
  const [path, query] = location.hash.slice(2).split("?");
  return { parts: path.split("/"), query: new URLSearchParams(query) };
}

/** The id in a part of the address, or 0. @param {string | null | undefined} part */
export const idIn = (part) => (/^[1-9]\d{0,14}$/.test(part ?? "") ? Number(part) : 0);

/** @returns {Record<string, any>} */
export const recalled = () => (history.state?.gallery === state.gallery ? history.state : {});

/** @param {Record<string, any>} values @param {string} [hash] */
function remember(values, hash) {
  history.replaceState({ ...recalled(), ...values, gallery: state.gallery }, "", hash);
}

/** @param {string} path @param {object} [typed] What to fill its search with. */
export function go(path, typed) {
  location.hash = `/${path}`;
  if (typed) remember({ typed });
}

/** Change the address, with no new entry in the history. @param {string} path @param {object} [typed] */
export function stay(path, typed) {
  remember({ typed }, `#/${path}`);
  entry = location.href;
  update();
}

/** @param {Element} control */
const keyOf = (control) => control.id || control.getAttribute("href") || control.ariaLabel || control.textContent;

const controls = (selector = FOCUSABLE) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

function currentPlace() {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  return { scroll: window.scrollY, focus: focused?.matches(FOCUSABLE) ? keyOf(focused) : null };
}

/** @param {Record<string, any>} place */
export function returnTo({ scroll = 0, focus = null }) {
  const target = (focus && controls().find((control) => keyOf(control) === focus)) || controls("main")[0];
  if (!state.dialogs.length && !document.activeElement?.matches("main :is(input, textarea)")) target.focus({ preventScroll: true });
  window.scrollTo(0, scroll);
  entry = location.href;
}

function note() {
  clearTimeout(timer);
  if (entry === location.href && state.gallery && !state.dialogs.length) remember(currentPlace());
}

history.scrollRestoration = "manual";
for (const kind of ["scroll", "focusin"]) {
  window.addEventListener(kind, () => {
    clearTimeout(timer);
    timer = window.setTimeout(note, 200);
  });
}
for (const kind of ["click", "beforeunload"]) window.addEventListener(kind, note, true);
