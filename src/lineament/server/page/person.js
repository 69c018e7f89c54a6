// One person's life, and all that can be done to them.

import { change, correct } from "./changes.js";
import { Ask, openDialog } from "./dialogs.js";
import { DraftForm } from "./drafts.js";
import { Enrol } from "./enrol.js";
import { AskWho, FACES_A_PAGE } from "./faces.js";
import { Forget } from "./forgetting.js";
import { shown } from "./loading.js";
import { chooseMerge } from "./merging.js";
import { complain } from "./notice.js";
import { usePage } from "./paging.js";
import { face } from "./pictures.js";
import { go } from "./place.js";
import { address, download, isGone } from "./server.js";
import { MakeLife } from "./sharing.js";
import { Timeline } from "./timeline.js";
import { announce, undoButton } from "./undoing.js";
import { bound, button, field, h, heading, isolated, link, muted, panel, sentence, useState } from "./ui.js";
import { count, lifeInWords, nameOf, number } from "./words.js";

const RELATIONS = ["parent", "spouse", "sibling", "child"];

/** @param {{id: number, otherwise: Content}} props */
export function PersonView({ id, otherwise }) {
  const loaded = usePage(`page/people/${id}/story`, {}, FACES_A_PAGE), { revision, error } = loaded;
  if (isGone(error)) return otherwise;
  return shown(loaded, (/** @type {any} */ story) => [
    link("people", "All people", { class: "back" }),
    profile(story, revision),
    h("div", { class: "bench" },
      h("div", {}, h(Timeline, { story, revision })),
      h("div", {}, life(story.person, revision), relatives(story, revision), companions(story), description(story.person, revision))),
  ]);
}

/** @param {Story} story @param {number} revision */
function profile({ person, suggestions }, revision) {
  const faces = `${count(person.faces, "confirmed face")}${suggestions ? ` and ${number(suggestions)} suggested` : ""}`;
  return [
    h("div", { class: "profile" }, face(person.face_id), heading(nameOf(person), sentence([lifeInWords(person), faces].filter(Boolean).join(" · ")))),
    h("div", { class: "row tools" },
      button("See photos", () => go("photos", { person_id: [person.person_id] })),
      button("Download photos", () => download("photos.zip", address("api/photos.zip", { person_id: person.person_id })).catch(complain)),
      button("Print their life…", () => openDialog(MakeLife, { id: person.person_id }), { disabled: !person.faces }),
      button("Add photos…", () => openDialog(Enrol, { person })),
      button("Rename…", () => openDialog(Rename, { person, revision })),
      button("Merge…", () => chooseMerge(person)),
      button("Forget…", () => openDialog(Forget, { person, revision }), { class: "danger" }),
      undoButton()),
  ];
}

/** @param {{person: Person, revision: number, close: () => void}} props */
function Rename({ person, revision, close }) {
  const [name, setName] = useState(person.person);
  return h(Ask, {
    title: "Rename", verb: "Rename", close, act: () => correct(`api/people/${person.person_id}/rename`, { name }, revision),
    then: (done) => announce(`Renamed to ${isolated(done.person)}.`, done.step),
  }, field("Name", h("input", { required: true, maxlength: 500, onfocus: ({ target }) => target.select(), ...bound(name, setName) }), "Renaming never merges two people."));
}

/** @param {Person} person @param {number} revision */
const life = (person, revision) => panel("Life", h(DraftForm, {
  id: `person/${person.person_id}/life`, done: "Saved their life.",
  saved: { born: person.born ?? "", died: person.died ?? "", names: (person.other_names ?? []).join("\n") },
  fields: [
    { name: "born", label: "Born", maxlength: 100, hint: "Such as 1923, 17 May 1923 or about 1923" },
    { name: "died", label: "Died", maxlength: 100 },
    { name: "names", label: "Other names", rows: 2, hint: "One a line: a birth name, a nickname" },
  ],
  save: ({ names, ...dates }) =>
    correct(`api/people/${person.person_id}/life`, { ...dates, other_names: names?.split("\n").filter((name) => name.trim()) }, revision),
}));

/** @param {Person} person @param {number} revision */
const description = (person, revision) => panel("In words", h(DraftForm, {
  id: `person/${person.person_id}/description`, done: "Saved the description.", saved: { description: person.description ?? "" },
  fields: [{ name: "description", label: "Description", rows: 2, maxlength: 10000, hint: "A search by description finds these words." }],
  save: (edits) => correct(`api/people/${person.person_id}/describe`, edits, revision),
}));

/** @param {Pictured} one @param {Content} note @param {Content} [action] */
const line = (one, note, action) => h("li", { key: one.person_id }, face(one.face_id),
  h("span", {}, link(`people/${one.person_id}`, h("bdi", {}, nameOf(one))), h("small", {}, note)), action);

/** @param {Story} story @param {number} revision */
function relatives({ person, relatives: known }, revision) {
  const relate = (id, relation) => correct(`api/people/${person.person_id}/life`, { relatives: [{ person_id: id, relation }] }, revision);
  const saved = (/** @type {Correction} */ done) => announce("Saved their relatives.", done.step);
  const add = (relation) => button(relation, () => openDialog(AskWho, {
    title: `A ${relation} of ${isolated(nameOf(person))}`, verb: "Add", onlyKnown: true, except: person.person_id,
    act: (who) => relate(who.person_id, relation), then: saved,
  }), { class: "quiet", "aria-label": `Add a ${relation}` });
  const remove = (one) => button("×", () => change(() => relate(one.person_id, null), saved), { class: "quiet", "aria-label": `Remove the relative ${nameOf(one)}` });
  return panel("Relatives",
    known.length > 0 && h("ul", { class: "folk holds" }, known.map((one) => line(one, sentence(one.relation), remove(one)))),
    h("div", { class: "row muted" }, "Add a", RELATIONS.map(add)));
}

/** @param {Story} story */
const companions = ({ person, companions: others }) => panel("Appears with", others.length
  ? h("ul", { class: "folk" }, others.map((one) => line(one, button(`${count(one.pictures, "picture")} together`,
    () => go("photos", { person_id: [person.person_id, one.person_id] }), { class: "quiet" }))))
  : muted("Nobody who has a name yet."));
