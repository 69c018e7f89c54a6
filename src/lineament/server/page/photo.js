// One photo, document or video: the names on its faces, its prints, and what is known of it.

import { correct } from "./changes.js";
import { openDialog } from "./dialogs.js";
import { DraftForm } from "./drafts.js";
import { shown, useLoad } from "./loading.js";
import { MissedFace, useDrawing } from "./missed.js";
import { face, usePicture } from "./pictures.js";
import { QuestionCard, questionAbout } from "./question.js";
import { get, isGone } from "./server.js";
import { MakeKey } from "./sharing.js";
import { undoButton } from "./undoing.js";
import { button, h, heading, isolated, link, muted, panel, placed, select, useState, waiting } from "./ui.js";
import { captionOf, count, dateInWords, fileName, pictureOf, provenance, whereInFile } from "./words.js";

const SIDE = 1600, CROWD = 12;
const FIELDS = [
  { name: "date", label: "Date", maxlength: 100, hint: "Such as 1923, 17 May 1923 or the 1920s" },
  { name: "place", label: "Place" },
  { name: "caption", label: "Caption", rows: 2 },
  { name: "notes", label: "Notes", rows: 3 },
];

/** @param {{photoId: number, faceId: number}} props Either is 0. */
export function PhotoView({ photoId, faceId }) {
  const loaded = useLoad(async () => {
    const from = photoId ? null : await get(`page/faces/${faceId}/photo`), scene = await get(`page/photos/${photoId || from.photo_id}`);
    // One that is set aside is not among its photo's faces.
    const isAside = from && !scene.faces.some((one) => one.face_id === faceId);
    return isAside ? { ...scene, faces: [...scene.faces, from.face], rows: [...scene.rows, [faceId]] } : scene;
  }, null);
  return [
    link("photos", "All photos", { class: "back" }),
    isGone(loaded.error) ? heading("That photo or face is not in this gallery") : shown(loaded, (scene) => h(Photo, { scene, faceId, revision: loaded.revision })),
  ];
}

/** @param {{scene: Scene, faceId: number, revision: number}} props */
function Photo({ scene, faceId, revision }) {
  const byId = new Map(scene.faces.map((one) => [one.face_id, one]));
  const rows = scene.rows.map((row) => row.flatMap((id) => byId.get(id) ?? [])), faces = rows.flat();
  const unnamed = faces.filter((one) => !one.person);
  /** @param {Sighting | undefined} one @param {Within} [otherwise] */
  const placeOf = (one, otherwise) => ({ id: one?.face_id ?? 0, within: one ?? otherwise ?? faces[0] ?? { page: scene.pages ? 1 : undefined } });
  const [{ id, within }, setPlace] = useState(placeOf(byId.get(faceId) ?? unnamed[0]));
  const chosen = byId.get(id), at = faces.findIndex((one) => one === chosen), turnTo = (/** @type {Sighting | undefined} */ one) => setPlace(placeOf(one, within));
  const [print, setPrint] = useState(0), picture = usePicture(scene.photo ? scene.photo_id : undefined, SIDE, within), drawing = useDrawing(picture);
  const isHere = (/** @type {Within} */ one) => pictureOf(one) === pictureOf(within);
  const prints = (scene.details.prints ?? []).filter(isHere), here = faces.filter(isHere);

  const box = (/** @type {Sighting} */ one) => h("span", {
    key: one.face_id, class: `box ${one === chosen ? "chosen" : ""} ${one.person ? "" : "open"}`,
    style: picture && placed(one.box, picture), onclick: () => drawing.isOn || turnTo(one),
  }, (one.person || one.suggested) && h("b", {}, captionOf(one)));
  const outline = (/** @type {Print} */ one) =>
    h("span", { class: `print ${one.print === print ? "chosen" : ""}`, style: picture && placed(one.box, picture) }, h("b", {}, one.print));
  return [
    heading(fileName(scene.photo), faces.length ? `${faces.length - unnamed.length} of ${count(faces.length, "face")} named` : "No face was found",
      faces.length > 1 && scene.photo && button("Print with a key…", () => openDialog(MakeKey, { id: scene.photo_id, page: within.page })), undoButton()),
    h("div", { class: "bench wide" },
      h("div", { class: "viewing" },
        places(scene, faces, within, (to) => setPlace({ id: 0, within: to })),
        h("div", { class: `stage ${here.length > CROWD ? "crowd" : ""}` }, picture?.src
          ? h("div", drawing.frame, h("img", { src: picture.src, alt: fileName(scene.photo), draggable: false }), prints.map(outline), here.map(box), drawing.outline)
          : absence(scene, Boolean(picture))),
        picture?.src && within.moment == null && h(MissedFace, { drawing, photoId: scene.photo_id, page: within.page, size: picture }),
        rowsOfFaces(rows.filter((row) => row.length && isHere(row[0])), chosen, turnTo)),
      h("div", {},
        chosen
          ? h(Naming, {
            face: chosen, position: `Face ${at + 1} of ${faces.length}`, skip: () => turnTo(faces[at + 1]), back: () => turnTo(faces[Math.max(at - 1, 0)]),
            answered: () => turnTo(faces.slice(at + 1).find((one) => !one.person)),
          })
          : unnamed.length > 0 && h("p", { class: "card" }, button(`Name ${count(unnamed.length, "face")}, row by row`, () => turnTo(unnamed[0]), { class: "primary" })),
        details(scene, print, setPrint, revision))),
  ];
}

