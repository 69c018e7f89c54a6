// Ask a question.

import { button, fill, h, problem } from "./dom.js";
import { currentPlace, returnTo } from "./place.js";
import { Refusal } from "./server.js";
import { exclusively, state } from "./state.js";

/** @param {string} title @param {Content} content @param {string} [kind] */
export function openDialog(title, content, kind) {
  const dialog = h("dialog", { class: kind, "aria-label": title, onclose: () => dialog.remove() }, h("h2", {}, title), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A form that stays open, with the cause, while `act` fails. `then` takes the result, before the page is drawn again.
 * A request cannot be called back, so Cancel is not offered while one is under way.
 * @template Result
 * @param {string} title @param {Content} content @param {string} verb @param {() => Promise<Result>} act
 * @param {(result: Result) => unknown} then @param {{danger?: boolean, kind?: string}} [options]
 */
export function ask(title, content, verb, act, then, { danger = false, kind } = {}) {
  const outcome = h("div"), place = currentPlace();
  const cancel = button("Cancel", () => dialog.close());

  async function onsubmit() {
    if (state.busy) return;
    form.ariaBusy = "true";
    cancel.disabled = true;
    await exclusively(act, (result) => {
      dialog.close();
      dialog.remove();
      returnTo(place);
      then(result);
    }).catch((error) => {
      fill(outcome, problem(error));
      // What it was asked about has changed, so the same answer must not be sent again.
      confirm.disabled = error instanceof Refusal && [404, 409].includes(error.status);
    });
    form.ariaBusy = "false";
    cancel.disabled = false;
  }

  const confirm = h("button", { class: danger ? "danger" : "primary" }, verb);
  const form = h("form", { onsubmit }, content, outcome, h("div", { class: "row end" }, cancel, confirm));
  const dialog = openDialog(title, form, kind);
  if (danger) cancel.focus();
  dialog.addEventListener("cancel", (event) => state.busy && event.preventDefault());
}
