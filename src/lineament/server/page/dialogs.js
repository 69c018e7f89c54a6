// Ask a question in a dialog.

import { exclusively, idle } from "./changes.js";
import { Refusal } from "./server.js";
import { state, update } from "./state.js";
import { button, h, problem, useLayoutEffect, useRef, useState } from "./ui.js";

let opened = 0;

/** `View` draws a `Dialog` or an `Ask`, and passes on the `close` that it is given.
 * @param {(props: any) => Content} View @param {object} [props] */
export function openDialog(View, props = {}) {
  const key = ++opened, close = () => update({ dialogs: state.dialogs.filter((one) => one.key !== key) });
  update({ dialogs: [...state.dialogs, { View, props: { ...props, close }, key }] });
}

export const Dialogs = () => state.dialogs.map(({ View, props, key }) => h(View, { ...props, key }));

/** @param {{title: string, close: () => void, kind?: string, isLocked?: boolean, children: Content}} props */
export function Dialog({ title, close, kind, isLocked, children }) {
  const ref = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const dialog = /** @type {HTMLDialogElement} */ (ref.current);
    dialog.showModal();
    return () => dialog.close(); // which gives the focus back
  }, []);
  const onkeydown = (event) => isLocked && event.key === "Escape" && event.preventDefault();
  return h("dialog", { ref, class: kind, "aria-label": title, onclose: close, onkeydown }, h("h2", {}, title), children);
}

/**
 * A form that stays open, with the cause, while `act` fails. `then` takes the result, unless `warn` does and says so.
 * A request cannot be called back, so Cancel is not offered while one is under way.
 * With `insisting`, the label of a button that overrules a warning, Enter does not submit it.
 * @param {{title: string, verb: string, act: () => Promise<any>, then: (result: any) => unknown, close: () => void,
 *   danger?: boolean, kind?: string, disabled?: boolean, warn?: (result: any) => boolean, insisting?: string | false, children: Content}} props
 */
export function Ask({ title, verb, act, then, close, danger = false, kind, disabled = false, warn, insisting, children }) {
  const [error, setError] = useState(/** @type {Error | null} */ (null)), [isSaving, setSaving] = useState(false);
  // What it was asked about has changed, so the same answer must not be sent again.
  const isOutdated = error instanceof Refusal && [404, 409].includes(error.status);

  async function onsubmit() {
    if (isSaving) return;
    setError(null);
    setSaving(true);
    await idle();
    await exclusively(act, (result) => {
      if (warn?.(result)) return setSaving(false);
      close();
      return then(result);
    }).catch((cause) => {
      setError(cause);
      setSaving(false);
    });
  }

  return h(Dialog, { title, close, kind, isLocked: isSaving },
    h("form", { onsubmit, "aria-busy": isSaving }, children, error && problem(error),
      h("div", { class: "row end" },
        button("Cancel", close, { disabled: isSaving, autofocus: danger }),
        insisting && button(insisting, onsubmit),
        h("button", { class: danger ? "danger" : "primary", disabled: disabled || isOutdated || Boolean(insisting), "aria-disabled": isSaving }, verb))));
}
