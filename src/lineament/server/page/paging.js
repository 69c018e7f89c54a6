// One page of a long list, whose number is part of the address.

import { pager } from "./dom.js";
import { get } from "./server.js";

/** Past the end, as after a correction that emptied the last page, it gives the last page that is left. */
export async function pageOf(route, path, query, size) {
  const load = (page) => get(path, { ...query, offset: page * size, limit: size });
  let page = Math.max(0, (parseInt(route.query.get("page")) || 1) - 1);
  let found = await load(page);
  if (page && !found.items.length) found = await load((page = Math.max(0, Math.ceil(found.total / size) - 1)));
  const go = (to) => (location.hash = `/${route.parts.join("/")}?page=${to + 1}`);
  return { ...found, pager: pager(page, size, found.total, go) };
}
