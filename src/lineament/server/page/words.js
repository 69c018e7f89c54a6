// Numbers, times and records as people read them.

import { isolated } from "./dom.js";

/** @param {number} number @param {string} one */
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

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
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** @param {Sighting} face */
export const whereInFile = ({ page, start, end }) =>
  (page ? `page ${page}` : start != null && end != null ? `${clock(start)} to ${clock(end)}` : "");

/** @param {Sighting} face */
export const captionOf = (face) => face.person ?? (face.suggested ? `${face.suggested}?` : "No name");

/** @param {Sighting} face */
export const provenance = ({ who, when, source }) =>
  (who && when ? `Confirmed by ${isolated(who)} on ${moment(when)}, from ${isolated(source ?? "")}` : "Confirmed before the history began");

const DEEDS = {
  name: "named", accept: "accepted", reject: "refused a name for", enroll: "added", import: "imported names for",
  catalogue: "imported a catalogue for", suggest: "suggested names for", merge: "merged", split: "split off",
  "take out": "took out", "not a face": "set aside", "add a face": "added", rename: "renamed", describe: "described",
};

/** Such as "named 3 faces: Ada". @param {string} action @param {number} faces @param {string[]} people */
export function deed(action, faces, people, more = 0) {
  if (action === "forget") return "erased someone, or a face";
  const names = people.map(isolated).join(", ") + (more ? ` and ${more.toLocaleString("en")} more` : "");
  const what = [faces && count(faces, "face"), names].filter(Boolean).join(": ");
  return `${DEEDS[action] ?? action} ${what || "no face"}`;
}

/** A date for a reader, such as "about 1930 to 1950". @param {string} edtf */
export function dateInWords(edtf) {
  const [first, last] = edtf.replaceAll("~", "").split("/");
  const span = first === ".." ? `${last} or earlier` : last === ".." ? `${first} or later` : last ? `${first} to ${last}` : first;
  return edtf.includes("~") ? `about ${span}` : span;
}
