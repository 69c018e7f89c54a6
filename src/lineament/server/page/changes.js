// Make a change to the gallery, say so with a way back, and have the page drawn again.

import { button } from "./dom.js";
import { notify } from "./dialogs.js";
import { send } from "./server.js";

export const refresh = () => document.dispatchEvent(new Event("refresh"));

export function announce(text) {
  notify(text, { action: button("Undo", undo) });
  refresh();
}

/** `pending` resolves with the server's answer, or with null if it was cancelled. */
export async function change(pending, describe, say = announce) {
  try {
    const done = await pending;
    if (done) say(describe(done));
    return done;
  } catch (error) {
    notify(error.message, { failed: true });
    refresh();
    return null;
  }
}

export const changeForGood = (pending, describe) => change(pending, describe, (text) => {
  notify(text);
  refresh();
});

export const undo = () => changeForGood(send("POST", "api/corrections/undo"), ({ action }) => `Undid “${action}”.`);

export const undoButton = ({ undo: action }) =>
  button(action ? `Undo “${action}”` : "Undo", undo, { disabled: !action, id: "undo", "aria-keyshortcuts": "Control+Z" });
