// Two people side by side, who may be one.

import { change, correct } from "./changes.js";
import { Ask, openDialog } from "./dialogs.js";
import { AskWho } from "./faces.js";
import { shown, useLoad } from "./loading.js";
import { face } from "./pictures.js";
import { stay } from "./place.js";
import { get } from "./server.js";
import { state, stored } from "./state.js";
import { announce } from "./undoing.js";
import { button, empty, h, isolated, link, muted, waiting } from "./ui.js";
import { about } from "./who.js";
import { count, nameOf } from "./words.js";

const PAIRS_SHOWN = 10;

/** Those of these people who are still there, each with a few faces. @param {number[]} ids @returns {Promise<Likeness[]>} */
export const likenesses = async (ids) => (ids.length ? get("page/likenesses", { person_id: [...new Set(ids)] }) : []);

/** @param {Likeness} one */
export const samplesOf = (one) => h("span", { class: "strip" }, one.samples.length ? one.samples.map((id) => face(id)) : face(null));

/** @param {Likeness} one @param {Content} [action] */
const side = (one, action) => h("figure", { key: one.person_id }, samplesOf(one),
  h("figcaption", {}, link(`people/${one.person_id}`, h("bdi", {}, nameOf(one))), h("br"), about(one)), action);

/** @param {Person} gone @param {Person} staying @param {number} revision */
const merge = (gone, staying, revision) => correct(`api/people/${gone.person_id}/merge`, { person_id: staying.person_id }, revision);

/** @param {Correction} done */
const merged = (done) => announce(`Merged into ${isolated(done.person ?? "")}.`, done.step);

/** @param {Person} person */
export const chooseMerge = (person) => openDialog(AskWho, {
  title: "Merge into someone else", verb: "Next", onlyKnown: true, except: person.person_id,
  lead: h("p", {}, `The faces of ${isolated(nameOf(person))} go to the person whom you choose, whose name stays.`),
  act: async (who) => ({ revision: state.revision, both: await likenesses([person.person_id, who.person_id]) }),
  then: ({ revision, both: [gone, staying] }) => staying && openDialog(Ask, {
    title: "Are they one person?", verb: "Merge", kind: "roomy", act: () => merge(gone, staying, revision),
    children: [h("div", { class: "sides" }, side(gone), side(staying)), h("p", {}, `The name ${isolated(staying.person)} stays.`)],
    then(done) {
      stay(`people/${done.person_id}`);
      merged(done);
    },
  }),
});

export function Duplicates() {
  // It compares everyone with everyone, so it is not repeated for each change. A pair goes once either person has.
  const loaded = useLoad((signal) => get("api/duplicates", {}, signal), null, { aside: true, steady: true });
  return shown(loaded, (/** @type {{person_ids: number[]}[]} */ sets) =>
    h(Pairs, { pairs: sets.flatMap(({ person_ids: ids }) => ids.flatMap((one, at) => ids.slice(at + 1, at + 3).map((other) => [one, other]))) }),
  waiting("Comparing everyone with everyone…"));
}

/** @param {{pairs: number[][]}} props */
function Pairs({ pairs }) {
  const [apart, setApart] = stored(localStorage, "apart", /** @type {string[]} */ ([]));
  const open = pairs.filter((pair) => !apart.includes(pair.join()));
  const loaded = useLoad(() => firstPairs(open), apart, { keep: true }), { revision } = loaded;
  const again = open.length < pairs.length && button(`Show the ${count(pairs.length - open.length, "pair")} that you put aside`, () => setApart([]), { class: "quiet" });
  const keep = (gone, staying) => button("Merge under this name", () => change(() => merge(gone, staying, revision), merged),
    { "aria-label": `Merge under this name: ${nameOf(staying)}` });
  const row = (/** @type {Likeness[]} */ [one, other]) => h("li", { key: `${one.person_id},${other.person_id}`, class: "card" },
    h("div", { class: "sides" }, side(one, keep(other, one)), side(other, keep(one, other))),
    h("div", { class: "row end" }, button("They are two people", () => setApart([...apart, `${one.person_id},${other.person_id}`]))));
  return shown(loaded, (found) => [
    found.length
      ? [muted("Their faces match, so they may be one person. So may the faces of twins and close relatives."), h("ul", { class: "pairs holds" }, found.map(row))]
      : empty("No two people look like one."),
    again,
  ]);
}

/** The first few pairs of which both people are still there. @param {number[][]} pairs */
async function firstPairs(pairs) {
  /** @type {Likeness[][]} */
  const found = [];
  for (let at = 0; at < pairs.length && found.length < PAIRS_SHOWN; at += PAIRS_SHOWN) {
    const some = pairs.slice(at, at + PAIRS_SHOWN), people = await likenesses(some.flat());
    found.push(...some.map((pair) => pair.flatMap((id) => people.filter((one) => one.person_id === id))).filter((pair) => pair.length === 2));
  }
  return found;
}
