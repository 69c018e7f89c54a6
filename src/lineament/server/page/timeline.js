// A person's faces by date, with the gaps in their life and the faces that may fill them.

import { change, correct } from "./changes.js";
import { FaceGrid, confirmed, idsOf, refused } from "./faces.js";
import { useLoad } from "./loading.js";
import { pager } from "./paging.js";
import { get } from "./server.js";
import { button, empty, h, muted } from "./ui.js";
import { ageInWords, count, dateInWords, number, percent, whereInFile } from "./words.js";

const LEAST_CHANCE = 0.1;

/** @param {string} edtf */
const yearOf = (edtf) => Number(edtf.match(/\d{4}/)?.[0]);

/** @param {DatedFace[]} dated */
const facesOf = (dated) => dated.map((one) => one.face);

/** @param {Content} title @param {Content} [note] @param {...Content} more */
const head = (title, note, ...more) => h("div", { class: "era" }, h("h2", {}, title), note && h("small", {}, note), ...more);

/** The decades on this page, with the gaps between them. @param {Story} story @param {DatedFace[]} likely @returns {Section<Sighting>[]} */
function eras({ items, gaps, page, size, total }, likely) {
  const dated = items.flatMap((one) => (one.date ? [{ year: yearOf(one.date), one }] : []));
  const from = page ? dated[0]?.year ?? Infinity : 0, to = (page + 1) * size < total && items.at(-1)?.date ? dated.at(-1)?.year ?? 0 : Infinity;
  const here = gaps.filter(({ first }) => from <= first && first <= to);
  const runs = Map.groupBy(dated, ({ year }) => `${Math.floor(year / 10)}/${here.filter(({ first }) => first < year).length}`).values();
  const decades = [...runs].map((run) => {
    const [first, last] = [run[0].year, run[run.length - 1].year];
    return { year: first, key: `from ${first}`, kind: "years", head: head(first === last ? first : `${first} to ${last}`), items: run.map(({ one }) => one.face) };
  });
  const holes = here.map(({ first, last }) => {
    const inGap = likely.flatMap(({ face, date }) => (date && first <= yearOf(date) && yearOf(date) <= last ? [{ face, year: yearOf(date) }] : []));
    const fitting = inGap.sort((one, other) => one.year - other.year).map(({ face }) => face);
    const note = fitting.length ? `No confirmed face. ${fitting.length === 1 ? "This one" : "These"} may fill the gap.` : "No confirmed face";
    return { year: first, key: `gap ${first}`, kind: "years gap", head: head(`${first} to ${last}`, note), items: fitting };
  });
  return [...decades, ...holes].sort((one, other) => one.year - other.year);
}

/** @param {{story: Story, revision: number}} props */
export function Timeline({ story, revision }) {
  const { person: { person_id: id }, items, suggested, suggestions } = story;
  const loaded = useLoad((signal) => get(`page/people/${id}/likely`, {}, signal), id, { aside: true });
  const chanceOf = (/** @type {Sighting} */ face) => face.shortlist?.find((one) => one.person_id === id)?.probability ?? 0;
  const taken = new Set(idsOf(facesOf([...items, ...suggested])));
  /** @type {DatedFace[]} */
  const likely = (loaded.data ?? []).filter((/** @type {DatedFace} */ { face }) =>
    !taken.has(face.face_id) && !face.conflict && face.suggested_id !== id && chanceOf(face) >= LEAST_CHANCE);
  const sections = eras(story, [...suggested, ...likely]), inGaps = new Set(sections.flatMap((section) => section.items));
  const undated = facesOf(items.filter((one) => !one.date)), others = facesOf(likely).filter((one) => !inGaps.has(one));

  const all = (verb, action, then, more) => button(`${verb} ${suggested.length < suggestions ? `these ${suggested.length}` : "all"}`,
    () => change(() => correct(`api/corrections/${action}`, { ids: idsOf(facesOf(suggested)) }, revision), then), more);
  if (suggested.length) {
    const above = facesOf(suggested).filter((one) => !inGaps.has(one)), below = suggested.length - above.length;
    sections.unshift({
      key: "suggested", kind: "years offered", items: above,
      head: head("Suggested", `${count(suggestions, "face")} that nobody has confirmed${below ? `, with ${below} in the gaps below` : ""}`,
        h("div", { class: "row holds" }, all("Accept", "accept", confirmed, { class: "primary" }), all("Reject", "reject", refused))),
    });
  }
  if (undated.length) sections.push({ key: "undated", kind: "years", head: head("No date", "Open a photo to date it"), items: undated });
  if (others.length) sections.push({ key: "likely", kind: "years gap", head: head("Could be", `They are on the shortlists of ${number(others.length)} more`), items: others });

  const dates = new Map([...likely, ...suggested, ...items].map((one) => [one.face.face_id, one]));
  function caption(/** @type {Sighting} */ face) {
    const { date, age } = dates.get(face.face_id) ?? {};
    const chance = chanceOf(face) > 0 && `${percent(chanceOf(face))} likely`;
    return [date && dateInWords(date), age && `age ${ageInWords(age)}`, (date || chance) && whereInFile(face), chance].filter(Boolean).join("\n");
  }

  const open = (/** @type {Sighting[]} */ faces) => faces.filter((one) => !one.person);
  const answer = (side, then) => (faces, seen) =>
    change(() => correct("page/answer", { person_id: id, yes: [], no: [], [side]: idsOf(faces) }, seen), then);
  const more = [{ label: "Accept", key: "A", on: open, run: answer("yes", confirmed) }, { label: "Reject", key: "R", on: open, run: answer("no", refused) }];
  return [
    sections.length ? h(FaceGrid, { sections, revision: likely.length ? Math.min(revision, loaded.revision) : revision, more, caption }) : empty("No faces are left."),
    !loaded.data && !loaded.error && muted("Looking for more faces that could be theirs…"),
    pager(story),
  ];
}
