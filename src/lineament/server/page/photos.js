// Whole photos, by who is in them together and by date.

import { ask } from "./dialogs.js";
import { button, empty, field, fill, h, heading, problem } from "./dom.js";
import { complain } from "./notice.js";
import { pageOf, search } from "./paging.js";
import { thumbnail } from "./pictures.js";
import { recalled, remember } from "./place.js";
import { showPhotoAt } from "./scene.js";
import { Refusal, address, download, get } from "./server.js";
import { state } from "./state.js";
import { whoField } from "./who.js";
import { count, dateInWords, fileName } from "./words.js";

const PHOTOS_A_PAGE = 36;

/** @returns {{person_id: number[], start: string, end: string, unconfirmed: boolean}} */
const wanted = () => ({ person_id: [], start: "", end: "", unconfirmed: false, ...recalled().typed });

/** @param {object} change */
function narrow(change) {
  search({ ...wanted(), ...change });
  return state.redraw();
}

/** @param {Person} person */
export function showPhotosOf(person) {
  location.hash = "/photos";
  remember({ typed: { person_id: [person.person_id] } });
}

function addPerson() {
  const who = whoField("Name", { onlyKnown: true });
  ask("Who is in the photos?", who.element, "Show", who.chosen,
    ({ person_id: id }) => search({ ...wanted(), person_id: [...new Set([...wanted().person_id, id])] }));
}

const chips = h("div", { class: "row" });
const [start, end] = ["start", "end"].map((key) =>
  h("input", { id: key, maxlength: 100, placeholder: "1923 or 1923-05-17", onchange: ({ target }) => narrow({ [key]: target.value }) }));
const unconfirmed = h("input", { type: "checkbox", id: "unconfirmed", onchange: () => narrow({ unconfirmed: unconfirmed.checked }) });
const filters = h("form", { class: "card" }, chips,
  h("div", { class: "row dates" }, field("From", start), field("To", end), h("label", { class: "row" }, unconfirmed, "Count suggested names too")));

/** @param {Route} route */
export async function photosView(route) {
  /** @type {Person[]} */
  const people = (await Promise.all(wanted().person_id.map((id) => get(`api/people/${id}`).catch(() => null)))).filter(Boolean);
  const query = { ...wanted(), person_id: people.map((one) => one.person_id) };
  for (const input of [start, end]) if (document.activeElement !== input) input.value = query[input.id];
  unconfirmed.checked = query.unconfirmed;
  fill(chips, people.map((one) => button([h("bdi", {}, one.person), " ×"], () => narrow({ person_id: query.person_id.filter((id) => id !== one.person_id) }),
    { "aria-label": `Remove ${one.person}` })), button(people.length ? "Together with…" : "With a person…", addPerson, { id: "with" }));
  const save = button("Download these photos", () => download("photos.zip", address("api/photos.zip", query)).catch(complain));
  const results = await list(route, query).catch((error) => {
    if (error instanceof Refusal && error.status === 422) return problem(error);
    throw error;
  });
  return [heading("Photos", null, people.length > 0 && save), filters, results];
}

/** @param {Route} route @param {object} query */
async function list(route, query) {
  const { items, total, pager } = await pageOf(route, "api/photos", query, PHOTOS_A_PAGE);
  if (!total) return empty("No photo fits. Take a person or a date away.");
  const open = (/** @type {FoundPhoto} */ one) => showPhotoAt(`page/photos/${one.photo_id}`);
  const tile = (/** @type {FoundPhoto} */ one) => {
    const doubles = items.filter((other) => one.photo && other.duplicate_of === one.photo);
    return h("li", {},
      button([thumbnail(one.photo_id), h("span", { class: "file" }, fileName(one.photo))], () => open(one), { class: "quiet", id: `photo-${one.photo_id}` }),
      h("small", {}, one.date ? dateInWords(one.date) : "No date"),
      h("small", { class: "names" }, [...one.people, ...one.suggested.map((name) => `${name}?`)].map((name) => h("bdi", {}, name))),
      doubles.length > 0 && h("details", {}, h("summary", {}, count(doubles.length, "near duplicate")),
        doubles.map((other) => button(fileName(other.photo), () => open(other), { class: "quiet file" }))));
  };
  return [
    h("p", { class: "muted", role: "status" }, count(total, "photo")),
    h("ul", { class: "grid piles" }, items.filter((one) => !one.duplicate_of).map(tile)), pager,
  ];
}
