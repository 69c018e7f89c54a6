// Build the page. A string always becomes a text node or an attribute, so a name is never markup.

function build(element, properties, children) {
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

export const h = (tag, properties = {}, ...children) => build(document.createElement(tag), properties, children);

export const svg = (tag, properties = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const button = (label, onclick, properties = {}) => h("button", { type: "button", onclick, ...properties }, label);

export const field = (label, input, hint) =>
  h("label", { class: "field" }, h("span", {}, label), input, hint && h("small", {}, hint));

export const heading = (title, lead) => [h("h1", {}, title), lead && h("p", { class: "lead" }, lead)];

export const problem = (error) => h("p", { class: "problem", role: "alert" }, error.message);

export const waiting = (text) => h("p", { class: "waiting" }, text);

/** The sentence under a verdict, without the verdict again. */
export const meaning = (text) => h("p", {}, text.replace(/^[\w ]+: (.)/, (_, first) => first.toUpperCase()));

export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export const fileName = (path) => path?.split(/[\\/]/).pop() ?? "Uploaded photo";

/** The style that lays a box over a picture of a photo of this size. */
export function placed([x1, y1, x2, y2], { width, height }) {
  const share = (length, whole) => `${(100 * length) / whole}%`;
  return { left: share(x1, width), top: share(y1, height), width: share(x2 - x1, width), height: share(y2 - y1, height) };
}

/** Returns a function that fills the element with what `make` gives, unless it has been called again since. */
export function showsLatest(element) {
  let latest;
  return async (make, meanwhile) => {
    latest = make;
    if (meanwhile) fill(element, waiting(meanwhile));
    const content = await make().catch(problem);
    if (latest === make) fill(element, content);
  };
}

export function pager(page, size, total, go) {
  const range = `${(page * size + 1).toLocaleString("en")} to ${Math.min(total, (page + 1) * size).toLocaleString("en")}`;
  return total > size && h("nav", { class: "pager", "aria-label": "Pages" },
    button("Previous", () => go(page - 1), { disabled: page === 0 }),
    h("span", {}, `${range} of ${total.toLocaleString("en")}`),
    button("Next", () => go(page + 1), { disabled: (page + 1) * size >= total }));
}
