// The small parts that every view is made of. Preact makes a string a text node or an attribute, so a name is never markup.

import { h as element } from "./vendor/preact.js";

export { useEffect, useId, useLayoutEffect, useRef, useState } from "./vendor/hooks.js";

/** @type {(type: string | ((props: any) => Content), properties?: Record<string, any> | null, ...children: Content[]) => Content} */
export const h = /** @type {any} */ (element);

/** @param {Content} label @param {(event: MouseEvent) => unknown} onclick */
export const button = (label, onclick, properties = {}) => h("button", { type: "button", onclick, ...properties }, label);

/** @param {string} href Without its "#/". @param {Content} label */
export const link = (href, label, properties = {}) => h("a", { href: `#/${href}`, ...properties }, label);

/** @param {string} label @param {Content} input @param {Content} [hint] */
export const field = (label, input, hint) =>
  h("label", { class: "field" }, h("span", {}, label), input, hint && h("small", {}, hint));

/** The properties that tie a text field to a value. @param {string} value @param {(value: string) => void} set */
export const bound = (value, set) => ({ value, autocomplete: "off", oninput: (event) => set(event.target.value) });

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => void} set */
export const checkbox = (label, checked, set, properties = {}) =>
  h("label", { class: "row tight" }, h("input", { type: "checkbox", checked, onchange: (event) => set(event.target.checked), ...properties }), label);

/** @param {Record<string, string>} labels By value. @param {string} value @param {(value: string) => void} set */
export const select = (labels, value, set, properties = {}) =>
  h("select", { value, onchange: (event) => set(event.target.value), ...properties },
    Object.entries(labels).map(([key, label]) => h("option", { value: key }, label)));

/** A name or a path, kept from reordering the words around it. @param {string} text */
export const isolated = (text) => `\u2068${text.replace(/[\u2066-\u2069]/g, "")}\u2069`;

/** @param {string} title @param {Content} [lead] @param {...Content} actions */
export const heading = (title, lead, ...actions) => h("div", { class: "row spread heading" },
  h("div", {}, h("h1", {}, title), lead && h("p", { class: "lead" }, lead)), h("div", { class: "row" }, ...actions));

/** @param {string} title @param {...Content} content */
export const panel = (title, ...content) => h("section", { class: "card" }, h("h2", {}, title), ...content);

/** @param {string} label @param {[href: string, title: Content, isCurrent: boolean][]} entries */
export const tabs = (label, entries) => h("nav", { class: "tabs", "aria-label": label },
  entries.map(([href, title, isCurrent]) => link(href, title, { "aria-current": isCurrent ? "page" : null })));

/** The server's causes start in lower case, unless with a file's name. @param {string} text */
export const sentence = (text) => (/^\S+\.\w+[:,]/.test(text) ? text : text[0].toUpperCase() + text.slice(1));

/** @param {{message: string}} error */
export const problem = (error) => h("p", { class: "problem", role: "alert" }, sentence(error.message));

/** @param {string} text */
export const waiting = (text) => h("p", { class: "waiting", role: "status" }, h("progress", { "aria-hidden": "true" }), text);

/** @param {...Content} content */
export const empty = (...content) => h("p", { class: "card empty" }, ...content);

/** @param {...Content} content */
export const muted = (...content) => h("p", { class: "muted" }, ...content);

/** @param {string} key */
export const keycap = (key) => h("kbd", { "aria-hidden": "true" }, key);

/** Whether a key goes to a field or a dialog, and so is no shortcut. @param {KeyboardEvent} event */
export const isTyping = ({ target }) =>
  /** @type {Element} */ (target).matches("input:not([type=checkbox]), textarea, select") || document.querySelector("dialog") !== null;

/** The style that lays a box over a picture of a photo of this size.
 * @param {number[]} box @param {{width: number, height: number}} size */
export function placed([x1, y1, x2, y2], { width, height }) {
  const share = (length, whole) => `${(100 * length) / whole}%`;
  return { left: share(x1, width), top: share(y1, height), width: share(x2 - x1, width), height: share(y2 - y1, height) };
}
