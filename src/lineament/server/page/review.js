import { change, correct, undoButton } from "./changes.js";
import { button, empty, h, heading, muted } from "./dom.js";
import { FACES_A_PAGE, faceGrid, nameGroup, said } from "./faces.js";
import { startJob } from "./jobs.js";
import { pageOf } from "./paging.js";
import { face, thumbnail } from "./pictures.js";
import { queueView } from "./queue.js";
import { showPhoto } from "./scene.js";
import { selectableGrid } from "./selection.js";
import { state } from "./state.js";
import { welcome } from "./welcome.js";
import { count, figure, fileName } from "./words.js";

const PILES_A_PAGE = 48, PHOTOS_A_PAGE = 24;
const TABS = {
  questions: { label: "Questions", view: queueView },
  unnamed: { label: "Unnamed groups", view: unnamed },
  suggested: { label: "Suggestions", view: suggested },
  alone: { label: "Ungrouped", view: alone },
  set_aside: { label: "Not faces", view: setAside },
  faceless: { label: "Photos with no face", view: faceless },
};

/** @param {Route} route @param {Overview} overview */
export async function reviewView(route, overview) {
  if (!overview.faces && !overview.faceless && !overview.set_aside) return welcome(overview);
  const [, name, group] = route.parts;
  const tab = Object.hasOwn(TABS, name) ? name : "questions";
  const content = (/^[1-9]\d{0,14}$/.test(group) && await oneGroup(route, Number(group))) || await TABS[tab].view({ ...route, parts: ["review", tab] }, overview);
  const regroup = button("Group faces", () => startJob({ kind: "group" }), { id: "regroup", title: "Group all faces again. Names and corrections stay." });
  return [
    heading("Review", null, undoButton(overview), regroup),
    h("nav", { class: "tabs", "aria-label": "What to review" }, Object.entries(TABS).map(([key, { label }]) =>
      h("a", { href: `#/review/${key}`, "aria-current": key === tab && "page" }, label, key in overview && h("small", {}, overview[key].toLocaleString("en"))))),
    content,
  ];
}

/** @param {Pile} pile */
const samples = (pile) => h("div", { class: "samples" }, pile.samples.map((id) => face(id)));

/** @param {Pile} pile */
const clash = (pile) => pile.clashes.length > 0 && h("small", { class: "warning" }, "Two of these faces are in one photo");

/** @param {Route} route @param {Overview} overview */
async function unnamed(route, overview) {
  const { items, pager } = await pageOf(route, "page/piles/unnamed", {}, PILES_A_PAGE);
  if (!items.length) {
    return empty(overview.alone ? "No unnamed groups. Press “Group faces” to sort the ungrouped faces by person." : "No unnamed groups.");
  }
  const merge = (/** @type {Pile[]} */ piles, revision) => change(
    () => correct("api/corrections/merge", { ids: piles.map((pile) => pile.group) }, revision), said(() => `Merged ${count(piles.length, "group")}.`));
  return [
    selectableGrid(/** @type {Pile[]} */ (items), {
      noun: "group",
      kind: "piles",
      actions: [
        { label: "Name…", key: "n", on: (piles) => (piles.length === 1 ? piles : []), run: ([pile], revision) => nameGroup(pile.group, pile.faces, revision) },
        { label: "Merge", key: "m", on: (piles) => (piles.length > 1 ? piles : []), run: merge },
      ],
      idOf: (pile) => pile.group,
      labelOf: (pile) => `Group ${pile.group}`,
      tile: (pile, check) => [
        h("label", {}, check, samples(pile)),
        h("a", { href: `#/review/unnamed/${pile.group}` }, `Group ${pile.group}: ${count(pile.faces, "face")}`),
        pile.nearest && h("small", {}, "Nearest: ", h("bdi", {}, pile.nearest.person), `, ${figure(pile.nearest.score)}`),
        clash(pile),
      ],
    }),
    pager,
  ];
}

/** Null if the group is empty or has been named, so that the list of groups shows instead.
 * @param {Route} route @param {number} group */
async function oneGroup(route, group) {
  const { revision } = state, { items, total, pager } = await pageOf(route, "page/faces", { group }, FACES_A_PAGE);
  if (!items.length || items[0].person || items[0].suggested) return null;
  return [
    h("div", { class: "row spread" },
      h("h2", {}, `Group ${group}: ${count(total, "face")}`), button("Name the whole group…", () => nameGroup(group, total, revision))),
    faceGrid(items), pager,
  ];
}

/** @param {Route} route */
async function suggested(route) {
  const { items, pager } = await pageOf(route, "page/piles/suggested", {}, PILES_A_PAGE);
  if (!items.length) return empty("No suggestions. Once some faces have names, “Group faces” suggests more of the same people.");
  const tile = (/** @type {Pile} */ pile) => h("li", {},
    h("a", { href: `#/people/${pile.person_id}` }, samples(pile), h("span", {}, pile.person)), h("small", {}, count(pile.faces, "suggestion")), clash(pile));
  return [
    muted("Nobody has confirmed these faces. Open a person to accept or reject them."),
    h("ul", { class: "grid people" }, items.map(tile)), pager,
  ];
}

/** @param {Route} route */
async function alone(route) {
  const { items, pager } = await pageOf(route, "page/faces", { alone: true }, FACES_A_PAGE);
  return items.length ? [faceGrid(items), pager] : empty("Every face has a name or a group.");
}

/** @param {Route} route */
async function setAside(route) {
  const { items, pager } = await pageOf(route, "page/faces", { set_aside: true }, FACES_A_PAGE);
  if (!items.length) return empty("Nothing has been marked as not a face.");
  return [muted("These are left out of groups, searches and exports. Naming one makes it a face again."), faceGrid(items, { areSetAside: true }), pager];
}

/** @param {Route} route */
async function faceless(route) {
  const { items, pager } = await pageOf(route, "page/faceless", {}, PHOTOS_A_PAGE);
  if (!items.length) return empty("A face was found in every photo.");
  const tile = (/** @type {Scene} */ scene) => h("li", {}, button(
    [thumbnail(scene.photo_id), h("span", { class: "file" }, fileName(scene.photo))], () => showPhoto(scene), { class: "quiet" }));
  return [muted("Open a photo to add a face that the scan missed."), h("ul", { class: "grid piles" }, items.map(tile)), pager];
}
