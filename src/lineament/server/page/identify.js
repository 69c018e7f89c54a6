import { empty, field, h, heading, muted, showsLatest } from "./dom.js";
import { inPhotoButton } from "./faces.js";
import { photoPicker } from "./picker.js";
import { face } from "./pictures.js";
import { formOf, get, send } from "./server.js";
import { apart, count, figure, meaning } from "./words.js";

const CANDIDATES = 6;

/** @param {string} label @param {HTMLInputElement} input */
export const descriptionField = (label, input) => field(label, input,
  "Give sex and age, then hair or baldness, glasses, a moustache or a plump face: “older man, grey hair, glasses”. Words only order candidates, and name nobody. Their model is for research only, and its first use downloads 91 MB.");

/** Returns the view, which keeps its photo, and asks again each time that it is drawn: the gallery may have changed. */
export function makeIdentifyView() {
  const outcome = h("div", { "aria-live": "polite" });
  const show = showsLatest(outcome);
  const words = h("input", { maxlength: 10000, autocomplete: "off" });
  let described = "", last = "";
  const picker = photoPicker("Photo", (newPhoto) => {
    // A description that has been used was of another face.
    if (described) words.value = described = "";
    identify(newPhoto ? "" : "Searching…");
  });

  function identify(meanwhile = "") {
    const [choice] = picker.choices();
    if (!choice) return show(async () => empty("The likeliest people appear here, each beside the face."));
    return show(async () => result(await search(choice, described), choice.face.picture), meanwhile);
  }

  function onsubmit() {
    described = words.value.trim();
    identify("Searching…");
  }

  const content = [
    heading("Identify", "Who in this gallery is it? The photo is not kept."),
    h("div", { class: "columns narrow-first" },
      h("div", {}, picker.element,
        h("form", { class: "card", onsubmit }, descriptionField("Description, if you have one", words), h("button", {}, "Use the description"))),
      outcome),
  ];
  return (/** @type {Route} */ _, /** @type {Overview} */ { revision }) => {
    if (last !== (last = String(revision)) || outcome.querySelector(".problem")) identify();
    return content;
  };
}

/** Words reorder the candidates, but neither hide the one who is named nor, if they fail, the rest.
 * @param {Choice} choice @param {string} describe */
async function search({ file, number }, describe) {
  const ask = async (more) => (await send("POST", "api/identify", formOf({ photo: file, face: number, top: CANDIDATES, ...more })))[0];
  const plain = await ask({});
  const found = describe ? await ask({ describe }).catch((error) => ({ ...plain, note: `the description was not used. ${error.message}` })) : plain;
  if (found.person && !found.candidates.some((one) => one.person_id === found.person_id)) found.candidates.splice(-1, 1, plain.candidates[0]);
  const sightings = await Promise.all(found.candidates.map((one) => get(`api/faces/${one.face_id}`)));
  return { ...found, sightings };
}

/** @param {any} found @param {string} picture */
function result(found, picture) {
  if (!found.candidates.length) return empty("Nobody in this gallery has a name yet. ", h("a", { href: "#/" }, "See how to begin"), ".");
  const tooPoor = found.reasons.length + found.enrolled_reasons.length > 0;
  const { digits, threshold } = apart((found.candidates.find((one, place) => place + (one.moved ?? 0) === 0) ?? found.candidates[0]).score, found.threshold);
  return h("section", { class: `card verdict ${found.person ? "same" : tooPoor ? "inconclusive" : "different"}` },
    h("h2", {}, found.person ?? (tooPoor ? "Too poor to tell" : "Unknown")),
    h("p", {}, meaning(found.meaning)),
    found.note && h("p", { class: "warning" }, `Note: ${found.note.replace(/\.$/, "")}.`),
    found.words_used?.length > 0 && muted(`Ordered by the face and these words: ${found.words_used.join(", ")}.`),
    h("ol", { class: "candidates" }, found.candidates.map((/** @type {Candidate} */ one, index) =>
      h("li", { class: one.person_id === found.person_id && "named" },
        h("div", { class: "pair" }, h("img", { class: "face", src: picture, alt: "The face in your photo" }), face(one.face_id, "Their likest face")),
        h("a", { href: `#/people/${one.person_id}` }, one.person),
        h("small", {}, `Score ${figure(one.score, digits)}`, one.match && ", which passes",
          one.moved && `; the words moved them ${one.moved > 0 ? "up" : "down"} ${count(Math.abs(one.moved), "place")}`),
        inPhotoButton(found.sightings[index])))),
    muted(`The likest person’s score must reach ${threshold} for a name. Any who do not pass are only the nearest.`));
}
