// An <img> cannot send the token, so pictures are fetched: faces many to a request, and whole photos a few at a time.

import { address, get, request } from "./server.js";
import { state, update } from "./state.js";
import { h, useLayoutEffect } from "./ui.js";

const BLANK = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 1 1'/%3E", ABSENT = "static/absent.svg";
const FACES_KEPT = 3000, FACES_A_REQUEST = 24, PHOTOS_KEPT = 150;
const PHOTOS_AT_ONCE = 2; // a browser has six connections, and an answer must not wait for one

const emptyStore = () => ({
  /** @type {Map<number, string>} */
  faces: new Map(),
  /** @type {Map<number, Promise<void>>} */
  coming: new Map(),
  /** @type {Map<string, Picture>} */
  photos: new Map(),
  /** @type {Set<string>} */
  fetching: new Set(),
});
let store = emptyStore();
/** @type {Set<number>} */
const wantedFaces = new Set();
/** @type {Set<string>} */
const wantedPhotos = new Set();

/** After an erasure, so that no face stays in the tab. An answer that is on its way goes to the old store. */
export function dropPictures() {
  for (const { src } of store.photos.values()) URL.revokeObjectURL(src ?? "");
  store = emptyStore();
}

/** Resolves when all these faces can be drawn at once. @param {(number | null)[]} ids */
export async function fetchFaces(ids) {
  const { faces, coming } = store, wanted = [...new Set(ids)].filter((id) => id !== null);
  const missing = wanted.filter((id) => !faces.has(id) && !coming.has(id));
  while (missing.length) {
    const some = missing.splice(0, FACES_A_REQUEST);
    const fetched = get("page/crops", { face_id: some }).then((sources) => {
      some.forEach((id, at) => faces.set(id, sources[at] ?? ABSENT));
      for (const id of [...faces.keys()].slice(0, -FACES_KEPT)) faces.delete(id);
      update();
    }).finally(() => some.forEach((id) => coming.delete(id)));
    for (const id of some) coming.set(id, fetched);
  }
  await Promise.all(wanted.map((id) => coming.get(id)));
}

/** Fetch faces that may soon be shown. One that fails is asked for again when it is. @param {(number | null)[]} ids */
export const fetchAhead = (ids) => fetchFaces(ids).catch(() => {});

/** @param {{id: number, alt: string}} props */
function Face({ id, alt }) {
  const src = store.faces.get(id);
  useLayoutEffect(() => {
    if (src) return;
    if (!wantedFaces.size) queueMicrotask(() => fetchAhead([...wantedFaces].filter((one) => wantedFaces.delete(one))));
    wantedFaces.add(id);
  }, [id, src, state.beat]);
  return h("img", { class: "face", src: src ?? BLANK, draggable: false, decoding: "sync", alt });
}

/** @param {number | null | undefined} id */
export const face = (id, alt = "") => (id ? h(Face, { id, alt }) : h("img", { class: "face", alt, src: ABSENT }));

function fetchPhotos() {
  const { photos, fetching } = store, { revision } = state;
  const next = [...wantedPhotos].filter((path) => !fetching.has(path)).slice(0, PHOTOS_AT_ONCE - fetching.size);
  for (const path of next) {
    fetching.add(path);
    request("GET", path).then(async (response) => {
      const [width, height] = (response.headers.get("X-Full-Size") ?? "").split(" ").map(Number);
      photos.set(path, { src: response.status === 200 ? URL.createObjectURL(await response.blob()) : null, width, height, revision });
      for (const [old, { src }] of [...photos].slice(0, -PHOTOS_KEPT)) {
        URL.revokeObjectURL(src ?? "");
        photos.delete(old);
      }
    }).catch(() => {}).then(() => {
      fetching.delete(path);
      wantedPhotos.delete(path);
      update();
      fetchPhotos();
    });
  }
}

/** A photo, a page or a frame, once it has come. Its `src` is null if the file is missing.
 * @param {number | undefined} id @param {number} side @param {Within} [within] */
export function usePicture(id, side, { page, moment } = {}) {
  const path = address(`page/photos/${id}/picture`, { side, page, moment }), picture = store.photos.get(path);
  const isWanted = Boolean(id) && (!picture || (!picture.src && picture.revision !== state.revision && !state.busy)); // a scan may have found it
  useLayoutEffect(() => {
    if (!isWanted) return undefined;
    wantedPhotos.add(path);
    fetchPhotos();
    return () => void wantedPhotos.delete(path);
  }, [path, isWanted, state.beat]);
  return picture;
}

/** @param {{id: number, within?: Within}} props */
function Thumbnail({ id, within }) {
  const picture = usePicture(id, 320, within);
  return h("img", { class: "face", src: picture ? picture.src ?? ABSENT : BLANK, draggable: false, alt: "" });
}

/** @param {number} id @param {Within} [within] */
export const thumbnail = (id, within) => h(Thumbnail, { id, within });
