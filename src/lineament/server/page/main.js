// Draw the view that the address asks for, and again whenever the gallery has changed.

import { redoLatest, undoLatest } from "./changes.js";
import { collectionView } from "./collection.js";
import { makeCompareView } from "./compare.js";
import { button, field, fill, h, heading, problem } from "./dom.js";
import { historyView } from "./history.js";
import { makeIdentifyView } from "./identify.js";
import { showJobs } from "./jobs.js";
import { peopleView } from "./people.js";
import { photosView } from "./photos.js";
import { dropPictures } from "./pictures.js";
import { currentPlace, recalled, returnTo } from "./place.js";
import { reviewView } from "./review.js";
import { Refusal, get } from "./server.js";
import { state } from "./state.js";
import { count } from "./words.js";

const PULSE_MILLISECONDS = 1500;
/** @type {Record<string, (route: Route, overview: Overview) => Content | Promise<Content>>} */
const VIEWS = {
  review: reviewView, people: peopleView, photos: photosView, collection: collectionView, history: historyView,
  compare: makeCompareView(), identify: makeIdentifyView(),
};
const [main, summary, connection] = ["main", "#gallery", "#connection"].map((selector) => /** @type {HTMLElement} */ (document.querySelector(selector)));
let drawings = 0, drawing = false, outdated = false, locked = false, faces = 0;
/** @type {Record<string, any> | null} Where to go once the next drawing is done. */
let destination = recalled();

function tokenForm() {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = () => {
    sessionStorage.setItem("token", input.value.trim());
    draw();
  };
  return [
    heading("This server needs its token", "It was set, or printed, when Lineament was started."),
    sessionStorage.getItem("token") && problem({ message: "That token is not this server's. Check it, and try again." }),
    h("form", { class: "card search", onsubmit }, field("Token", input), h("button", { class: "primary" }, "Open")),
  ];
}

/** @param {string} name @param {Route} route */
async function viewOf(name, route) {
  /** @type {Overview} */
  const overview = await get("page/overview");
  state.revision = overview.revision;
  if (faces > (faces = overview.faces)) dropPictures();
  fill(summary, `${overview.gallery} · ${count(overview.people, "person", "people")} · ${count(overview.faces, "face")}`);
  return VIEWS[name](route, overview);
}

async function draw() {
  const number = ++drawings;
  if (location.hash.startsWith("#token=")) {
    sessionStorage.setItem("token", location.hash.slice("#token=".length));
    history.replaceState(null, "", "#/");
  }
  const [path, query] = location.hash.slice(2).split("?"), parts = path.split("/");
  const name = Object.hasOwn(VIEWS, parts[0]) ? parts[0] : "review";
  drawing = true;
  outdated = locked = false;
  const content = await viewOf(name, { parts, query: new URLSearchParams(query) }).catch((error) => {
    if (!(error instanceof Refusal)) reportError(error);
    locked = error.status === 401;
    outdated = error.status === 0 || error.status >= 500;
    return locked ? tokenForm() : [heading("This cannot be shown"), problem(error), button("Try again", draw)];
  });
  if (number !== drawings) return;
  for (const link of document.querySelectorAll("header nav a")) link.ariaCurrent = link.getAttribute("href") === `#/${name}` ? "page" : null;
  document.title = `${name[0].toUpperCase()}${name.slice(1)} · Lineament`;
  const place = destination ?? currentPlace(), focused = document.activeElement;
  fill(main, content);
  if (destination || !focused?.isConnected) returnTo(place);
  destination = null;
  drawing = false;
}

/** The screen never changes under a dialog or a pressed button. */
async function followChanges() {
  if (!locked) {
    try {
      const { revision, jobs } = await get("page/pulse");
      fill(connection);
      if (showJobs(jobs) || revision !== state.revision) outdated = true;
    } catch (error) {
      if (error instanceof Refusal && error.status === 401) outdated = true;
      else fill(connection, connection.firstChild ?? problem(/** @type {Error} */ (error)));
    }
    if (outdated && !(drawing || state.busy || state.pointerDown || connection.firstChild || document.querySelector("dialog"))) await draw();
  }
  setTimeout(followChanges, document.hidden ? 4 * PULSE_MILLISECONDS : PULSE_MILLISECONDS);
}

state.redraw = draw;
window.addEventListener("hashchange", () => {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  destination = recalled();
  draw();
});
document.addEventListener("click", ({ target }) => {
  if (/** @type {Element} */ (target).closest("a")?.hash === location.hash && location.hash) draw();
});
document.addEventListener("keydown", (event) => {
  const isTyping = /** @type {Element} */ (event.target).matches("input:not([type=checkbox])") || document.querySelector("dialog");
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z" || event.repeat || isTyping) return;
  if (event.shiftKey) redoLatest();
  else undoLatest();
});
// By default, a form or a dropped photo would take the browser away from the page.
for (const kind of ["submit", "dragover", "drop"]) {
  document.addEventListener(kind, (event) => /** @type {HTMLInputElement} */ (event.target).type === "file" || event.preventDefault());
}
draw().then(followChanges);
