// Say what a change did, with a way back to that very step.

import { change } from "./changes.js";
import { Ask, openDialog } from "./dialogs.js";
import { complain, notify } from "./notice.js";
import { Refusal, getPage, send } from "./server.js";
import { stored } from "./state.js";
import { button, h, isTyping, isolated } from "./ui.js";
import { deed } from "./words.js";

/** This tab's own steps. @param {Turn} kind */
const own = (kind) => stored(sessionStorage, kind, /** @type {number[]} */ ([]));

/** @param {Turn | null} kind What can be done to the step now. @param {number} step */
function record(kind, step) {
  for (const each of /** @type {Turn[]} */ (["undo", "redo"])) {
    const [steps, store] = own(each);
    store([...steps.filter((other) => other !== step), ...(each === kind ? [step] : [])]);
  }
}

/** @param {string} text @param {number | null} [step] */
export function announce(text, step) {
  if (step) record("undo", step);
  notify(text, { action: step ? button("Undo", () => turn("undo", step)) : null });
}

/** @param {Turn} kind @param {number} step */
const turned = (kind, step) => (/** @type {Correction} */ done) => {
  const other = kind === "undo" ? "redo" : "undo", what = deed(done.action, done.face_ids.length, done.person ? [done.person] : []);
  record(other, step);
  notify(`${kind === "undo" ? "Undid" : "Redid"}: ${what}.`, { action: button(other === "redo" ? "Redo" : "Undo", () => turn(other, step)) });
};

/** A step that is refused stays the next to try, unless it is gone or has been turned already. @param {Turn} kind @param {number} step */
export const turn = (kind, step) => change(() => send("POST", `api/history/${step}/${kind}`).catch((error) => {
  if (error instanceof Refusal && ["step_unchanged", "no_such_record"].includes(error.code ?? "")) record(null, step);
  throw error;
}), turned(kind, step));

/** This tab's latest step. If it has none, the gallery's latest is shown first, since it may be someone else's. */
async function undoLatest() {
  const step = own("undo")[0].at(-1);
  if (step) return turn("undo", step);
  /** @type {Page<Step> | void} */
  const found = await getPage("api/history", { limit: 200 }).catch(complain);
  const latest = found?.items.find((one) => !one.undone && !one.about && one.action !== "forget");
  if (!latest) return found && notify("There is nothing to undo.");
  return openDialog(Ask, {
    title: "Undo this step?", verb: "Undo", act: () => send("POST", `api/history/${latest.step}/undo`), then: turned("undo", latest.step),
    children: h("p", {}, `${isolated(latest.who ?? "Someone")} ${deed(latest.action, latest.faces, latest.people, latest.more_people)}.`),
  });
}

export const undoButton = () => button("Undo", undoLatest, { id: "undo", "aria-keyshortcuts": "Control+Z" });

document.addEventListener("keydown", (event) => {
  const isInEmptyName = /** @type {Element} */ (event.target).matches(".question input:placeholder-shown");
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z" || (isTyping(event) && !isInEmptyName)) return;
  event.preventDefault();
  const redo = own("redo")[0].at(-1);
  if (event.repeat) return;
  if (!event.shiftKey) undoLatest();
  else if (redo) turn("redo", redo);
});
