// A place to drop a photo, and to pick one of its faces.

import { button, fill, h, placed, problem, waiting } from "./dom.js";
import { upload } from "./server.js";

/** `choice` is null, or the file, the number of its face, and that face. `changed` is called when it changes. */
export function photoPicker(label, changed) {
  let latest;
  const shown = h("div", { class: "shown" });
  const input = h("input", { type: "file", hidden: true, "aria-label": label, onchange: () => take(input.files[0]) });
  const chooser = button("Choose a photo", () => input.click(), { "aria-label": `Choose a photo: ${label}` });
  const element = h("section", {
    class: "card picker",
    "aria-label": label,
    ondragover: () => element.classList.add("over"),
    ondragleave: () => element.classList.remove("over"),
    ondrop: (event) => {
      element.classList.remove("over");
      take(event.dataTransfer.files[0]);
    },
  }, h("div", { class: "row spread" }, h("h2", {}, label), chooser), input, shown);
  const picker = { element, choice: null };
  const dropZone = (content) => fill(shown, h("div", { class: "drop", onclick: () => input.click() }, content));

  function choose(choice) {
    picker.choice = choice;
    changed();
  }

  async function take(file) {
    if (!file) return;
    latest = file;
    input.value = "";
    choose(null);
    dropZone(waiting("Finding faces…"));
    try {
      const photo = await upload("page/preview", { photo: file });
      if (latest === file) show(file, photo);
    } catch (error) {
      if (latest === file) dropZone(problem(error));
    }
  }

  function show(file, photo) {
    const pick = (index) => {
      radios[index].checked = true;
      boxes.forEach((box, other) => box.classList.toggle("chosen", other === index));
      const { faults } = photo.faces[index];
      fill(warning, faults && `This face is ${faults}.`);
      choose({ file, number: index + 1, face: photo.faces[index] });
    };
    const several = photo.faces.length > 1;
    const warning = h("p", { class: "warning" });
    const boxes = photo.faces.map(({ box }, index) =>
      h("span", { class: "box", style: placed(box, photo), onclick: () => pick(index) }, several && h("b", {}, `${index + 1}`)));
    const radios = photo.faces.map((_, index) =>
      h("input", { type: "radio", name: label, "aria-label": `Face ${index + 1}`, onchange: () => pick(index) }));
    fill(shown,
      h("div", { class: "stage" }, h("div", { class: "frame" }, h("img", { src: photo.picture, alt: file.name }), boxes)),
      several && h("fieldset", { class: "choices" }, h("legend", {}, "Which face?"),
        photo.faces.map(({ picture }, index) => h("label", {}, radios[index], h("img", { class: "face", src: picture, alt: "" })))),
      warning);
    if (photo.faces.length) pick(0);
    else shown.append(problem({ message: `${file.name}: no face found` }));
  }

  dropZone("Drop a photo here");
  return picker;
}
