// The list of people, by name or by description.

import { undoButton } from "./changes.js";
import { button, empty, field, h, heading, muted, problem } from "./dom.js";
import { enrol } from "./enrol.js";
import { descriptionField } from "./identify.js";
import { pageOf, search } from "./paging.js";
import { personView } from "./person.js";
import { face } from "./pictures.js";
import { recalled } from "./place.js";
import { Refusal, get, send } from "./server.js";
import { state } from "./state.js";
import { welcome } from "./welcome.js";
import { about } from "./who.js";
import { count } from "./words.js";

const PEOPLE_A_PAGE = 48, FITS = 24;

/** @param {string} name @param {string} words */
function look(name, words) {
  search({ name, words });
  state.redraw();
}

const byName = h("input", { type: "search", id: "by-name", maxlength: 500, oninput: () => look(byName.value, "") });
const byWords = h("input", { type: "search", id: "by-words", maxlength: 10000 });
const fields = h("div", { class: "card columns" },
  field("Find by name", byName, "Any part of it. Case and accents make no difference."),
  h("form", { class: "search", onsubmit: () => look("", byWords.value) }, descriptionField("Find by description", byWords), h("button", {}, "Search")));

/** @param {Route} route @param {Overview} overview */
export async function peopleView(route, overview) {
  const id = route.parts[1];
  const person = /^[1-9]\d{0,14}$/.test(id) && await get(`api/people/${id}`).catch((error) => {
    if (!(error instanceof Refusal && error.status === 404)) throw error;
  });
  if (person) return personView(route, person, overview);
  if (!overview.people && !overview.faces) return welcome(overview);
  const { name = "", words = "" } = recalled().typed ?? {};
  if (byName.value !== name) byName.value = name;
  if (document.activeElement !== byWords) byWords.value = words;
  return [
    heading("People", id && "That person is not in this gallery. Here is everyone who is.",
      undoButton(overview), button("Add a person…", () => enrol(), { class: "primary", id: "enrol" })),
    fields,
    words.trim() ? await fitting(words).catch(problem) : await named({ ...route, parts: ["people"] }, name, overview),
  ];
}

const card = (id, name, faceId, note) =>
  h("li", {}, h("a", { href: `#/people/${id}` }, face(faceId), h("span", {}, name)), h("small", { class: "file" }, note));

/** @param {Route} route @param {string} name @param {Overview} overview */
async function named(route, name, overview) {
  const { items, total, pager } = await pageOf(route, "page/people", { name }, PEOPLE_A_PAGE);
  if (!total) return empty(overview.people ? "Nobody has such a name." : "Nobody has a name yet. Name some faces in Review, or add a person.");
  return [
    h("p", { class: "muted", role: "status" }, count(total, "person", "people")),
    h("ul", { class: "grid people" }, items.map((one) => card(one.person_id, one.person, one.face_id, about(one)))), pager,
  ];
}

/** @param {string} description */
async function fitting(description) {
  const found = await send("POST", "api/search", { description, top: FITS });
  return [
    found.note && h("p", { class: "warning", role: "status" }, `Note: ${found.note}.`),
    found.candidates.length > 0 && muted(`Best fits, to review, for: ${found.words_used.join(", ")}`),
    h("ul", { class: "grid people" }, found.candidates.map((one, rank) => card(one.person_id, one.person, one.face_id, `Fit no. ${rank + 1}`))),
  ];
}
