import { button, field, h, heading, muted, showsLatest } from "./dom.js";
import { explanation } from "./explanation.js";
import { complain } from "./notice.js";
import { photoPicker } from "./picker.js";
import { download, formOf, send } from "./server.js";
import { apart, count, figure, meaning } from "./words.js";

const HEADLINES = { same: "Match", different: "No match", inconclusive: "Inconclusive" };

/** Returns the view, which keeps its photos. */
export function makeCompareView() {
  const outcome = h("div", { "aria-live": "polite" });
  const show = showsLatest(outcome);
  /** Two photos that are dropped together on an empty page are the two sides. */
  const share = (side) => (/** @type {File[]} */ files) => {
    if (files.length !== 2 || !pickers.every((picker) => picker.isEmpty())) return files;
    pickers[1 - side].take([files[1]]);
    return [files[0]];
  };
  /** @type {ReturnType<typeof photoPicker>[]} */
  const pickers = ["First person", "Second person"].map((label, side) => photoPicker(label, compare, { several: true, share: share(side) }));
  const rate = h("select", { onchange: compare }, [1e3, 1e4, 1e5, 1e6].map((pairs) =>
    h("option", { value: 1 / pairs, selected: pairs === 1e4 }, `1 in ${pairs.toLocaleString("en")}`)));

  async function compare() {
    const [a, b] = pickers.map((picker) => picker.choices());
    if (!a.length || !b.length) return show(async () => null);
    const faces = JSON.stringify([a, b].map((side) => side.map((one) => one.number)));
    const form = formOf({ a: a.map((one) => one.file), b: b.map((one) => one.file), faces, fmr: rate.value });
    await show(async () => verdict(await send("POST", "page/compare", form), form), "Comparing…");
    return outcome.querySelector(".finding")?.scrollIntoView({ block: "nearest" });
  }

  const content = [
    heading("Compare", "Do these photos show one person? None of them is kept.", field("False matches allowed", rate)),
    h("div", { class: "columns" }, pickers.map((picker) => picker.element)),
    outcome,
  ];
  return () => content;
}

/** @param {any} result @param {FormData} form */
function verdict(result, form) {
  const { digits, score, threshold } = apart(result.score, result.threshold);
  const tooPoor = result.verdict === "inconclusive" && result.reasons_a.length + result.reasons_b.length > 0;
  const pooled = result.photos_a + result.photos_b > 2 && ` Pooled from ${count(result.photos_a, "photo")} and ${count(result.photos_b, "photo")}.`;
  return h("section", { class: `card verdict ${result.verdict}` },
    h("div", { class: "finding" },
      h("div", { class: "row spread" }, h("h2", {}, tooPoor ? "Too poor to tell" : HEADLINES[result.verdict]),
        button("Download the report", () => download("report.html", "page/report", form).catch(complain))),
      h("p", {}, h("b", {}, result.ratio_in_words))),
    h("p", {}, meaning(result.meaning).replace(result.ratio_in_words, "")),
    result.note && h("p", { class: "warning" }, `Note: ${result.note}.`),
    muted(`Score ${score}, threshold ${threshold}, quality ${figure(result.quality_a)} and ${figure(result.quality_b)}. A score is not a probability.`, pooled),
    result.explanation && explanation(result.explanation, result.pictures, result.score, digits));
}
