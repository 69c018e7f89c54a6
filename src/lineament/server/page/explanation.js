// Draw which parts of two faces made the score.

import { h } from "./ui.js";
import { figure } from "./words.js";

const SIDE = 100, GAP = 6;

function drawing(title, note, pictures, kind, marks) {
  const faces = pictures.map((href, side) => h("image", { href, x: side * (SIDE + GAP), width: SIDE, height: SIDE }));
  return h("figure", {},
    h("h3", {}, title),
    h("svg", { class: kind, viewBox: `0 0 ${2 * SIDE + GAP} ${SIDE}`, role: "img", "aria-label": title }, faces, marks),
    h("figcaption", {}, note));
}

/** @param {any} why @param {string[]} pictures @param {number} score @param {number} digits */
export function explanation(why, pictures, score, digits) {
  const cells = why.regions_a.length, cell = SIDE / cells, grids = [why.regions_a, why.regions_b];
  const centre = (side, [row, column]) => [side * (SIDE + GAP) + (column + 0.5) * cell, (row + 0.5) * cell];

  const links = why.pairs.map(({ a, b, contribution }) => {
    const [x1, y1] = centre(0, a), [x2, y2] = centre(1, b), width = (1.2 * contribution) / why.pairs[0].contribution;
    return [
      h("path", { d: `M${x1} ${y1}Q${(x1 + x2) / 2} ${(y1 + y2) / 2 - 13} ${x2} ${y2}`, "stroke-width": width }),
      h("circle", { cx: x1, cy: y1, r: width + 0.6 }),
      h("circle", { cx: x2, cy: y2, r: width + 0.6 }),
    ];
  });
  const total = why.pairs.reduce((sum, pair) => sum + pair.contribution, 0);

  // A floor, so that the faint noise between two strangers is not blown up to look like evidence.
  const fullest = Math.max(...grids.flat(2).map(Math.abs), 1.5 / cells ** 2);
  const tints = grids.map((grid, side) => grid.map((values, row) => values.map((value, column) => h("rect", {
    class: value > 0 ? "raised" : "lowered",
    x: side * (SIDE + GAP) + column * cell,
    y: row * cell,
    width: cell,
    height: cell,
    opacity: (0.75 * Math.abs(value)) / fullest,
  }))));

  // The last term of each sum takes the rounding, so that what is shown adds up.
  const round = (value) => Number(value.toFixed(digits));
  const sum = (parts, last) => {
    const terms = [...parts.map(([value, text]) => [round(value), text]), [round(score) - parts.reduce((all, [value]) => all + round(value), 0), last]];
    const signed = terms.map(([value, text], at) => `${at ? (round(value) < 0 ? " − " : " + ") : ""}${figure(at ? Math.abs(value) : value, digits)} ${text}`);
    return h("b", { class: "sum" }, `${signed.join("")} = ${figure(score, digits)}`);
  };
  const part = (sign) => why.regions_a.flat().filter((value) => sign * value > 0).reduce((all, value) => all + value, 0);

  return h("div", { class: "columns" },
    drawing("The strongest pairs of regions",
      [sum([[total, `from these ${why.pairs.length} pairs`]], "from all the rest"), " A thicker line adds more."], pictures, "links", links),
    drawing("What each region did to the score",
      [sum([[part(1), "blue"], [part(-1), "orange"]], "for any two faces"), " These sums are of the first face. A region also sees what lies around it."],
      pictures, "regions", tints));
}
