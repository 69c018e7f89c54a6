import { change, changeForGood, undoButton } from "./changes.js";
import { button, count, fileName, h, heading } from "./dom.js";
import { FACES_A_PAGE, faceGrid, nameGroup } from "./faces.js";
import { pageOf } from "./paging.js";
import { showPhoto } from "./scene.js";
import { selectableGrid } from "./selection.js";
import { face, get, picture, send } from "./server.js";
import { welcome } from "./welcome.js";

const PILES_A_PAGE = 48, PHOTOS_A_PAGE = 24;
const TABS = {
  unnamed: { label: "Unnamed groups", view: unnamed },
  suggested: { label: "Suggestions", view: suggested },
  alone: { label: "Ungrouped", view: alone },
  set_aside: { label: "Not faces", view: setAside },
  faceless: { label: "Photos with no face", view: faceless },
};
let grouping = false;

const empty = (text) => h("p", { class: "card empty" }, text);
const lead = (text) => h("p", { class: "muted" }, text);

export async function reviewView(route, overview) {
  if (!overview.faces && !overview.faceless && !overview.set_aside) return welcome(overview);
  const [, name, group] = route.parts;
  const tab = Object.hasOwn(TABS, name) ? name : "unnamed";
  const content = (group && await oneGroup(route, group)) || await TABS[tab].view({ ...route, parts: ["review", tab] }, overview);
  return [
    h("div", { class: "row spread" }, h("div", {}, heading("Review")), h("div", { class: "row" }, undoButton(overview), groupButton())),
    h("nav", { class: "tabs", "aria-label": "What to review" }, Object.entries(TABS).map(([key, { label }]) =>
      h("a", { href: `#/review/${key}`, "aria-current": key === tab && "page" }, label, h("small", {}, overview[key].toLocaleString("en"))))),
    content,
  ];
}

function groupButton() {
  const label = () => (grouping ? "Grouping…" : "Group faces");
  return button(label(), async ({ target }) => {
    if (grouping) return;
    grouping = true;
    target.textContent = label();
    const pending = send("POST", "api/groups").then(() => get("page/overview")).finally(() => (grouping = false));
    await changeForGood(pending, (now) => `Grouped: ${count(now.unnamed, "unnamed group")} and ${count(now.suggested, "suggestion")}.`);
  }, { class: "primary", id: "regroup", title: "Group all faces again. Names and corrections stay." });
}

const samples = (pile) => h("div", { class: "samples" }, pile.samples.map((id) => face(id)));

async function unnamed(route, overview) {
  const { items, pager } = await pageOf(route, "page/piles/unnamed", {}, PILES_A_PAGE);
  if (!items.length) {
    return empty(overview.alone ? "No unnamed groups. Press “Group faces” to sort the ungrouped faces by person." : "No unnamed groups.");
  }
  const merge = (piles) => change(send("POST", "api/corrections/merge", { ids: piles.map((pile) => pile.group) }),
    (done) => `Merged ${count(piles.length, "group")} into group ${done.group}.`);
  return [
    selectableGrid(items, {
      noun: "group",
      kind: "piles",
      actions: [
        { label: "Name…", key: "n", applies: (piles) => piles.length === 1, run: ([pile]) => nameGroup(pile.group, pile.faces) },
        { label: "Merge", key: "m", applies: (piles) => piles.length > 1, run: merge },
      ],
      labelOf: (pile) => `Group ${pile.group}`,
      tile: (pile, check) => [
        h("label", {}, check, samples(pile)),
        h("a", { href: `#/review/unnamed/${pile.group}` }, `Group ${pile.group}: ${count(pile.faces, "face")}`),
      ],
    }),
    pager,
  ];
}

/** Null if the group is empty or has been named, so that the list of groups shows instead. */
async function oneGroup(route, group) {
  const { items, total, pager } = await pageOf(route, "page/faces", { group }, FACES_A_PAGE);
  if (!items.length || items[0].person || items[0].suggested) return null;
  return [
    h("div", { class: "row spread" },
      h("h2", {}, `Group ${group}: ${count(total, "face")}`), button("Name the whole group…", () => nameGroup(group, total))),
    faceGrid(items), pager,
  ];
}

async function suggested(route) {
  const { items, pager } = await pageOf(route, "page/piles/suggested", {}, PILES_A_PAGE);
  if (!items.length) return empty("No suggestions. Once some faces have names, “Group faces” suggests more of the same people.");
  const tile = (pile) => h("li", {},
    h("a", { href: `#/people/${pile.person_id}` }, samples(pile), h("span", {}, pile.person)), h("small", {}, count(pile.faces, "suggestion")));
  return [
    lead("These faces look like a named person, and nobody has confirmed them. Open a person to accept or reject them."),
    h("ul", { class: "grid people" }, items.map(tile)), pager,
  ];
}

async function alone(route) {
  const { items, pager } = await pageOf(route, "page/faces", { alone: true }, FACES_A_PAGE);
  return items.length ? [faceGrid(items), pager] : empty("Every face has a name or a group.");
}

async function setAside(route) {
  const { items, pager } = await pageOf(route, "page/faces", { set_aside: true }, FACES_A_PAGE);
  if (!items.length) return empty("Nothing has been marked as not a face.");
  return [lead("These are left out of groups, searches and exports. Naming one makes it a face again."), faceGrid(items, { setAside: true }), pager];
}

async function faceless(route) {
  const { items, pager } = await pageOf(route, "page/faceless", {}, PHOTOS_A_PAGE);
  if (!items.length) return empty("A face was found in every photo.");
  const tile = (scene) => h("li", {}, button(
    [picture(`page/photos/${scene.photo_id}/picture?side=320`, { class: "face", alt: "" }), h("span", { class: "file" }, fileName(scene.photo))],
    () => showPhoto(scene), { class: "quiet" }));
  return [lead("Open a photo to add a face that the scan missed."), h("ul", { class: "grid piles" }, items.map(tile)), pager];
}
