// Build the page. A string always becomes a text node or an attribute, so a name is never markup.

/** @template {Element} E @param {E} element @param {Record<string, any>} properties @param {Content} children */
function build(element, properties, children) {
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(/** @type {any} */ (element).style, value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, any>} [properties] @param {...Content} children
 */
export const h = (tag, properties = {}, ...children) => build(document.createElement(tag), properties, children);

/** @param {string} tag @param {Record<string, any>} [properties] @param {...Content} children */
export const svg = (tag, properties = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

/** A child that is in its place already is left there, so a field that is being typed in is not disturbed.
 * @template {Element} E @param {E} element @param {...Content} children */
export function fill(element, ...children) {
  const wanted = /** @type {any[]} */ (children).flat(Infinity).filter(Boolean);
  const held = [...element.childNodes];
  const kept = held.filter((node) => wanted.includes(node));
  if (!kept.length) {
    element.replaceChildren(...wanted);
    return element;
  }
  for (const node of held) if (!kept.includes(node)) node.remove();
  let next = element.firstChild;
  for (const node of wanted) {
    if (node === next) next = node.nextSibling;
    else element.insertBefore(node instanceof Node ? node : new Text(node), next);
  }
  return element;
}

/** @param {Content} label @param {(event: MouseEvent) => unknown} onclick */
export const button = (label, onclick, properties = {}) => h("button", { type: "button", onclick, ...properties }, label);

/** @param {string} label @param {Content} input @param {Content} [hint] */
export const field = (label, input, hint) =>
  h("label", { class: "field" }, h("span", {}, label), input, hint && h("small", {}, hint));

/** A name or a path, kept from reordering the words around it. @param {string} text */
export const isolated = (text) => `\u2068${text.replace(/[\u2066-\u2069]/g, "")}\u2069`;

/** @param {string} title @param {Content} [lead] @param {...Content} actions */
export const heading = (title, lead, ...actions) => h("div", { class: "row spread heading" },
  h("div", {}, h("h1", {}, title), lead && h("p", { class: "lead" }, lead)), h("div", { class: "row" }, actions));

/** The server's causes start in lower case, unless with a file's name. @param {string} text */
export const sentence = (text) => (/^\S+\.\w+[:,]/.test(text) ? text : text[0].toUpperCase() + text.slice(1));

/** @param {{message: string}} error */
export const problem = (error) => h("p", { class: "problem", role: "alert" }, sentence(error.message));

/** @param {string} text */
export const waiting = (text) => h("p", { class: "waiting" }, text);

/** @param {...Content} content */
export const empty = (...content) => h("p", { class: "card empty" }, content);

/** @param {...Content} content */
export const muted = (...content) => h("p", { class: "muted" }, content);

/** The style that lays a box over a picture of a photo of this size.
 * @param {number[]} box @param {{width: number, height: number}} size */
export function placed([x1, y1, x2, y2], { width, height }) {
  const share = (length, whole) => `${(100 * length) / whole}%`;
  return { left: share(x1, width), top: share(y1, height), width: share(x2 - x1, width), height: share(y2 - y1, height) };
}

/** Returns a function that fills the element with what `make` gives, unless it has been called again since.
 * @param {Element} element */
export function showsLatest(element) {
  let latest;
  return async (/** @type {() => Promise<Content>} */ make, meanwhile = "") => {
    latest = make;
    if (meanwhile) fill(element, waiting(meanwhile));
    const content = await make().catch(problem);
    if (latest === make) fill(element, content);
  };
}
