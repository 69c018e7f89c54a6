// A whole photo, a page or a frame with its faces, where a missed face can be added.

import { announce } from "./changes.js";
import { ask, openDialog } from "./dialogs.js";
import { button, field, fill, h, isolated, muted, placed, showsLatest } from "./dom.js";
import { complain } from "./notice.js";
import { fetchPicture } from "./pictures.js";
import { address, get, send } from "./server.js";
import { asSent, whoField } from "./who.js";
import { captionOf, fileName, provenance, whereInFile } from "./words.js";

const SIDE = 1600;

/** @param {string} path @param {Sighting} [chosen] */
export const showPhotoAt = (path, chosen) => get(path).then((scene) => showPhoto(scene, chosen), complain);

/** @param {Sighting} face */
export const showFaceInPhoto = (face) => showPhotoAt(`page/faces/${face.face_id}/photo`, face);

/** @param {Sighting} face */
const pictureOf = ({ page, moment }) => `${page}/${moment}`;

/** @param {Scene} scene @param {Sighting} [chosen] It may be one that is set aside, and so not among the scene's. */
export function showPhoto(scene, chosen) {
  const faces = [...scene.faces.filter((one) => one.face_id !== chosen?.face_id), ...(chosen ? [chosen] : [])]
    .sort((one, other) => (one.page ?? one.start ?? 0) - (other.page ?? other.start ?? 0) || one.box[0] - other.box[0]);
  const pictures = [...new Map(faces.map((one) => [pictureOf(one), one])).values()];
  const body = h("div"), show = showsLatest(body), first = chosen ?? faces[0];
  const where = h("select", { onchange: () => turnTo(pictures[where.selectedIndex]) }, pictures.map((one) =>
    h("option", { selected: pictureOf(one) === pictureOf(first) }, `${whereInFile(one)}: ${captionOf(one)}`)));

  /** @param {Sighting} [at] */
  const turnTo = (at) => show(async () => {
    const found = await fetchPicture(address(`page/photos/${scene.photo_id}/picture`, { side: SIDE, page: at?.page, moment: at?.moment }));
    const here = faces.filter((one) => at && pictureOf(one) === pictureOf(at));
    const names = here.filter((one) => one.person || one.reason).map((one) =>
      muted(h("b", {}, isolated(captionOf(one))), ` ${one.person ? provenance(one) : `Suggested because ${one.reason?.replace("by elimination:", "of elimination:")}`}.`));
    if (!found) {
      return [h("p", { class: "empty" }, scene.photo
        ? "This photo is missing, or has changed since it was scanned. Its names are kept; scan again to find it."
        : "This photo was uploaded, and the gallery keeps only its face."), names];
    }
    const boxes = here.map((one) => h("span", { class: `box ${one === chosen ? "chosen" : ""}`, style: placed(one.box, found) },
      (one.person || one.suggested) && h("b", {}, captionOf(one))));
    const frame = h("div", { class: "frame" }, h("img", { src: found.src, alt: fileName(scene.photo), draggable: "false" }), boxes);
    const tools = h("div", {}, at?.moment == null && button("Add a missed face", () => {
      fill(tools, boxEditor(found, frame, (box) => addFace(scene, box, at?.page, dialog))).querySelector("input")?.focus({ preventScroll: true });
    }));
    return [h("div", { class: "stage" }, frame), names, tools];
  }, "Opening…");

  const dialog = openDialog(fileName(scene.photo), [
    muted(scene.photo), first && whereInFile(first) && field("Where in the file", where), body,
    h("div", { class: "row end" }, button("Close", () => dialog.close(), { autofocus: true })),
  ], "wide");
  turnTo(first);
}

/** @param {Scene} scene @param {number[]} box @param {number | undefined} page @param {HTMLDialogElement} dialog */
function addFace(scene, box, page, dialog) {
  const who = whoField("Name, if known", { optional: true });
  ask("Who is it?", who.element, "Add the face",
    async () => send("POST", `page/photos/${scene.photo_id}/faces`, { box, page, ...asSent(await who.chosen()) }),
    (added) => {
      dialog.close();
      announce(added.person ? `Added a face of ${isolated(added.person)}.` : "Added a face.", added.step);
    });
}

/** The box is dragged on the photo or typed, and each way updates the other.
 * @param {{width: number, height: number}} size @param {HTMLElement} frame @param {(box: number[]) => void} use */
function boxEditor(size, frame, use) {
  const outline = h("span", { class: "box drawn" });
  const edges = ["Left", "Top", "Right", "Bottom"];
  const inputs = edges.map((_, edge) =>
    h("input", { type: "number", required: true, min: 0, max: edge % 2 ? size.height : size.width, oninput: () => draw() }));
  const box = () => inputs.map((input) => Number(input.value));
  const draw = () => Object.assign(outline.style, placed(box(), size));
  const pointAt = ({ clientX, clientY }) => {
    const { left, top, width, height } = frame.getBoundingClientRect();
    const within = (share, whole) => Math.round(Math.min(Math.max(share, 0), 1) * whole);
    return [within((clientX - left) / width, size.width), within((clientY - top) / height, size.height)];
  };

  let start;
  frame.classList.add("drawing");
  frame.append(outline);
  frame.addEventListener("pointerdown", (event) => {
    start = pointAt(event);
    frame.setPointerCapture(event.pointerId);
  });
  frame.addEventListener("pointermove", (event) => {
    if (!frame.hasPointerCapture(event.pointerId)) return;
    const end = pointAt(event);
    inputs.forEach((input, edge) => (input.value = String((edge < 2 ? Math.min : Math.max)(start[edge % 2], end[edge % 2]))));
    draw();
  });

  return h("form", { onsubmit: () => use(box()) },
    h("p", {}, `Drag a box around the face, or type its edges. The photo is ${size.width} × ${size.height} pixels.`),
    h("div", { class: "row edges" }, edges.map((edge, at) => field(edge, inputs[at])), h("button", { class: "primary" }, "Use this box")));
}
