// Erase a person, after showing all that goes with them.

import { Ask, Dialog, openDialog } from "./dialogs.js";
import { dropDrafts } from "./drafts.js";
import { FACES_A_PAGE } from "./faces.js";
import { shown, useLoad } from "./loading.js";
import { face } from "./pictures.js";
import { stay } from "./place.js";
import { address, getPage, send } from "./server.js";
import { announce } from "./undoing.js";
import { button, h, isolated, useState, waiting } from "./ui.js";
import { count, fileName, nameOf } from "./words.js";

/** A person's unconfirmed faces come first. @param {Person} person */
async function suggestedFaces(person) {
  /** @type {Sighting[]} */
  const found = [];
  for (let offset = 0; found.length === offset; offset += FACES_A_PAGE) {
    const { items } = await getPage("page/faces", { person: person.person_id, offset, limit: FACES_A_PAGE });
    found.push(...items.filter((one) => one.suggested));
  }
  return found;
}

/** @param {{remains: Remnant[], close: () => void}} props */
const Remains = ({ remains, close }) => h(Dialog, { title: "What still holds them", kind: "roomy", close },
  h("ul", { class: "remains" }, remains.map((one) => h("li", {}, h("bdi", {}, h("strong", {}, one.place)), `: ${one.why}.`))),
  h("div", { class: "row end" }, button("Close", close)));

/** @param {{person: Person, revision: number, close: () => void}} props */
export function Forget({ person, revision, close }) {
  const loaded = useLoad(() => suggestedFaces(person), null, { aside: true, fixed: true });
  const [spare, setSpare] = useState(/** @type {number[]} */ ([]));
  const tile = (/** @type {Sighting} */ { face_id: id, photo }) => h("li", { key: id },
    h("label", {}, h("input", {
      type: "checkbox", checked: !spare.includes(id), "aria-label": `Erase the face in ${fileName(photo)}`,
      onchange: ({ target }) => setSpare(target.checked ? spare.filter((other) => other !== id) : [...spare, id]),
    }), face(id)),
    h("small", {}, h("bdi", {}, fileName(photo))));

  function then(erased) {
    dropDrafts(`person/${person.person_id}`);
    stay("people");
    announce(`Erased the person and ${count(erased.faces_erased, "face")}.`);
    if (erased.remains) openDialog(Remains, { remains: erased.remains });
  }

  const what = person.faces ? `the name, the description and ${count(person.faces, "confirmed face")}` : "the name and the description";
  return h(Ask, {
    title: `Forget ${isolated(nameOf(person))}?`, verb: "Forget for good", kind: "roomy", danger: true, disabled: !loaded.isReady, close, then,
    act: () => send("DELETE", address(`api/people/${person.person_id}`, { spare }), null, revision),
  },
  h("p", {}, `This erases ${what} from the gallery and its sidecars. It cannot be undone, and a rescan does not bring them back. The photos themselves are not touched.`),
  shown(loaded, (faces) => faces.length > 0 && [
    h("p", { class: "warning" }, `It also erases ${count(faces.length - spare.length, "suggested face")}. Untick any that is someone else.`),
    h("ul", { class: "grid faces doomed" }, faces.map(tile)),
  ], waiting("Looking for their suggested faces…")));
}
