// One page of a long list, whose number is part of the address.

import { button, h } from "./dom.js";
import { recalled, remember } from "./place.js";
import { getPage } from "./server.js";

/** Past the end, as after a correction that emptied the last page, it gives the last page that is left.
 * @param {Route} route @param {string} path @param {object} query @param {number} size */
export async function pageOf(route, path, query, size) {
  const load = (page) => getPage(path, { ...query, offset: page * size, limit: size });
  let page = Math.min(Math.max(0, (parseInt(route.query.get("page") ?? "") || 1) - 1), 1e6);
  let found = await load(page);
  if (page && !found.items.length) found = await load((page = Math.max(0, Math.ceil(found.total / size) - 1)));

  function go(to) {
    const { typed } = recalled();
    location.hash = `/${route.parts.join("/")}?page=${to + 1}`;
    remember({ typed });
  }

  const [first, last, total] = [page * size + 1, Math.min(found.total, (page + 1) * size), found.total].map((each) => each.toLocaleString("en"));
  const pager = found.total > size && h("nav", { class: "pager", "aria-label": "Pages" },
    button("Previous", () => go(page - 1), { disabled: page === 0 }),
    h("span", {}, `${first} to ${last} of ${total}`),
    button("Next", () => go(page + 1), { disabled: (page + 1) * size >= found.total }));
  return { ...found, pager };
}

/** What was typed into a view's search, which starts its list again from the first page. @param {object} typed */
export function search(typed) {
  history.replaceState({ typed }, "", location.hash.split("?")[0]);
}
