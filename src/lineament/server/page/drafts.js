// A form whose unsaved words outlast a failure, a redraw and a visit to another view.

import { change } from "./changes.js";
import { kept, state } from "./state.js";
import { announce } from "./undoing.js";
import { bound, button, field, h } from "./ui.js";

export const hasDrafts = () => [...state.kept.keys()].some((key) => key.startsWith("draft/"));

/** @param {string} owner What the ids of the forms begin with. */
export function dropDrafts(owner) {
  for (const key of state.kept.keys()) if (key.startsWith(`draft/${owner}/`)) state.kept.delete(key);
}

/**
 * Only the fields that were edited are saved, so what others have changed meanwhile stays.
 * @param {{id: string, saved: Record<string, string>, fields: DraftField[], done: string,
 *   save: (edits: Record<string, string>) => Promise<Correction>}} props
 */
export function DraftForm({ id, saved, fields, done, save }) {
  const [edits, setEdits] = kept(`draft/${id}`, /** @type {Record<string, string>} */ ({}));
  const isEdited = Object.keys(edits).length > 0;

  /** @param {Record<string, string>} now @param {Record<string, string>} base */
  function keepChanged(now, base) {
    const changed = Object.entries(now).filter(([name, text]) => text !== base[name]);
    setEdits(changed.length ? Object.fromEntries(changed) : undefined);
  }

  const onsubmit = () => isEdited && change(() => save(edits), ({ step }) => {
    keepChanged(kept(`draft/${id}`, edits)[0], edits); // more may have been typed meanwhile
    announce(done, step);
  });
  return h("form", { class: "draft", onsubmit },
    fields.map(({ name, label, hint, rows, ...more }) => field(label,
      h(rows ? "textarea" : "input", { rows, ...more, ...bound(edits[name] ?? saved[name], (text) => keepChanged({ ...edits, [name]: text }, saved)) }), hint)),
    h("div", { class: "row" }, h("button", { class: isEdited ? "primary" : "" }, "Save"),
      isEdited && [button("Discard", () => setEdits(undefined)), h("small", {}, "Not saved yet")]));
}
