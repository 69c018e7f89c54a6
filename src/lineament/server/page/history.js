// Who did what, and when.

import { shown } from "./loading.js";
import { complain } from "./notice.js";
import { pager, usePage } from "./paging.js";
import { download } from "./server.js";
import { stored } from "./state.js";
import { turn } from "./undoing.js";
import { bound, button, empty, field, h, heading, isolated, sentence } from "./ui.js";
import { deed, moment } from "./words.js";

const STEPS_A_PAGE = 50;

export function History() {
  return [
    heading("History", null, button("Download as a table", () => download("history.csv", "api/history.csv").catch(complain))),
    h("div", { class: "card" }, field("Your name", h("input", { id: "user", maxlength: 100, ...bound(...stored(localStorage, "user", "")) }),
      "It is recorded with each change that you make to this gallery in this browser.")),
    shown(usePage("api/history", {}, STEPS_A_PAGE), (found) => (found.total
      ? [h("ol", { class: "card steps holds" }, found.items.map(line)), pager(found)]
      : empty("Nothing has been changed yet."))),
  ];
}

/** @param {Step} step */
function line(step) {
  const names = step.people.map(isolated).join(", ");
  const what = step.about
    ? `${step.action === "undo" ? "Undid" : "Redid"} step ${step.about}${names && `, about ${names}`}`
    : sentence(deed(step.action, step.faces, step.people, step.more_people));
  const kind = step.undone ? "redo" : "undo", label = sentence(kind);
  return h("li", { key: step.step, class: "row spread" },
    h("div", {}, step.undone ? [h("s", {}, what), " (undone)"] : what, h("br"),
      h("small", {}, `Step ${step.step} · `, step.when ? `${isolated(step.who ?? "")}, ${moment(step.when)}, from ${isolated(step.source ?? "")}` : "before times were kept")),
    !step.about && step.action !== "forget" && button(label, () => turn(kind, step.step), { id: `step-${step.step}`, "aria-label": `${label}: ${what}` }));
}
