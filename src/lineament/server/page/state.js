// What the whole page shares. All that it keeps, in memory or in the browser's storage, belongs to one gallery.

import { useReducer } from "./vendor/hooks.js";

export const state = {
  gallery: "",
  /** How many times another gallery has taken its place. */
  opening: 0,
  revision: 0,
  /** The step of the latest erasure. */
  erasure: 0,
  /** How many times the server has answered the pulse. What failed to load is tried again at each. */
  beat: 0,
  /** From a change's request until the page shows its result. */
  busy: false,
  /** @type {import("./server.js").Refusal | null} Why the pulse is not answered. */
  away: null,
  /** @type {Job[]} */
  jobs: [],
  /** @type {string[]} */
  namesakes: [],
  /** @type {{text: string, failed: boolean, action?: Content} | null} */
  notice: null,
  /** @type {{View: (props: any) => Content, props: object, key: number}[]} */
  dialogs: [],
  /** @type {Map<string, any>} What was typed or chosen, which outlasts its view. */
  kept: new Map(),
};
let redraw = () => {};

/** @param {Partial<typeof state>} [changes] */
export function update(changes) {
  Object.assign(state, changes);
  redraw();
}

/** For the root, which `update` draws again. */
export function useUpdates() {
  const [, dispatch] = useReducer((/** @type {number} */ times) => times + 1, 0);
  redraw = () => dispatch(0);
}

/** A value that outlasts its view, and a function to set it. Setting `undefined` brings back the initial one.
 * @template Value @param {string} key @param {Value} initial
 * @returns {[Value, (value: Value | undefined | ((earlier: Value) => Value)) => void]} */
export function kept(key, initial) {
  const values = state.kept, read = () => values.get(key) ?? initial;
  return [read(), (value) => {
    if (value === undefined) values.delete(key);
    else values.set(key, value instanceof Function ? value(read()) : value);
    update();
  }];
}

/** As `kept`, in the browser's storage.
 * @template Value @param {Storage} storage @param {string} name @param {Value} initial @returns {[Value, (value: Value) => void]} */
export function stored(storage, name, initial) {
  const key = `${state.gallery}/${name}`;
  return [JSON.parse(storage.getItem(key) ?? "null") ?? initial, (value) => {
    storage.setItem(key, JSON.stringify(value));
    update();
  }];
}
