import { button, count, field, h, heading, meaning, showsLatest } from "./dom.js";
import { photoPicker } from "./picker.js";
import { showFaceInPhoto } from "./scene.js";
import { face, upload } from "./server.js";

export const descriptionField = (label, input) =>
  field(label, input, "Such as “older man, grey hair, glasses”. Words only order candidates, and name nobody. Their model is for research use only.");

/** Returns the view, which keeps its photo, and asks again each time that it is drawn: the gallery may have changed. */
export function makeIdentifyView() {
  const outcome = h("div", { "aria-live": "polite" });
  const show = showsLatest(outcome);
  const picker = photoPicker("Photo", identify);
  const words = h("input", { maxlength: 10000, autocomplete: "off" });

  function identify() {
    const { choice } = picker;
    if (!choice) return show(async () => h("p", { class: "card empty" }, "The likeliest people appear here, each beside the face."));
    show(async () => {
      const described = words.value.trim() && { describe: words.value };
      const [found] = await upload("api/identify", { photo: choice.file, face: choice.number, top: 6, ...described });
      return result(found, choice.face.picture);
    }, "Searching…");
  }

  const content = [
    heading("Identify", "Who in this gallery is it? The photo is not kept."),
    h("div", { class: "columns narrow-first" },
      h("div", {}, picker.element,
        h("form", { class: "card", onsubmit: identify },
          descriptionField("Description, if you have one", words), h("button", {}, "Use the description"))),
      outcome),
  ];
  return () => {
    identify();
    return content;
  };
}

function result(found, picture) {
  if (!found.candidates.length) {
    return h("p", { class: "card empty" }, "Nobody in this gallery has a name yet. ", h("a", { href: "#/" }, "See how to begin"), ".");
  }
  const verdict = found.person ? "same" : found.reasons.length ? "inconclusive" : "different";
  return h("section", { class: `card verdict ${verdict}` },
    h("h2", {}, found.person ?? (found.reasons.length ? "Too poor to tell" : "Unknown")),
    meaning(found.meaning),
    found.note && h("p", { class: "warning" }, `Note: ${found.note}.`),
    found.words_used?.length && h("p", { class: "muted" }, `Ordered by the face and these words: ${found.words_used.join(", ")}.`),
    h("ol", { class: "candidates" }, found.candidates.map((one) =>
      h("li", { class: one.person_id === found.person_id && "named" },
        h("div", { class: "pair" }, h("img", { class: "face", src: picture, alt: "The face in your photo" }), face(one.face_id, one.person)),
        h("a", { href: `#/people/${one.person_id}` }, one.person),
        h("small", {}, `Score ${one.score.toFixed(2)}`,
          one.moved && `; the words moved them ${one.moved > 0 ? "up" : "down"} ${count(Math.abs(one.moved), "place")}`),
        button("Show in photo", () => showFaceInPhoto(one.face_id), { class: "quiet" })))),
    h("p", { class: "muted" }, `The best score must reach ${found.threshold.toFixed(2)} for a name. The others are only the nearest.`));
}
