// Import a family tree, and settle who its doubtful records are.

import { change } from "./changes.js";
import { Ask } from "./dialogs.js";
import { shown, useLoad } from "./loading.js";
import { likenesses, samplesOf } from "./merging.js";
import { formOf, held, send } from "./server.js";
import { kept, state } from "./state.js";
import { announce } from "./undoing.js";
import { button, field, h, muted, panel, useState } from "./ui.js";
import { about } from "./who.js";
import { count, lifeInWords, nameOf, number } from "./words.js";

const DOUBTS_AT_ONCE = 10, MOST_CANDIDATES = 50;

/** The file stays in this tab until its doubts are settled, since the server does not keep it. */
const imported = () => kept("tree", /** @type {{file: File, tree: Tree, links: Record<string, number>, erasure: number} | null} */ (null));

/** @param {File} file @param {Record<string, number>} [links] @returns {Promise<Tree>} */
const upload = (file, links) => send("POST", "api/tree", formOf({ file, links: links && JSON.stringify(links) }));

/** @param {Tree} tree */
const linked = ({ people }) => `Linked ${number(people.filter((one) => one.person_id).length)} of the tree's ${count(people.length, "person", "people")}.`;

/** @param {{close: () => void}} props */
export function ImportTree({ close }) {
  const [chosen, choose] = useState(/** @type {any} */ (null));
  async function act() {
    const file = await held(chosen);
    return { file, tree: await upload(file) };
  }
  function then({ file, tree }) {
    const doubts = tree.people.filter((one) => one.could_be.length).length;
    imported()[1]({ file, tree, links: {}, erasure: state.erasure });
    announce(`${linked(tree)}${doubts ? ` ${count(doubts, "link is", "links are")} doubtful: see below.` : ""}`, tree.step);
  }
  return h(Ask, { title: "Import a family tree", verb: "Import", act, then, close },
    field("File", h("input", { type: "file", required: true, onchange: ({ target }) => choose(target.files[0]) }), "GEDCOM, as any genealogy program exports it."));
}

export function TreeLinks() {
  const [last, setLast] = imported(), [most, setMost] = useState(DOUBTS_AT_ONCE);
  if (!last || last.erasure !== state.erasure) return null;
  const { file, tree: { people, problems }, links } = last, doubts = people.filter((one) => one.could_be.length);
  if (!doubts.length && !problems.length) return null;

  /** One person is one record at most. @param {string} record @param {number} id */
  const choose = (record, id) => setLast({
    ...last, links: Object.fromEntries([...Object.entries(links).filter(([other, theirs]) => other !== record && theirs !== id), ...(id ? [[record, id]] : [])]),
  });
  const save = () => change(() => upload(file, links), (tree) => announce(linked(tree), tree.step));
  return panel(`To settle in ${file.name}`,
    doubts.length > 0 && [
      muted("Each of these records could be someone here. Nothing is taken from one until you say who it is."),
      doubts.slice(0, most).map((one) => h(Doubt, { key: one.record, one, chosen: links[one.record] ?? 0, choose })),
      doubts.length > most && h("p", {}, button(`Show more of the ${number(doubts.length)}`, () => setMost(most + DOUBTS_AT_ONCE))),
    ],
    problems.length > 0 && h("details", {}, h("summary", {}, `${count(problems.length, "record")} not used in full`), h("ul", {}, problems.map((line) => h("li", {}, line)))),
    h("div", { class: "row end" }, button("Close", () => setLast(undefined)),
      doubts.length > 0 && button("Save the links", save, { class: "primary", disabled: !Object.keys(links).length })));
}

/** @param {{one: TreePerson, chosen: number, choose: (record: string, id: number) => void}} props */
function Doubt({ one, chosen, choose }) {
  const loaded = useLoad(() => likenesses(one.could_be.slice(0, MOST_CANDIDATES)), one.could_be);
  const option = (id, ...label) => h("label", { key: id },
    h("input", { type: "radio", name: `record-${one.record}`, checked: id === chosen, onchange: () => choose(one.record, id) }), ...label);
  return h("fieldset", { class: "doubt" },
    h("legend", {}, h("bdi", {}, one.person), h("small", {}, ` ${lifeInWords(one) || "no dates"}`)),
    shown(loaded, (found) => found.map((other) =>
      option(other.person_id, samplesOf(other), h("span", {}, h("bdi", {}, nameOf(other)), h("small", {}, about(other)))))),
    option(0, "None of them"));
}
