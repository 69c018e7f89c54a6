// Make a change to the gallery, and say so with a way back to that very step.

import { ask } from "./dialogs.js";
import { button, h, isolated } from "./dom.js";
import { complain, notify } from "./notice.js";
import { getPage, send } from "./server.js";
import { exclusively, state } from "./state.js";
import { deed } from "./words.js";

/** @type {Record<"undo" | "redo", number[]>} This tab's own steps. */
const own = JSON.parse(sessionStorage.getItem("steps") ?? '{"undo": [], "redo": []}');

function record(kind, step) {
  for (const each of ["undo", "redo"]) own[each] = own[each].filter((other) => other !== step);
  if (kind) own[kind].push(step);
  sessionStorage.setItem("steps", JSON.stringify(own));
}

/** @param {string} text @param {number | null} [step] */
export function announce(text, step) {
  if (step) record("undo", step);
  notify(text, { action: step && button("Undo", () => turn("undo", step)) });
}

/** @template Result @param {() => Promise<Result>} work @param {(result: Result) => unknown} then */
export async function change(work, then) {
  if (!state.busy) await exclusively(work, then).catch(complain);
}

/** @param {string} path @param {object} body @param {number} revision @returns {Promise<Correction>} */
export const correct = (path, body, revision) => send("POST", path, body, revision);

/** @param {"undo" | "redo"} kind @param {number} step */
const turned = (kind, step) => (/** @type {Correction} */ done) => {
  const other = kind === "undo" ? "redo" : "undo", what = deed(done.action, done.face_ids.length, done.person ? [done.person] : []);
  record(other, step);
  notify(`${kind === "undo" ? "Undid" : "Redid"}: ${what}.`, { action: button(other === "redo" ? "Redo" : "Undo", () => turn(other, step)) });
};

/** @param {"undo" | "redo"} kind @param {number} step */
export const turn = (kind, step) => change(() => {
  record(null, step);
  return send("POST", `api/history/${step}/${kind}`);
}, turned(kind, step));

/** This tab's latest step. If it has none, the gallery's latest is shown first, since it may be someone else's. */
export async function undoLatest() {
  if (own.undo.length) return turn("undo", own.undo[own.undo.length - 1]);
  /** @type {Page<Step> | void} */
  const found = await getPage("api/history", { limit: 200 }).catch(complain);
  const latest = found?.items.find((step) => !step.undone && !step.about && step.action !== "forget");
  if (!latest) return found && notify("There is nothing to undo.");
  const what = `${isolated(latest.who ?? "Someone")} ${deed(latest.action, latest.faces, latest.people, latest.more_people)}.`;
  return ask("Undo this step?", h("p", {}, what), "Undo", () => send("POST", `api/history/${latest.step}/undo`), turned("undo", latest.step));
}

export const redoLatest = () => own.redo.length && turn("redo", own.redo[own.redo.length - 1]);

/** @param {Overview} overview */
export const undoButton = ({ undo_step: step }) =>
  button("Undo", undoLatest, { disabled: !step, id: "undo", "aria-keyshortcuts": "Control+Z" });
