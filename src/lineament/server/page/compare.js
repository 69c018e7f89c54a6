// Whether some photos show one person, and why.

import { explanation } from "./explanation.js";
import { shown, useLoad } from "./loading.js";
import { complain } from "./notice.js";
import { Picker, oddOne, pickedFace, signature, usePhotos } from "./picker.js";
import { download, formOf, send } from "./server.js";
import { kept } from "./state.js";
import { button, field, h, heading, muted, select, useLayoutEffect, waiting } from "./ui.js";
import { apart, count, figure, meaning, number } from "./words.js";

const HEADLINES = { same: "Match", different: "No match", inconclusive: "Inconclusive" };
const RATES = Object.fromEntries([1e3, 1e4, 1e5, 1e6].map((pairs) => [1 / pairs, `1 in ${number(pairs)}`]));
const SIDES = ["First person", "Second person"];

export function Compare() {
  const sides = [usePhotos("first", true), usePhotos("second", true)], [a, b] = sides.map((side) => side.picked);
  const [fmr, setFmr] = kept("rate", "0.0001"), [insisted, insist] = kept("one person a side", "");
  const asked = [a, b].map(signature).join(" "), isReady = a.length > 0 && b.length > 0 && !sides.some((side) => side.isReading);
  const form = () => formOf({
    a: a.map((one) => one.file), b: b.map((one) => one.file), fmr, insist: insisted === asked,
    faces: JSON.stringify([a, b].map((side) => side.map((one) => one.number))),
  });
  const loaded = useLoad(async () => (isReady ? send("POST", "page/compare", form()) : null), [asked, isReady, fmr, insisted], { aside: true, fixed: true });
  useLayoutEffect(() => document.querySelector(".finding, .caution")?.scrollIntoView({ block: "nearest" }), [loaded.data]);

  /** Two photos that are dropped together on an empty page are the two sides. @param {number} at */
  const drop = (at) => (/** @type {File[]} */ files) => {
    const areTheSides = files.length === 2 && sides.every((side) => !side.photos.length);
    sides[at].take(areTheSides ? [files[0]] : files);
    if (areTheSides) sides[1 - at].take([files[1]]);
  };
  const warning = (/** @type {Required<Doubt>[]} */ doubts) => h("section", { class: "card caution" },
    h("h2", {}, "Is each side one person? Nothing has been compared yet."),
    doubts.map(({ side, index, other }) => oddOne(sides[side].picked[index], pickedFace(sides[side].picked[other]), sides[side].remove)),
    h("div", { class: "row end" }, button("Each side is one person: compare them", () => insist(asked))));
  return [
    heading("Compare", "Do these photos show one person? None of them is kept.", field("False matches allowed", select(RATES, fmr, setFmr))),
    h("div", { class: "columns" }, SIDES.map((label, at) => h(Picker, { label, side: sides[at], drop: drop(at) }))),
    h("div", { "aria-live": "polite" }, isReady && shown(loaded, (result) => result && (result.doubts ? warning(result.doubts) : verdict(result, form)), waiting("Comparing…"))),
  ];
}

/** @param {any} result @param {() => FormData} form */
function verdict(result, form) {
  const { digits, score, threshold } = apart(result.score, result.threshold);
  const tooPoor = result.verdict === "inconclusive" && result.reasons_a.length + result.reasons_b.length > 0;
  const pooled = result.photos_a + result.photos_b > 2 && ` Pooled from ${count(result.photos_a, "photo")} and ${count(result.photos_b, "photo")}.`;
  return h("section", { class: `card verdict ${result.verdict}` },
    h("div", { class: "finding" },
      h("div", { class: "row spread" }, h("h2", {}, tooPoor ? "Too poor to tell" : HEADLINES[result.verdict]),
        button("Download the report", () => download("report.html", "page/report", form()).catch(complain))),
      h("p", {}, h("b", {}, result.ratio_in_words))),
    h("p", {}, meaning(result.meaning).replace(result.ratio_in_words, "")),
    result.note && h("p", { class: "warning" }, `Note: ${result.note}.`),
    muted(`Score ${score}, threshold ${threshold}, quality ${figure(result.quality_a)} and ${figure(result.quality_b)}. A score is not a probability.`, pooled),
    result.explanation && explanation(result.explanation, result.pictures, result.score, digits));
}
