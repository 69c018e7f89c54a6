// An <img> cannot send the token, so pictures are fetched. Only those near the screen are, and a redraw reuses them.

import { h } from "./dom.js";
import { address, request } from "./server.js";

const BLANK = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 1 1'/%3E";
const ABSENT = "static/absent.svg", KEPT = 600;
/** @type {Map<string, string>} */
const kept = new Map();
const paths = new WeakMap();

/** After an erasure, so that no face stays in the tab. */
export function dropPictures(paths = [...kept.keys()]) {
  for (const path of paths) {
    URL.revokeObjectURL(kept.get(path) ?? "");
    kept.delete(path);
  }
}

/** With the photo's full size. Null if there is no picture. @param {string} path */
export async function fetchPicture(path) {
  const response = await request("GET", path).catch(() => null);
  if (response?.status !== 200) return null;
  const [width, height] = (response.headers.get("X-Full-Size") ?? "").split(" ").map(Number);
  const src = URL.createObjectURL(await response.blob());
  kept.set(path, src);
  dropPictures([...kept.keys()].slice(0, -KEPT));
  return { src, width, height };
}

const nearScreen = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearScreen.unobserve(target);
    fetchPicture(paths.get(target)).then((found) => target.setAttribute("src", found?.src ?? ABSENT));
  }
}, { rootMargin: "400px" });

/** @param {string} path */
function picture(path, alt = "") {
  const image = h("img", { src: kept.get(path) ?? BLANK, draggable: "false", class: "face", alt });
  paths.set(image, path);
  if (!kept.has(path)) nearScreen.observe(image);
  return image;
}

/** @param {number | null | undefined} id */
export const face = (id, alt = "") => (id ? picture(`page/faces/${id}/picture`, alt) : h("img", { class: "face", alt, src: ABSENT }));

/** @param {number} id */
export const thumbnail = (id) => picture(address(`page/photos/${id}/picture`, { side: 320 }));