/** @param {Scene} scene @param {boolean} hasCome */
function absence(scene, hasCome) {
  if (!scene.photo) return h("p", { class: "empty" }, "This photo was uploaded, and the gallery keeps only its face.");
  return hasCome ? h("p", { class: "empty" }, "This photo is missing, or has changed since it was scanned. Its names are kept; scan again to find it.") : waiting("Opening…");
}

/** A way to each page of a document, or each track of a video. @param {Scene} scene @param {Sighting[]} faces @param {Within} within @param {(to: Within) => void} turnTo */
function places(scene, faces, within, turnTo) {
  const theirs = Map.groupBy(faces, pictureOf);
  /** @type {Within[]} */
  const all = scene.pages ? Array.from({ length: scene.pages }, (_, at) => ({ page: at + 1 })) : [...theirs.values()].map(([first]) => first);
  const at = all.findIndex((one) => pictureOf(one) === pictureOf(within));
  const label = (/** @type {Within} */ one) => [whereInFile(one), theirs.get(pictureOf(one))?.map(captionOf).join(", ").slice(0, 60)].filter(Boolean).join(": ");
  return all.length > 1 && h("nav", { class: "pager", "aria-label": "Places in the file" },
    button("Previous", () => turnTo(all[at - 1]), { disabled: at <= 0, class: "repeats" }),
    select(Object.fromEntries(all.map(label).entries()), String(at), (to) => turnTo(all[to]), { "aria-label": "Where in the file" }),
    button("Next", () => turnTo(all[at + 1]), { disabled: at === all.length - 1, class: "repeats" }));
}

/** @param {Sighting[][]} rows @param {Sighting | undefined} chosen @param {(face: Sighting) => void} choose */
const rowsOfFaces = (rows, chosen, choose) => rows.map((row) => {
  const { print } = row[0], its = rows.filter(([first]) => first.print === print), at = its.indexOf(row);
  const place = its.length === 1 ? (row.length > 1 ? "From the left" : "In this picture") : at === 0 ? "Back row" : at === its.length - 1 ? "Front row" : `Row ${at + 1} from the back`;
  const title = !print ? place : its.length === 1 ? `Print ${print}` : `Print ${print}: ${place.toLowerCase()}`;
  return h("div", { class: print ? "lineup" : "lineup whole" }, h("h2", {}, title),
    h("ol", {}, row.map((one) => h("li", { key: one.face_id },
      button([face(one.face_id), h("bdi", {}, captionOf(one))], () => choose(one), { "aria-pressed": one === chosen, class: one.person ? "" : "open" })))));
});

/** @param {{face: Sighting, position: string, skip: () => void, back: () => void, answered: () => void}} props */
function Naming({ face: one, position, ...moves }) {
  const loaded = useLoad((signal) => questionAbout(one.face_id, false, signal), one.face_id, { steady: true, keep: true });
  const why = one.person ? [link(`people/${one.person_id}`, h("bdi", {}, captionOf(one))), `: ${provenance(one)}.`]
    : one.reason && `${isolated(captionOf(one))} Suggested because ${one.reason.replace("by elimination:", "of elimination:")}.`;
  return h(QuestionCard, { loaded, title: h("small", {}, position), note: why && muted(why), ...moves });
}

/** @param {Scene} scene @param {number} print 0 is the whole photo. @param {(print: number) => void} setPrint @param {number} revision */
function details({ photo_id: id, photo, details: whole }, print, setPrint, revision) {
  const prints = whole.prints ?? [], said = prints.find((one) => one.print === print) ?? whole;
  const choice = (to, label) => button(label, () => setPrint(to), { "aria-pressed": to === print });
  return panel("Details",
    prints.length > 0 && h("div", { class: "row tools" }, choice(0, "Whole page"), prints.map((one) => choice(one.print, `Print ${one.print}`))),
    said.possible_dates && muted(`Everyone in it was alive: ${dateInWords(said.possible_dates)}.`),
    whole.listed.length > 0 && muted("Listed, and on no face yet: ", h("span", { class: "names" }, whole.listed.map((name) => h("bdi", {}, name)))),
    h(DraftForm, {
      id: `photo/${id}/${print}`, fields: FIELDS, done: "Saved the details.", saved: Object.fromEntries(FIELDS.map(({ name }) => [name, said[name] ?? ""])),
      save: (edits) => correct(`api/photos/${id}/annotate`, { ...edits, print: print || null }, revision),
    }),
    muted(photo));
}
