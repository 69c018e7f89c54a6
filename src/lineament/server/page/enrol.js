// Add a person, or more photos of one, with the face picked in each.

import { announce } from "./changes.js";
import { ask } from "./dialogs.js";
import { field, h, isolated } from "./dom.js";
import { photoPicker } from "./picker.js";
import { formOf, send } from "./server.js";
import { asSent, whoField } from "./who.js";
import { count } from "./words.js";

/** @param {Person} [person] */
export function enrol(person) {
  const who = person ? null : whoField("Name", { insist: true }), picker = photoPicker("Photos", () => {}, { several: true });
  const words = h("input", { maxlength: 10000, autocomplete: "off" });

  async function save() {
    const chosen = who ? await who.chosen() : { person_id: person?.person_id }, choices = await picker.settled();
    if (!choices.length) throw new Error("Choose a photo with a face first.");
    const boxes = JSON.stringify(choices.map((one) => one.face.box));
    return send("POST", "page/enroll", formOf({ photo: choices.map((one) => one.file), boxes, description: words.value, ...asSent(chosen) }));
  }

  const content = [who?.element, picker.element, who && field("Description, if you have one", words)];
  ask(person ? `Add photos of ${isolated(person.person)}` : "Add a person", content, "Add", save, (faces) => {
    const poor = faces.filter((one) => one.reasons.length).map((one) => one.photo), added = count(faces.filter((one) => one.added).length, "face");
    if (!person) history.pushState(null, "", `#/people/${faces[0].person_id}`);
    announce(`Added ${added} of ${isolated(faces[0].person)}.${poor.length ? ` Poor quality: ${poor.join(", ")}.` : ""}`, faces[faces.length - 1].step);
  }, { kind: "roomy" });
}
