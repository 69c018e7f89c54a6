// Who did what, and when.

import { turn } from "./changes.js";
import { button, empty, field, h, heading, isolated, sentence } from "./dom.js";
import { complain } from "./notice.js";
import { pageOf } from "./paging.js";
import { download } from "./server.js";
import { deed, moment } from "./words.js";

const STEPS_A_PAGE = 50;
const user = h("input", {
  id: "user", maxlength: 100, autocomplete: "name", value: localStorage.getItem("user"), oninput: () => localStorage.setItem("user", user.value.trim()),
});
const signature = h("div", { class: "card" }, field("Your name", user, "It is recorded with each change that you make in this browser."));

/** @param {Route} route */
export async function historyView(route) {
  const { items, pager } = await pageOf(route, "api/history", {}, STEPS_A_PAGE);
  return [
    heading("History", null, button("Download as a table", () => download("history.csv", "api/history.csv").catch(complain))),
    signature,
    items.length ? [h("ol", { class: "card steps" }, items.map(line)), pager] : empty("Nothing has been changed yet."),
  ];
}

/** @param {Step} step */
function line(step) {
  const names = step.people.map(isolated).join(", ");
  const what = step.about ? `${step.action === "undo" ? "Undid" : "Redid"} a step${names && ` about ${names}`}` : sentence(deed(step.action, step.faces, step.people, step.more_people));
  const kind = step.undone ? "redo" : "undo", label = step.undone ? "Redo" : "Undo";
  return h("li", { class: "row spread" },
    h("div", {}, step.undone ? [h("s", {}, what), " (undone)"] : what, h("br"),
      h("small", {}, step.when ? `${isolated(step.who ?? "")}, ${moment(step.when)}, from ${isolated(step.source ?? "")}` : "Before times were kept")),
    !step.about && step.action !== "forget" && button(label, () => turn(kind, step.step), { id: `step-${step.step}`, "aria-label": `${label}: ${what}` }));
}
