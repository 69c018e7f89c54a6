// The frame of the page, and the view that the address asks for.

import { Collection } from "./collection.js";
import { Compare } from "./compare.js";
import { Dialogs } from "./dialogs.js";
import { hasDrafts } from "./drafts.js";
import { History } from "./history.js";
import { Identify } from "./identify.js";
import { Jobs } from "./jobs.js";
import { isLoading, settled, useLoad } from "./loading.js";
import { Notice } from "./notice.js";
import { People } from "./people.js";
import { Photos } from "./photos.js";
import { currentRoute, recalled, returnTo } from "./place.js";
import { followServer, keepFollowing } from "./pulse.js";
import { Review } from "./review.js";
import { get } from "./server.js";
import { state, update, useUpdates } from "./state.js";
import { bound, field, h, heading, link, problem, sentence, useLayoutEffect, useState } from "./ui.js";
import { render } from "./vendor/preact.js";
import { count } from "./words.js";

/** @type {Record<string, (props: ViewProps) => Content>} */
const VIEWS = { review: Review, people: People, photos: Photos, collection: Collection, history: History, compare: Compare, identify: Identify };

function TokenForm() {
  const [token, setToken] = useState("");
  const onsubmit = () => {
    sessionStorage.setItem("token", token.trim());
    followServer();
  };
  return [
    heading("This server needs its token", "It was set, or printed, when Lineament was started."),
    sessionStorage.getItem("token") && problem({ message: "That token is not this server's. Check it, and try again." }),
    h("form", { class: "card search", onsubmit },
      field("Token", h("input", { type: "password", required: true, ...bound(token, setToken) })), h("button", { class: "primary" }, "Open")),
  ];
}

/** @param {{current?: string, overview?: Overview, children?: Content}} props */
function Frame({ current, overview, children }) {
  const isLocked = state.away?.status === 401;
  return [
    h("header", {},
      link("", [h("img", { src: "static/icon.svg", alt: "", width: 28, height: 28 }), "Lineament"], { class: "brand" }),
      h("nav", { "aria-label": "Main" }, Object.keys(VIEWS).map((name) => link(name, sentence(name), { "aria-current": name === current ? "page" : null }))),
      h("span", { id: "gallery" }, overview && `${overview.name} · ${count(overview.people, "person", "people")} · ${count(overview.faces, "face")}`)),
    h("aside", { "aria-label": "Work in progress" }, state.away && !isLocked && problem(state.away), current && h(Jobs)),
    h("main", { tabindex: -1, "aria-busy": state.busy || isLoading() }, isLocked ? h(TokenForm) : children),
    h(Notice),
    h("footer", {}, "A match is evidence, not proof. Have a person review any match that has consequences."),
    h(Dialogs),
  ];
}

function Gallery() {
  const route = currentRoute(), name = Object.hasOwn(VIEWS, route.parts[0]) ? route.parts[0] : "review";
  const { data: overview } = useLoad(() => get("page/overview"), null, { aside: true });
  if (overview) state.namesakes = overview.namesakes ?? [];
  useLayoutEffect(() => void (document.title = `${sentence(name)} · Lineament`), [name]);
  useLayoutEffect(() => void arrive(), []);
  return h(Frame, { current: name, overview }, h(VIEWS[name], { route, overview }));
}

function App() {
  useUpdates();
  return state.gallery ? h(Gallery, { key: state.opening }) : h(Frame);
}

/** Go back to where the user was in this view, once it is drawn. */
async function arrive() {
  const place = recalled(), { href } = location;
  await settled();
  if (href === location.href) returnTo(place);
}

function takeToken() {
  const isGiven = location.hash.startsWith("#token=");
  if (isGiven) {
    sessionStorage.setItem("token", location.hash.slice("#token=".length));
    history.replaceState(null, "", "#/");
  }
  return isGiven;
}

window.addEventListener("hashchange", () => {
  if (takeToken()) followServer();
  update({ dialogs: [] });
  arrive();
});
window.addEventListener("beforeunload", (event) => hasDrafts() && event.preventDefault());
// By default, a form or a dropped photo would take the browser away from the page.
for (const kind of ["submit", "dragover", "drop"]) {
  document.addEventListener(kind, (event) => /** @type {HTMLInputElement} */ (event.target).type === "file" || event.preventDefault());
}
takeToken();
render(/** @type {any} */ (h(App)), /** @type {HTMLElement} */ (document.querySelector("#app")));
keepFollowing();
