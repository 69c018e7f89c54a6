// The list of people, by name or by description.

import { Welcome } from "./collection.js";
import { Enrol } from "./enrol.js";
import { openDialog } from "./dialogs.js";
import { DESCRIBING, READING_WORDS } from "./identify.js";
import { shown, useLoad } from "./loading.js";
import { Duplicates } from "./merging.js";
import { pager, usePage } from "./paging.js";
import { PersonView } from "./person.js";
import { face } from "./pictures.js";
import { idIn, recalled, stay } from "./place.js";
import { send } from "./server.js";
import { kept } from "./state.js";
import { undoButton } from "./undoing.js";
import { bound, button, empty, field, h, heading, link, muted, tabs, waiting } from "./ui.js";
import { about } from "./who.js";
import { count, nameOf } from "./words.js";

const PEOPLE_A_PAGE = 48, FITS = 24;

/** @param {ViewProps} props */
export function People({ route, overview }) {
  const id = idIn(route.parts[1]), everyone = h(Everyone, { route, overview });
  return id ? h(PersonView, { key: id, id, otherwise: everyone }) : everyone;
}

/** @param {ViewProps} props */
function Everyone({ route: { parts: [, part] }, overview }) {
  if (overview && !overview.people && !overview.faces) return h(Welcome, { overview });
  const areDuplicates = part === "duplicates";
  return [
    heading("People", part && !areDuplicates && "That person is not in this gallery. Here is everyone who is.",
      undoButton(), button("Add a person…", () => openDialog(Enrol), { class: "primary", id: "enrol" })),
    tabs("Which people", [["people", "Everyone", !areDuplicates], ["people/duplicates", "Likely duplicates", areDuplicates]]),
    h(areDuplicates ? Duplicates : Finder),
  ];
}

function Finder() {
  const { name = "", words = "" } = recalled().typed ?? {}, [typed, setTyped] = kept("words", words);
  return [
    h("div", { class: "card columns" },
      field("Find by name", h("input", { type: "search", id: "by-name", maxlength: 500, ...bound(name, (text) => stay("people", { name: text })) }),
        "Any part of it. Case and accents make no difference."),
      h("form", { class: "search", onsubmit: () => stay("people", { words: typed }) },
        field("Find by description", h("input", { type: "search", id: "by-words", maxlength: 10000, ...bound(typed, setTyped) }), DESCRIBING),
        h("button", {}, "Search"))),
    words.trim() ? h(Fitting, { description: words }) : h(Named, { name }),
  ];
}

/** @param {Pictured} one @param {string} note */
const card = (one, note) => h("li", { key: one.person_id },
  link(`people/${one.person_id}`, [face(one.face_id), h("span", {}, nameOf(one))]), h("small", { class: "file", title: note }, note));

/** @param {{name: string}} props */
function Named({ name }) {
  return shown(usePage("page/people", { name }, PEOPLE_A_PAGE, { keep: true }), (found) => (found.total
    ? [
      h("p", { class: "muted", role: "status" }, count(found.total, "person", "people")),
      h("ul", { class: "grid people" }, found.items.map((one) => card(one, about(one)))), pager(found),
    ]
    : empty(name.trim() ? "Nobody has such a name." : "Nobody has a name yet. Name some faces in Review, or add a person.")));
}

/** @param {{description: string}} props */
function Fitting({ description }) {
  const loaded = useLoad(() => send("POST", "api/search", { description, top: FITS }), description, { aside: true });
  return shown(loaded, (found) => [
    found.note && h("p", { class: "warning", role: "status" }, `Note: ${found.note}.`),
    found.candidates.length > 0 && muted(`Best fits, to review, for: ${found.words_used.join(", ")}`),
    h("ul", { class: "grid people" }, found.candidates.map((one, rank) => card(one, `Fit no. ${rank + 1}`))),
  ], waiting(READING_WORDS));
}
