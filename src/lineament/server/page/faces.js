// Faces to correct: a group's, a person's, those in no group, or those set aside.

import { change } from "./changes.js";
import { askWho } from "./dialogs.js";
import { button, count, fileName, h } from "./dom.js";
import { captionOf, showFaceInPhoto } from "./scene.js";
import { selectableGrid } from "./selection.js";
import { face, send } from "./server.js";

export const FACES_A_PAGE = 120;

const idsOf = (faces) => faces.map((one) => one.face_id);
const touched = (done) => count(done.face_ids.length, "face");
export const confirmed = (done) => `Confirmed ${touched(done)} as ${done.person}.`;

const correction = (action, describe) => (faces) =>
  change(send("POST", `api/corrections/${action}`, { ids: idsOf(faces) }), (done) => describe(touched(done)));
const allSuggested = (faces) => faces.every((one) => one.suggested);

const ACTIONS = {
  accept: { label: "Accept", key: "a", applies: allSuggested, run: correction("accept", (faces) => `Confirmed ${faces}.`) },
  reject: { label: "Reject", key: "r", applies: allSuggested, run: correction("reject", (faces) => `Refused the name for ${faces}.`) },
  name: {
    label: "Name…",
    key: "n",
    run: (faces) => change(
      askWho(`Name ${count(faces.length, "face")}`, "Confirm", (who) => send("POST", "api/corrections/name", { ids: idsOf(faces), ...who })),
      confirmed),
  },
  split: { label: "Split off", key: "s", run: correction("split", (faces) => `Moved ${faces} to a new group.`) },
  takeOut: { label: "Take out", key: "t", run: correction("take_out", (faces) => `Took out ${faces}.`) },
  notAFace: { label: "Not a face", key: "x", run: correction("not_a_face", (faces) => `Set aside ${faces}.`) },
};

export const nameGroup = (group, faces) => change(
  askWho(`Name group ${group}`, "Confirm", (who) => send("POST", `api/groups/${group}/name`, who),
    { about: `All ${count(faces, "face")} will be confirmed as this person.` }),
  confirmed);

export function faceGrid(faces, { setAside = false } = {}) {
  const { accept, reject, name, split, takeOut, notAFace } = ACTIONS;
  const actions = [
    ...(faces.some((one) => one.suggested) ? [accept, reject] : []),
    name,
    faces.some((one) => one.group || one.person) ? [split, takeOut] : { ...split, label: "Make a group" },
    setAside ? [] : notAFace,
  ].flat();
  return selectableGrid(faces, {
    noun: "face",
    kind: "faces",
    actions,
    labelOf: (one) => `${captionOf(one)} in ${fileName(one.photo)}`,
    tile: (one, check) => [
      h("label", {}, check, face(one.face_id),
        (one.person || one.suggested) && h("span", { class: `badge ${one.person ? "sure" : "unsure"}` }, one.person ? "Confirmed" : "Suggested")),
      button(one.missing ? "Photo missing" : "Show in photo", () => showFaceInPhoto(one.face_id),
        { class: "quiet", title: fileName(one.photo) }),
    ],
  });
}
