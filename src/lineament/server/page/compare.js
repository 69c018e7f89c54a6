import { field, h, heading, meaning, showsLatest } from "./dom.js";
import { explanation } from "./explanation.js";
import { photoPicker } from "./picker.js";
import { upload } from "./server.js";

const HEADLINES = { same: "Match", different: "No match", inconclusive: "Inconclusive" };

/** Returns the view, which keeps its photos. */
export function makeCompareView() {
  const outcome = h("div", { "aria-live": "polite" });
  const show = showsLatest(outcome);
  const pickers = ["First photo", "Second photo"].map((label) => photoPicker(label, compare));
  const rate = h("select", { onchange: compare }, [1e3, 1e4, 1e5, 1e6].map((pairs) =>
    h("option", { value: 1 / pairs, selected: pairs === 1e4 }, `1 in ${pairs.toLocaleString("en")}`)));

  function compare() {
    const [a, b] = pickers.map((picker) => picker.choice);
    if (!a || !b) return show(async () => null);
    show(async () => {
      const fields = { a: a.file, b: b.file, face_a: a.number, face_b: b.number, fmr: rate.value, explain: true };
      const result = await upload("api/verify", fields);
      const [score, threshold, ...qualities] =
        [result.score, result.threshold, result.quality_a, result.quality_b].map((figure) => figure.toFixed(2));
      const tooPoor = result.verdict === "inconclusive" && result.reasons_a.length + result.reasons_b.length > 0;
      return h("section", { class: `card verdict ${result.verdict}` },
        h("h2", {}, tooPoor ? "Too poor to tell" : HEADLINES[result.verdict]),
        meaning(result.meaning),
        h("p", { class: "muted" }, `Score ${score}, threshold ${threshold}, quality ${qualities.join(" and ")}. A score is not a probability.`),
        explanation(result.explanation, [a.face.picture, b.face.picture]));
    }, "Comparing…");
  }

  const content = [
    h("div", { class: "row spread" },
      h("div", {}, heading("Compare", "Do two photos show one person? Neither photo is kept.")),
      field("False matches allowed", rate)),
    h("div", { class: "columns" }, pickers.map((picker) => picker.element)),
    outcome,
  ];
  return () => content;
}
