// A face in its photo, where a missed face can be added.

import { announce, refresh } from "./changes.js";
import { askWho, openDialog } from "./dialogs.js";
import { button, field, fileName, fill, h, placed, problem } from "./dom.js";
import { get, picture, send } from "./server.js";

const SIDE = 1600;

export const captionOf = (face) => face.person ?? (face.suggested ? `${face.suggested}?` : "No name");

export async function showFaceInPhoto(faceId) {
  try {
    showPhoto(await get(`page/faces/${faceId}/photo`), faceId);
  } catch (error) {
    const dialog = openDialog("No photo", [problem(error), button("Close", () => dialog.close())]);
    refresh();
  }
}

export function showPhoto(scene, faceId) {
  const image = picture(`page/photos/${scene.photo_id}/picture?side=${SIDE}`, { alt: fileName(scene.photo) });
  const boxes = scene.faces.map((face) => h("span", { class: `box ${face.face_id === faceId ? "chosen" : ""}`, style: placed(face.box, scene) },
    (face.person || face.suggested) && h("b", {}, captionOf(face))));
  const frame = h("div", { class: "frame" }, image, boxes);
  const stage = h("div", { class: "stage" }, frame);
  const tools = h("div");
  const add = button("Add a missed face", () => {
    add.hidden = true;
    fill(tools, boxEditor(scene, frame, () => dialog.close())).querySelector("input").focus({ preventScroll: true });
  });
  image.addEventListener("absent", () => {
    add.hidden = true;
    fill(stage, h("p", { class: "empty" }, scene.photo
      ? "This photo is missing, or has changed since it was scanned. Its names are kept; scan again to find it."
      : "This photo was uploaded, and the gallery keeps only its face."));
  });
  const dialog = openDialog(fileName(scene.photo), [
    h("p", { class: "muted" }, scene.photo), stage, tools,
    h("div", { class: "row end" }, add, button("Close", () => dialog.close(), { autofocus: true })),
  ], "wide");
}

/** The box is dragged on the photo or typed, and each way updates the other. */
function boxEditor(scene, frame, finished) {
  const outline = h("span", { class: "box drawn" });
  const edges = ["Left", "Top", "Right", "Bottom"];
  const inputs = edges.map((_, edge) =>
    h("input", { type: "number", required: true, min: 0, max: edge % 2 ? scene.height : scene.width, oninput: () => draw() }));
  const box = () => inputs.map((input) => Number(input.value));
  const draw = () => Object.assign(outline.style, placed(box(), scene));
  const pointAt = ({ clientX, clientY }) => {
    const { left, top, width, height } = frame.getBoundingClientRect();
    const within = (share, whole) => Math.round(Math.min(Math.max(share, 0), 1) * whole);
    return [within((clientX - left) / width, scene.width), within((clientY - top) / height, scene.height)];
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
    inputs.forEach((input, edge) => (input.value = (edge < 2 ? Math.min : Math.max)(start[edge % 2], end[edge % 2])));
    draw();
  });

  async function onsubmit() {
    const save = (who) => send("POST", `page/photos/${scene.photo_id}/faces`, { box: box(), ...who });
    const added = await askWho("Who is it?", "Add the face", save, { optional: true });
    if (!added) return;
    finished();
    announce(added.person ? `Added a face of ${added.person}.` : "Added a face.");
  }

  return h("form", { onsubmit },
    h("p", {}, `Drag a box around the face, or type its edges. The photo is ${scene.width} × ${scene.height} pixels.`),
    h("div", { class: "row edges" }, edges.map((edge, at) => field(edge, inputs[at])), h("button", { class: "primary" }, "Use this box")));
}
