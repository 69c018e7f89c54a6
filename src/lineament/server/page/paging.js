// One page of a long list, whose number is part of the address.

import { useLoad } from "./loading.js";
import { currentRoute, go, idIn, recalled } from "./place.js";
import { getPage } from "./server.js";
import { button, h } from "./ui.js";
import { number } from "./words.js";

/** Past the end, as after a correction that emptied the last page, it gives the last page that is left.
 * @param {string} path @param {object} query @param {number} size @param {LoadOptions} [options] */
export function usePage(path, query, size, options) {
  const wanted = Math.min(idIn(currentRoute().query.get("page")) || 1, 1e6) - 1;
  /** @returns {Promise<Page<any> & Record<string, any> & {page: number, size: number}>} */
  const load = async (page) => ({ ...await getPage(path, { ...query, offset: page * size, limit: size }), page, size });
  return useLoad(async () => {
    const found = await load(wanted);
    return wanted && !found.items.length ? load(Math.max(0, Math.ceil(found.total / size) - 1)) : found;
  }, [path, query, wanted], options);
}

/** @param {{page: number, size: number, total: number}} found */
export function pager({ page, size, total }) {
  const turnTo = (to) => () => go(`${currentRoute().parts.join("/")}?page=${to + 1}`, recalled().typed);
  return total > size && h("nav", { class: "pager", "aria-label": "Pages" },
    button("Previous", turnTo(page - 1), { disabled: page === 0, class: "repeats" }),
    h("span", {}, `${number(page * size + 1)} to ${number(Math.min(total, (page + 1) * size))} of ${number(total)}`),
    button("Next", turnTo(page + 1), { disabled: (page + 1) * size >= total, class: "repeats" }));
}
