import { panel, scanPanel } from "./collection.js";
import { button, h, heading } from "./dom.js";
import { enrol } from "./enrol.js";

/** @param {Overview} overview */
export const welcome = (overview) => [
  heading("This gallery is empty", "There are three ways to begin. Faces stay on the machine that runs Lineament."),
  h("div", { class: "columns" },
    scanPanel(overview),
    panel("Add one person",
      h("p", {}, "Give a name and a photo or two. Identify then finds them in other photos."),
      button("Add a person…", () => enrol())),
    panel("Compare two photos",
      h("p", {}, "See whether they show one person, and why. This needs no gallery."),
      h("a", { href: "#/compare" }, "Go to Compare"))),
];
