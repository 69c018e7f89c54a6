import { changeForGood } from "./changes.js";
import { ask, nameInput } from "./dialogs.js";
import { button, count, field, h, heading } from "./dom.js";
import { upload } from "./server.js";

/** Starts a new person, or else adds to the one who is given. */
export function enrol(person) {
  const name = nameInput(), photos = h("input", { type: "file", multiple: true, required: true });
  const about = h("input", { maxlength: 10000, autocomplete: "off", value: person?.description });
  const content = [
    !person && field("Name", name),
    field("Photos", photos, "One or more, each with one main face. Only the faces are kept."),
    field("Description, if you have one", about),
  ];
  const save = () => upload("api/enroll", {
    photo: [...photos.files], description: about.value, ...(person ? { person_id: person.person_id } : { name: name.value }),
  }).catch((error) => {
    throw new Error(error.message.replace(/; set face .*/, "; choose a photo with one main face"));
  });
  return changeForGood(ask(person ? `Add photos of ${person.person}` : "Add a person", content, "Add", save), (faces) => {
    const poor = faces.filter((one) => one.reasons.length).map((one) => one.photo);
    const added = count(faces.filter((one) => one.added).length, "face");
    return `Added ${added} of ${faces[0].person}.${poor.length ? ` Poor quality: ${poor.join(", ")}.` : ""}`;
  });
}

const forShell = (path) => (/^[\w./:\\-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);

export const welcome = (overview) => [
  heading("This gallery is empty", "There are three ways to begin. Faces stay on the machine that runs Lineament."),
  h("div", { class: "columns" },
    h("section", { class: "card" },
      h("h2", {}, "Scan a collection"),
      h("p", {}, "Run this in a terminal, with your own folder. It never changes a photo."),
      h("pre", {}, `lineament scan ${forShell(overview.gallery)} photos/`),
      h("p", {}, "Then open Review, press “Group faces”, and name the groups.")),
    h("section", { class: "card" },
      h("h2", {}, "Add one person"),
      h("p", {}, "Give a name and a photo or two. Identify then finds them in other photos."),
      button("Add a person…", () => enrol(), { class: "primary" })),
    h("section", { class: "card" },
      h("h2", {}, "Compare two photos"),
      h("p", {}, "See whether they show one person, and why. This needs no gallery."),
      h("a", { href: "#/compare" }, "Go to Compare"))),
];
