// A place to drop photos, and to pick one face in each.

import { formOf, held, isPassing, send } from "./server.js";
import { kept, state } from "./state.js";
import { button, h, placed, problem, useId, useLayoutEffect, useRef, useState, waiting } from "./ui.js";

const CROWD = 8; // faces
let taken = 0;

/** Some photos, which outlast their view. One that could not be sent is sent again when the server is back.
 * @param {string} name @param {boolean} [several] */
export function usePhotos(name, several = false) {
  const [photos, setPhotos] = kept(`photos/${name}`, /** @type {Upload[]} */ ([]));
  /** @param {number} key @param {Partial<Upload>} changes */
  const amend = (key, changes) => setPhotos((now) => now.map((one) => (one.key === key ? { ...one, ...changes } : one)));

  async function read(/** @type {Upload} */ { key, file: original }) {
    try {
      const file = await held(original);
      amend(key, { file, error: undefined });
      const found = await send("POST", "page/preview", formOf({ photo: file }));
      if (!found.faces.length) throw new Error(`${file.name}: no face was found. Choose another photo.`);
      amend(key, { found });
    } catch (error) {
      amend(key, { error: /** @type {Error} */ (error) });
    }
  }

  useLayoutEffect(() => photos.filter((one) => isPassing(one.error)).forEach(read), [state.beat]);
  return {
    photos, several, amend,
    /** @type {Picked[]} */
    picked: photos.flatMap(({ key, file, found, number }) => (found ? [{ key, file, number, face: found.faces[number - 1] }] : [])),
    isReading: photos.some((one) => !one.found && (!one.error || isPassing(one.error))),
    remove: (/** @type {number} */ key) => setPhotos((now) => now.filter((one) => one.key !== key)),
    clear: () => setPhotos(undefined),
    take(/** @type {File[]} */ files) {
      const added = files.slice(0, several ? undefined : 1).map((file) => ({ key: ++taken, file, number: 1 }));
      setPhotos((now) => [...now.filter((one) => several && (!one.error || isPassing(one.error))), ...added]);
      added.forEach(read);
    },
  };
}

/** What stays the same as long as the same faces are picked. @param {Picked[]} picked */
export const signature = (picked) => picked.map(({ key, number }) => `${key}.${number}`).join();

/** @param {{label: string, side: ReturnType<typeof usePhotos>, take?: (files: File[]) => void, drop?: (files: File[]) => void}} props */
export function Picker({ label, side, take = side.take, drop = take }) {
  const input = useRef(/** @type {HTMLInputElement | null} */ (null)), [isOver, setOver] = useState(false), [isTooMany, setTooMany] = useState(false);
  const { photos, several } = side, browse = () => input.current?.click();

  /** @param {FileList} files @param {(files: File[]) => void} use */
  function accept(files, use) {
    setOver(false);
    setTooMany(!several && files.length > 1);
    if (files.length) use([...files]);
  }

  function onchange({ target }) {
    accept(target.files, take);
    target.value = "";
  }

  const photo = (/** @type {Upload} */ one) => h("div", { key: one.key, class: "photo" },
    one.found ? h(FaceChooser, { upload: one, pick: (number) => side.amend(one.key, { number }) }) : one.error ? problem(one.error) : waiting("Finding faces…"),
    button("Remove", () => side.remove(one.key), { class: "quiet", "aria-label": `Remove ${one.file.name}` }));
  return h("section", {
    class: `card picker ${isOver ? "over" : ""}`, "aria-label": label,
    ondragover: () => setOver(true), ondragleave: () => setOver(false), ondrop: (event) => accept(event.dataTransfer.files, drop),
  },
  h("div", { class: "row spread" }, h("h2", {}, label), button(several ? "Add photos" : "Choose a photo", browse)),
  h("input", { ref: input, type: "file", multiple: several, hidden: true, "aria-label": label, onchange }),
  isTooMany && h("p", { class: "warning", role: "status" }, "This takes one photo, so only the first was used."),
  h("div", { class: "shown" }, photos.length ? photos.map(photo)
    : h("div", { class: "drop", onclick: browse }, several ? "Drop one or more photos of one person here" : "Drop a photo here")));
}

/** @param {{upload: Required<Upload>, pick: (number: number) => void}} props */
function FaceChooser({ upload: { file, found, number }, pick }) {
  const name = useId(), { faces } = found, { faults } = faces[number - 1];
  const box = (one, at) => one.in_picture && h("span", { class: `box ${at + 1 === number ? "chosen" : ""}`, style: placed(one.box, found), onclick: () => pick(at + 1) },
    faces.length > 1 && h("b", {}, at + 1));
  const option = (one, at) => h("label", {},
    h("input", { type: "radio", name, checked: at + 1 === number, "aria-label": `Face ${at + 1}`, onchange: () => pick(at + 1) }), h("img", { class: "face", src: one.picture, alt: "" }));
  return [
    h("div", { class: `stage ${faces.length > CROWD ? "crowd" : ""}` }, h("div", { class: "frame" }, h("img", { src: found.picture, alt: file.name }), faces.map(box))),
    faces.length > 1 && h("fieldset", { class: "choices" }, h("legend", {}, "Which face?"), h("div", {}, faces.map(option))),
    faults && h("p", { class: "warning" }, `This face is ${faults}.`),
  ];
}

/** @param {Picked} one */
export const pickedFace = (one) => h("img", { class: "face", src: one.face.picture, alt: `The face in ${one.file.name}` });

/** A face beside one that it is unlike. @param {Picked} odd @param {Content} other @param {(key: number) => void} remove */
export const oddOne = (odd, other, remove) => h("div", { key: odd.key, class: "row odd" },
  h("span", { class: "pair" }, pickedFace(odd), other),
  h("div", {}, h("p", {}, "The face in ", h("bdi", {}, odd.file.name), " seems to be someone else's. It is unlike the one beside it."),
    button("Leave it out", () => remove(odd.key), { "aria-label": `Leave it out: ${odd.file.name}` })));
