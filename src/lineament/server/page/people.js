import { change, changeForGood, undoButton } from "./changes.js";
import { ask, askWho, nameInput } from "./dialogs.js";
import { button, count, field, h, heading, pager, showsLatest } from "./dom.js";
import { FACES_A_PAGE, confirmed, faceGrid } from "./faces.js";
import { descriptionField } from "./identify.js";
import { pageOf } from "./paging.js";
import { face, get, send } from "./server.js";
import { enrol, welcome } from "./welcome.js";

const PEOPLE_A_PAGE = 48, FITS = 24;
const looking = { name: "", words: "", page: 0 }; // kept here, because an address would put names in the browser's history

export async function peopleView(route, overview) {
  const id = route.parts[1];
  const person = id && await get(`api/people/${id}`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (person) return personView(route, person, overview);
  return overview.people || overview.faces ? listView(overview) : welcome(overview);
}

const card = (id, name, faceId, note) =>
  h("li", {}, h("a", { href: `#/people/${id}` }, face(faceId), h("span", {}, name)), h("small", {}, note));

async function listView(overview) {
  const results = h("div");
  const show = showsLatest(results);
  const name = h("input", { type: "search", id: "by-name", maxlength: 500, value: looking.name, oninput: () => look(name.value, "") });
  const words = h("input", { type: "search", id: "by-words", maxlength: 10000, value: looking.words });

  function look(part, description, page = 0) {
    Object.assign(looking, { name: (name.value = part), words: (words.value = description), page });
    return description.trim() ? show(byWords, "Searching…") : show(byName);
  }

  async function byName() {
    const { page } = looking;
    const { items, total } = await get("page/people", { name: looking.name, offset: page * PEOPLE_A_PAGE, limit: PEOPLE_A_PAGE });
    if (!items.length && page) return look(looking.name, "");
    const nobody = overview.people ? "Nobody has such a name." : "Nobody has a name yet. Name some faces in Review, or add a person.";
    const turn = (to) => look(looking.name, "", to).then(() => results.querySelector("a")?.focus());
    return [
      h("p", { class: total ? "muted" : "card empty", role: "status" }, total ? count(total, "person", "people") : nobody),
      h("ul", { class: "grid people" }, items.map(({ person, face_id }) => card(person.person_id, person.person, face_id, count(person.faces, "face")))),
      pager(page, PEOPLE_A_PAGE, total, turn),
    ];
  }

  async function byWords() {
    const found = await send("POST", "api/search", { description: looking.words, top: FITS });
    return [
      found.note && h("p", { class: "warning", role: "status" }, `Note: ${found.note}.`),
      found.candidates.length && h("p", { class: "muted", role: "status" }, `Best fits, to review, for: ${found.words_used.join(", ")}`),
      h("ul", { class: "grid people" }, found.candidates.map((one, rank) => card(one.person_id, one.person, one.face_id, `Fit no. ${rank + 1}`))),
    ];
  }

  await look(looking.name, looking.words, looking.page);
  return [
    h("div", { class: "row spread" }, h("div", {}, heading("People")),
      h("div", { class: "row" }, undoButton(overview), button("Add a person…", () => enrol(), { class: "primary", id: "enrol" }))),
    h("div", { class: "card columns" },
      field("Find by name", name, "Any part of it. Case and accents make no difference."),
      h("form", { class: "search", onsubmit: () => look("", words.value) }, descriptionField("Find by description", words), h("button", {}, "Search"))),
    results,
  ];
}

async function personView(route, person, overview) {
  const { items, total, pager: pages } = await pageOf(route, "page/faces", { person: person.person_id }, FACES_A_PAGE);
  const suggestions = total - person.faces;
  const acceptAll = () => change(send("POST", `api/groups/${items[0].group}/name`, { person_id: person.person_id }), confirmed);
  return [
    h("a", { href: "#/people" }, "All people"),
    h("div", { class: "row spread" },
      h("div", {}, heading(person.person, `${count(person.faces, "confirmed face")}${suggestions ? ` and ${suggestions.toLocaleString("en")} suggested` : ""}`)),
      h("div", { class: "row" },
        undoButton(overview),
        suggestions > 0 && button("Accept all", acceptAll, { class: "primary" }),
        button("Rename…", () => rename(person), { id: "rename" }),
        button("Add photos…", () => enrol(person), { id: "add-photos" }),
        button("Merge…", () => merge(person)),
        button("Forget…", () => forget(person, suggestions), { class: "danger" }))),
    person.description && h("p", { class: "card" }, person.description),
    items.length ? [faceGrid(items), pages] : h("p", { class: "card empty" }, "No faces are left."),
  ];
}

function rename(person) {
  const name = nameInput({ value: person.person, onfocus: () => name.select() });
  const save = () => send("PATCH", `api/people/${person.person_id}`, { name: name.value });
  change(ask("Rename", field("Name", name, "Renaming never merges two people."), "Rename", save), (now) => `Renamed to ${now.person}.`);
}

async function merge(person) {
  const about = `The faces of ${person.person} go to the person whom you choose, whose name stays.`;
  const save = (who) => send("POST", `api/people/${person.person_id}/merge`, who);
  const done = await change(askWho("Merge into someone else", "Merge", save, { about, except: person.person_id }), (now) => `Merged into ${now.person}.`);
  if (done) location.hash = `/people/${done.person_id}`;
}

function forget(person, suggestions) {
  const content = [
    h("p", {}, `This erases the name, the description and ${count(person.faces, "confirmed face")} from the gallery. It cannot be undone, and a rescan does not bring them back. The photos themselves are not touched.`),
    suggestions && h("p", { class: "warning" }, `${count(suggestions, "suggested face")} will stay, with no name. To erase those too, accept them first.`),
  ];
  const erase = async () => {
    const erased = await send("DELETE", `api/people/${person.person_id}`);
    looking.name = "";
    return erased;
  };
  changeForGood(ask(`Forget ${person.person}?`, content, "Forget for good", erase, { danger: true }),
    (erased) => `Erased the person and ${count(erased.faces_erased, "face")}.`);
}
