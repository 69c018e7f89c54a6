// Faces to correct: a group's, a person's, those in no group, or those set aside.

import { announce, change, correct } from "./changes.js";
import { ask } from "./dialogs.js";
import { button, h, isolated } from "./dom.js";
import { face } from "./pictures.js";
import { showFaceInPhoto } from "./scene.js";
import { clearSelection, selectableGrid } from "./selection.js";
import { asSent, whoField } from "./who.js";
import { captionOf, count, fileName, provenance, whereInFile } from "./words.js";

export const FACES_A_PAGE = 120;

/** @param {Sighting[]} faces */
export const idsOf = (faces) => faces.map((one) => one.face_id);

/** @param {(faces: string, done: Correction) => string} describe */
export const said = (describe) => (/** @type {Correction} */ done) => {
  clearSelection();
  announce(describe(count(done.face_ids.length, "face"), done), done.step);
};
export const confirmed = said((faces, { person }) => `Confirmed ${faces}${person ? ` as ${isolated(person)}` : ""}.`);

/** @param {string} action @param {(done: Correction) => void} then @returns {Action<Sighting>["run"]} */
const correction = (action, then) => (faces, revision) =>
  change(() => correct(`api/corrections/${action}`, { ids: idsOf(faces) }, revision), then);

export const accept = correction("accept", confirmed);
export const reject = correction("reject", said((faces) => `Refused the name for ${faces}.`));
export const setAside = correction("not_a_face", said((faces) => `Set aside ${faces}.`));

/** @param {Sighting[]} faces @param {number} revision @param {Sighting[]} [others] They are not that person. */
export function nameFaces(faces, revision, others = []) {
  const who = whoField("Name");
  ask(`Name ${count(faces.length, "face")}`, who.element, "Confirm", async () => {
    const chosen = await who.chosen();
    return correct("page/answer", { ...asSent(chosen), new: chosen.new, yes: idsOf(faces), no: idsOf(others) }, revision);
  }, confirmed);
}

/** @param {number} group @param {number} faces @param {number} revision */
export function nameGroup(group, faces, revision) {
  const who = whoField("Name");
  ask("Name the group", [h("p", {}, `All ${count(faces, "face")} will be confirmed as this person.`), who.element], "Confirm", async () => {
    const chosen = await who.chosen();
    return correct(`api/groups/${group}/name`, { ...asSent(chosen), new: chosen.new }, revision);
  }, confirmed);
}

/** @param {Sighting[]} faces */
const suggested = (faces) => faces.filter((one) => one.suggested);

/** @param {Sighting} one */
export const inPhotoButton = (one) => (one.photo
  ? button(one.missing ? "Photo missing" : whereInFile(one) ? `Show ${whereInFile(one)}` : "Show in photo", () => showFaceInPhoto(one),
    { class: "quiet", title: fileName(one.photo), id: `show-${one.face_id}` })
  : h("small", {}, "Uploaded"));

/** @param {Sighting[]} faces */
export function faceGrid(faces, { areSetAside = false } = {}) {
  const grouped = faces.some((one) => one.group || one.person);
  /** @type {(Action<Sighting> | false)[]} */
  const actions = [
    suggested(faces).length > 0 && { label: "Accept", key: "a", on: suggested, run: accept },
    suggested(faces).length > 0 && { label: "Reject", key: "r", on: suggested, run: reject },
    { label: "Name…", key: "n", run: nameFaces },
    { label: grouped ? "Split off" : "Make a group", key: "s", run: correction("split", said((some) => `Moved ${some} to a new group.`)) },
    grouped && { label: "Take out", key: "t", run: correction("take_out", said((some) => `Took out ${some}.`)) },
    !areSetAside && { label: "Not a face", key: "x", run: setAside },
  ];
  return selectableGrid(faces, {
    noun: "face",
    kind: "faces",
    actions: actions.filter((action) => action !== false),
    idOf: (one) => one.face_id,
    labelOf: (one) => `${captionOf(one)} in ${fileName(one.photo)}`,
    tile: (one, check) => [
      h("label", { title: one.person ? provenance(one) : one.reason }, check, face(one.face_id),
        (one.person || one.suggested) && h("span", { class: `badge ${one.person ? "sure" : "unsure"}` }, one.person ? "Confirmed" : "Suggested")),
      inPhotoButton(one),
      one.who && h("small", {}, h("bdi", {}, one.who), `, ${one.when?.slice(0, 10)}`),
    ],
  });
}
