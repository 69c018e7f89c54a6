// Say what happened.

import { state, update } from "./state.js";
import { button, h, sentence } from "./ui.js";

const SECONDS = 12;
let timer = 0;

const dismiss = () => update({ notice: null });

/** @param {string} text @param {{failed?: boolean, action?: Content}} [options] */
export function notify(text, { failed = false, action } = {}) {
  update({ notice: { text, failed, action } });
  clearTimeout(timer);
  if (!failed) timer = window.setTimeout(dismiss, SECONDS * 1000);
}

/** @param {Error} error */
export const complain = (error) => notify(error.message, { failed: true });

export function Notice() {
  const { notice } = state;
  // A new key, so that a button which was pressed for one notice is never that of the next.
  return h("div", { id: "notice", role: "status" }, notice && h("div", { key: notice, class: notice.failed ? "failed" : "" },
    h("span", {}, sentence(notice.text)), notice.action, button("×", dismiss, { "aria-label": "Dismiss" })));
}
