// Add a face that the scan missed. Its box is dragged on the photo or typed, and each way updates the other.

import { openDialog } from "./dialogs.js";
import { AskWho } from "./faces.js";
import { send } from "./server.js";
import { announce } from "./undoing.js";
import { bound, button, field, h, isolated, placed, useRef, useState } from "./ui.js";

const EDGES = ["Left", "Top", "Right", "Bottom"];

/** The box as it is typed, with the properties of the `frame` to drag on and the `outline` to put in it. @param {Picture | undefined} picture */
export function useDrawing(picture) {
  const [drawn, setDrawn] = useState(/** @type {{edges: string[], on: Picture | undefined} | null} */ (null)), start = useRef([0, 0]);
  const edges = picture && drawn?.on === picture ? drawn.edges : null;
  const set = (/** @type {string[] | null} */ now) => setDrawn(now && { edges: now, on: picture });
  if (!picture || !edges) return { isOn: false, edges: EDGES.map(() => ""), set, frame: { class: "frame" }, outline: null };

  const pointAt = ({ currentTarget, clientX, clientY }) => {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    const within = (share, whole) => Math.round(Math.min(Math.max(share, 0), 1) * whole);
    return [within((clientX - left) / width, picture.width), within((clientY - top) / height, picture.height)];
  };
  const frame = {
    class: "frame drawing",
    onpointerdown(event) {
      start.current = pointAt(event);
      event.currentTarget.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
      const end = pointAt(event);
      set(EDGES.map((_, edge) => String((edge < 2 ? Math.min : Math.max)(start.current[edge % 2], end[edge % 2]))));
    },
  };
  return { isOn: true, edges, set, frame, outline: h("span", { class: "box drawn", style: placed(edges.map(Number), picture) }) };
}

/** @param {{drawing: ReturnType<typeof useDrawing>, photoId: number, page?: number, size: Picture}} props */
export function MissedFace({ drawing: { isOn, edges, set }, photoId, page, size }) {
  const first = useRef(/** @type {HTMLElement | null} */ (null));
  function begin() {
    set(EDGES.map(() => ""));
    requestAnimationFrame(() => first.current?.focus({ preventScroll: true }));
  }
  if (!isOn) return h("p", {}, button("Add a missed face", begin, { class: "quiet" }));

  const onsubmit = () => openDialog(AskWho, {
    title: "Who is it?", verb: "Add the face", optional: true,
    act: (who) => send("POST", `page/photos/${photoId}/faces`, { box: edges.map(Number), page, ...who }),
    then(added) {
      set(null);
      announce(added.person ? `Added a face of ${isolated(added.person)}.` : "Added a face.", added.step);
    },
  });
  const input = (at) => h("input", {
    ref: at ? null : first, type: "number", required: true, min: 0, max: at % 2 ? size.height : size.width, ...bound(edges[at], (text) => set(edges.with(at, text))),
  });
  return h("form", { onsubmit },
    h("p", {}, `Drag a box around the face, or type its edges. The photo is ${size.width} × ${size.height} pixels.`),
    h("div", { class: "row edges" }, EDGES.map((edge, at) => field(edge, input(at))), h("button", { class: "primary" }, "Use this box"), button("Cancel", () => set(null))));
}
