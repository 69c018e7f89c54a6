// Draw the view that the address asks for.

import { undo } from "./changes.js";
import { makeCompareView } from "./compare.js";
import { count, field, fileName, fill, h, heading, problem } from "./dom.js";
import { makeIdentifyView } from "./identify.js";
import { peopleView } from "./people.js";
import { reviewView } from "./review.js";
import { get, keepToken } from "./server.js";

const VIEWS = { compare: makeCompareView(), identify: makeIdentifyView(), review: reviewView, people: peopleView };
const main = document.querySelector("main");
let drawings = 0;

function tokenForm() {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = () => {
    keepToken(input.value.trim());
    draw();
  };
  return [
    heading("This server needs its token", "It was set, or printed, when lineament serve started."),
    h("form", { class: "card search", onsubmit }, field("Token", input), h("button", { class: "primary" }, "Open")),
  ];
}

async function draw() {
  const drawing = ++drawings;
  if (location.hash.startsWith("#token=")) {
    keepToken(location.hash.slice("#token=".length));
    history.replaceState(null, "", "#/");
  }
  const [path, query] = location.hash.slice(2).split("?");
  const route = { parts: path.split("/"), query: new URLSearchParams(query) };
  const name = Object.hasOwn(VIEWS, route.parts[0]) ? route.parts[0] : "review";
  let content;
  main.ariaBusy = "true";
  try {
    const overview = await get("page/overview");
    fill(document.querySelector("#gallery"),
      `${fileName(overview.gallery)} · ${count(overview.people, "person", "people")} · ${count(overview.faces, "face")}`);
    content = await VIEWS[name](route, overview);
  } catch (error) {
    content = error.status === 401 ? tokenForm() : problem(error);
  }
  if (drawing !== drawings) return false;
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  }
  document.title = `${name[0].toUpperCase()}${name.slice(1)} · Lineament`;
  fill(main, content).ariaBusy = "false";
  return true;
}

/** After a change, the keyboard's focus stays where it was: on the same control, or at the same place in a grid. */
async function redraw() {
  const checks = () => [...main.querySelectorAll(".grid input")];
  const focused = document.activeElement;
  const place = checks().findIndex((check) => check === focused || check.checked);
  if (!(await draw()) || document.querySelector("dialog")) return;
  const same = focused.id && main.querySelector(`#${focused.id}:enabled`);
  (same || checks()[Math.min(place, checks().length - 1)] || main).focus({ preventScroll: true });
}

window.addEventListener("hashchange", async () => {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  if (!(await draw())) return;
  window.scrollTo(0, 0);
  main.focus({ preventScroll: true });
});
document.addEventListener("refresh", redraw);
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox])") || document.querySelector("dialog");
  if ((event.ctrlKey || event.metaKey) && event.key === "z" && !event.repeat && !typing && main.querySelector("#undo:enabled")) undo();
});
// By default, a form or a dropped photo would take the browser away from the page.
for (const kind of ["submit", "dragover", "drop"]) {
  document.addEventListener(kind, (event) => event.target.type === "file" || event.preventDefault());
}
draw();
