// Numbers, times and records as people read them.

import { state } from "./state.js";
import { isolated } from "./ui.js";

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/** @param {number} value @param {string} one */
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

/** A name, with the person's number if someone else has it too. @param {{person: string | null, person_id: number | null}} one */
export const nameOf = ({ person, person_id: id }) => (person && state.namesakes.includes(person) ? `${person} (no. ${id})` : person ?? "");

/** A probability, which is never rounded to a certainty. @param {number} value */
export const percent = (value) => (value < 0.01 ? "under 1%" : value >= 0.99 ? "over 99%" : `${Math.round(100 * value)}%`);

/** @param {Age} age */
export const ageInWords = ([least, most]) => (least === most ? `${least}` : `${least} ${most - least === 1 ? "or" : "to"} ${most}`);

/** @param {{born?: string | null, died?: string | null}} life */
export const lifeInWords = ({ born, died }) =>
  [born && `born ${dateInWords(born)}`, died && `died ${dateInWords(died)}`].filter(Boolean).join(", ");

/** @param {string | null | undefined} path */
export const fileName = (path) => path?.split(/[\\/]/).pop() ?? "Uploaded photo";

/** @param {number} value */
export const figure = (value, digits = 2) => value.toFixed(digits).replace(/^-(?=[0.]+$)/, "").replace("-", "−");

/** With as many digits as tell them apart. @param {number} score @param {number} threshold */
export function apart(score, threshold) {
  const digits = [2, 3, 4].find((each) => score.toFixed(each) !== threshold.toFixed(each)) ?? 5;
  return { digits, score: figure(score, digits), threshold: figure(threshold, digits) };
}

/** The sentence under a verdict, without the verdict again. @param {string} text */
export const meaning = (text) => text.replace(/^[\w ]+: (.)/, (_, first) => first.toUpperCase());

/** @param {string} iso */
export const moment = (iso) => new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** @param {number} seconds */
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** @param {Within} face */
export const whereInFile = ({ page, start, end }) =>
  (page ? `page ${page}` : start != null && end != null ? `${clock(start)} to ${clock(end)}` : "");

/** What two faces share if they are drawn on one picture. @param {Within} face */
export const pictureOf = ({ page, moment }) => `${page ?? ""}/${moment ?? ""}`;

/** @param {Sighting} face */
export const captionOf = (face) =>
  nameOf(face) || (face.suggested ? `${nameOf({ person: face.suggested, person_id: face.suggested_id })}?` : "No name");

/** @param {Sighting} face */
export const provenance = ({ who, when, source }) =>
  (who && when ? `Confirmed by ${isolated(who)} on ${moment(when)}, from ${isolated(source ?? "")}` : "Confirmed before the history began");

const DEEDS = {
  name: "named", accept: "accepted", reject: "refused a name for", enroll: "added", import: "imported names for",
  catalogue: "imported a catalogue for", suggest: "suggested names for", merge: "merged", split: "split off",
  "take out": "took out", "not a face": "set aside", "add a face": "added", rename: "renamed", describe: "described", update: "updated",
  life: "changed the life of", annotate: "changed the details of a photo", tree: "imported a tree for", "nobody known": "knew nobody among",
  answers: "imported answers for",
};

/** Such as "named 3 faces: Ada". @param {string} action @param {number} faces @param {string[]} people */
export function deed(action, faces, people, more = 0) {
  if (action === "forget") return "erased someone, or a face";
  const names = people.map(isolated).join(", ") + (more ? ` and ${number(more)} more` : "");
  const what = [faces && count(faces, "face"), names].filter(Boolean).join(": ");
  return `${DEEDS[action] ?? action} ${what}`.trim().replace(/ (for|of)$/, "");
}

/** A date for a reader, such as "about 1930 to 1950". @param {string} edtf */
export function dateInWords(edtf) {
  const [first, last] = edtf.replaceAll("~", "").split("/");
  const span = first === ".." ? `${last} or earlier` : last === ".." ? `${first} or later` : last ? `${first} to ${last}` : first;
  return edtf.includes("~") ? `about ${span}` : span;
}
