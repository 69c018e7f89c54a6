// A place to drop photos, and to pick one face in each.

import { button, fill, h, placed, problem, waiting } from "./dom.js";
import { formOf, held, send } from "./server.js";

const CROWD = 8; // faces
let groups = 0;

/**
 * @param {string} label @param {(newPhoto: boolean) => void} changed
 * @param {{several?: boolean, share?: (files: File[]) => File[]}} [options] `share` may give some dropped files to another.
 */
export function photoPicker(label, changed, { several = false, share = (files) => files } = {}) {
  /** @type {{element: HTMLElement, choice: Choice | null, loaded?: Promise<void>}[]} */
  let photos = [];
  const shown = h("div", { class: "shown" }), remark = h("p", { class: "warning", role: "status" });
  const input = h("input", { type: "file", multiple: several, hidden: true, "aria-label": label, onchange: () => take([...input.files ?? []]) });
  const dropZone = h("div", { class: "drop", onclick: () => input.click() }, several ? "Drop one or more photos of one person here" : "Drop a photo here");
  const element = h("section", {
    class: "card picker",
    "aria-label": label,
    ondragover: () => element.classList.add("over"),
    ondragleave: () => element.classList.remove("over"),
    ondrop: (event) => {
      element.classList.remove("over");
      take(share([...event.dataTransfer.files]));
    },
  }, h("div", { class: "row spread" }, h("h2", {}, label), button(several ? "Add photos" : "Choose a photo", () => input.click())), input, remark, shown);
  const draw = () => fill(shown, photos.length ? photos.map((one) => one.element) : dropZone);
  const choices = () => photos.map((one) => one.choice).filter((choice) => choice !== null);

  /** @param {File[]} files */
  function take(files) {
    fill(remark, !several && files.length > 1 && "This takes one photo, so only the first was used.");
    const kept = several ? photos.filter((one) => one.choice || !one.element.querySelector(".problem")) : [];
    photos = [...kept, ...files.slice(0, several ? undefined : 1).map(load)];
    input.value = "";
    draw();
    changed(true);
  }

  /** @param {File} original */
  function load(original) {
    /** @type {(typeof photos)[number]} */
    const photo = { element: h("div", { class: "photo" }, waiting("Finding faces…")), choice: null };
    const remove = button("Remove", () => {
      photos = photos.filter((other) => other !== photo);
      draw();
      changed(true);
    }, { class: "quiet", "aria-label": `Remove ${original.name}` });
    photo.loaded = held(original).then(async (file) => {
      const found = await send("POST", "page/preview", formOf({ photo: file }));
      if (!found.faces.length) throw new Error(`${file.name}: no face was found. Choose another photo.`);
      return faceChooser(file, found, (choice) => {
        photo.choice = choice;
        if (photos.includes(photo)) changed(false);
      });
    }).catch(problem).then((content) => void fill(photo.element, content, remove));
    return photo;
  }

  draw();
  const settled = () => Promise.all(photos.map((one) => one.loaded)).then(choices);
  return { element, take, choices, settled, isEmpty: () => !photos.length };
}

/** @param {File} file @param {{picture: string, width: number, height: number, faces: FoundFace[]}} photo @param {(choice: Choice) => void} choose */
function faceChooser(file, photo, choose) {
  const name = `faces-${++groups}`, warning = h("p", { class: "warning" }), { faces } = photo;

  function pick(index) {
    radios[index].checked = true;
    boxes.forEach((box, other) => box.classList.toggle("chosen", other === index));
    fill(warning, faces[index].faults && `This face is ${faces[index].faults}.`);
    choose({ file, number: index + 1, face: faces[index] });
  }

  const boxes = faces.map((one, index) => h("span", { class: "box", hidden: !one.in_picture, style: placed(one.box, photo), onclick: () => pick(index) },
    faces.length > 1 && h("b", {}, `${index + 1}`)));
  const radios = faces.map((_, index) => h("input", { type: "radio", name, "aria-label": `Face ${index + 1}`, onchange: () => pick(index) }));
  pick(0);
  return [
    h("div", { class: `stage ${faces.length > CROWD ? "crowd" : ""}` }, h("div", { class: "frame" }, h("img", { src: photo.picture, alt: file.name }), boxes)),
    faces.length > 1 && h("fieldset", { class: "choices" }, h("legend", {}, "Which face?"),
      h("div", {}, faces.map((one, index) => h("label", {}, radios[index], h("img", { class: "face", src: one.picture, alt: "" }))))),
    warning,
  ];
}
