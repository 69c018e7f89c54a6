// A grid whose items can be selected, many at once, with the actions that apply to them.

import { button, count, h } from "./dom.js";

/** Each action has a `label`, a `key`, `run(selected)` and perhaps `applies(selected)`. */
export function selectableGrid(items, { noun, kind, labelOf, tile, actions }) {
  let last = 0;
  const selected = () => items.filter((_, index) => checks[index].checked);
  const tally = h("span", { class: "muted" });
  const all = h("input", { type: "checkbox", onchange: () => select(checks, all.checked) });
  const buttons = actions.map(({ label, key, run }) =>
    button(label, () => run(selected()), { title: `Key: ${key.toUpperCase()}`, "aria-keyshortcuts": key }));

  function select(some, checked) {
    for (const check of some) check.checked = checked;
    const chosen = selected();
    all.checked = chosen.length === items.length;
    all.indeterminate = chosen.length > 0 && !all.checked;
    tally.textContent = chosen.length ? `${count(chosen.length, noun)} selected` : "";
    actions.forEach(({ applies = () => true }, index) => (buttons[index].disabled = !chosen.length || !applies(chosen)));
  }

  const checks = items.map((item, index) => h("input", {
    type: "checkbox",
    "aria-label": labelOf(item),
    onclick: (event) => {
      const from = event.shiftKey ? last : index;
      last = index;
      select(checks.slice(Math.min(from, index), Math.max(from, index) + 1), event.target.checked);
    },
  }));
  const tiles = items.map((item, index) => h("li", {}, tile(item, checks[index])));

  function onkeydown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const at = tiles.findIndex((one) => one.contains(event.target));
    const across = tiles.filter((one) => one.offsetTop === tiles[0].offsetTop).length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
    const action = buttons[actions.findIndex(({ key }) => key === event.key.toLowerCase())];
    if (step && at >= 0) checks[at + step]?.focus();
    else if (action) action.click();
    else return;
    event.preventDefault();
  }

  select([], false);
  const keys = actions.map(({ label, key }) => `${key.toUpperCase()} ${label.replace("…", "").toLowerCase()}`).join(", ");
  return h("div", { onkeydown },
    h("div", { class: "toolbar" }, h("label", { class: "row" }, all, "Select all"), tally, h("div", { class: "row" }, buttons)),
    h("ul", { class: `grid ${kind}` }, tiles),
    h("p", { class: "muted keys" }, `Arrows move, Space selects, and Shift selects a run. Then: ${keys}. Ctrl+Z undoes.`));
}
