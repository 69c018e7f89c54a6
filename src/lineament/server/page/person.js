// One person, and all that can be done to them.

import { announce, correct, undoButton } from "./changes.js";
import { ask, openDialog } from "./dialogs.js";
import { button, empty, field, h, heading, isolated } from "./dom.js";
import { enrol } from "./enrol.js";
import { FACES_A_PAGE, accept, faceGrid, reject } from "./faces.js";
import { complain } from "./notice.js";
import { pageOf } from "./paging.js";
import { showPhotosOf } from "./photos.js";
import { dropPictures, face } from "./pictures.js";
import { address, download, getPage, send } from "./server.js";
import { state } from "./state.js";
import { about, whoField } from "./who.js";
import { count, fileName } from "./words.js";

/** @param {Route} route @param {Person} person @param {Overview} overview */
export async function personView(route, person, overview) {
  const { revision } = state, id = person.person_id;
  const { items, total, pager } = await pageOf(route, "page/faces", { person: id }, FACES_A_PAGE);
  const suggestions = total - person.faces, shown = items.filter((one) => one.suggested);
  const which = shown.length < suggestions ? `these ${shown.length}` : "all";
  return [
    h("a", { href: "#/people" }, "All people"),
    heading(person.person, `${count(person.faces, "confirmed face")}${suggestions ? ` and ${suggestions.toLocaleString("en")} suggested` : ""}`,
      undoButton(overview),
      shown.length > 0 && [
        button(`Accept ${which}`, () => accept(shown, revision), { class: "primary" }),
        button(`Reject ${which}`, () => reject(shown, revision)),
      ]),
    h("div", { class: "row tools" },
      button("See photos", () => showPhotosOf(person)),
      button("Download photos", () => download("photos.zip", address("api/photos.zip", { person_id: id })).catch(complain)),
      button("Add photos…", () => enrol(person)),
      button("Rename…", () => rename(person, revision)),
      button("Describe…", () => describe(person, revision)),
      button("Merge…", () => chooseMerge({ ...person, face_id: items[items.length - 1]?.face_id }, revision)),
      button("Forget…", () => forget(person, suggestions, revision).catch(complain), { class: "danger" })),
    person.description && h("p", { class: "card" }, person.description),
    items.length ? [faceGrid(items), pager] : empty("No faces are left."),
  ];
}

/** @param {Person} person @param {number} revision */
function rename(person, revision) {
  const name = h("input", { required: true, maxlength: 500, autocomplete: "off", value: person.person, onfocus: () => name.select() });
  ask("Rename", field("Name", name, "Renaming never merges two people."), "Rename",
    () => correct(`api/people/${person.person_id}/rename`, { name: name.value }, revision),
    (done) => announce(`Renamed to ${isolated(done.person ?? "")}.`, done.step));
}

/** @param {Person} person @param {number} revision */
function describe(person, revision) {
  const words = h("input", { maxlength: 10000, autocomplete: "off", value: person.description });
  ask("Describe", field("Description", words, "Leave it empty to remove it."), "Save",
    () => correct(`api/people/${person.person_id}/describe`, { description: words.value }, revision),
    (done) => announce(words.value.trim() ? "Saved the description." : "Removed the description.", done.step));
}

/** @param {Person} person @param {number} revision */
function chooseMerge(person, revision) {
  const who = whoField("Name", { onlyKnown: true, except: person.person_id });
  const lead = h("p", {}, `The faces of ${isolated(person.person)} go to the person whom you choose, whose name stays.`);
  ask("Merge into someone else", [lead, who.element], "Next", who.chosen, ({ known }) => known && confirmMerge(person, known, revision));
}

/** @param {Person} person @param {Person} kept @param {number} revision */
function confirmMerge(person, kept, revision) {
  const both = [person, kept].map((one) =>
    h("figure", {}, face(one.face_id, one.person), h("figcaption", {}, h("b", {}, one.person), h("br"), about(one))));
  ask("Are they one person?", [h("div", { class: "pair" }, both), h("p", {}, `The name ${isolated(kept.person)} stays.`)], "Merge",
    () => correct(`api/people/${person.person_id}/merge`, { person_id: kept.person_id }, revision),
    (done) => {
      history.replaceState(null, "", `#/people/${done.person_id}`);
      announce(`Merged into ${isolated(kept.person)}.`, done.step);
    });
}

/** @param {Person} person @param {number} suggestions */
async function suggestedFaces(person, suggestions) {
  /** @type {Sighting[]} */
  const found = [];
  for (let offset = 0; offset < suggestions; offset += FACES_A_PAGE) {
    const { items } = await getPage("page/faces", { person: person.person_id, offset, limit: FACES_A_PAGE });
    found.push(...items.filter((one) => one.suggested));
  }
  return found;
}

/** @param {Remnant[]} remains */
function showRemains(remains) {
  const dialog = openDialog("What still holds them", [
    h("ul", { class: "remains" }, remains.map((one) => h("li", {}, h("bdi", {}, h("strong", {}, one.place)), `: ${one.why}.`))),
    h("div", { class: "row end" }, button("Close", () => dialog.close())),
  ], "roomy");
}

/** @param {Person} person @param {number} suggestions @param {number} revision */
async function forget(person, suggestions, revision) {
  const faces = await suggestedFaces(person, suggestions);
  const ticks = faces.map((one) => h("input", { type: "checkbox", checked: true, "aria-label": `Erase the face in ${fileName(one.photo)}` }));
  const content = [
    h("p", {}, `This erases ${person.faces ? `the name, the description and ${count(person.faces, "confirmed face")}` : "the name and the description"} from the gallery and its sidecars. It cannot be undone, and a rescan does not bring them back. The photos themselves are not touched.`),
    faces.length > 0 && [
      h("p", { class: "warning" }, `It also erases ${count(faces.length, "suggested face")}. Untick any that is someone else.`),
      h("ul", { class: "grid faces doomed" }, faces.map((one, at) =>
        h("li", {}, h("label", {}, ticks[at], face(one.face_id)), h("small", {}, h("bdi", {}, fileName(one.photo)))))),
    ],
  ];
  const spared = () => ({ spare: faces.filter((_, at) => !ticks[at].checked).map((one) => one.face_id) });
  const erase = () => send("DELETE", address(`api/people/${person.person_id}`, spared()), null, revision);
  ask(`Forget ${isolated(person.person)}?`, content, "Forget for good", erase, (erased) => {
    history.replaceState(null, "", "#/people");
    dropPictures();
    announce(`Erased the person and ${count(erased.faces_erased, "face")}.`);
    if (erased.remains) showRemains(erased.remains);
  }, { danger: true, kind: faces.length ? "roomy" : undefined });
}
