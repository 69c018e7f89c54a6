// Make a change to the gallery. One is made at a time, and nothing else acts until the page shows its result.

import { reloadAll } from "./loading.js";
import { complain } from "./notice.js";
import { takePulse } from "./pulse.js";
import { Refusal, isPassing, send } from "./server.js";
import { state, update } from "./state.js";

const STILL_SAVING = "That was not taken, because the last change is still being saved. Try again.";
let latest = Promise.withResolvers();

/** Resolves when no change is under way. */
export const idle = async () => state.busy && latest.promise;

/** Resolves once the page shows the result, and rejects if `work` does. `then` takes the result before that.
 * @template Result @param {() => Promise<Result>} work @param {(result: Result) => unknown} then */
export async function exclusively(work, then) {
  if (state.busy) throw new Error(STILL_SAVING);
  update({ busy: true });
  latest = Promise.withResolvers();
  let mayHaveChanged = true;
  try {
    const result = await work(), revision = result?.["revision"];
    if (revision) update({ revision: Math.max(revision, state.revision) });
    else await takePulse();
    then(result);
  } catch (error) {
    mayHaveChanged = error instanceof Refusal && !isPassing(error);
    if (mayHaveChanged) await takePulse();
    throw error;
  } finally {
    if (mayHaveChanged) await reloadAll();
    update({ busy: false });
    latest.resolve(null);
  }
}

/** As `exclusively`, and a failure is told to the user.
 * @template Result @param {() => Promise<Result>} work @param {(result: Result) => unknown} then */
export const change = (work, then) => exclusively(work, then).catch(complain);

/** @param {string} path @param {object} body @param {number} revision @returns {Promise<Correction>} */
export const correct = (path, body, revision) => send("POST", path, body, revision);

// The second click of a double click may land on what the first one drew.
window.addEventListener("click", (event) => {
  if (event.detail < 2 || !(/** @type {Element} */ (event.target).closest("button:not(.repeats)"))) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, true);
