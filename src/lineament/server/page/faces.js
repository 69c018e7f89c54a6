// Faces to correct: a group's, a person's, those in no group, or those set aside.

import { change, correct } from "./changes.js";
import { Ask, openDialog } from "./dialogs.js";
import { face } from "./pictures.js";
import { Selectable, clearSelection } from "./selection.js";
import { announce } from "./undoing.js";
import { h, isolated, link, useState } from "./ui.js";
import { NOTHING_TYPED, WhoField, whoIsMeant } from "./who.js";
import { captionOf, count, fileName, nameOf, provenance, whereInFile } from "./words.js";

export const FACES_A_PAGE = 120;

/** @param {Sighting[]} faces */
export const idsOf = (faces) => faces.map((one) => one.face_id);

/** @param {(faces: string, done: Correction) => string} describe */
export const said = (describe) => (/** @type {Correction} */ done) => {
  clearSelection();
  announce(describe(count(done.face_ids.length, "face"), done), done.step);
};
export const confirmed = said((faces, done) => `Confirmed ${faces}${done.person ? ` as ${isolated(nameOf(done))}` : ""}.`);
export const refused = said((faces) => `Refused the name for ${faces}.`);

/** @param {string} action @param {(done: Correction) => void} then @returns {Action<Sighting>["run"]} */
const correction = (action, then) => (faces, revision) =>
  change(() => correct(`api/corrections/${action}`, { ids: idsOf(faces) }, revision), then);

/**
 * Ask for a person. A click on the list answers at once.
 * @param {{title: string, verb?: string, lead?: Content, act: (who: Who) => Promise<any>, then?: (result: any) => unknown,
 *   close: () => void, optional?: boolean, onlyKnown?: boolean, except?: number}} props
 */
export function AskWho({ title, verb = "Confirm", lead, act, then = confirmed, close, ...options }) {
  const [typed, set] = useState(NOTHING_TYPED);
  const onpick = () => queueMicrotask(() => document.querySelector("dialog:last-of-type form")?.["requestSubmit"]());
  const who = async () => (options.optional && !typed.picked && !typed.text.trim() ? {} : whoIsMeant(typed, options));
  return h(Ask, { title, verb, close, then, act: async () => act(await who()) },
    h(WhoField, { label: options.optional ? "Name, if known" : "Name", typed, set, onpick, ...options }), lead);
}

/** @type {Action<Sighting>["run"]} */
const nameFaces = (faces, revision) => openDialog(AskWho, {
  title: `Name ${count(faces.length, "face")}`, act: (who) => correct("page/answer", { ...who, yes: idsOf(faces), no: [] }, revision),
});

/** @param {number} group @param {number} faces @param {number} revision */
export const nameGroup = (group, faces, revision) => openDialog(AskWho, {
  title: "Name the group", lead: h("p", {}, `All ${count(faces, "face")} will be confirmed as this person.`),
  act: (who) => correct(`api/groups/${group}/name`, who, revision),
});

/** A link to the face in its photo, where its shortlist is. @param {Sighting} one @param {Content} [label] */
export const inPhotoLink = (one, label) => link(`photos/face/${one.face_id}`,
  label ?? (!one.photo ? "Uploaded" : one.missing ? "Photo missing" : whereInFile(one) ? `Show ${whereInFile(one)}` : "Show in photo"),
  { class: "quiet", title: fileName(one.photo) });

/** @param {Sighting} one */
function badge(one) {
  if (one.conflict && one.person) return h("span", { class: "badge clash" }, "Dates clash");
  return !one.person && (one.suggested || one.shortlist) && h("span", { class: "badge unsure" }, one.shortlist ? "Could be" : "Suggested");
}

/**
 * @param {{sections: Section<Sighting>[], revision: number, more?: Action<Sighting>[], areSetAside?: boolean,
 *   caption?: (face: Sighting) => Content}} props
 */
export function FaceGrid({ sections, revision, more = [], areSetAside = false, caption }) {
  const isGrouped = sections.some(({ items }) => items.some((one) => one.group || one.person));
  const placed = (/** @type {Sighting[]} */ faces) => faces.filter((one) => one.group || one.person);
  /** @type {(Action<Sighting> | false)[]} */
  const actions = [
    ...more,
    { label: "Name…", key: "N", run: nameFaces },
    { label: isGrouped ? "Split off" : "Make a group", key: "G", run: correction("split", said((some) => `Moved ${some} to a new group.`)) },
    isGrouped && { label: "Take out", key: "O", on: placed, run: correction("take_out", said((some) => `Took out ${some}.`)) },
    !areSetAside && { label: "Not a face", key: "X", run: correction("not_a_face", said((some) => `Set aside ${some}.`)) },
  ];
  return h(Selectable, {
    sections, revision, noun: "face", kind: "faces", actions: actions.filter(Boolean),
    idOf: (one) => one.face_id,
    labelOf: (one) => `${captionOf(one)} in ${fileName(one.photo)}`,
    tile: (/** @type {Sighting} */ one, check) => [
      h("label", { title: one.conflict ?? (one.person ? provenance(one) : one.reason), class: one.person ? "" : "open" }, check, face(one.face_id), badge(one)),
      inPhotoLink(one, caption?.(one) || undefined),
    ],
  });
}
