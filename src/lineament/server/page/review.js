// The faces that have no name: as questions, or as lists.

import { change, correct } from "./changes.js";
import { Welcome } from "./collection.js";
import { FACES_A_PAGE, FaceGrid, nameGroup, said } from "./faces.js";
import { startJob } from "./jobs.js";
import { shown } from "./loading.js";
import { pager, usePage } from "./paging.js";
import { face, thumbnail } from "./pictures.js";
import { idIn } from "./place.js";
import { Queue } from "./queue.js";
import { Selectable } from "./selection.js";
import { undoButton } from "./undoing.js";
import { button, empty, h, heading, link, muted, tabs } from "./ui.js";
import { count, figure, fileName, nameOf, number } from "./words.js";

const PILES_A_PAGE = 48, PHOTOS_A_PAGE = 24;
const TABS = {
  questions: { label: "Questions", View: Queue },
  unnamed: { label: "Unnamed groups", View: Unnamed },
  suggested: { label: "Suggestions", View: Suggested },
  alone: { label: "Ungrouped", View: Alone },
  set_aside: { label: "Not faces", View: SetAside },
  faceless: { label: "Photos with no face", View: Faceless },
};

/** @param {ViewProps} props */
export function Review({ route, overview }) {
  if (overview && !overview.faces && !overview.faceless && !overview.set_aside) return h(Welcome, { overview });
  const tab = Object.hasOwn(TABS, route.parts[1]) ? route.parts[1] : "questions", group = idIn(route.parts[2]);
  const left = overview && overview.faces - overview.named;
  return [
    heading("Review", null,
      overview && overview.faces > 0 && h("label", { class: "row tight muted" },
        h("progress", { max: overview.faces, value: overview.named }), left ? `${number(overview.named)} of ${count(overview.faces, "face")} named` : "Every face has a name"),
      undoButton(), button("Group faces", () => startJob({ kind: "group" }), { title: "Group all faces again. Names and corrections stay." })),
    tabs("What to review", Object.entries(TABS).map(([key, { label }]) =>
      [`review/${key}`, [label, overview?.[key] != null && h("small", {}, number(overview[key]))], key === tab])),
    group ? h(OneGroup, { group, overview }) : h(TABS[tab].View, { overview }),
  ];
}

/** @param {Pile} pile */
const samples = (pile) => h("div", { class: "samples" }, pile.samples.map((id) => face(id)));

/** @param {Pile} pile */
const clash = (pile) => pile.clashes.length > 0 && h("small", { class: "warning" }, "Two of these faces are in one photo");

/** @type {Action<Pile>[]} */
const PILE_ACTIONS = [
  { label: "Name…", key: "N", on: (piles) => (piles.length === 1 ? piles : []), run: ([pile], revision) => nameGroup(pile.group, pile.faces, revision) },
  {
    label: "Merge", key: "M", on: (piles) => (piles.length > 1 ? piles : []),
    run: (piles, revision) => change(
      () => correct("api/corrections/merge", { ids: piles.map((pile) => pile.group) }, revision), said(() => `Merged ${count(piles.length, "group")}.`)),
  },
];

/** @param {{overview?: Overview}} props */
function Unnamed({ overview }) {
  const loaded = usePage("page/piles/unnamed", {}, PILES_A_PAGE);
  const tile = (/** @type {Pile} */ pile, check) => [
    h("label", {}, check, samples(pile)),
    link(`review/unnamed/${pile.group}`, `Group ${pile.group}: ${count(pile.faces, "face")}`),
    pile.nearest && h("small", {}, "Nearest: ", h("bdi", {}, nameOf(pile.nearest)), `, ${figure(pile.nearest.score)}`),
    clash(pile),
  ];
  return shown(loaded, (found) => (found.total
    ? [h(Selectable, {
      sections: [{ items: found.items }], revision: loaded.revision, noun: "group", kind: "piles", actions: PILE_ACTIONS,
      idOf: (pile) => pile.group, labelOf: (pile) => `Group ${pile.group}`, tile,
    }), pager(found)]
    : empty(overview?.alone ? "No unnamed groups. Press “Group faces” to sort the ungrouped faces by person." : "No unnamed groups.")));
}

/** Once the group is empty or has been named, the list of groups shows instead. @param {{group: number, overview?: Overview}} props */
function OneGroup({ group, overview }) {
  const loaded = usePage("page/faces", { group }, FACES_A_PAGE), { revision } = loaded;
  return shown(loaded, (found) => (!found.total || found.items[0].person || found.items[0].suggested ? h(Unnamed, { overview }) : [
    h("div", { class: "row spread" }, h("h2", {}, `Group ${group}: ${count(found.total, "face")}`),
      button("Name the whole group…", () => nameGroup(group, found.total, revision), { class: "holds" })),
    h(FaceGrid, { sections: [{ items: found.items }], revision }), pager(found),
  ]));
}

function Suggested() {
  const tile = (/** @type {Pile} */ pile) => h("li", { key: pile.group },
    link(`people/${pile.person_id}`, [samples(pile), h("span", {}, nameOf(pile))]), h("small", {}, count(pile.faces, "suggestion")), clash(pile));
  return shown(usePage("page/piles/suggested", {}, PILES_A_PAGE), (found) => (found.total
    ? [muted("Nobody has confirmed these faces. Open a person to accept or reject them."), h("ul", { class: "grid people" }, found.items.map(tile)), pager(found)]
    : empty("No suggestions. Once some faces have names, “Group faces” suggests more of the same people.")));
}

function Alone() {
  const loaded = usePage("page/faces", { alone: true }, FACES_A_PAGE);
  return shown(loaded, (found) => (found.total
    ? [h(FaceGrid, { sections: [{ items: found.items }], revision: loaded.revision }), pager(found)]
    : empty("Every face has a name or a group.")));
}

function SetAside() {
  const loaded = usePage("page/faces", { set_aside: true }, FACES_A_PAGE);
  return shown(loaded, (found) => (found.total
    ? [
      muted("These are left out of groups, searches and exports. Naming one makes it a face again."),
      h(FaceGrid, { sections: [{ items: found.items }], revision: loaded.revision, areSetAside: true }), pager(found),
    ]
    : empty("Nothing has been marked as not a face.")));
}

function Faceless() {
  const tile = (/** @type {FoundPhoto} */ { photo_id: id, photo }) =>
    h("li", { key: id }, link(`photos/${id}`, [thumbnail(id), h("span", { class: "file" }, fileName(photo))]));
  return shown(usePage("page/faceless", {}, PHOTOS_A_PAGE), (found) => (found.total
    ? [muted("Open a photo to add a face that the scan missed."), h("ul", { class: "grid piles" }, found.items.map(tile)), pager(found)]
    : empty("A face was found in every photo.")));
}
