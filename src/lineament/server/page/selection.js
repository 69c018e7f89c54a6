// Grids whose items can be selected, many at once, with the actions that apply to them.
//
// A letter acts only with Alt, and a space or Enter that follows one is text too, so a name typed in the wrong place does nothing.

import { notify } from "./notice.js";
import { kept } from "./state.js";
import { button, checkbox, h, muted, useLayoutEffect, useRef } from "./ui.js";
import { count } from "./words.js";

/** Ticks outlast a redraw and a change of page. Each is kept with the revision at which its item was last seen. */
const ticksOf = () => kept("selection", { list: "", items: /** @type {Map<number, {item: any, revision: number, page: string}>} */ (new Map()) });

export const clearSelection = () => ticksOf()[1](undefined);

/** The box that an arrow leads to: the next in order, or the nearest in the row above or below.
 * @param {HTMLElement[]} boxes @param {number} at @param {string} key */
function neighbour(boxes, at, key) {
  if (key === "ArrowLeft" || key === "ArrowRight") return at + (key === "ArrowLeft" ? -1 : 1);
  const places = boxes.map((box) => box.getBoundingClientRect()), { x, y } = places[at], sign = key === "ArrowUp" ? -1 : 1;
  const distances = places.map((other) => (sign * (other.y - y) > 1 ? 1000 * Math.abs(other.y - y) + Math.abs(other.x - x) : Infinity));
  return Math.min(...distances) < Infinity ? distances.indexOf(Math.min(...distances)) : -1;
}

/**
 * @template Item
 * @param {{sections: Section<Item>[], revision: number, noun: string, kind: string, idOf: (item: Item) => number,
 *   labelOf: (item: Item) => string, tile: (item: Item, check: Content) => Content, actions: Action<Item>[]}} props
 */
export function Selectable({ sections, revision, noun, kind, idOf, labelOf, tile, actions }) {
  const [list, page = ""] = location.hash.split("?"), items = sections.flatMap((section) => section.items);
  const [held, keep] = ticksOf(), here = new Map(items.map((item) => [idOf(item), { item, revision, page }]));
  const ticks = new Map([...(held.list === list ? held.items : [])]
    .filter(([id, tick]) => here.has(id) || tick.page !== page).map(([id, tick]) => [id, here.get(id) ?? tick]));
  const root = useRef(/** @type {HTMLElement | null} */ (null)), last = useRef(-1), isText = useRef(false);
  const boxes = () => /** @type {HTMLElement[]} */ ([...root.current?.querySelectorAll(".grid input") ?? []]);

  // If the focused item has gone, the focus goes to the one in its place.
  useLayoutEffect(() => {
    if (last.current >= 0 && document.activeElement === document.body) boxes()[Math.min(last.current, items.length - 1)]?.focus({ preventScroll: true });
  }, [revision]);

  function select(from, to, checked) {
    for (const item of items.slice(Math.min(from, to), Math.max(from, to) + 1)) {
      if (checked) ticks.set(idOf(item), { item, revision, page });
      else ticks.delete(idOf(item));
    }
    keep({ list, items: ticks });
  }

  const targets = (/** @type {Action<Item>} */ { on = (some) => some }) => on([...ticks.values()].map((tick) => tick.item));
  const run = (/** @type {Action<Item>} */ action) => action.run(targets(action), Math.min(...[...ticks.values()].map((tick) => tick.revision)));

  function onkeydown(event) {
    const at = boxes().indexOf(event.target), isEnter = event.key === "Enter" && at >= 0;
    const action = actions.find(({ key }) => (isEnter ? key === "N" : event.altKey && event.code === `Key${key}`));
    if (event.ctrlKey || event.metaKey) return;
    const isLetter = /^\S$/u.test(event.key) && !event.altKey;
    isText.current = isLetter || (isText.current && [" ", "Enter", "Shift"].includes(event.key));
    if (isText.current) {
      if (event.key === "Enter") notify("A name cannot be typed here. Select with Space, and then press Enter.");
      isText.current = event.key !== "Enter";
    } else if (action) {
      if (!event.repeat && targets(action).length) run(action);
    } else if (event.key.startsWith("Arrow") && at >= 0 && !event.altKey) {
      const to = neighbour(boxes(), at, event.key);
      boxes()[to]?.focus();
      if (event.shiftKey && boxes()[to]) select(last.current = to, at, true);
    } else return;
    event.preventDefault();
  }

  const check = (/** @type {Item} */ item) => h("input", {
    type: "checkbox", id: `${noun}-${idOf(item)}`, "aria-label": labelOf(item), checked: ticks.has(idOf(item)),
    onclick: ({ shiftKey, target }) => {
      const at = items.indexOf(item);
      select(shiftKey && last.current >= 0 ? last.current : at, at, target.checked);
      last.current = at;
    },
  });
  const ticked = items.filter((item) => ticks.has(idOf(item))).length, elsewhere = ticks.size - ticked;
  return h("div", { ref: root, onkeydown, onpointerdown: () => (isText.current = false) },
    h("div", { class: "toolbar" },
      checkbox("Select all", ticked === items.length, (checked) => select(0, items.length - 1, checked), { indeterminate: ticked > 0 && ticked < items.length }),
      h("span", { class: "muted", role: "status" }, ticks.size ? `${count(ticks.size, noun)} selected${elsewhere ? `, ${elsewhere} on other pages` : ""}` : ""),
      ticks.size > 0 && button("Clear", clearSelection, { class: "quiet" }),
      h("div", { class: "row" }, actions.map((action) => button(action.label, () => run(action),
        { key: action.key, disabled: !targets(action).length, title: `Alt+${action.key}`, "aria-keyshortcuts": `Alt+${action.key}` })))),
    sections.map((section) => h("div", { key: section.key, class: section.kind }, section.head,
      section.items.length > 0 && h("ul", { class: `grid ${kind}` }, section.items.map((item) => h("li", { key: idOf(item) }, tile(item, check(item))))))),
    muted(h("span", { class: "keys" }, "Arrows move, Space selects, Shift selects a run, and Enter names. With Alt: ",
      actions.map(({ label, key }) => `${key} ${label.replace("…", "").toLowerCase()}`).join(", "), ". Ctrl+Z undoes.")));
}
