// Talk to the server that sent this page.

import { state, stored } from "./state.js";

export class Refusal extends Error {
  /** @param {string} message @param {number} status It is 0 if nothing answered. @param {string} [code] */
  constructor(message, status, code) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** Whether the same request may well succeed later. @param {Error | null | undefined} error */
export const isPassing = (error) => error instanceof Refusal && (error.status === 0 || error.status === 401 || error.status >= 500);

/** @param {Error | null} error */
export const isGone = (error) => error instanceof Refusal && error.status === 404;

/** @param {string} method @param {string} path @param {any} [body] @param {number} [revision] What the user saw.
 * @param {AbortSignal} [signal] */
export async function request(method, path, body, revision, signal) {
  const token = sessionStorage.getItem("token"), asJson = body && !(body instanceof FormData);
  const headers = {
    "X-Lineament-Page": "1",
    "X-Lineament-User": encodeURIComponent(stored(localStorage, "user", "")[0].trim().toWellFormed()),
    ...(!path.startsWith("page/pulse") && { "X-Gallery": state.gallery }),
    ...(token && { Authorization: `Bearer ${encodeURI(token)}` }),
    ...(asJson && { "Content-Type": "application/json" }),
    ...(revision != null && { "X-Revision": String(revision) }),
  };
  const response = await fetch(path, { method, headers, signal, body: asJson ? JSON.stringify(body) : body }).catch(unanswered);
  if (response.ok) return response;
  const { error, code } = await response.json().catch(() => ({}));
  throw new Refusal(error ?? "Something went wrong. Try again.", response.status, code);
}

/** @returns {never} */
function unanswered() {
  throw new Refusal("Lineament does not answer. Start it again, and this page will carry on by itself.", 0);
}

/** @param {string} method @param {string} path @param {any} [body] @param {number} [revision] */
export const send = async (method, path, body, revision) => (await request(method, path, body, revision)).json().catch(unanswered);

/** A list gives a repeated field, and an empty value none. @param {Record<string, any>} fields */
const pairs = (fields) => Object.entries(fields).flatMap(([name, values]) =>
  [values].flat().filter((value) => value != null && value !== "").map((value) => [name, value]));

/** @param {string} path */
export const address = (path, query = {}) => `${path}?${new URLSearchParams(pairs(query))}`;

/** A browser has six connections, so a slow request needs a `signal`. @param {string} path @param {AbortSignal} [signal] */
export const get = async (path, query = {}, signal) => (await request("GET", address(path, query), null, undefined, signal)).json().catch(unanswered);

/** The API gives a page's total in a header, and the page's own routes in the answer.
 * @param {string} path @returns {Promise<Page<any>>} */
export async function getPage(path, query = {}) {
  const response = await request("GET", address(path, query)), found = await response.json().catch(unanswered);
  return Array.isArray(found) ? { items: found, total: Number(response.headers.get("X-Total-Count")) } : found;
}

/** @param {Record<string, any>} fields */
export function formOf(fields) {
  const form = new FormData();
  for (const [name, value] of pairs(fields)) form.append(name, value);
  return form;
}

/** A copy in memory, which can still be sent if the file is moved afterwards. @param {File} file */
export async function held(file) {
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name}: this file can no longer be read. Choose it again.`);
  });
  return new File([bytes], file.name);
}

/** A link cannot send the token. @param {string} name @param {string} path @param {FormData} [form] */
export async function download(name, path, form) {
  const href = URL.createObjectURL(await (await request(form ? "POST" : "GET", path, form)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
