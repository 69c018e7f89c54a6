// One question at a time, starting with those that settle the most faces.

import { announce, change, correct } from "./changes.js";
import { button, empty, h, isolated, muted, sentence } from "./dom.js";
import { confirmed, idsOf, inPhotoButton, nameFaces, said, setAside } from "./faces.js";
import { face } from "./pictures.js";
import { send } from "./server.js";
import { pause, state } from "./state.js";
import { count, figure, fileName } from "./words.js";

/** @type {number[]} */
let skipped = JSON.parse(sessionStorage.getItem("skipped") ?? "[]");
const leftOut = new Set();
let onScreen = "";

/** @param {number[]} keys */
function skip(keys) {
  skipped = keys;
  sessionStorage.setItem("skipped", JSON.stringify(keys));
  return change(async () => null, () => {});
}

export async function queueView() {
  const { revision } = state;
  /** @type {Question | null} */
  const question = await send("POST", "page/question", { skipped });
  const shown = String(question && [question.key, ...idsOf(question.faces)]);
  if (shown !== onScreen && onScreen && !state.busy && document.querySelector(".question")) pause();
  onScreen = shown;
  if (question) return card(question, revision);
  return skipped.length
    ? empty(`Only the ${count(skipped.length, "question")} that you skipped ${skipped.length === 1 ? "is" : "are"} left. `, button("Ask again", () => skip([])))
    : empty("Every face has a name. ", h("a", { href: "#/collection" }, "Export the names"), ".");
}

/** @param {Question} question @param {number} revision */
function card(question, revision) {
  const { faces, person, person_id: id, nearest } = question;
  const ticked = () => faces.filter((one) => !leftOut.has(one.face_id)), unticked = () => faces.filter((one) => leftOut.has(one.face_id));
  const settled = (then) => (done) => {
    leftOut.clear();
    then(done);
  };
  const answer = (who, yes, no, then) => change(() => correct("page/answer", { person_id: who, yes: idsOf(yes), no: idsOf(no) }, revision), settled(then));
  const withTicked = (run) => () => (ticked().length ? run() : announce("Tick at least one face first."));
  const choice = (label, key, run, kind) => button([label, h("kbd", { "aria-hidden": "true" }, key.toUpperCase())], run,
    { "aria-keyshortcuts": key, "data-key": key, class: kind, id: `answer-${key}` });
  const name = withTicked(() => nameFaces(ticked(), revision, unticked()));
  const choices = person
    ? [
      choice("Yes", "y", withTicked(() => answer(id, ticked(), unticked(), confirmed)), "primary"),
      choice("No", "n", () => answer(id, [], faces, said((some) => `${some} will not be suggested as ${isolated(person)} again.`))),
      choice("Someone else…", "e", name),
    ]
    : [choice("Name…", "e", name, "primary"), choice("Not a face", "x", withTicked(() => setAside(ticked(), revision)))];

  const tile = (/** @type {Sighting} */ one) => h("li", {},
    h("label", { title: one.reason },
      h("input", {
        type: "checkbox", id: `face-${one.face_id}`, checked: !leftOut.has(one.face_id), "aria-label": `The face in ${fileName(one.photo)}`,
        onchange: ({ target }) => (target.checked ? leftOut.delete(one.face_id) : leftOut.add(one.face_id)),
      }),
      face(one.face_id), question.doubtful.includes(one.face_id) && h("span", { class: "badge unsure" }, "Less sure")),
    inPhotoButton(one));

  return h("section", { class: "card question", "aria-label": "Question" },
    h("div", { class: "toolbar" },
      h("h2", {}, person ? ["Is this ", h("bdi", {}, person), "?"] : "Who is this?"),
      h("div", { class: "row" }, choices, choice("Skip", "s", () => skip([...skipped, question.key])))),
    h("div", { class: "row why" },
      (person ? question.examples : nearest ? [nearest.face_id] : []).map((one) => face(one, `Confirmed as ${person ?? nearest?.person}`)),
      h("div", {}, reasons(question).map((text) => muted(text)))),
    h("ul", { class: "grid faces" }, faces.map(tile)),
    faces.length > 1 && muted(`This settles ${count(faces.length, "face")}. Untick any that is someone else.`));
}

/** @param {Question} question */
function reasons({ faces, person, examples, nearest }) {
  const listed = [...new Set(faces.map((one) => one.reason).filter((reason) => reason != null))]
    .sort((one, other) => Number(one.startsWith("it looks")) - Number(other.startsWith("it looks")));
  if (listed.length) return [`${sentence(listed[0])}.`, listed.length > 1 ? "Point at a face for its own reason." : ""];
  if (person) return [examples.length ? `They look like these confirmed faces of ${isolated(person)}.` : "They look like faces that the catalogue names."];
  return [
    faces.length > 1 ? "These faces look like one person, who has no name yet." : "This face is in no group.",
    nearest ? `The nearest named person is ${isolated(nearest.person)}, shown here, with a score of ${figure(nearest.score)}.` : "",
  ];
}

document.addEventListener("keydown", (event) => {
  const isTyping = /** @type {Element} */ (event.target).matches("input:not([type=checkbox]), select") || document.querySelector("dialog");
  const choice = /^[a-z]$/i.test(event.key) && document.querySelector(`.question [data-key="${event.key.toLowerCase()}"]`);
  if (!(choice instanceof HTMLElement) || isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  choice.click();
});
