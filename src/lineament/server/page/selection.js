// A grid whose items can be selected, many at once, with the actions that apply to them.

import { button, h, muted } from "./dom.js";
import { state } from "./state.js";
import { count } from "./words.js";

/** Ticks outlast a redraw and a change of page. Each is kept with the revision at which its item was last seen. */
const ticked = { list: "", items: new Map() };

export const clearSelection = () => ticked.items.clear();

/**
 * @template Item
 * @param {Item[]} items
 * @param {{noun: string, kind: string, idOf: (item: Item) => number, labelOf: (item: Item) => string,
 *   tile: (item: Item, check: HTMLInputElement) => Content, actions: Action<Item>[]}} options
 */
export function selectableGrid(items, { noun, kind, idOf, labelOf, tile, actions }) {
  const [list, page = ""] = location.hash.split("?"), { revision } = state, shown = new Set(items.map(idOf));
  if (ticked.list !== list) Object.assign(ticked, { list, items: new Map() });
  for (const [id, tick] of ticked.items) if (tick.page === page && !shown.has(id)) ticked.items.delete(id);

  let last = 0;
  const selected = () => [...ticked.items.values()].map((tick) => tick.item);
  const targets = ({ on = (some) => some }) => on(selected());
  const tally = h("span", { class: "muted", role: "status" });
  const all = h("input", { type: "checkbox", id: "select-all", onchange: () => select(0, items.length - 1, all.checked) });
  const none = button("Clear", () => {
    clearSelection();
    show();
  }, { class: "quiet" });
  const buttons = actions.map((action) => button(action.label, () => {
    action.run(targets(action), Math.min(...[...ticked.items.values()].map((tick) => tick.revision)));
  }, { title: `Key: ${action.key.toUpperCase()}`, "aria-keyshortcuts": action.key }));

  function select(from, to, checked) {
    for (const item of items.slice(Math.min(from, to), Math.max(from, to) + 1)) {
      if (checked) ticked.items.set(idOf(item), { item, revision, page });
      else ticked.items.delete(idOf(item));
    }
    show();
  }

  function show() {
    items.forEach((item, index) => {
      checks[index].checked = ticked.items.has(idOf(item));
      if (checks[index].checked) ticked.items.set(idOf(item), { item, revision, page });
    });
    const here = checks.filter((check) => check.checked).length, { size } = ticked.items;
    all.checked = here === items.length;
    all.indeterminate = here > 0 && !all.checked;
    none.hidden = !size;
    tally.textContent = size ? `${count(size, noun)} selected${size > here ? `, ${size - here} on other pages` : ""}` : "";
    actions.forEach((action, index) => (buttons[index].disabled = !targets(action).length));
  }

  const checks = items.map((item, index) => h("input", {
    type: "checkbox",
    id: `${noun}-${idOf(item)}`,
    "aria-label": labelOf(item),
    onclick: (event) => {
      select(event.shiftKey ? last : index, index, event.target.checked);
      last = index;
    },
  }));
  const tiles = items.map((item, index) => h("li", {}, tile(item, checks[index])));

  function onkeydown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const at = tiles.findIndex((one) => one.contains(event.target));
    const across = tiles.filter((one) => one.offsetTop === tiles[0].offsetTop).length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
    const action = buttons[actions.findIndex(({ key }) => key === event.key.toLowerCase())];
    if (step && at >= 0) {
      checks[at + step]?.focus();
      if (event.shiftKey && checks[at + step]) select(at, at + step, true);
    } else if (action && !event.repeat) action.click();
    else return;
    event.preventDefault();
  }

  show();
  const keys = actions.map(({ label, key }) => `${key.toUpperCase()} ${label.replace("…", "").toLowerCase()}`).join(", ");
  return h("div", { onkeydown },
    h("div", { class: "toolbar" }, h("label", { class: "row" }, all, "Select all"), tally, none, h("div", { class: "row" }, buttons)),
    h("ul", { class: `grid ${kind}` }, tiles),
    muted(h("span", { class: "keys" }, `Arrows move, Space selects, and Shift selects a run. Then: ${keys}. Ctrl+Z undoes.`)));
}
