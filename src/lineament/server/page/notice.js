// Say what happened.

import { button, fill, h, sentence } from "./dom.js";

const SECONDS = 12;
let timer = 0;

/** @param {string} text @param {{failed?: boolean, action?: Content}} [options] */
export function notify(text, { failed = false, action } = {}) {
  const notice = /** @type {HTMLElement} */ (document.querySelector("#notice"));
  const dismiss = () => fill(notice);
  fill(notice, h("div", { class: failed && "failed" },
    h("span", {}, sentence(text)), action, button("×", dismiss, { "aria-label": "Dismiss" })));
  clearTimeout(timer);
  if (!failed) timer = window.setTimeout(dismiss, SECONDS * 1000);
}

/** @param {Error} error */
export const complain = (error) => notify(error.message, { failed: true });
