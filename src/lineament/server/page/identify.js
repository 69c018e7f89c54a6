// Who in the gallery a photo shows.

import { shown, useLoad } from "./loading.js";
import { Picker, signature, usePhotos } from "./picker.js";
import { face } from "./pictures.js";
import { formOf, isPassing, send } from "./server.js";
import { kept } from "./state.js";
import { bound, empty, field, h, heading, link, muted, waiting } from "./ui.js";
import { apart, count, figure, meaning, nameOf } from "./words.js";

const CANDIDATES = 6;
export const DESCRIBING = "Give sex and age, then hair or baldness, glasses, a moustache or a plump face: “older man, grey hair, glasses”. "
  + "Words only order candidates, and name nobody. Their model is for research only, and its first use downloads 91 MB.";
export const READING_WORDS = "Reading the description. The first time, its model is loaded or downloaded, which takes a while…";

export function Identify() {
  const side = usePhotos("probe"), [picked] = side.picked;
  const [typed, setTyped] = kept("description", ""), [used, setUsed] = kept("used description", "");
  const loaded = useLoad(async () => (picked ? search(picked, used) : null), [signature(side.picked), used], { aside: true, steady: true });

  /** Words that were used for another photo stay in their field, and are not used for this one unasked. @param {File[]} files */
  function take(files) {
    setUsed(picked && typed.trim() === used ? "" : typed.trim());
    side.take(files);
  }

  return [
    heading("Identify", "Who in this gallery is it? The photo is not kept."),
    h("div", { class: "columns narrow-first" },
      h("div", {}, h(Picker, { label: "Photo", side, take }),
        h("form", { class: "card", onsubmit: () => setUsed(typed.trim()) },
          field("Description, if you have one", h("input", { maxlength: 10000, ...bound(typed, setTyped) }), DESCRIBING),
          h("div", { class: "row" }, h("button", {}, "Use the description"), picked && typed.trim() !== used && h("small", {}, "Not used yet")))),
      h("div", { "aria-live": "polite" }, picked
        ? shown(loaded, (found) => found && result(found, picked.face.picture), waiting(used ? READING_WORDS : "Searching…"))
        : empty("The likeliest people appear here, each beside the face."))),
  ];
}

/** Words reorder the candidates, but neither hide the one who is named nor, if their model fails, the rest.
 * @param {Picked} picked @param {string} describe */
async function search({ file, number }, describe) {
  const ask = async (more) => (await send("POST", "api/identify", formOf({ photo: file, face: number, top: CANDIDATES, ...more })))[0];
  const plain = await ask({});
  const found = !describe ? plain : await ask({ describe }).catch((error) => {
    if (isPassing(error) && !error.code) throw error;
    return { ...plain, note: `the description was not used. ${error.message}` };
  });
  if (found.person && !found.candidates.some((one) => one.person_id === found.person_id)) found.candidates.splice(-1, 1, plain.candidates[0]);
  return found;
}

/** @param {any} found @param {string} picture */
function result(found, picture) {
  if (!found.candidates.length) return empty("Nobody in this gallery has a name yet. ", link("", "See how to begin"), ".");
  const tooPoor = found.reasons.length + found.enrolled_reasons.length > 0, passing = found.candidates.filter((one) => one.match);
  const { digits, threshold } = apart((found.candidates.find((one, place) => place + (one.moved ?? 0) === 0) ?? found.candidates[0]).score, found.threshold);
  return h("section", { class: `card verdict ${passing.length > 1 ? "inconclusive" : found.person ? "same" : tooPoor ? "inconclusive" : "different"}` },
    h("h2", {}, nameOf(found) || (tooPoor ? "Too poor to tell" : "Unknown")),
    passing.length > 1 && h("p", { class: "warning" }, `${passing.length} people pass, so look at each. They may be one person twice: see `, link("people/duplicates", "likely duplicates"), "."),
    h("p", {}, meaning(found.meaning)),
    found.note && h("p", { class: "warning" }, `Note: ${found.note.replace(/\.$/, "")}.`),
    found.words_used?.length > 0 && muted(`Ordered by the face and these words: ${found.words_used.join(", ")}.`),
    h("ol", { class: "candidates" }, found.candidates.map((/** @type {Candidate} */ one) =>
      h("li", { key: one.person_id, class: one.match ? "named" : "" },
        h("div", { class: "pair" }, h("img", { class: "face", src: picture, alt: "The face in your photo" }), face(one.face_id, "Their likest face")),
        link(`people/${one.person_id}`, nameOf(one)),
        h("small", {}, `Score ${figure(one.score, digits)}`, one.match && ", which passes",
          Boolean(one.moved) && `; the words moved them ${Number(one.moved) > 0 ? "up" : "down"} ${count(Math.abs(Number(one.moved)), "place")}`),
        link(`photos/face/${one.face_id}`, "Show in photo", { class: "quiet" })))),
    muted(`The likest person’s score must reach ${threshold} for a name. Any who do not pass are only the nearest.`));
}
