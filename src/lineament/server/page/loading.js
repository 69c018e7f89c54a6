// Load what a view shows, with the revision that it was seen at, and load it again when the gallery has changed.

import { Refusal, isPassing } from "./server.js";
import { state, update } from "./state.js";
import { button, h, problem, useLayoutEffect, useState } from "./ui.js";

/** @type {Set<Loader<any>>} Those on the screen. */
const loaders = new Set();

/** @template Data */
class Loader {
  /** @type {Data | undefined} */
  data = undefined;
  /** @type {Error | null} */
  error = null;
  /** @type {Promise<void> | null} */
  running = null;
  revision = 0;
  erasure = 0;
  key = "";
  control = new AbortController();
  /** @type {(signal: AbortSignal) => Promise<Data>} */
  load;

  /** @param {(signal: AbortSignal) => Promise<Data>} load @param {LoadOptions} options */
  constructor(load, options) {
    this.load = load;
    this.options = options;
  }

  /** Only the latest run counts, however the answers overtake each other. */
  reload = () => {
    const { revision, erasure } = state;
    const finish = (data, error) => {
      if (this.running !== running) return;
      if (error && !(error instanceof Refusal)) reportError(error);
      Object.assign(this, { data, error, revision, erasure, running: null });
      update();
    };
    this.control.abort();
    this.control = new AbortController();
    const running = this.load(this.control.signal).then((data) => finish(data, null), (error) => finish(undefined, error));
    this.running = running;
    update();
  };

  get isReady() {
    return !this.running && this.data !== undefined;
  }
}

/**
 * Loads at once, whenever `key` changes, and after a change to the gallery.
 * @template Data @param {(signal: AbortSignal) => Promise<Data>} load @param {unknown} key Anything that JSON can hold. @param {LoadOptions} [options]
 * @returns {Loader<Data>}
 */
export function useLoad(load, key, options = {}) {
  const [loader] = useState(() => new Loader(load, options)), text = JSON.stringify(key);
  loader.load = load;
  if (loader.key !== text) Object.assign(loader, { key: text, running: null, error: null }, options.keep ? {} : { data: undefined });
  useLayoutEffect(() => {
    loaders.add(loader);
    loader.reload();
    return () => {
      loaders.delete(loader);
      loader.control.abort();
    };
  }, [text]);
  return loader;
}

const awaited = () => [...loaders].filter((one) => one.running && !one.options.aside).map((one) => one.running);

export const isLoading = () => awaited().length > 0;

/** Resolves once the screen shows all that it waits for. What has loaded may itself start more. */
export async function settled() {
  do await Promise.all(awaited());
  while (await Promise.resolve().then(isLoading));
}

/** After the user's own change. What is only an aside waits for the rest, so as not to slow it. */
export async function reloadAll() {
  const following = [...loaders].filter((one) => !one.options.fixed);
  for (const loader of following) if (!loader.options.aside) loader.reload();
  await settled();
  catchUp(false);
}

/** After a pulse: try again what failed, and follow what others have changed. @param {boolean} isHeld */
export function catchUp(isHeld) {
  for (const loader of loaders) {
    const { fixed, steady } = loader.options, wouldMove = isHeld || (steady && loader.data);
    const isOutdated = !fixed && (loader.erasure !== state.erasure || (loader.revision !== state.revision && !wouldMove));
    if (!loader.running && (isOutdated || isPassing(loader.error))) loader.reload();
  }
}

/** What a loader has to show: its data, or else why there is none.
 * @template Data @param {Loader<Data>} loader @param {(data: Data) => Content} show @param {Content} [meanwhile] */
export function shown({ data, error, erasure, options, reload }, show, meanwhile) {
  if (error) return h("div", { class: "card empty" }, problem(error), isPassing(error) && button("Try again", reload));
  const mayShowTheErased = erasure !== state.erasure && !options.fixed;
  return data === undefined || mayShowTheErased ? meanwhile : show(data);
}
